#include "grow/histogram.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/isa.hpp"
#include "support/numbers.hpp"

namespace hornbeam {
namespace {
#define HORNBEAM_KERNEL_FILE "grow/histogram_kernel.inc"
#include "support/each_isa.inc"
}  // namespace

void Histogram::collect(size_t feature, HistogramBin* dense, size_t bin_count) {
  sizes_[feature] = HORNBEAM_KERNEL(collect_bins)(dense, bin_count, &bins_[starts_[feature]]);
}

HistogramSpan collect(HistogramBin* dense, size_t bin_count, std::vector<HistogramBin>& room) {
  HistogramBin* bins = room_for(room, bin_count);
  return {bins, HORNBEAM_KERNEL(collect_bins)(dense, bin_count, bins)};
}

void Histogram::collect_and_subtract(size_t feature, HistogramBin* dense, Histogram& parent,
                                     bool thin) {
  const auto kernel =
      exists() ? (thin ? HORNBEAM_KERNEL(subtract_thin<true>) : HORNBEAM_KERNEL(subtract<true>))
               : (thin ? HORNBEAM_KERNEL(subtract_thin<false>) : HORNBEAM_KERNEL(subtract<false>));
  const uint32_t size =
      kernel(dense, &parent.bins_[parent.starts_[feature]], parent.sizes_[feature],
             exists() ? &bins_[starts_[feature]] : nullptr);
  if (exists()) sizes_[feature] = size;
}

Buffer<HistogramBin> HistogramPool::take_bins(size_t count) {
  const int size_class = bit_width(count);
  std::vector<Buffer<HistogramBin>>& idle = idle_[static_cast<size_t>(size_class)];
  if (idle.empty()) idle.emplace_back((size_t{1} << size_class) - 1);
  Buffer<HistogramBin> bins = std::move(idle.back());
  idle.pop_back();
  bins_in_use_ += bins.size();
  return bins;
}

void HistogramPool::compact(Histogram& histogram) {
  constexpr size_t kLargeBins = 1 << 15, kBinsToSpare = 1 << 20;
  const std::vector<uint32_t>& sizes = histogram.sizes_;
  if (histogram.bins_.size() < kLargeBins || bins_in_use_ < kBinsToSpare) return;
  if (4 * std::accumulate(sizes.begin(), sizes.end(), sizes.size()) > histogram.bins_.size())
    return;
  Histogram tight = take(sizes.size(), [&](size_t feature) { return sizes[feature]; });
  tight.sizes_ = sizes;
  for (size_t feature = 0; feature < sizes.size(); ++feature) {
    std::copy_n(histogram.feature(feature).bins, sizes[feature],
                &tight.bins_[tight.starts_[feature]]);
  }
  give_back(std::exchange(histogram, std::move(tight)));
}

void HistogramPool::give_back(Histogram histogram) {
  if (!histogram.exists()) return;
  const size_t size = histogram.bins_.size();
  bins_in_use_ -= size;
  idle_[static_cast<size_t>(bit_width(size))].push_back(std::move(histogram.bins_));
}

}  // namespace hornbeam
