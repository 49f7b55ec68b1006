#include "grow/grown_tree.hpp"

#include <stdexcept>

#include "grow/leaf_sums.hpp"
#include "score/forest_arrays.hpp"

namespace hornbeam {
namespace {

// The nodes that the root reaches, parents first, and what each becomes in the tree.
struct Layout {
  std::vector<size_t> splits, leaves;
  std::vector<Child> child_of;

  explicit Layout(const std::vector<Node>& nodes) : child_of(nodes.size()) {
    std::vector<size_t> queue{0};
    for (auto* list : {&queue, &splits, &leaves}) list->reserve(nodes.size());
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

// Removes the splits that gain less than `least`, and returns whether there were any. It works from
// the bottom up, so that a weak split survives above a strong one.
bool prune(std::vector<Node>& nodes, double least) {
  bool any = false;
  for (size_t index = nodes.size(); index-- > 0;) {
    Node& node = nodes[index];
    if (node.is_leaf() || node.gain >= least) continue;
    if (nodes[node.left].is_leaf() && nodes[node.left + 1].is_leaf()) node.left = 0, any = true;
  }
  return any;
}

LeafTotals totals_of(const std::vector<Node>& nodes, const Layout& layout,
                     const TreeBuilder& builder, const LeafInputs& inputs, int32_t* leaf_of_row) {
  std::vector<LeafRows> leaves;
  leaves.reserve(layout.leaves.size());
  for (const size_t index : layout.leaves)
    leaves.push_back({nodes[index].row_set, nodes[index].total.count});
  return sum_leaves(builder.partitioner(), leaves, inputs.gradients, inputs.largest, inputs.weights,
                    builder.threads(), leaf_of_row);
}

double newton_step(double gradient, double hessian, const GrowthSettings& settings) {
  const double shrunk = std::max(std::abs(gradient) - settings.reg_alpha, 0.0);
  const double curvature = hessian + settings.reg_lambda;
  return shrunk > 0 && curvature > 0 ? std::copysign(shrunk / curvature, -gradient) : 0;
}

// Replaces the gains that the sketch had by those of all the outputs.
void set_true_gains(std::vector<Node>& nodes, const Layout& layout, const LeafTotals& totals,
                    const GrowthSettings& settings) {
  const size_t leaves = layout.leaves.size();
  std::vector<double> gradients(nodes.size()), hessians(nodes.size()), scores(nodes.size());
  const auto set = [&](size_t node, double gradient, double hessian) {
    gradients[node] = gradient, hessians[node] = hessian;
    const double shrunk = std::max(std::abs(gradient) - settings.reg_alpha, 0.0);
    scores[node] += shrunk * std::abs(newton_step(gradient, hessian, settings));
  };
  for (size_t first = 0; first < totals.gradients.size(); first += leaves) {
    const double* curvatures =
        settings.fit_least_squares ? totals.weights.data() : &totals.hessians[first];
    for (size_t leaf = 0; leaf < leaves; ++leaf)
      set(layout.leaves[leaf], totals.gradients[first + leaf], curvatures[leaf]);
    for (auto split = layout.splits.rbegin(); split != layout.splits.rend(); ++split) {
      const size_t left = nodes[*split].left;
      set(*split, gradients[left] + gradients[left + 1], hessians[left] + hessians[left + 1]);
    }
  }
  for (const size_t split : layout.splits) {
    const size_t left = nodes[split].left;
    nodes[split].gain = std::max(0.0, (scores[left] + scores[left + 1] - scores[split]) / 2);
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

// Appends some of a tree's outputs, from its `skipped` on. If the forest's leaves are wider, the
// other outputs get zeros.
void append_tree(const Tree& tree, size_t skipped, size_t count, ForestArrays& arrays) {
  const size_t width = arrays.forest_shape[1], splits = tree.splits.size(),
               output = tree.output + skipped;
  const size_t first = std::min(output, arrays.initial_margins.size() - width);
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
    double* values = &arrays.leaf_value[arrays.leaf_value.size() - width + output - first];
    for (size_t k = 0; k < count; ++k)
      values[k] = tree.leaf_values[(skipped + k) * (splits + 1) + leaf];
    arrays.leaf_cover.push_back(tree.leaf_covers[leaf]);
    arrays.leaf_id.push_back(leaf);
  }
}

}  // namespace

GrownTree finish_tree(std::vector<Node>& nodes, const TreeBuilder& builder,
                      const LeafInputs& inputs, int32_t* leaf_of_row) {
  const GrowthSettings& settings = inputs.settings;
  const auto width = static_cast<uint32_t>(inputs.largest.size());
  if (width == 1) prune(nodes, settings.reg_gamma);
  Layout layout(nodes);
  LeafTotals totals = totals_of(nodes, layout, builder, inputs, leaf_of_row);
  if (width > 1) set_true_gains(nodes, layout, totals, settings);
  if (width > 1 && prune(nodes, settings.reg_gamma)) {
    layout = Layout(nodes);
    totals = totals_of(nodes, layout, builder, inputs, leaf_of_row);
  }
  GrownTree grown{{}, std::vector<BinTest>(layout.splits.size()), std::move(totals.hessians), {}};
  Tree& tree = grown.tree;
  tree.width = width, tree.leaf_covers = std::move(totals.weights),
  tree.leaf_values = std::move(totals.gradients);
  for (size_t at = 0; at < tree.leaf_values.size(); ++at) {
    tree.leaf_values[at] = newton_step(tree.leaf_values[at], grown.leaf_hessians[at], settings);
  }
  for (const size_t index : layout.leaves)
    grown.leaf_rows.push_back(static_cast<double>(nodes[index].total.count));
  tree.splits.reserve(layout.splits.size());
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

Forest constant_forest(size_t features, std::vector<double> initial_margins, size_t leaf_width) {
  if (leaf_width != 1 && leaf_width != initial_margins.size())
    throw std::invalid_argument("wrong leaf width");
  Forest forest;
  forest.leaf_width = leaf_width;
  forest.feature_count = features;
  forest.initial_margins = std::move(initial_margins);
  return forest;
}

Forest extend_forest(const Forest& forest,
                     const std::vector<std::vector<const GrownTree*>>& rounds) {
  ForestArrays arrays = to_arrays(forest);
  for (const std::vector<const GrownTree*>& round : rounds) {
    for (const GrownTree* grown : round) {
      // Leaves that are wider than the forest's become a tree for each output.
      const Tree& tree = grown->tree;
      if (tree.output + tree.width > forest.output_count())
        throw std::invalid_argument("wrong outputs");
      const size_t count = tree.width <= forest.leaf_width ? tree.width : 1;
      for (size_t k = 0; k < tree.width; k += count) append_tree(tree, k, count, arrays);
    }
    ++arrays.forest_shape[2];
  }
  return from_arrays(arrays);
}

}  // namespace hornbeam
