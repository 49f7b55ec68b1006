#include "grow/leaf_sums.hpp"

#include "support/fixed_point.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

// Adds a range of rows to their leaves' sums. Rows are read in order, which costs far less than
// visiting them leaf by leaf.
template <bool Weighted>
void add_rows(const double* values, const double* weights, double scale, const int32_t* leaf_of_row,
              size_t begin, size_t end, WideSum* sums) {
#pragma GCC unroll 4
  for (size_t row = begin; row < end; ++row) {
    sums[leaf_of_row[row]].add((Weighted ? values[row] * weights[row] : values[row]) * scale);
  }
}

void label_rows(const RowPartitioner& partitioner, size_t block,
                const std::vector<LeafRows>& leaves, int32_t* leaf_of_row) {
  const size_t begin = partitioner.block_begin(block), end = partitioner.block_begin(block + 1);
  if (partitioner.rows(block, 0).count < end - begin)
    std::fill(leaf_of_row + begin, leaf_of_row + end, -1);
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    for (const uint32_t row : partitioner.rows(block, leaves[leaf].row_set)) {
      leaf_of_row[row] = static_cast<int32_t>(leaf);
    }
  }
}

// Some terms to sum by leaf, and their fixed-point scale.
struct Series {
  Terms terms;
  double scale;
};

// Returns each series' sums, leaf after leaf.
std::vector<double> sum_series(const RowPartitioner& partitioner,
                               const std::vector<LeafRows>& leaves, const std::vector<Series>& all,
                               const RowShard& shard, size_t threads, int32_t* leaf_of_row) {
  const size_t stride = leaves.size() + 1;  // leaf -1 has a place of its own in front
  std::vector<std::vector<WideSum>> shares(threads);
  parallel_for(partitioner.block_count(), threads, [&](size_t block, size_t thread) {
    label_rows(partitioner, block, leaves, leaf_of_row);
    shares[thread].resize(all.size() * stride);
    WideSum* sums = shares[thread].data() + 1;
    for (const auto& [terms, scale] : all) {
      (terms.weights ? add_rows<true> : add_rows<false>)(terms.values, terms.weights, scale,
                                                         leaf_of_row,
                                                         partitioner.block_begin(block),
                                                         partitioner.block_begin(block + 1), sums);
      sums += stride;
    }
  });
  std::vector<WideSum> sums(all.size() * stride);
  for (const std::vector<WideSum>& share : shares) {
    for (size_t slot = 0; slot < share.size(); ++slot) sums[slot] += share[slot];
  }
  allreduce_sums(sums, shard);
  std::vector<double> totals;
  totals.reserve(sums.size());
  for (size_t index = 0; index < all.size(); ++index) {
    for (size_t slot = 1; slot < stride; ++slot)
      totals.push_back(sums[index * stride + slot].value() / all[index].scale);
  }
  return totals;
}

}  // namespace

LeafTotals sum_leaves(const RowPartitioner& partitioner, const std::vector<LeafRows>& leaves,
                      Gradients gradients, const std::vector<DerivativeBounds>& largest,
                      const RowWeights& weights, size_t threads, int32_t* leaf_of_row) {
  std::vector<Series> series;
  const auto add = [&](const double* values, const double* factors, double bound) {
    series.push_back({{values, factors}, WideSum::scale_for(bound, weights.shard.global_rows)});
  };
  const size_t outputs = largest.size(), rows = weights.shard.local_rows;
  for (size_t k = 0; k < outputs; ++k)
    add(gradients.gradients + k * rows, weights.values, largest[k].gradient);
  for (size_t k = 0; gradients.hessians && k < outputs; ++k)
    add(gradients.hessians + k * rows, weights.values, largest[k].hessian);
  if (weights.values) add(weights.values, nullptr, weights.largest);
  std::vector<double> sums =
      sum_series(partitioner, leaves, series, weights.shard, threads, leaf_of_row);
  for (size_t leaf = 0; !weights.values && leaf < leaves.size(); ++leaf)
    sums.push_back(static_cast<double>(leaves[leaf].count));

  const double *first = sums.data(), *end = first + sums.size();
  const size_t size = outputs * leaves.size();
  LeafTotals totals{
      {first, first + size}, {first + size, end - leaves.size()}, {end - leaves.size(), end}};
  while (totals.hessians.size() < size)
    totals.hessians.insert(totals.hessians.end(), end - leaves.size(), end);
  return totals;
}

}  // namespace hornbeam
