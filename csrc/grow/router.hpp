// Takes binned rows that a tree was not grown on to their leaves.
#pragma once

#include "grow/grown_tree.hpp"

namespace hornbeam {

// Applies grown trees to a binned table: to held-out rows, or to those that a subsample left out.
class Router {
 public:
  Router(const BinnedTable& table, size_t threads)
      : partitioner_(table, threads), threads_(threads) {}

  size_t rows() const { return partitioner_.block_begin(partitioner_.block_count()); }

  // Adds the tree's leaves to the margins of the sampled rows. Those are of every output in turn.
  void add_leaves(const GrownTree& grown, RowSample sample, double* margins);

 private:
  RowPartitioner partitioner_;
  size_t threads_;
};

}  // namespace hornbeam
