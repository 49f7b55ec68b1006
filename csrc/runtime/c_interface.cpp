// The functions of hornbeam.h that load and describe a model, and score rows that are encoded.
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#ifdef _WIN32
#include <filesystem>
#endif

#include "read/label_hash.hpp"
#include "runtime/c_calls.hpp"
#include "runtime/container.hpp"
#include "support/isa.hpp"

namespace hornbeam {
namespace {

// Of fixed size, so that reporting an error cannot fail.
thread_local char last_error[512];

std::FILE* open_file(const char* path) {
#ifdef _WIN32
  // fopen would read the path in the system's code page, not as UTF-8.
  return _wfopen(std::filesystem::u8path(path).c_str(), L"rb");
#else
  return std::fopen(path, "rb");
#endif
}

std::string read_file(const char* path) {
  const auto close = [](std::FILE* opened) { std::fclose(opened); };
  const std::unique_ptr<std::FILE, decltype(close)> file(open_file(path), close);
  std::string content;
  char piece[1 << 14];
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    content.append(piece, std::fread(piece, 1, sizeof piece, file.get()));
    if (!starts_as_model(content)) break;  // which is refused, however much more there is
  }
  if (file && !std::ferror(file.get())) return content;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), std::string("cannot read ") + path);
}

void apply_isa_override() {
  const char* wanted = std::getenv("HORNBEAM_ISA");
  if (wanted && *wanted) use_isa(wanted);
}

template <class Content>
int load(const void* source, hornbeam_model** model, const Content& content) {
  if (model) *model = nullptr;
  if (!source || !model) return fail(HORNBEAM_BAD_ARGUMENT, "a null pointer was given to load");
  if (const int status = guarded(apply_isa_override)) return status;
  return guarded([&] { *model = new hornbeam_model(content()); }, HORNBEAM_BAD_MODEL);
}

void require_rows(const hornbeam_model* model, const void* rows, size_t row_count,
                  const double* out) {
  require(model, "the model is null");
  require((rows && out) || !row_count, "rows or out is null");
  require(row_count <= INT32_MAX, "there are over 2^31 - 1 rows");
  model->require_encodable();
}

template <class Number>
int score(const hornbeam_model* model, const Number* rows, const double* offsets, size_t row_count,
          int result, double* out) {
  return guarded([&] {
    require_rows(model, rows, row_count, out);
    const Link& link = link_for(*model, result);
    if (row_count) model->score(rows, offsets, row_count, link, out);
  });
}

const ColumnSpec* column_at(const hornbeam_model* model, size_t column) {
  return model && column < model->column_count() ? &(*model->schema)[column] : nullptr;
}

const Categories* categories_at(const hornbeam_model* model, size_t column) {
  const ColumnSpec* found = column_at(model, column);
  return found ? found->categories.get() : nullptr;
}

double code_at(const hornbeam_model* model, size_t column, const Value& label) {
  const ColumnSpec* spec = column_at(model, column);
  if (!spec || !spec->categories || label.type == Value::kMissing) return kNan;
  if (spec->coding == Coding::kHashes) return label_hash(label).value_or(kNan);
  const Categories& known = *spec->categories;
  return spec->or_unseen(label.is_number() ? known.code_of(label.number)
                                           : known.code_of(label.text));
}

const char* text_at(const std::vector<Label>& labels, size_t index) {
  return index < labels.size() ? labels[index].text.c_str() : nullptr;
}

}  // namespace

int fail(int status, const char* cause) {
  std::snprintf(last_error, sizeof last_error, "%s", cause);
  return status;
}

}  // namespace hornbeam

using namespace hornbeam;

const char* hornbeam_version(void) { return HORNBEAM_VERSION; }

const char* hornbeam_last_error(void) { return last_error; }

int hornbeam_load(const char* path, hornbeam_model** model) {
  return load(path, model, [&] { return read_file(path); });
}

int hornbeam_load_bytes(const void* bytes, size_t size, hornbeam_model** model) {
  return load(bytes, model,
              [&] { return std::string_view(static_cast<const char*>(bytes), size); });
}

void hornbeam_free(hornbeam_model* model) { delete model; }

size_t hornbeam_column_count(const hornbeam_model* model) {
  return model ? model->column_count() : 0;
}

const char* hornbeam_column_name(const hornbeam_model* model, size_t column) {
  return model ? text_at(model->schema->names(), column) : nullptr;
}

size_t hornbeam_find_column(const hornbeam_model* model, const char* utf8, size_t length) {
  std::optional<size_t> found;
  if (model && utf8) guarded([&] { found = model->schema->find({{utf8, length}}); });
  return found.value_or(HORNBEAM_NO_COLUMN);
}

int hornbeam_column_kind(const hornbeam_model* model, size_t column) {
  const ColumnSpec* found = column_at(model, column);
  if (!found) return -1;
  return model->pipeline().find_text(column) ? HORNBEAM_TEXT : static_cast<int>(found->kind);
}

size_t hornbeam_category_count(const hornbeam_model* model, size_t column) {
  const Categories* found = categories_at(model, column);
  return found ? found->labels().size() : 0;
}

const char* hornbeam_category_label(const hornbeam_model* model, size_t column, size_t code) {
  const Categories* found = categories_at(model, column);
  return found ? text_at(found->labels(), code) : nullptr;
}

double hornbeam_category_code(const hornbeam_model* model, size_t column, const char* utf8_label) {
  return utf8_label ? code_at(model, column, Value::of_text(utf8_label)) : kNan;
}

double hornbeam_category_code_of_number(const hornbeam_model* model, size_t column, double label) {
  return code_at(model, column, Value::of_float(label));
}

size_t hornbeam_metadata_count(const hornbeam_model* model) {
  return model ? model->metadata_keys.size() : 0;
}

const char* hornbeam_metadata_key(const hornbeam_model* model, size_t index) {
  return model ? text_at(model->metadata_keys, index) : nullptr;
}

const char* hornbeam_metadata(const hornbeam_model* model, const char* key) {
  for (size_t index = 0; key && index < hornbeam_metadata_count(model); ++index) {
    if (model->metadata_keys[index].text == key) return text_at(model->metadata_values, index);
  }
  return nullptr;
}

size_t hornbeam_output_count(const hornbeam_model* model) {
  return model ? model->link.width(model->margin_count()) : 0;
}

size_t hornbeam_margin_count(const hornbeam_model* model) {
  return model ? model->margin_count() : 0;
}

size_t hornbeam_class_count(const hornbeam_model* model) {
  return model ? model->classes.size() : 0;
}

const char* hornbeam_class_label(const hornbeam_model* model, size_t index) {
  return model ? text_at(model->classes, index) : nullptr;
}

double hornbeam_decision_threshold(const hornbeam_model* model) {
  return model ? model->decision_threshold : kNan;
}

int hornbeam_needs_offset(const hornbeam_model* model) { return model && model->needs_offset; }

const char* hornbeam_offset_column(const hornbeam_model* model) {
  return model ? text_at(model->offset_columns, 0) : nullptr;
}

int hornbeam_predict(const hornbeam_model* model, const double* rows, size_t row_count,
                     double* out) {
  return score(model, rows, nullptr, row_count, HORNBEAM_PREDICTIONS, out);
}

int hornbeam_predict_float32(const hornbeam_model* model, const float* rows, size_t row_count,
                             double* out) {
  return score(model, rows, nullptr, row_count, HORNBEAM_PREDICTIONS, out);
}

int hornbeam_score(const hornbeam_model* model, const double* rows, const double* offsets,
                   size_t row_count, int result, double* out) {
  return score(model, rows, offsets, row_count, result, out);
}

int hornbeam_score_float32(const hornbeam_model* model, const float* rows, const double* offsets,
                           size_t row_count, int result, double* out) {
  return score(model, rows, offsets, row_count, result, out);
}

int hornbeam_explain(const hornbeam_model* model, const double* rows, size_t row_count,
                     double* values, double* expected_margins) {
  return guarded([&] {
    require_rows(model, rows, row_count, values);
    const std::vector<double>& expected = model->explain(rows, row_count, values);
    if (expected_margins) std::copy(expected.begin(), expected.end(), expected_margins);
  });
}

int hornbeam_predict_interval(const hornbeam_model* model, const double* rows,
                              const double* offsets, size_t row_count, double coverage,
                              double* bounds) {
  return guarded([&] {
    require_rows(model, rows, row_count, bounds);
    model->intervals(rows, offsets, row_count, coverage, bounds);
  });
}
