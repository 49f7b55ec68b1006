#include "score/row_plan.hpp"

namespace hornbeam {
namespace {

// Counts in a sample of the splits, which thins out once there are enough to tell.
std::vector<uint32_t> most_used_keys(const Forest& forest, const RowKeys& keys) {
  const PackedArray::Reader tests = forest.split_test.reader(),
                            shapes = forest.split_shape.reader();
  std::vector<uint32_t> uses(keys.count()), used;
  for (size_t at = 0, end = forest.split_test.size(); at < end; at += 1 + at / 4096) {
    ++uses[keys.comparison_of(
                   {static_cast<uint32_t>(tests[at]), 0, 0, (shapes[at] & kMissingLeft) != 0})
               .key];
  }
  for (uint32_t key = 0; key < uses.size(); ++key) {
    if (uses[key]) used.push_back(key);
  }
  std::stable_sort(used.begin(), used.end(),
                   [&](uint32_t a, uint32_t b) { return uses[a] > uses[b]; });
  used.resize(std::min(used.size(), RowPlan::kMaxTopKeys));
  std::sort(used.begin(), used.end());
  return used;
}

// Its loops seldom branch on a tree's shape, which would cost more than all else in loading a
// model.
class RowPlanner {
 public:
  RowPlanner(const Forest& forest, const RowKeys& keys, const RowPlan& plan)
      : forest_(forest),
        keys_(keys),
        number_keys_(plan.top_number_keys),
        place_on_top_(keys.count(), kNotOnTop) {
    for (uint16_t place = 0; place < plan.top_keys.size(); ++place)
      place_on_top_[plan.top_keys[place]] = place;
    std::fill_n(padding_.operands, RowPlan::kGroupTrees, number_keys_ ? UINT8_MAX : 0);
  }

  RowPlan::Section plan(const Forest::Tree* trees, size_t count) {
    own_ = {trees, count, std::vector<uint16_t>(count), {}, {}, {}, {}, {}, {}, {}, {}};
    for (size_t i = 0; i < count; ++i) own_.outputs[i] = static_cast<uint16_t>(trees[i].output);
    own_.deep_slots.reserve(count), own_.first_nodes.reserve(count);
    top_nodes_.clear(), nodes_.clear(), leaf_of_entry_.clear(), values_.clear();
    for (size_t first = 0; first < count; first += RowPlan::kGroupTrees) {
      add_group(trees + first, std::min(RowPlan::kGroupTrees, count - first));
    }
    own_.top_nodes = top_nodes_, own_.nodes = nodes_;
    own_.leaf_of_entry = PackedArray::of(leaf_of_entry_);
    if (all_fit_float(values_)) {
      own_.narrow_values.assign(values_.begin(), values_.end());
    } else {
      own_.values = values_;
    }
    return std::move(own_);
  }

 private:
  static constexpr uint16_t kNotOnTop = RowPlan::kMaxTopKeys;

  void add_group(const Forest::Tree* trees, size_t count) {
    size_t splits = 0;
    uint32_t depth = 0;
    for (size_t lane = 0; lane < count; ++lane) {
      splits += trees[lane].split_count, depth = std::max(depth, trees[lane].depth);
    }
    // Padding may make up to four slots for each leaf.
    const auto padded_depth = static_cast<uint32_t>(bit_width(splits / count) + 1);
    const uint32_t levels = std::min({depth, padded_depth, RowPlan::kMaxTopLevels});
    group_ = {static_cast<uint32_t>(top_nodes_.size()),
              static_cast<uint32_t>(leaf_of_entry_.size()), levels, false};
    top_nodes_.resize(top_nodes_.size() + (size_t{1} << levels) - 1, padding_);
    leaf_of_entry_.resize(leaf_of_entry_.size() + (count << levels));
    for (size_t lane = 0; lane < count; ++lane) {
      forest_.read_breadth_first(trees[lane], branches_);
      place_top(lane);
      add_entries(trees[lane], lane);
      add_deep_nodes();
    }
    own_.groups.push_back(group_);
  }

  // Returns the slot that a row at this position will reach, if it only goes left.
  uint32_t slot_below(uint32_t position) const {
    const uint32_t slots = 1u << group_.levels;
    return (position << (bit_width(slots) - bit_width(position | 1))) & (slots - 1);
  }

  // Gives each node of the top its position in heap order, from 1, and every other node 0. It lists
  // the splits that the top does not answer.
  void place_top(size_t lane) {
    const size_t splits = branches_.size();
    positions_.assign(2 * splits + 1, 0), deep_.resize(splits + 1);
    positions_[0] = 1;
    size_t deep_count = 0;
    uint64_t deep_slots = 0;
    RowPlan::TopNodes* nodes = top_nodes_.data() + group_.first_top_nodes;
    for (uint32_t index = 0; index < splits; ++index) {
      const Branch& branch = branches_[index];
      const RowKeys::Comparison comparison = keys_.comparison_of(branch);
      const uint32_t position = positions_[index], place = place_on_top_[comparison.key];
      if (position - 1 < (1u << group_.levels) - 1 && place != kNotOnTop) {
        nodes[position - 1].keys[lane] = static_cast<uint8_t>(place);
        nodes[position - 1].operands[lane] =
            place < number_keys_ ? comparison.rank : comparison.mask;
        positions_[node_index(branch.left, splits)] = 2 * position;
        positions_[node_index(branch.right, splits)] = 2 * position + 1;
      } else {
        deep_[deep_count++] = {index, comparison};
        deep_slots |= uint64_t{position != 0} << slot_below(position);
      }
    }
    deep_.resize(deep_count);
    group_.goes_deeper |= deep_count > 0;
    own_.deep_slots.push_back(deep_slots);
    own_.first_nodes.push_back(static_cast<uint32_t>(nodes_.size()));
  }

  // Numbers the leaves, and stores their values.
  void add_entries(const Forest::Tree& tree, size_t lane) {
    const size_t splits = branches_.size();
    const auto first_slot = static_cast<uint32_t>(group_.first_entry + (lane << group_.levels));
    auto next = static_cast<uint32_t>(leaf_of_entry_.size());
    links_.resize(2 * splits + 1), leaf_of_entry_.resize(next + splits + 1);
    for (uint32_t leaf = 0; leaf <= splits; ++leaf) {
      const uint32_t position = positions_[splits + leaf];
      const uint32_t entry = position ? first_slot + slot_below(position) : next;
      next += position == 0;
      leaf_of_entry_[entry] = leaf;
      links_[splits + leaf] = ~static_cast<int32_t>(entry);
    }
    leaf_of_entry_.resize(next);
    forest_.read_leaf_values(tree, leaves_);
    if (forest_.leaf_width > 1)
      return void(values_.insert(values_.end(), leaves_.begin(), leaves_.end()));
    values_.resize(next);
    for (size_t leaf = 0; leaf <= splits; ++leaf)
      values_[leaf_number(links_[splits + leaf])] = leaves_[leaf];
  }

  // The nodes of the slots come first, in the slots' order.
  void add_deep_nodes() {
    const size_t splits = branches_.size();
    const uint32_t first = own_.first_nodes.back();
    uint32_t next = first, node_of_slot[64] = {};
    for (uint64_t slots = own_.deep_slots.back(); slots; slots &= slots - 1)
      node_of_slot[__builtin_ctzll(slots)] = next++;
    for (const auto& [index, comparison] : deep_) {
      links_[index] = static_cast<int32_t>(
          positions_[index] ? node_of_slot[slot_below(positions_[index])] : next++);
    }
    nodes_.resize(next);
    for (const auto& [index, comparison] : deep_) {
      const Branch& branch = branches_[index];
      nodes_[static_cast<size_t>(links_[index])] = {
          comparison,
          {links_[node_index(branch.left, splits)], links_[node_index(branch.right, splits)]}};
    }
  }

  const Forest& forest_;
  const RowKeys& keys_;
  const size_t number_keys_;
  std::vector<uint16_t> place_on_top_;
  RowPlan::TopNodes padding_{};

  // The section so far. These keep their memory for the next, and it gets copies that fit exactly.
  RowPlan::Section own_{};
  RowPlan::Group group_{};
  std::vector<RowPlan::TopNodes> top_nodes_;
  std::vector<RowPlan::Node> nodes_;
  std::vector<uint32_t> leaf_of_entry_;
  std::vector<double> values_;

  // One tree.
  Branches branches_;
  std::vector<double> leaves_;
  std::vector<uint32_t> positions_;
  std::vector<int32_t> links_;  // by node, as a Node names its children
  std::vector<std::pair<uint32_t, RowKeys::Comparison>> deep_;
};

}  // namespace

RowPlan::RowPlan(const Forest& forest, const RowKeys& keys)
    : top_keys(most_used_keys(forest, keys)) {
  for (const uint32_t key : top_keys) top_number_keys += key < keys.number_key_count();
  RowPlanner planner(forest, keys, *this);
  for (size_t first = 0; first < forest.trees.size(); first += kSectionTrees) {
    sections.push_back(
        planner.plan(&forest.trees[first], std::min(kSectionTrees, forest.trees.size() - first)));
  }
}

}  // namespace hornbeam
