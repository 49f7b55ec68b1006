// Scores one row, or a few, by taking each through many trees side by side.
#pragma once

#include "score/row_plan.hpp"

namespace hornbeam {

class RowEngine {
 public:
  // Both must outlive it.
  RowEngine(const Forest& forest, const SetTables& sets);

  const RowKeys& keys() const { return keys_; }
  double cycles_a_row() const;  // roughly

  // These write the margins, or the leaf ids, of `rows` rows of keys, one row after another.
  void score(const uint8_t* keys, size_t rows, double* margins) const;
  void find_leaves(const uint8_t* keys, size_t rows, int32_t* leaf_ids) const;

 private:
  template <size_t Rows>
  void add_section(const RowPlan::Section& section, const uint8_t* keys, double* margins) const;

  const Forest& forest_;
  RowKeys keys_;
  RowPlan plan_;
};

}  // namespace hornbeam
