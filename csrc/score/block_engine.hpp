// Scores many rows at once, up to 512 to an instruction.
#pragma once

#include "score/block_plan.hpp"
#include "support/buffer.hpp"
#include "support/table.hpp"

namespace hornbeam {

// Runs a BlockPlan. Each thread has its own, for the working memory.
class BlockEngine {
 public:
  static constexpr size_t kMaxBlockRows = 512;

  explicit BlockEngine(const BlockPlan& plan);

  // Returns a rough cost of so many rows.
  static double cycles(const BlockPlan& plan, size_t rows);

  // Writes rows `begin` up to `end` to `margins`, one row after another.
  void score(const Table& table, size_t begin, size_t end, double* margins);

  struct Memory {
    Buffer<char> tests, boundaries, integer_sums;
    Buffer<double> sums;
  };

 private:
  const BlockPlan& plan_;
  Memory memory_;
};

}  // namespace hornbeam
