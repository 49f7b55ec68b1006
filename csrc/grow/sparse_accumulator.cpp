#include "grow/sparse_accumulator.hpp"

namespace hornbeam {

SparseAccumulator::SparseAccumulator(const BinnedTable& table, const FixedGradients& gradients,
                                     size_t threads)
    : table_(table), gradients_(gradients), hands_(threads) {
  constexpr size_t kGroupCells = 4096;
  for (const uint32_t feature : table.sparse_features()) {
    if (groups_.empty() || groups_.back().cell_count >= kGroupCells) {
      groups_.push_back({places_.size(), places_.size(), 0});
    }
    Group& group = groups_.back();
    const auto first_cell = static_cast<uint32_t>(group.cell_count);
    places_.push_back({static_cast<uint32_t>(groups_.size() - 1), first_cell,
                       first_cell + table.sparse_column(feature).zero_bin});
    group.cell_count += table.binning()[feature].bin_count;
    ++group.end;
  }
  for (Hand& hand : hands_) hand.items.resize(groups_.size());
}

void SparseAccumulator::clear() {
  if (groups_.empty()) return;
  for (Hand& hand : hands_) {
    for (std::vector<Item>& items : hand.items) items.clear();
    hand.total = {};
  }
}

void SparseAccumulator::deal(RowSpan rows, size_t worker) {
  if (groups_.empty()) return;
  Hand& hand = hands_[worker];
  const SparseRows& entries = table_.sparse_rows();
  for (const uint32_t row : rows) {
    hand.total = hand.total + gradients_.sums_of(row);
    for (auto entry = entries.begin(row), end = entries.end(row); entry < end; ++entry) {
      const Place place = places_[entry->column];
      hand.items[place.group].push_back({row, place.first_cell + entry->bin, place.zero_cell});
    }
  }
}

// Each zero's bin starts with the whole node, and gives up the rows that have an entry.
void SparseAccumulator::sum_group(size_t group, Cell* dense) const {
  Sums total;
  for (const Hand& hand : hands_) total = total + hand.total;
  for (size_t position = groups_[group].begin; position < groups_[group].end; ++position) {
    dense[places_[position].zero_cell].sums = total;
  }
  for (const Hand& hand : hands_) {
    for (const Item item : hand.items[group]) {
      const Sums sums = gradients_.sums_of(item.row);
      dense[item.cell].sums = dense[item.cell].sums + sums;
      dense[item.zero_cell].sums = dense[item.zero_cell].sums - sums;
    }
  }
}

}  // namespace hornbeam
