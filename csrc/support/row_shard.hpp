// One worker's share of the training rows, and its allreduce with the other workers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <vector>

#include "support/fixed_point.hpp"

namespace hornbeam {

// Tells where this worker's rows lie in the whole table, and reduces integers over all workers.
struct RowShard {
  using Allreduce = std::function<void(int64_t* values, size_t count, size_t maxima)>;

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
    if (communicator) (detour ? *detour : communicator)(values, count, maxima);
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
  Allreduce communicator;
  // Stands in for it on a thread that shares its messages with others.
  static inline thread_local const Allreduce* detour = nullptr;
};

// Adds up sums over all workers.
inline void allreduce_sums(std::vector<WideSum>& sums, const RowShard& shard) {
  if (!shard.is_distributed() || sums.empty()) return;
  for (WideSum& sum : sums) sum.carry();
  std::vector<int64_t> words(sums.size() * sizeof(WideSum) / sizeof(int64_t));
  std::memcpy(words.data(), sums.data(), sums.size() * sizeof(WideSum));
  shard.allreduce(words.data(), words.size());
  std::memcpy(static_cast<void*>(sums.data()), words.data(), sums.size() * sizeof(WideSum));
}

}  // namespace hornbeam
