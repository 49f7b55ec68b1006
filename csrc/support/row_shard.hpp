// One worker's share of the training rows, and its allreduce with the other workers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

namespace hornbeam {

// Tells where this worker's rows lie in the whole table, and combines integers over all workers.
struct RowShard {
  // Local rows from `begin` up to `end`, which lie together in the whole table, from `position` on.
  struct Segment {
    size_t begin, end, position;
  };

  // Makes the shard of a lone worker, which has all the rows.
  explicit RowShard(size_t count)
      : local_rows(count), global_rows(count), segments{{0, count, 0}} {}

  bool is_distributed() const { return communicator != nullptr; }

  // Replaces the first `maxima` values by their largest over the workers, and the rest by their
  // sums. Every worker must make the same calls in the same order.
  void allreduce(int64_t* values, size_t count, size_t maxima = 0) const {
    if (communicator) communicator(values, count, maxima);
  }
  int64_t sum(int64_t value) const { return allreduce(&value, 1), value; }
  int64_t maximum(int64_t value) const { return allreduce(&value, 1, 1), value; }

  // Calls visit(row, position in the whole table) for local rows from `begin` up to `end`.
  template <class Visitor>
  void for_each(size_t begin, size_t end, const Visitor& visit) const {
    for (const Segment segment : segments) {
      const size_t last = std::min(end, segment.end), shift = segment.position - segment.begin;
      for (size_t row = std::max(begin, segment.begin); row < last; ++row) visit(row, row + shift);
    }
  }

  size_t local_rows, global_rows;
  std::vector<Segment> segments;
  // Carries out allreduce(); null for a lone worker.
  std::function<void(int64_t* values, size_t count, size_t maxima)> communicator;
};

// Adds up items over all workers. They must be made of int64_t sums alone.
template <class Item>
void allreduce_sums(std::vector<Item>& items, const RowShard& shard) {
  if (!shard.is_distributed() || items.empty()) return;
  std::vector<int64_t> words(items.size() * sizeof(Item) / sizeof(int64_t));
  std::memcpy(words.data(), items.data(), items.size() * sizeof(Item));
  shard.allreduce(words.data(), words.size());
  std::memcpy(static_cast<void*>(items.data()), words.data(), items.size() * sizeof(Item));
}

}  // namespace hornbeam
