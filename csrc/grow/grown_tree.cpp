#include "grow/grown_tree.hpp"

#include "score/forest_arrays.hpp"
#include "support/fixed_point.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

struct LeafSums {
  WideSum gradient, hessian, weight;

  void operator+=(const LeafSums& other) {
    gradient += other.gradient;
    hessian += other.hessian;
    weight += other.weight;
  }
};

struct Scales {
  double gradient, hessian, weight;
};

// The nodes that the root reaches, parents first, and what each becomes in the tree.
struct Layout {
  std::vector<size_t> splits, leaves;
  std::vector<Child> child_of;

  explicit Layout(const std::vector<Node>& nodes) : child_of(nodes.size()) {
    std::vector<size_t> queue{0};
    for (size_t next = 0; next < queue.size(); ++next) {
      const size_t index = queue[next], left = nodes[index].left;
      std::vector<size_t>& list = nodes[index].is_leaf() ? leaves : splits;
      const auto number = static_cast<Child>(list.size());
      child_of[index] = nodes[index].is_leaf() ? ~number : number;
      list.push_back(index);
      if (!nodes[index].is_leaf()) queue.insert(queue.end(), {left, left + 1});
    }
  }
};

// Adds a range of rows to their leaves' sums. Rows are read in order, which costs far less than
// visiting them leaf by leaf.
template <bool Weighted>
void add_rows(const LeafInputs& inputs, Scales scales, const int32_t* leaf_of_row, size_t begin,
              size_t end, LeafSums* sums) {
  const double *gradients = inputs.gradients.gradients, *hessians = inputs.gradients.hessians;
  const double* weights = inputs.weights.values;
  for (size_t row = begin; row < end; ++row) {
    LeafSums& leaf = sums[leaf_of_row[row]];
    const double weight = Weighted ? weights[row] : 1;
    leaf.gradient.add(gradients[row] * weight * scales.gradient);
    if (hessians) leaf.hessian.add(hessians[row] * weight * scales.hessian);
    if (Weighted) leaf.weight.add(weight * scales.weight);
  }
}

std::vector<LeafSums> sum_leaves(const std::vector<Node>& nodes, const Layout& layout,
                                 const TreeBuilder& builder, const LeafInputs& inputs,
                                 Scales scales, int32_t* leaf_of_row) {
  const RowPartitioner& partitioner = builder.partitioner();
  const size_t leaves = layout.leaves.size();
  // Rows outside the sample are in leaf -1, which has a place of its own in front.
  std::vector<std::vector<LeafSums>> sums(builder.threads());
  parallel_for(partitioner.block_count(), builder.threads(), [&](size_t block, size_t thread) {
    const size_t begin = partitioner.block_begin(block), end = partitioner.block_begin(block + 1);
    if (partitioner.rows(block, 0).count < end - begin) {
      std::fill(leaf_of_row + begin, leaf_of_row + end, -1);
    }
    for (size_t leaf = 0; leaf < leaves; ++leaf) {
      for (const uint32_t row : partitioner.rows(block, nodes[layout.leaves[leaf]].row_set)) {
        leaf_of_row[row] = static_cast<int32_t>(leaf);
      }
    }
    sums[thread].resize(leaves + 1);
    const auto add = inputs.weights.values ? add_rows<true> : add_rows<false>;
    add(inputs, scales, leaf_of_row, begin, end, sums[thread].data() + 1);
  });
  std::vector<LeafSums> totals(leaves);
  for (const std::vector<LeafSums>& share : sums) {
    for (size_t slot = 1; slot < share.size(); ++slot) totals[slot - 1] += share[slot];
  }
  allreduce_sums(totals, inputs.weights.shard);
  return totals;
}

double newton_step(double gradient, double hessian, const GrowthSettings& settings) {
  const double shrunk = std::max(std::abs(gradient) - settings.reg_alpha, 0.0);
  const double curvature = hessian + settings.reg_lambda;
  return shrunk > 0 && curvature > 0 ? std::copysign(shrunk / curvature, -gradient) : 0;
}

void set_leaves(const std::vector<Node>& nodes, const Layout& layout, const TreeBuilder& builder,
                const LeafInputs& inputs, int32_t* leaf_of_row, GrownTree& grown) {
  Tree& tree = grown.tree;
  const FixedGradients& fixed = builder.fixed_gradients();
  const Scales scales{fixed_point_scale(fixed.largest_gradient(), WideSum::kTermBits),
                      fixed_point_scale(fixed.largest_hessian(), WideSum::kTermBits),
                      fixed_point_scale(inputs.weights.largest, WideSum::kTermBits)};
  const std::vector<LeafSums> sums =
      sum_leaves(nodes, layout, builder, inputs, scales, leaf_of_row);
  for (size_t leaf = 0; leaf < sums.size(); ++leaf) {
    const double weight = inputs.weights.values
                              ? sums[leaf].weight.value() / scales.weight
                              : static_cast<double>(nodes[layout.leaves[leaf]].total.count);
    const double hessian =
        inputs.gradients.hessians ? sums[leaf].hessian.value() / scales.hessian : weight;
    tree.leaf_values.push_back(
        newton_step(sums[leaf].gradient.value() / scales.gradient, hessian, inputs.settings));
    grown.leaf_hessians.push_back(hessian);
    grown.leaf_rows.push_back(static_cast<double>(nodes[layout.leaves[leaf]].total.count));
    tree.leaf_covers.push_back(weight);
  }
}

// Appends the set of category codes that go left. A code is its bin less one, so the set moves down
// by one bit.
void append_set(const BinTest& test, size_t codes, std::vector<uint32_t>& words) {
  for (size_t index = 0; index * 32 < codes; ++index) {
    const uint32_t carried = index + 1 < test.left_bins.size() ? test.left_word(index + 1) : 0;
    const uint32_t word = test.left_word(index) >> 1 | carried << 31;
    const size_t used = codes - index * 32;
    words.push_back(used < 32 ? word & ((uint32_t{1} << used) - 1) : word);
  }
}

void describe_test(const BinTest& test, const FeatureBins& bins, Tree& tree, Split& split) {
  split.feature = bins.column;
  split.flags = (test.missing_left ? kMissingLeft : 0) | (bins.categorical ? kCategorical : 0);
  split.set_begin = static_cast<uint32_t>(tree.set_words.size());
  if (bins.categorical) {
    append_set(test, bins.bin_count - 1, tree.set_words);
  } else {
    split.threshold = bins.upper_edge(test.last_left_bin);
  }
  split.set_end = static_cast<uint32_t>(tree.set_words.size());
}

// Returns the training weight of each split, and then of each leaf.
std::vector<double> covers_of(const Tree& tree) {
  const size_t splits = tree.splits.size();
  std::vector<double> covers(splits);
  covers.insert(covers.end(), tree.leaf_covers.begin(), tree.leaf_covers.end());
  for (size_t index = splits; index-- > 0;) {
    const Split& split = tree.splits[index];
    covers[index] =
        covers[node_index(split.left, splits)] + covers[node_index(split.right, splits)];
  }
  return covers;
}

// Appends a tree. To extend an imported forest that has vector leaves, the other outputs get zeros.
void append_tree(const Tree& tree, ForestArrays& arrays) {
  const size_t width = arrays.forest_shape[1], splits = tree.splits.size();
  const size_t first = std::min<size_t>(tree.output, arrays.initial_margins.size() - width);
  arrays.tree_splits.push_back(static_cast<uint32_t>(splits));
  arrays.tree_output.push_back(static_cast<uint32_t>(first));
  arrays.tree_round.push_back(arrays.forest_shape[2]);
  for (const Split& split : tree.splits) {
    arrays.split_feature.push_back(split.feature);
    arrays.split_threshold.push_back(split.threshold);
    arrays.split_left.push_back(split.left);
    arrays.split_right.push_back(split.right);
    arrays.split_flags.push_back(split.flags);
    arrays.split_set_words.push_back(split.set_end - split.set_begin);
    arrays.split_gain.push_back(split.gain);
    arrays.set_words.insert(arrays.set_words.end(), tree.set_words.begin() + split.set_begin,
                            tree.set_words.begin() + split.set_end);
  }
  const std::vector<double> covers = covers_of(tree);
  arrays.split_cover.insert(arrays.split_cover.end(), covers.data(), covers.data() + splits);
  for (uint32_t leaf = 0; leaf <= splits; ++leaf) {
    arrays.leaf_value.resize(arrays.leaf_value.size() + width);
    arrays.leaf_value[arrays.leaf_value.size() - width + tree.output - first] =
        tree.leaf_values[leaf];
    arrays.leaf_cover.push_back(tree.leaf_covers[leaf]);
    arrays.leaf_id.push_back(leaf);
  }
}

}  // namespace

GrownTree finish_tree(std::vector<Node>& nodes, const TreeBuilder& builder,
                      const LeafInputs& inputs, int32_t* leaf_of_row) {
  const Layout layout(nodes);
  GrownTree grown{{}, std::vector<BinTest>(layout.splits.size()), {}, {}};
  Tree& tree = grown.tree;
  set_leaves(nodes, layout, builder, inputs, leaf_of_row, grown);
  for (const size_t index : layout.splits) {
    Split& split = tree.splits.emplace_back();
    split.left = layout.child_of[nodes[index].left];
    split.right = layout.child_of[nodes[index].left + 1];
    split.gain = nodes[index].gain;
  }
  const std::vector<double> covers = covers_of(tree);
  const auto cover = [&](Child child) { return covers[node_index(child, tree.splits.size())]; };
  for (size_t index = 0; index < tree.splits.size(); ++index) {
    Split& split = tree.splits[index];
    BinTest& test = grown.tests[index] = std::move(nodes[layout.splits[index]].best.test);
    if (!test.saw_missing) test.missing_left = cover(split.left) >= cover(split.right);
    describe_test(test, inputs.binning[test.feature], tree, split);
  }
  return grown;
}

Forest constant_forest(size_t features, std::vector<double> initial_margins) {
  Forest forest;
  forest.feature_count = features;
  forest.initial_margins = std::move(initial_margins);
  return forest;
}

Forest extend_forest(const Forest& forest,
                     const std::vector<std::vector<const GrownTree*>>& rounds) {
  ForestArrays arrays = to_arrays(forest);
  for (const std::vector<const GrownTree*>& round : rounds) {
    for (const GrownTree* grown : round) append_tree(grown->tree, arrays);
    ++arrays.forest_shape[2];
  }
  return from_arrays(arrays);
}

}  // namespace hornbeam
