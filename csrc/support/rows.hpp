// One worker's rows among those of its team, and the one way in which workers talk.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

namespace hornbeam {

struct Rows {
  // Own rows from `begin` up to `end` lie together in the whole table, from `position` on.
  struct Run {
    size_t begin, end, position;
  };

  // All the rows, with no team.
  explicit Rows(size_t count) : own(count), total(count), runs{{0, count, 0}} {}

  bool are_shared() const { return exchange != nullptr; }

  // Replaces the first `maxima` values by their largest over the workers, and the rest by their
  // sums. Every worker must make the same calls in the same order.
  void combine(int64_t* values, size_t count, size_t maxima = 0) const {
    if (exchange) exchange(values, count, maxima);
  }
  int64_t sum(int64_t value) const { return combine(&value, 1), value; }
  int64_t maximum(int64_t value) const { return combine(&value, 1, 1), value; }

  // Calls visit(row, position in the whole table) for own rows from `begin` up to `end`.
  template <class Visitor>
  void for_each(size_t begin, size_t end, const Visitor& visit) const {
    for (const Run run : runs) {
      const size_t last = std::min(end, run.end), shift = run.position - run.begin;
      for (size_t row = std::max(begin, run.begin); row < last; ++row) visit(row, row + shift);
    }
  }

  size_t own, total;
  std::vector<Run> runs;
  std::function<void(int64_t* values, size_t count, size_t maxima)> exchange;
};

// For items that are made of int64_t sums alone.
template <class Item>
void add_over_team(std::vector<Item>& items, const Rows& rows) {
  if (!rows.are_shared() || items.empty()) return;
  std::vector<int64_t> words(items.size() * sizeof(Item) / sizeof(int64_t));
  std::memcpy(words.data(), items.data(), items.size() * sizeof(Item));
  rows.combine(words.data(), words.size());
  std::memcpy(static_cast<void*>(items.data()), words.data(), items.size() * sizeof(Item));
}

}  // namespace hornbeam
