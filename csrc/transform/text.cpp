#include "transform/text.hpp"

#include <cmath>

namespace hornbeam {

TextScore::TextScore(TransformReader& reader) {
  const uint32_t* shape = reader.take<uint32_t>("shape", 2);
  const uint32_t token_count = shape[0];
  width = shape[1];
  columns = reader.take_columns(1);
  const uint32_t* hashes = reader.take<uint32_t>("hashes", token_count);
  table_ = reader.take<float>("table", token_count * (shape[1] + uint64_t{1}));
  if (token_count > Vocabulary::kMostTokens || !vocabulary_.assign(hashes, token_count)) {
    reader.refuse();
  }
}

void TextScore::compute(const Value& value, double* out, size_t stride) const {
  const bool is_missing = value.type == Value::kMissing;
  for (size_t k = 0; k < width; ++k) out[k * stride] = is_missing ? kNan : 0;
  if (is_missing) return;
  double squared_length = 0;
  vocabulary_.find_tokens(value, [&](const uint32_t* tokens, size_t count) {
    const auto add_up = [&](size_t place, double sum) {
      for (size_t i = 0; i < count; ++i) sum += table_[tokens[i] * (width + 1) + place];
      return sum;
    };
    squared_length = add_up(0, squared_length);
    for (size_t k = 0; k < width; ++k) out[k * stride] = add_up(k + 1, out[k * stride]);
  });
  if (!(squared_length > 0)) return;
  for (size_t k = 0; k < width; ++k) out[k * stride] /= std::sqrt(squared_length);
}

void TextScore::compute(const Vector& values, size_t begin, size_t count, double* out,
                        size_t stride) const {
  TextRoom room;
  for (size_t i = 0; i < count; ++i) compute(values.at(begin + i, room), out + i, stride);
}

}  // namespace hornbeam
