#include "fit/text_matrix.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "support/math.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

constexpr size_t kLanes = TextMatrix::kFolds + 1, kTaskLines = 1024;

struct TokenCount {
  uint32_t hash;
  int64_t rows;
};

// Adds up the counts of equal hashes, and leaves them in rising order.
void merge_counts(std::vector<TokenCount>& counts) {
  std::sort(counts.begin(), counts.end(), [](auto& a, auto& b) { return a.hash < b.hash; });
  size_t kept = 0;
  for (const TokenCount each : counts) {
    if (kept && counts[kept - 1].hash == each.hash) {
      counts[kept - 1].rows += each.rows;
    } else {
      counts[kept++] = each;
    }
  }
  counts.resize(kept);
}

// Counts the rows that have each token.
std::vector<TokenCount> count_tokens(const Vector& texts, const int64_t* counts) {
  std::vector<TokenCount> found;
  std::vector<uint32_t> own;
  TextRoom room;
  char digits[32];
  uint32_t batch[Tokenizer::kBatch];
  for (size_t text = 0, limit = size_t{1} << 22; text < texts.size(); ++text) {
    if (!counts[text]) continue;
    Tokenizer tokenizer(text_of(texts.at(text, room), digits));
    own.clear();
    while (const size_t count = tokenizer.next(batch)) own.insert(own.end(), batch, batch + count);
    std::sort(own.begin(), own.end());
    own.erase(std::unique(own.begin(), own.end()), own.end());
    for (const uint32_t hash : own) found.push_back({hash, counts[text]});
    if (found.size() < limit) continue;
    merge_counts(found);
    limit = std::max(limit, 2 * found.size());
    poll_for_interrupt();
  }
  merge_counts(found);
  return found;
}

template <class Lines>
std::array<double, kLanes> dot(const Lines& first, const Lines& second) {
  std::array<double, kLanes> sums{};
  for (size_t i = 0; i < first.size(); ++i) {
    for (size_t lane = 0; lane < kLanes; ++lane)
      sums[lane] += double{first[i][lane]} * second[i][lane];
  }
  return sums;
}

}  // namespace

TextMatrix::TextMatrix(const Vector& texts, const int64_t* counts, size_t most_tokens,
                       size_t threads)
    : threads_(threads) {
  choose_tokens(texts, counts, std::min(most_tokens, Vocabulary::kMostTokens));
  Vocabulary vocabulary;
  if (!vocabulary.assign(hashes_.data(), static_cast<uint32_t>(hashes_.size()))) {
    throw std::invalid_argument("a column of text has words that were chosen to collide");
  }
  TextRoom room;
  for (size_t text = 0; text < texts.size(); ++text) {
    double squared_length = 0;
    const auto add = [&](const uint32_t* tokens, size_t count) {
      by_text_.places.insert(by_text_.places.end(), tokens, tokens + count);
      for (size_t i = 0; i < count; ++i)
        squared_length += rarities_[tokens[i]] * rarities_[tokens[i]];
    };
    if (counts[text]) vocabulary.find_tokens(texts.at(text, room), add);
    by_text_.starts.push_back(by_text_.places.size());
    factors_.push_back(squared_length > 0 ? static_cast<float>(1 / std::sqrt(squared_length)) : 0);
    if (text % kTaskLines == 0) poll_for_interrupt();
  }
  transpose();
}

void TextMatrix::choose_tokens(const Vector& texts, const int64_t* counts, size_t most_tokens) {
  std::vector<TokenCount> tokens = count_tokens(texts, counts);
  const auto is_lone = [](const TokenCount& token) { return token.rows < 2; };
  tokens.erase(std::remove_if(tokens.begin(), tokens.end(), is_lone), tokens.end());
  std::stable_sort(tokens.begin(), tokens.end(), [](auto& a, auto& b) { return a.rows > b.rows; });
  tokens.resize(std::min(tokens.size(), most_tokens));
  merge_counts(tokens);
  const auto rows = static_cast<double>(std::accumulate(counts, counts + texts.size(), int64_t{1}));
  std::vector<double> logs;
  for (const TokenCount& token : tokens) {
    hashes_.push_back(token.hash);
    logs.push_back(rows / static_cast<double>(token.rows + 1));
  }
  vector_math().log(logs.data(), logs.size());
  for (const double each : logs) rarities_.push_back(static_cast<float>(each + 1));
}

void TextMatrix::transpose() {
  std::vector<size_t>& starts = by_token_.starts;
  starts.assign(hashes_.size() + 1, 0);
  for (const uint32_t token : by_text_.places) ++starts[token + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<size_t> next = starts;
  by_token_.places.resize(by_text_.places.size());
  for (uint32_t text = 0; text < text_count(); ++text) {
    for (size_t at = by_text_.starts[text]; at < by_text_.starts[text + 1]; ++at) {
      by_token_.places[next[by_text_.places[at]]++] = text;
    }
  }
}

TextMatrix::Lines TextMatrix::outside_each_fold(const double* sums, size_t count) {
  Lines lines(count);
  for (size_t line = 0; line < count; ++line, sums += kFolds) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      double total = 0;
      for (size_t fold = 0; fold < kFolds; ++fold) total += fold == lane ? 0 : sums[fold];
      lines[line][lane] = static_cast<float>(total);
    }
  }
  return lines;
}

TextMatrix::Lines TextMatrix::multiply(const Pattern& pattern, Lines values,
                                       const std::vector<float>& before,
                                       const std::vector<float>& after) const {
  for (size_t i = 0; i < values.size(); ++i) values[i] *= before[i];
  Lines result(after.size());
  parallel_ranges(result.size(), kTaskLines, threads_, [&](size_t begin, size_t end, size_t) {
    for (size_t line = begin; line < end; ++line) {
      Lanes sum{};
      for (size_t at = pattern.starts[line]; at < pattern.starts[line + 1]; ++at) {
        sum += values[pattern.places[at]];
      }
      result[line] = sum * after[line];
    }
  });
  return result;
}

TextMatrix::Lines TextMatrix::times(Lines by_token) const {
  return multiply(by_text_, std::move(by_token), rarities_, factors_);
}

TextMatrix::Lines TextMatrix::transposed_times(Lines by_text) const {
  return multiply(by_token_, std::move(by_text), factors_, rarities_);
}

// Conjugate gradients on (X'HX + penalty) w = X'g, in every lane at once.
void TextMatrix::solve(const double* gradients, const double* hessians, double penalty,
                       size_t steps, float* weights, float* scores) const {
  const auto ratio = [](const auto& above, const auto& below) {
    Lanes result{};
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if (below[lane] > 1e-24) result[lane] = static_cast<float>(above[lane] / below[lane]);
    }
    return result;
  };
  const Lines curvatures = outside_each_fold(hessians, text_count());
  Lines residual = transposed_times(outside_each_fold(gradients, text_count()));
  Lines direction = residual, solution(residual.size());
  auto size = dot(residual, residual);
  for (size_t step = 0; step < steps; ++step) {
    Lines image = times(direction);
    for (size_t i = 0; i < image.size(); ++i) image[i] *= curvatures[i];
    image = transposed_times(std::move(image));
    for (size_t i = 0; i < image.size(); ++i)
      image[i] += direction[i] * static_cast<float>(penalty);
    const Lanes length = ratio(size, dot(direction, image));
    for (size_t i = 0; i < image.size(); ++i) {
      solution[i] += length * direction[i], residual[i] -= length * image[i];
    }
    const auto last_size = std::exchange(size, dot(residual, residual));
    const Lanes kept = ratio(size, last_size);
    for (size_t i = 0; i < image.size(); ++i) direction[i] = residual[i] + kept * direction[i];
  }
  for (size_t i = 0; i < solution.size(); ++i) weights[i] = solution[i][kFolds] * rarities_[i];
  for (const Lanes& lanes : times(std::move(solution))) {
    for (size_t fold = 0; fold < kFolds; ++fold) *scores++ = lanes[fold];
  }
}

}  // namespace hornbeam
