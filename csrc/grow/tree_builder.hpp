// Grows the shape of one tree, best split first or level by level.
#pragma once

#include <optional>
#include <queue>
#include <tuple>

#include "collective/histogram_reducer.hpp"
#include "grow/feature_sampler.hpp"
#include "grow/histogram_builder.hpp"
#include "grow/split_finder.hpp"

namespace hornbeam {

// A node of the growing tree. Its children are `left` and `left + 1`, and come after it.
struct Node {
  GradientSums total;  // over all workers
  size_t depth = 0;
  size_t left = 0;          // 0 in a leaf
  size_t row_set = 0;       // the number under which the partitioner keeps its rows
  size_t left_row_set = 0;  // 0 until the rows are partitioned, which may come before the split
  size_t draw_key = 0;      // of its random draws
  bool is_chosen = false;   // whether its split is certain, and not just made ahead
  double score = 0;         // as a leaf: G^2 / (H + lambda)
  double gain = 0;          // of `best`, in the loss's own units
  ScoreBound bound{};       // on the scores of its splits
  LeafBounds bounds;        // on its value, from monotone constraints
  InteractionConstraints interactions;
  SplitCandidate best;
  Histogram histogram;

  bool is_leaf() const { return left == 0; }
  size_t smaller_side() const { return 2 * best.left.count > total.count; }
  size_t smaller_row_set() const { return left_row_set + smaller_side(); }
};

// Grows trees from histograms. To split a node, the partitioner divides its rows, the histogram
// builder sums the smaller child's, the reducer adds the other workers' sums, and the split finders
// search both children's histograms for the splits that the evaluator scores highest.
class TreeBuilder {
 public:
  TreeBuilder(const BinnedTable& table, const RowWeights& weights, const GrowthSettings& settings,
              size_t threads);
  TreeBuilder(const TreeBuilder&) = delete;

  // Grows a tree. The nodes last until the next call.
  std::vector<Node>& build(Gradients gradients, RowSample sample, RandomKey key);

  const RowPartitioner& partitioner() const { return partitioner_; }
  const FixedGradients& fixed_gradients() const { return gradients_; }
  size_t threads() const { return threads_; }

 private:
  // The search for one node's best split.
  struct Search {
    size_t node = 0;
    bool wanted = false;
    std::vector<uint8_t> uses_feature;  // empty for all
  };

  // What one thread works with: the best splits that it has found for each of two siblings, and one
  // feature's bins of a node that has no histogram.
  struct ThreadSearch {
    SplitFinder finder;
    SplitCandidate best[2];
    std::vector<HistogramBin> bins;
  };

  // The test that a level of a symmetric tree shares, and its gain over all the level's nodes.
  struct LevelTest {
    double gain = 0;
    uint32_t feature = 0, last_left_bin = 0;
  };

  // A leaf that can be split. The one that joined the tree first wins a tie.
  struct QueuedSplit {
    double noisy_gain;
    size_t order, node;

    bool operator<(const QueuedSplit& other) const {
      return std::tie(noisy_gain, other.order) < std::tie(other.noisy_gain, order);
    }
  };
  using SplitQueue = std::priority_queue<QueuedSplit>;

  void grow_best_first();
  void queue_children(size_t parent, size_t leaves, SplitQueue& queue) const;
  std::vector<size_t> likely_splits(SplitQueue queue) const;
  void split_ahead(const std::vector<size_t>& nodes);

  void grow_symmetric();
  void split_level(const std::vector<size_t>& nodes, std::vector<size_t>& waiting);
  void add_level_gains(const std::vector<size_t>& nodes, const std::vector<uint8_t>& usable);
  LevelTest best_level_test(const std::vector<size_t>& nodes, size_t level);

  void init_root(RowSample sample);
  void split(size_t node);
  void partition_rows(Node& node, bool with_sums);
  void add_children(size_t node);
  void subtract_and_search(Node& parent);
  void search_alone(size_t node);
  void sum_rows(const Node& node);
  void collect_histogram(Node& node);
  bool keeps_histogram(const Node& node) const;
  // Calls visit(feature, its histogram, thread) for a node. If the node has no histogram, each
  // feature's is made from the rows and forgotten again.
  template <class Visitor>
  void visit_histogram(const Node& node, const Visitor& visit);

  bool needs_prefetch(size_t node) const;
  void prefetch_histograms(const std::vector<size_t>& nodes);

  bool has_room() const { return leaf_count_ != settings_.max_leaves; }
  bool may_split(const Node& node) const;
  SplitQuery query(const Node& node, uint32_t feature, HistogramSpan histogram,
                   AllowedThresholds thresholds) const;
  void begin_search(size_t side, size_t node);
  void search_feature(size_t side, uint32_t feature, HistogramSpan histogram, size_t thread);
  void finish_search(size_t side);
  size_t threads_for(size_t work) const;

  const BinnedTable& table_;
  const GrowthSettings& settings_;
  size_t global_rows_, threads_, row_set_count_ = 0;
  FixedGradients gradients_;
  RowPartitioner partitioner_;
  HistogramBuilder histogram_builder_;
  HistogramReducer reducer_;
  HistogramPool pool_;
  std::vector<ThreadSearch> by_thread_;
  std::vector<LevelGains> level_gains_;  // by feature
  Search searches_[2];

  std::optional<SplitEvaluator> evaluator_;
  std::optional<FeatureSampler> sampler_;
  std::vector<Node> nodes_;
  size_t leaf_count_ = 0;       // without the splits that were made ahead
  double last_least_gain_ = 0;  // the least noisy gain that the last tree had room for
};

template <class Visitor>
void TreeBuilder::visit_histogram(const Node& node, const Visitor& visit) {
  const Binning& binning = table_.binning();
  const auto rows = static_cast<size_t>(node.total.count);
  if (node.histogram.exists()) {
    const size_t threads = threads_for(binning.size() * std::min<size_t>(rows, 256));
    return parallel_ranges(binning.size(), divide_up(binning.size(), 16 * threads), threads,
                           [&](size_t begin, size_t end, size_t thread) {
                             for (auto feature = static_cast<uint32_t>(begin); feature < end;
                                  ++feature) {
                               visit(feature, node.histogram.feature(feature), thread);
                             }
                           });
  }
  sum_rows(node);
  reducer_.reduce(
      node.row_set, nullptr, threads_for(rows * binning.size()),
      [&](uint32_t feature, HistogramBin* dense, size_t thread) {
        visit(feature, collect(dense, binning[feature].bin_count, by_thread_[thread].bins), thread);
      });
}

}  // namespace hornbeam
