#include "grow/sketch.hpp"

#include <cmath>

#include "grow/row_sums.hpp"
#include "support/isa.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {
#define HORNBEAM_KERNEL_FILE "grow/sketch_kernel.inc"
#include "support/each_isa.inc"

constexpr size_t kTaskRows = 1024;

}  // namespace

Sketch::Sketch(const RowWeights& weights, const GrowthSettings& settings, size_t outputs,
               size_t threads)
    : weights_(weights),
      settings_(settings),
      threads_(threads),
      gradients_(weights.shard.local_rows),
      hessians_(weights.shard.local_rows),
      largest_(outputs) {}

// The squares add up to 1 if all hessians are 1, and otherwise to the number of outputs, so that
// the projected hessian is like one output's or like the sum of all.
std::vector<double> Sketch::draw_direction(RandomKey key, bool has_hessians) const {
  std::vector<double> direction(largest_.size());
  double squares = 0;
  for (size_t k = 0; k < direction.size(); ++k) {
    const uint64_t bits = key.draw(k);
    // The sum of two uniform draws is nearly normal, and this one is never 0.
    const double value = static_cast<double>((bits >> 32) + (bits & UINT32_MAX)) + 0.5 - 0x1p32;
    // A constraint holds for the projection only if no output enters it upside down.
    direction[k] = settings_.monotone.empty() ? value : std::abs(value);
    squares += value * value;
  }
  const double factor =
      std::sqrt((has_hessians ? static_cast<double>(direction.size()) : 1) / squares);
  for (double& value : direction) value *= factor;
  return direction;
}

// Scales the direction as if each output's gradients had the mean size of the largest output's.
void Sketch::balance(const double* gradients, std::vector<double>& direction) {
  const size_t rows = weights_.shard.local_rows;
  std::vector<double> sizes;
  for (size_t k = 0; k < direction.size(); ++k, gradients += rows) {
    std::transform(gradients, gradients + rows, gradients_.data(),
                   [](double x) { return std::abs(x); });
    sizes.push_back(grouped_sums({gradients_.data(), weights_.values, nullptr, weights_.shard, 1},
                                 threads_)[0]);
  }
  const double most = *std::max_element(sizes.begin(), sizes.end());
  for (size_t k = 0; k < direction.size(); ++k) {
    if (sizes[k] > 0) direction[k] *= std::min(most / sizes[k], 0x1p900);
  }
}

Gradients Sketch::project(Gradients all, RandomKey key) {
  const size_t rows = weights_.shard.local_rows, outputs = largest_.size();
  const std::vector<double> drawn =
      draw_direction(key, all.hessians && !settings_.fit_least_squares);
  std::vector<double> direction = drawn;
  if (settings_.balances_outputs) balance(all.gradients, direction);
  // The bits of the largest gradient and hessian of each output, which order as their values do.
  std::vector<std::vector<int64_t>> shares(threads_, std::vector<int64_t>(2 * outputs));
  parallel_ranges(rows, kTaskRows, threads_, [&](size_t begin, size_t end, size_t thread) {
    const auto add = [&](const double* values, double factor, Buffer<double>& sums,
                         int64_t& largest) {
      largest = std::max(
          largest, HORNBEAM_KERNEL(add_scaled)(values + begin, factor, end - begin, &sums[begin]));
    };
    for (Buffer<double>* sums : {&gradients_, &hessians_})
      std::fill_n(&(*sums)[begin], end - begin, 0);
    for (size_t k = 0; k < outputs; ++k) {
      add(all.gradients + k * rows, direction[k], gradients_, shares[thread][2 * k]);
      if (all.hessians)
        add(all.hessians + k * rows, drawn[k] * drawn[k], hessians_, shares[thread][2 * k + 1]);
    }
  });
  std::vector<int64_t>& bits = shares[0];
  for (const std::vector<int64_t>& share : shares) {
    for (size_t at = 0; at < bits.size(); ++at) bits[at] = std::max(bits[at], share[at]);
  }
  weights_.shard.allreduce(bits.data(), bits.size(), bits.size());
  const auto bound = [&](size_t at) {
    return std::min(bit_cast<double>(bits[at]) * weights_.largest, 0x1p1023);
  };
  for (size_t k = 0; k < outputs; ++k) largest_[k] = {bound(2 * k), bound(2 * k + 1)};
  return {gradients_.data(), all.hessians ? hessians_.data() : nullptr};
}

}  // namespace hornbeam
