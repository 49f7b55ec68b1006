// Tables that answer a forest's category sets, 64 at a time, for both fast engines.
#pragma once

#include <algorithm>

#include "score/split_tests.hpp"

namespace hornbeam {

class SetTables {
 public:
  static constexpr uint32_t kSetsPerGroup = 64;

  // Some sets of one input. Bit s of an entry says whether set s sends it right. The entries are:
  // missing, each code in turn, and any code beyond those. There are none if they had no room.
  struct Group {
    uint32_t first_test, test_count;
    std::vector<uint64_t> goes_right;
  };

  struct Category {
    SplitTests::Input input;
    std::vector<Group> groups;
  };

  // The tests must outlive it.
  explicit SetTables(const SplitTests& tests);

  const std::vector<Category>& categories() const { return categories_; }

  // Returns a category's entry in a table, from the value that its input sees.
  static uint32_t entry_of(double seen, uint8_t flags) {
    return std::isnan(seen) ? 0 : 1 + category_code(seen, flags);
  }

  uint64_t answers(const Group& group, uint32_t entry) const {
    if (group.goes_right.empty()) return ask_each_set(group, entry);
    return group.goes_right[std::min<size_t>(entry, group.goes_right.size() - 1)];
  }

 private:
  [[gnu::cold]] uint64_t ask_each_set(const Group& group, uint32_t entry) const;
  void tabulate_if_room(Group& group, size_t& spare_entries) const;

  const SplitTests& tests_;
  std::vector<Category> categories_;
};

}  // namespace hornbeam
