#include "score/set_tables.hpp"

namespace hornbeam {

SetTables::SetTables(const SplitTests& tests) : tests_(tests) {
  // A full group's table is the size of its sets, but a lone set's is 64 times that. So all the
  // tables together get 64 MiB, and twice the size of the sets.
  size_t spare_entries = (size_t{1} << 23) + tests.set_words.size();
  for (size_t index = tests.thresholds.size(); index < tests.inputs.size(); ++index) {
    const SplitTests::Input& input = tests.inputs[index];
    std::vector<Group> groups;
    for (uint32_t done = 0; done < input.test_count; done += kSetsPerGroup) {
      groups.push_back(
          {input.first_test + done, std::min(kSetsPerGroup, input.test_count - done), {}});
      tabulate_if_room(groups.back(), spare_entries);
    }
    categories_.push_back({input, std::move(groups)});
  }
}

void SetTables::tabulate_if_room(Group& group, size_t& spare_entries) const {
  size_t words = 0;
  for (uint32_t index = 0; index < group.test_count; ++index) {
    words = std::max(words, tests_.set(group.first_test + index).word_count);
  }
  if (words > spare_entries / 32) return;
  spare_entries -= 32 * words;
  group.goes_right.assign(32 * words + 2, ~uint64_t{0});
  group.goes_right[0] = ask_each_set(group, 0);
  for (uint32_t index = 0; index < group.test_count; ++index) {
    const SplitTests::Set set = tests_.set(group.first_test + index);
    for (size_t word = 0; word < set.word_count; ++word) {
      uint64_t* entries = &group.goes_right[1 + 32 * word];
      for (uint32_t members = set.words[word]; members; members &= members - 1) {
        entries[__builtin_ctz(members)] ^= uint64_t{1} << index;
      }
    }
  }
}

uint64_t SetTables::ask_each_set(const Group& group, uint32_t entry) const {
  if (entry == 0) return tests_.input(group.first_test).flags & kMissingLeft ? 0 : ~uint64_t{0};
  uint64_t answers = 0;
  for (uint32_t index = 0; index < group.test_count; ++index) {
    answers |= uint64_t{!tests_.set(group.first_test + index).contains(entry - 1)} << index;
  }
  return answers;
}

}  // namespace hornbeam
