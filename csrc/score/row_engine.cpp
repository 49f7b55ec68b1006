#include "score/row_engine.hpp"

#include <utility>

#include "support/isa.hpp"
#include "support/shuffles.hpp"

namespace hornbeam {
namespace {

// The keys that the top nodes read, of one row.
struct TopKeys {
  TopKeys(const RowPlan& plan, const uint8_t* all_keys)
      : count(plan.top_keys.size()), numbers(plan.top_number_keys) {
    const uint32_t* chosen = plan.top_keys.data();
    for (size_t index = 0, end = count; index < end; ++index) keys[index] = all_keys[chosen[index]];
  }

  size_t count, numbers;
  uint8_t keys[RowPlan::kMaxTopKeys] = {};
};

#define HORNBEAM_KERNEL_FILE "score/row_kernel.inc"
#include "support/each_isa.inc"

}  // namespace

RowEngine::RowEngine(const Forest& forest, const SetTables& sets)
    : forest_(forest), keys_(forest.tests, sets), plan_(forest, keys_) {}

// Calls visit(row, section, entries), for each row in tree order.
template <class Visitor>
void RowEngine::visit_entries(const uint8_t* keys, size_t rows, const Visitor& visit) const {
  const auto find = HORNBEAM_KERNEL(find_entries);
  for (const RowPlan::Section& section : plan_.sections) {
    for (size_t row = 0; row < rows; ++row) {
      alignas(64) uint32_t entries[RowPlan::kSectionTrees];
      const uint8_t* own = keys + row * keys_.count();
      find(section, own, TopKeys(plan_, own), entries);
      visit(row, section, entries);
    }
  }
}

template <class Value>
void RowEngine::add_leaves(const RowPlan::Section& section, const Value* values,
                           const uint32_t* entries, double* sums) const {
  const Forest::Tree* trees = section.trees;
  const size_t width = forest_.leaf_width, count = section.tree_count;
  if (forest_.output_count() == 1) {  // the sum can then stay in a register
    double sum = *sums;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) sum += values[entries[i]];
    *sums = sum;
  } else if (width == 1) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) sums[trees[i].output] += values[entries[i]];
  } else {
    for (size_t i = 0; i < count; ++i) {
      const auto leaf = static_cast<size_t>(section.leaf_of_entry[entries[i]]);
      const Value* found = values + (trees[i].first_leaf - trees[0].first_leaf + leaf) * width;
      double* own = sums + trees[i].output;
      for (size_t k = 0; k < width; ++k) own[k] += found[k];
    }
  }
}

void RowEngine::score(const uint8_t* keys, size_t rows, double* margins) const {
  const size_t outputs = forest_.output_count();
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(forest_.initial_margins.data(), outputs, margins + row * outputs);
  }
  visit_entries(
      keys, rows, [&](size_t row, const RowPlan::Section& section, const uint32_t* entries) {
        double* sums = margins + row * outputs;
        section.values.empty() ? add_leaves(section, section.narrow_values.data(), entries, sums)
                               : add_leaves(section, section.values.data(), entries, sums);
      });
}

void RowEngine::find_leaves(const uint8_t* keys, size_t rows, int32_t* leaf_ids) const {
  visit_entries(
      keys, rows, [&](size_t row, const RowPlan::Section& section, const uint32_t* entries) {
        int32_t* ids =
            leaf_ids + row * forest_.trees.size() + (section.trees - forest_.trees.data());
        const PackedArray::Reader leaves = section.leaf_of_entry.reader();
        for (size_t i = 0; i < section.tree_count; ++i) {
          ids[i] = static_cast<int32_t>(
              forest_.id_of(section.trees[i], static_cast<size_t>(leaves[entries[i]])));
        }
      });
}

}  // namespace hornbeam
