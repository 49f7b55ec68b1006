// Runs several jobs that each talk to the other workers, so that they share their messages.
#pragma once

#include <functional>

#include "support/row_shard.hpp"

namespace hornbeam {

// Calls job(number) for each number below `count`, on threads that take turns. When every job waits
// in an allreduce or is done, one allreduce through `shard` serves them all. With enough jobs, half
// of them compute while the others' message travels.
//
// Each job must make the same calls on every worker. Only this thread calls `shard`. The first
// exception ends all the jobs, and is thrown again here.
void run_sharing_messages(size_t count, const RowShard& shard,
                          const std::function<void(size_t)>& job);

}  // namespace hornbeam
