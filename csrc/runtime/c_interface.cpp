// The functions of hornbeam.h. No exception gets past them.
#define HORNBEAM_BUILDING

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#ifdef _WIN32
#include <filesystem>
#endif

#include "runtime/hornbeam.h"
#include "runtime/model.hpp"
#include "support/isa.hpp"

struct hornbeam_model : hornbeam::Model {
  using Model::Model;
};

namespace hornbeam {
namespace {

// Of fixed size, so that reporting an error cannot fail.
thread_local char last_error[512];

int fail(int status, const char* cause) {
  std::snprintf(last_error, sizeof last_error, "%s", cause);
  return status;
}

// `invalid` is what std::invalid_argument means for this work.
template <class Work>
int guarded(int invalid, const Work& work) {
  try {
    work();
    return HORNBEAM_OK;
  } catch (const std::invalid_argument& error) {
    return fail(invalid, error.what());
  } catch (const std::system_error& error) {
    return fail(HORNBEAM_UNREADABLE_FILE, error.what());
  } catch (const std::bad_alloc&) {
    return fail(HORNBEAM_OUT_OF_MEMORY, "out of memory");
  } catch (const std::length_error& error) {  // more than a 32-bit target can address
    return fail(HORNBEAM_OUT_OF_MEMORY, error.what());
  } catch (const std::exception& error) {
    return fail(HORNBEAM_INTERNAL_ERROR, error.what());
  }
}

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
  if (const int status = guarded(HORNBEAM_BAD_ARGUMENT, apply_isa_override)) return status;
  return guarded(HORNBEAM_BAD_MODEL, [&] { *model = new hornbeam_model(content()); });
}

template <class Number>
int score(const hornbeam_model* model, const Number* rows, const double* offsets, size_t row_count,
          int result, double* out) {
  if (!model) return fail(HORNBEAM_BAD_ARGUMENT, "the model is null");
  if (result != HORNBEAM_PREDICTIONS && result != HORNBEAM_MARGINS) {
    return fail(HORNBEAM_BAD_ARGUMENT, "result must be HORNBEAM_PREDICTIONS or HORNBEAM_MARGINS");
  }
  if (row_count == 0) return HORNBEAM_OK;
  if (!rows || !out) return fail(HORNBEAM_BAD_ARGUMENT, "rows or out is null");
  if (row_count > INT32_MAX) return fail(HORNBEAM_BAD_ARGUMENT, "there are over 2^31 - 1 rows");
  return guarded(HORNBEAM_BAD_ARGUMENT, [&] {
    model->score(rows, offsets, row_count, result == HORNBEAM_MARGINS ? Link() : model->link, out);
  });
}

const ModelColumn* column_at(const hornbeam_model* model, size_t column) {
  return model && column < model->columns.size() ? &model->columns[column] : nullptr;
}

const char* text_at(const std::vector<Label>& labels, size_t index) {
  return index < labels.size() ? labels[index].text.c_str() : nullptr;
}

}  // namespace
}  // namespace hornbeam

using namespace hornbeam;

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
  return model ? model->columns.size() : 0;
}

const char* hornbeam_column_name(const hornbeam_model* model, size_t column) {
  const ModelColumn* found = column_at(model, column);
  return found ? found->name.text.c_str() : nullptr;
}

int hornbeam_column_kind(const hornbeam_model* model, size_t column) {
  const ModelColumn* found = column_at(model, column);
  return found ? found->kind : -1;
}

size_t hornbeam_category_count(const hornbeam_model* model, size_t column) {
  const ModelColumn* found = column_at(model, column);
  return found ? found->categories.labels().size() : 0;
}

const char* hornbeam_category_label(const hornbeam_model* model, size_t column, size_t code) {
  const ModelColumn* found = column_at(model, column);
  return found ? text_at(found->categories.labels(), code) : nullptr;
}

double hornbeam_category_code(const hornbeam_model* model, size_t column, const char* utf8_label) {
  const ModelColumn* found = column_at(model, column);
  return found && utf8_label ? found->categories.code_of(utf8_label) : kNan;
}

double hornbeam_category_code_of_number(const hornbeam_model* model, size_t column, double label) {
  const ModelColumn* found = column_at(model, column);
  return found ? found->categories.code_of(label) : kNan;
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
