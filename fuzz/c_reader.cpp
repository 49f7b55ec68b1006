// Fuzzes the C library: loads a file from memory, then describes and scores whatever loads.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "runtime/container.hpp"
#include "runtime/hornbeam.h"
#include "support/isa.hpp"
#include "support/numbers.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace hornbeam {
namespace {

using Random = std::minstd_rand;

constexpr size_t kHeaderBytes = 24, kNameBytes = 30, kChecksumBytes = 4;
constexpr size_t kItemBytes[] = {1, 4, 4, 8, 8, 4};
constexpr int64_t kOddIntegers[] = {0,  1,   2,     3,       -1,        -2,        31,
                                    32, 255, 65536, 1 << 24, INT32_MAX, INT32_MIN, 1LL << 32};
constexpr double kOddReals[] = {0,    -0.0,    1,        -1,        5e-324,     1e-35,
                                1e39, 1.7e308, -1.7e308, kInfinity, -kInfinity, kNan};

void require(bool condition, const char* claim) {
  if (condition) return;
  std::fprintf(stderr, "untrue: %s\nlast error: %s\n", claim, hornbeam_last_error());
  std::abort();
}

template <class Items>
auto pick(const Items& items, Random& random) {
  return items[random() % std::size(items)];
}

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Gives the content the size and checksum that let it past the envelope.
std::string repaired(std::string content) {
  content.resize(std::max(content.size(), kHeaderBytes + kChecksumBytes));
  content.replace(16, 8, bytes_of<uint64_t>(content.size()));
  content.resize(content.size() - kChecksumBytes);
  return content + bytes_of(crc32(content));
}

std::string pack(const std::string& header, const std::vector<NamedArray>& arrays) {
  std::string content = header;
  content.replace(12, 4, bytes_of(static_cast<uint32_t>(arrays.size())));
  for (const NamedArray& array : arrays) {
    content += array.name + std::string(kNameBytes - array.name.size(), '\0');
    content += bytes_of(array.type) + bytes_of(array.is_optional) + bytes_of<uint64_t>(array.count);
    content.append(array.bytes).resize(round_up(content.size(), 8));
  }
  return repaired(content + std::string(kChecksumBytes, '\0'));
}

std::string odd_item(ItemType type, Random& random) {
  if (type == ItemType::kFloat64) return bytes_of(pick(kOddReals, random));
  if (type == ItemType::kFloat32) return bytes_of(static_cast<float>(pick(kOddReals, random)));
  return bytes_of(pick(kOddIntegers, random)).substr(0, kItemBytes[static_cast<size_t>(type)]);
}

std::string mutated_items(const NamedArray& array, Random& random) {
  const size_t item = kItemBytes[static_cast<size_t>(array.type)];
  std::string bytes(array.bytes);
  if (array.count && random() % 2) {
    return bytes.replace(random() % array.count * item, item, odd_item(array.type, random));
  }
  const bool may_resize = !array.count || random() % 4 == 0;
  bytes.resize(bytes.size() + (may_resize ? 32 : 0));
  const size_t size =
      LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), array.bytes.size(), bytes.size());
  return may_resize ? bytes.substr(0, size / item * item) : bytes;
}

// Changes or drops one array. A plain change of length would spoil all the arrays that follow.
std::string mutated_file(const std::string& content, Random& random) {
  std::vector<NamedArray> arrays = unpack(content);
  if (arrays.empty()) return content;
  const auto chosen = arrays.begin() + static_cast<ptrdiff_t>(random() % arrays.size());
  const std::string bytes = mutated_items(*chosen, random);
  chosen->bytes = bytes;
  chosen->count = bytes.size() / kItemBytes[static_cast<size_t>(chosen->type)];
  if (random() % 16 == 0) arrays.erase(chosen);
  return pack(content.substr(0, kHeaderBytes), arrays);
}

// Reads the text to its end, so that the sanitizer sees all of it.
bool is_text(const char* text) { return text && std::strlen(text) < SIZE_MAX / 2; }

void describe_column(const hornbeam_model* model, size_t column) {
  require(is_text(hornbeam_column_name(model, column)), "a column has a name");
  const int kind = hornbeam_column_kind(model, column);
  require(kind >= HORNBEAM_NUMBER && kind <= HORNBEAM_TEXT, "a column has a known kind");
  const size_t count = hornbeam_category_count(model, column);
  const auto is_code = [&](double code) { return std::isnan(code) || (code >= 0 && code < count); };
  for (size_t code = 0; code < count; ++code) {
    const char* label = hornbeam_category_label(model, column, code);
    require(is_text(label), "a code has a label");
    require(is_code(hornbeam_category_code(model, column, label)), "a label has a code");
    require(is_code(hornbeam_category_code_of_number(model, column, std::atof(label))),
            "a number has a code");
  }
  require(!hornbeam_category_label(model, column, count), "the labels end at their count");
}

void describe(const hornbeam_model* model) {
  const size_t columns = hornbeam_column_count(model), classes = hornbeam_class_count(model);
  for (size_t column = 0; column < columns; ++column) describe_column(model, column);
  for (size_t index = 0; index < classes; ++index) {
    require(is_text(hornbeam_class_label(model, index)), "a class has a label");
  }
  const char* offset = hornbeam_offset_column(model);
  require(!offset || (is_text(offset) && hornbeam_needs_offset(model)), "an offset is needed");
  const size_t outputs = hornbeam_output_count(model);
  require(outputs >= 1 && outputs <= hornbeam_margin_count(model), "outputs come from margins");
  hornbeam_decision_threshold(model);
  for (size_t index = 0; index < hornbeam_metadata_count(model); ++index) {
    require(is_text(hornbeam_metadata_key(model, index)), "metadata has keys");
  }
}

// Makes rows of valid codes, and of numbers that are odd or lie on the model's thresholds.
std::vector<double> make_rows(const hornbeam_model* model, std::string_view content, size_t count,
                              Random& random) {
  ArrayReader arrays(unpack(content));
  const char* thresholds = arrays.has("test_thresholds") ? "test_thresholds" : "split_threshold";
  std::vector<double> numbers = arrays.read<double>(thresholds), rows;
  numbers.insert(numbers.end(), std::begin(kOddReals), std::end(kOddReals));
  const size_t columns = hornbeam_column_count(model);
  for (size_t cell = 0; cell < count * columns; ++cell) {
    const size_t codes = hornbeam_category_count(model, cell % columns);
    const size_t code = random() % (codes + 1);
    const bool is_category = hornbeam_column_kind(model, cell % columns) == HORNBEAM_CATEGORY;
    rows.push_back(!is_category ? pick(numbers, random) : code < codes ? code : kNan);
  }
  return rows;
}

bool is_same(double a, double b) {
  return bit_cast<uint64_t>(a) == bit_cast<uint64_t>(b) || (std::isnan(a) && std::isnan(b));
}

// A large batch goes to the block engine and a single row to the row engine, which must agree.
template <class Number, class Score>
void compare_engines(const hornbeam_model* model, const std::vector<Number>& rows, Score score,
                     int result) {
  const size_t columns = hornbeam_column_count(model), count = rows.size() / columns;
  const size_t margins = hornbeam_margin_count(model);
  const size_t width = result == HORNBEAM_MARGINS ? margins : hornbeam_output_count(model);
  const std::vector<double> shifts(hornbeam_needs_offset(model) ? count * margins : 0, 0.5);
  const double* offsets = shifts.empty() ? nullptr : shifts.data();
  std::vector<double> batch(count * width), single(width);
  require(!score(model, rows.data(), offsets, count, result, batch.data()), "a batch scores");
  for (size_t row = 0; row < count; row += 8) {
    require(!score(model, &rows[row * columns], offsets, 1, result, single.data()), "a row scores");
    require(std::equal(single.begin(), single.end(), &batch[row * width], is_same),
            "a row scores alone as it does in a batch");
  }
}

// Makes one of a column's labels, or a time or a duration, with a few bytes changed or none.
std::string make_text(const hornbeam_model* model, size_t column, Random& random) {
  constexpr const char* kTexts[] = {"2024-02-29T08:30:00.25+01:00", "-P1W2DT3H4M5.6S", " -7.0e+1 ",
                                    "\xc2\xa0yes", "99999999999999999999"};
  const char* label = hornbeam_category_label(model, column, random() % 4);
  std::string text = label ? label : pick(kTexts, random);
  while (random() % 2) {
    const char letter =
        random() % 8 ? pick("0189+-:.,eTZPS ", random) : static_cast<char>(random());
    text.replace(random() % (text.size() + 1), random() % 3, random() % 3, letter);
  }
  return text;
}

bool reads_text(const hornbeam_model* model) {
  for (size_t column = 0; column < hornbeam_column_count(model); ++column) {
    if (hornbeam_column_kind(model, column) == HORNBEAM_TEXT) return true;
  }
  return false;
}

void build_row(const hornbeam_model* model, Random& random) {
  hornbeam_row* row;
  require(!hornbeam_row_new(model, &row), "a row can be made");
  const size_t columns = hornbeam_column_count(model);
  for (size_t turn = 0; turn < 16; ++turn) {
    const size_t column = random() % columns;
    const std::string text = make_text(model, column, random);
    const std::vector<char> exact(text.begin(), text.end());
    const int status = turn % 4 ? hornbeam_row_set_text(row, column, exact.data(), exact.size())
                                : hornbeam_row_set_number(row, column, pick(kOddReals, random));
    require(status <= HORNBEAM_BAD_ARGUMENT, "a value is read or refused");
    if (status) hornbeam_row_set_missing(row, column);
    hornbeam_find_column(model, exact.data(), exact.size());
  }
  size_t findings;
  std::vector<double> values(columns), shap(columns * hornbeam_margin_count(model));
  require(!hornbeam_row_check(row, nullptr, 0, &findings), "a row can be checked");
  require(hornbeam_row_predict(row, shap.data()) == hornbeam_needs_offset(model), "a row scores");
  require(hornbeam_row_encode(row, values.data()) == reads_text(model), "only text has no code");
  double bounds[2];
  require(
      hornbeam_explain(model, values.data(), 1, shap.data(), nullptr) <= HORNBEAM_BAD_ARGUMENT &&
          hornbeam_predict_interval(model, values.data(), nullptr, 1, 0.5, bounds) <=
              HORNBEAM_BAD_ARGUMENT,
      "a row is explained and bounded, or refused");
  hornbeam_row_free(row);
}

void check(const std::string& content) {
  hornbeam_model* model;
  // The copy has no spare bytes, and is freed before the model is used.
  const int status = hornbeam_load_bytes(std::vector<char>(content.begin(), content.end()).data(),
                                         content.size(), &model);
  require(status == (model ? HORNBEAM_OK : HORNBEAM_BAD_MODEL), "a file loads or is refused");
  if (!model) return;
  describe(model);
  Random random(crc32(std::string_view(content).substr(0, content.size() - kChecksumBytes)));
  use_isa(pick(supported_isas(), random));
  build_row(model, random);
  if (reads_text(model)) return hornbeam_free(model);
  const size_t count = pick(std::vector<size_t>{2, 129, 600}, random);
  const std::vector<double> rows = make_rows(model, content, count, random);
  const int result = random() % 4 ? HORNBEAM_PREDICTIONS : HORNBEAM_MARGINS;
  if (random() % 2) {
    compare_engines(model, rows, hornbeam_score, result);
  } else {
    const std::vector<float> narrow(rows.begin(), rows.end());
    compare_engines(model, narrow, hornbeam_score_float32, result);
  }
  hornbeam_free(model);
}

}  // namespace
}  // namespace hornbeam

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  hornbeam::Random random(seed);
  try {
    if (random() % 8) {
      const auto file = hornbeam::mutated_file(hornbeam::repaired({data, data + size}), random);
      return file.copy(reinterpret_cast<char*>(data), max_size);
    }
  } catch (const std::invalid_argument&) {
    // It is too damaged to have arrays.
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string content(data, data + size), sound = hornbeam::repaired(content);
  if (!content.empty() && content != sound) hornbeam::check(content);
  hornbeam::check(sound);
  return 0;
}
