// Grows a round's trees, and adds them to the training margins.
#pragma once

#include <memory>

#include "grow/router.hpp"
#include "grow/sketch.hpp"

namespace hornbeam {

// The trees of one round, for each of several growers.
using Rounds = std::vector<std::vector<GrownTree>>;

// Grows the trees of one booster on one binned table. Arrays hold one output after another, each
// with a value for every row of the table.
class Grower {
 public:
  // The table and the weights, which may be null, must outlive the grower. The threads are divided
  // among `trees_at_once` trees, which may include those of other growers.
  Grower(const BinnedTable& table, RowShard shard, const double* weights,
         const GrowthSettings& settings, size_t outputs, size_t threads, size_t trees_at_once);
  Grower(const Grower&) = delete;

  size_t rows() const { return table_.rows(); }
  size_t outputs() const { return outputs_; }

  // Grows a round for each grower: one tree for each output, or one for all. Their leaves hold
  // Newton steps that are not yet shrunk.
  static Rounds grow_in_parallel(const std::vector<Grower*>& growers,
                                 const std::vector<Gradients>& gradients, uint32_t round);

  // Returns each row's leaf in the latest round, or -1 for a row outside its sample.
  const int32_t* leaf_of_row(size_t output) const {
    return &leaf_of_row_[sketch_ ? 0 : output * rows()];
  }
  // Adds the leaf values of the latest round's trees to the margins of all rows.
  void add_leaves(const std::vector<const GrownTree*>& trees, double* margins);

 private:
  // The working memory for one tree at a time.
  struct Workspace {
    std::unique_ptr<TreeBuilder> builder;
    std::unique_ptr<Router> router;
  };

  static Rounds grow_between_workers(const std::vector<Grower*>& growers,
                                     const std::vector<Gradients>& gradients, uint32_t round);
  // Returns how many threads add the leaves of one tree.
  size_t threads_a_workspace() const;
  GrownTree grow_tree(Gradients gradients, uint32_t round, size_t output, size_t workspace);

  const BinnedTable& table_;
  GrowthSettings settings_;
  RowWeights weights_;
  size_t outputs_, trees_a_round_, threads_, trees_at_once_;
  std::optional<Sketch> sketch_;  // only for vector leaves
  std::vector<Workspace> workspaces_;
  Buffer<int32_t> leaf_of_row_;
};

}  // namespace hornbeam
