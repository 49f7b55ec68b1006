#include "score/row_engine.hpp"

#include <utility>

#include "support/isa.hpp"
#include "support/shuffles.hpp"

namespace hornbeam {
namespace {

using Slots = uint8_t[RowPlan::kSectionTrees];
using Entries = uint32_t[RowPlan::kSectionTrees];

// The keys that the top nodes read, of one row.
struct TopKeys {
  void pick(const RowPlan& plan, const uint8_t* all_keys) {
    count = plan.top_keys.size(), numbers = plan.top_number_keys;
    const uint32_t* chosen = plan.top_keys.data();
    for (size_t index = 0, end = count; index < end; ++index) keys[index] = all_keys[chosen[index]];
  }

  size_t count, numbers;
  uint8_t keys[RowPlan::kMaxTopKeys] = {};
};

#define HORNBEAM_KERNEL_FILE "score/row_kernel.inc"
#include "support/each_isa.inc"

// Rows that go through a section together. Each sum waits for its last addition, and so four take
// no longer than one.
constexpr size_t kRowsTogether = 4;

template <size_t Rows>
void find_entries(const RowPlan& plan, const RowPlan::Section& section, const uint8_t* keys,
                  size_t key_count, Entries (&entries)[Rows]) {
  TopKeys tops[Rows];
  alignas(64) Slots slots[Rows] = {};
  for (size_t row = 0; row < Rows; ++row) tops[row].pick(plan, keys + row * key_count);
  HORNBEAM_KERNEL(find_slots)(section, tops, Rows, slots);
  for (size_t row = 0; row < Rows; ++row) {
    HORNBEAM_KERNEL(find_entries)(section, keys + row * key_count, slots[row], entries[row]);
  }
}

template <size_t Rows, class Value>
void add_leaves(const Forest& forest, const RowPlan::Section& section, const Value* values,
                const Entries (&entries)[Rows], double* margins) {
  const Forest::Tree* trees = section.trees;
  const size_t width = forest.leaf_width, outputs = forest.output_count(),
               count = section.tree_count;
  if (outputs == 1) {  // the sums can then stay in registers
    double sums[Rows];
    for (size_t row = 0; row < Rows; ++row) sums[row] = margins[row];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      for (size_t row = 0; row < Rows; ++row) sums[row] += values[entries[row][i]];
    }
    for (size_t row = 0; row < Rows; ++row) margins[row] = sums[row];
    return;
  }
  for (size_t row = 0; row < Rows; ++row, margins += outputs) {
#pragma GCC unroll 4
    for (size_t i = 0; width == 1 && i < count; ++i)
      margins[section.outputs[i]] += values[entries[row][i]];
    for (size_t i = 0; width > 1 && i < count; ++i) {
      const auto leaf = static_cast<size_t>(section.leaf_of_entry[entries[row][i]]);
      const Value* found = values + (trees[i].first_leaf - trees[0].first_leaf + leaf) * width;
      double* own = margins + trees[i].output;
      for (size_t k = 0; k < width; ++k) own[k] += found[k];
    }
  }
}

}  // namespace

RowEngine::RowEngine(const Forest& forest, const SetTables& sets)
    : forest_(forest), keys_(forest.tests, sets), plan_(forest, keys_) {}

double RowEngine::cycles_a_row() const {
  // The walk below the top waits for memory once the plan outgrows the second cache.
  const size_t a_level = forest_.leaf_count() > 50'000 ? 3 : 2;
  uint64_t cycles = 25 * forest_.tests.inputs.size() + keys_.count();
  for (const Forest::Tree& tree : forest_.trees) {
    const size_t levels = tree.depth > RowPlan::kMaxTopLevels ? bit_width(tree.split_count) : 0;
    // In a large tree, nearly every step misses the cache.
    cycles += 5 + forest_.leaf_width + a_level * levels + 20 * (std::max<size_t>(levels, 8) - 8);
  }
  return static_cast<double>(cycles);
}

// It is never inlined, so that one row does not take the stack of several.
template <size_t Rows>
[[gnu::noinline]] void RowEngine::add_section(const RowPlan::Section& section, const uint8_t* keys,
                                              double* margins) const {
  alignas(64) Entries entries[Rows];
  find_entries(plan_, section, keys, keys_.count(), entries);
  section.values.empty()
      ? add_leaves(forest_, section, section.narrow_values.data(), entries, margins)
      : add_leaves(forest_, section, section.values.data(), entries, margins);
}

void RowEngine::score(const uint8_t* keys, size_t rows, double* margins) const {
  const size_t outputs = forest_.output_count(), stride = keys_.count();
  for (size_t row = 0; row < rows; ++row) {
    std::copy_n(forest_.initial_margins.data(), outputs, margins + row * outputs);
  }
  for (const RowPlan::Section& section : plan_.sections) {
    size_t row = 0;
    for (; row + kRowsTogether <= rows; row += kRowsTogether) {
      add_section<kRowsTogether>(section, keys + row * stride, margins + row * outputs);
    }
    for (; row < rows; ++row) add_section<1>(section, keys + row * stride, margins + row * outputs);
  }
}

void RowEngine::find_leaves(const uint8_t* keys, size_t rows, int32_t* leaf_ids) const {
  for (const RowPlan::Section& section : plan_.sections) {
    const PackedArray::Reader leaves = section.leaf_of_entry.reader();
    int32_t* ids = leaf_ids + (section.trees - forest_.trees.data());
    for (size_t row = 0; row < rows; ++row, ids += forest_.trees.size()) {
      alignas(64) Entries entries[1];
      find_entries(plan_, section, keys + row * keys_.count(), keys_.count(), entries);
      for (size_t i = 0; i < section.tree_count; ++i) {
        const auto leaf = static_cast<size_t>(leaves[entries[0][i]]);
        ids[i] = static_cast<int32_t>(forest_.id_of(section.trees[i], leaf));
      }
    }
  }
}

}  // namespace hornbeam
