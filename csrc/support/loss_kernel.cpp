#include "support/loss_kernel.hpp"

#include <vector>

#include "support/buffer.hpp"
#include "support/thread_pool.hpp"

namespace hornbeam {
namespace {

constexpr size_t kTaskValues = 1 << 12;

LossBatch part_of(LossBatch batch, size_t begin, size_t end) {
  batch.target += begin;
  batch.margin += begin;
  batch.first += begin;
  if (batch.second) batch.second += begin;
  batch.rows = end - begin;
  return batch;
}

}  // namespace

void run_on_rows(LossKernel kernel, const LossBatch& all, size_t threads) {
  const size_t grain = round_up(divide_up(kTaskValues, all.outputs), LossBatch::kMaxRows);
  parallel_ranges(all.rows, grain, threads, [&](size_t begin, size_t end, size_t) {
    for (; begin < end; begin += LossBatch::kMaxRows) {
      const LossBatch batch = part_of(all, begin, std::min(begin + LossBatch::kMaxRows, end));
      kernel(&batch);
    }
  });
}

void run_on_groups(LossKernel kernel, const LossBatch& all, const int64_t* bounds, size_t groups,
                   size_t threads) {
  std::vector<Buffer<double>> scratches(threads);
  const size_t grain = groups / divide_up(all.rows + 1, kTaskValues / 4) + 1;
  parallel_ranges(groups, grain, threads, [&](size_t begin, size_t end, size_t thread) {
    for (size_t group = begin; group < end; ++group) {
      LossBatch batch =
          part_of(all, static_cast<size_t>(bounds[group]), static_cast<size_t>(bounds[group + 1]));
      const size_t room = LossBatch::kScratchPerRow * (batch.rows + 1);
      if (scratches[thread].size() < room) scratches[thread] = Buffer<double>(room);
      batch.scratch = scratches[thread].data();
      kernel(&batch);
    }
  });
}

}  // namespace hornbeam
