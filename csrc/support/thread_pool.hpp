// The one thread pool: started on first use, asleep when idle, and safe across fork.
#pragma once

#include <algorithm>
#include <cstddef>

#include "support/numbers.hpp"

namespace hornbeam {

// Lets long work be interrupted. While one lives, parallel loops started on its thread call `poll`
// every so often between tasks. `poll` stops the work by throwing.
class InterruptScope {
 public:
  explicit InterruptScope(void (*poll)());
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  void (*previous_)();
};

// Gives this thread's InterruptScope, if it has one, its turn within a long task.
void poll_for_interrupt();

// Measures how a fit would spread over many cores. While one lives, this thread runs the tasks of
// its parallel loops one after another, and times each.
struct LoopProfile {
  LoopProfile();
  ~LoopProfile();
  LoopProfile(const LoopProfile&) = delete;

  size_t loops = 0;            // each of which ends at a barrier
  double seconds = 0;          // in all their tasks
  double longest_seconds = 0;  // in the longest task of each
};

using TaskFunction = void (*)(const void* context, size_t task, size_t thread);
void run_tasks(size_t task_count, size_t threads, TaskFunction function, const void* context);

// Calls body(task, thread) for every task. `thread` is below `threads`, and no two calls that run
// at the same time share it. While the pool serves another loop, the caller does all the work.
// The first exception ends the loop and is thrown again here.
template <class Body>
void parallel_for(size_t task_count, size_t threads, const Body& body) {
  const TaskFunction call = [](const void* context, size_t task, size_t thread) {
    (*static_cast<const Body*>(context))(task, thread);
  };
  run_tasks(task_count, threads, call, &body);
}

// Calls body(begin, end, thread) for consecutive ranges of up to `grain` items.
template <class Body>
void parallel_ranges(size_t count, size_t grain, size_t threads, const Body& body) {
  parallel_for(divide_up(count, grain), threads, [&](size_t task, size_t thread) {
    body(task * grain, std::min(count, (task + 1) * grain), thread);
  });
}

}  // namespace hornbeam
