#include "score/split_tests.hpp"

#include <map>
#include <string_view>

namespace hornbeam {
namespace {

// A split, with its position among all the splits of the forest.
struct Use {
  const Tree* tree;
  const Split* split;
  uint32_t position;
};

using Uses = std::vector<Use>;

uint64_t input_key(const Split& split) {
  return uint64_t{split.feature} << 8 | (split.flags & ~kMissingLeft);
}

// Lists the splits of each input in turn.
std::vector<Uses> group_by_input(const Forest& forest) {
  std::map<uint64_t, Uses> by_key;
  uint32_t position = 0;
  for (const Tree& tree : forest.trees) {
    for (const Split& split : tree.splits) {
      by_key[input_key(split)].push_back({&tree, &split, position++});
    }
  }
  std::vector<Uses> groups;
  for (auto& [key, uses] : by_key) groups.push_back(std::move(uses));
  return groups;
}

SplitInput input_of(const Uses& uses) {
  const Split& split = *uses[0].split;
  return {split.feature, static_cast<uint8_t>(split.flags & ~kMissingLeft)};
}

// Most thresholds recur. A small table of those seen lately keeps the repeats from the sort.
std::vector<double> distinct_thresholds(const Uses& uses) {
  const int bits = std::min(bit_width(uses.size()) + 1, 12);
  std::vector<double> recent(size_t{1} << bits, kNan), thresholds;
  for (const Use& use : uses) {
    const double threshold = use.split->threshold;
    const uint64_t hash = bit_cast<uint64_t>(threshold) * 0x9e3779b97f4a7c15;
    double& seen = recent[static_cast<size_t>(hash >> (64 - bits))];
    if (seen != threshold) thresholds.push_back(seen = threshold);
  }
  std::sort(thresholds.begin(), thresholds.end());
  thresholds.erase(std::unique(thresholds.begin(), thresholds.end()), thresholds.end());
  return thresholds;
}

void add_numbers(const Uses& uses, SplitTests& tests) {
  Bucketizer thresholds(distinct_thresholds(uses));
  const auto input = static_cast<uint32_t>(tests.numbers.size());
  for (const Use& use : uses) {
    tests.places[use.position] = {input, thresholds.bucket_of(use.split->threshold)};
  }
  tests.numbers.push_back({input_of(uses), std::move(thresholds)});
}

// Returns how many entries the tables of sets may have. A full group's table is the size of its
// sets, but a lone set's is 64 times that. So all the tables together get 64 MiB, and twice the
// size of the sets.
size_t entries_allowed(const Forest& forest) {
  size_t entries = size_t{1} << 23;
  for (const Tree& tree : forest.trees) entries += tree.set_words.size();
  return entries;
}

std::vector<uint64_t> tabulate(const std::vector<SplitTests::Set>& sets, size_t codes) {
  std::vector<uint64_t> goes_right(codes + 2, ~uint64_t{0});
  for (size_t set = 0; set < sets.size(); ++set) {
    const auto [tree, split] = sets[set];
    const uint64_t bit = uint64_t{1} << set;
    if (split->has(kMissingLeft)) goes_right[0] ^= bit;
    for (size_t word = split->set_begin; word < split->set_end; ++word) {
      uint64_t* entries = &goes_right[1 + (word - split->set_begin) * 32];
      for (uint32_t members = tree->set_words[word]; members; members &= members - 1) {
        entries[__builtin_ctz(members)] ^= bit;
      }
    }
  }
  return goes_right;
}

void tabulate_if_room(SplitTests::SetGroup& group, size_t& spare_entries) {
  size_t codes = 0;
  for (const auto& set : group.untabulated) codes = std::max(codes, set.split->set_bits());
  if (codes > spare_entries) return;
  spare_entries -= codes;
  group = {tabulate(group.untabulated, codes), {}};
}

void add_categories(const Uses& uses, SplitTests& tests, size_t& spare_entries) {
  const auto input = static_cast<uint32_t>(tests.categories.size());
  std::vector<SplitTests::SetGroup> groups;
  std::map<std::pair<bool, std::string_view>, uint32_t> numbers;
  for (const auto& [tree, split, position] : uses) {
    const auto* words = reinterpret_cast<const char*>(tree->set_words.data() + split->set_begin);
    const std::pair set(split->has(kMissingLeft), std::string_view(words, split->set_bits() / 8));
    const auto [entry, is_new] = numbers.try_emplace(set, static_cast<uint32_t>(numbers.size()));
    tests.places[position] = {input, entry->second};
    if (!is_new) continue;
    if (entry->second % SplitTests::kSetsPerGroup == 0) groups.emplace_back();
    groups.back().untabulated.push_back({tree, split});
  }
  for (SplitTests::SetGroup& group : groups) tabulate_if_room(group, spare_entries);
  tests.categories.push_back({input_of(uses), std::move(groups)});
}

}  // namespace

SplitTests::SplitTests(const Forest& source)
    : forest(source), places(source.leaf_count() - source.trees.size()) {
  size_t spare_entries = entries_allowed(forest);
  for (const Uses& uses : group_by_input(forest)) {
    if (uses[0].split->has(kCategorical)) {
      add_categories(uses, *this, spare_entries);
    } else {
      add_numbers(uses, *this);
    }
  }
}

uint64_t SplitTests::SetGroup::ask_each_set(uint32_t entry) const {
  uint64_t answers = 0;
  for (size_t index = 0; index < untabulated.size(); ++index) {
    const auto [tree, split] = untabulated[index];
    const bool left = entry ? tree->set_contains(*split, entry - 1) : split->has(kMissingLeft);
    answers |= uint64_t{!left} << index;
  }
  return answers;
}

}  // namespace hornbeam
