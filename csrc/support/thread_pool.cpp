#include "support/thread_pool.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace hornbeam {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMaxThreads = 256;
constexpr auto kPollInterval = std::chrono::milliseconds(50);
// Long enough to bridge the gaps between the loops of a fit, since waking a thread costs more.
constexpr auto kSpinTime = std::chrono::microseconds(200);

thread_local void (*interrupt_poll)() = nullptr;
thread_local Clock::time_point last_poll;
thread_local LoopProfile* loop_profile = nullptr;

// Makes the C library allocate this thread's own variables now, which it does on first use, and
// aborts if it cannot. Throwing needs some, so they must exist before memory runs out.
void touch_thread_variables() {
  [[maybe_unused]] const volatile int touched = std::uncaught_exceptions() + !interrupt_poll;
}

void await_spare_memory() {
  constexpr size_t kSpareBytes = 1 << 20;
  void* volatile spare;
  while (!(spare = std::malloc(kSpareBytes))) std::this_thread::sleep_for(kPollInterval);
  std::free(spare);
}

// Spins briefly, then yields, so that more threads than cores still make progress.
template <class Condition>
bool spin_until(const Condition& condition) {
  const auto deadline = Clock::now() + kSpinTime;
  do {
    for (int spin = 0; spin < 128; ++spin) {
      if (condition()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#endif
    }
    std::this_thread::yield();
  } while (Clock::now() < deadline);
  return false;
}

class Pool {
 public:
  // Runs a loop on the pool. Returns false, having done nothing, if another loop holds the pool.
  bool try_run(size_t task_count, size_t threads, TaskFunction function, const void* context) {
    if (taken_.exchange(true, std::memory_order_acquire)) return false;
    threads_ = start_threads(threads);
    function_ = function;
    context_ = context;
    for (size_t thread = 0; thread < threads_; ++thread) {
      shares_[thread].next.store(task_count * thread / threads_, std::memory_order_relaxed);
      shares_[thread].end = task_count * (thread + 1) / threads_;
    }
    open_loop();
    work(0);
    close_loop();
    const std::exception_ptr error = std::move(error_);
    error_ = nullptr;
    failed_.store(false, std::memory_order_relaxed);
    taken_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // One thread's range of tasks. Each thread starts on its own, which keeps their data in its cache
  // from loop to loop.
  struct alignas(64) Share {
    std::atomic<size_t> next{0};
    size_t end = 0;

    // Looking first spares the cache line of a share that is used up.
    size_t take() { return next.load(std::memory_order_relaxed) < end ? next++ : end; }
  };

  size_t start_threads(size_t threads) {
    try {
      for (; started_ < threads; ++started_) std::thread(&Pool::serve, this, started_).detach();
    } catch (const std::exception&) {
      // The system has no more threads to give; those that exist do the work.
    }
    return std::min(threads, started_);
  }

  void open_loop() {
    invited_ = threads_;
    open_loop_ = loops_ + 1;
    ++loops_;
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }

  // Ends the loop. It waits only for threads that joined, so that a late one costs nothing.
  void close_loop() {
    open_loop_ = 0;
    while (!spin_until([&] { return working_ == 0; })) std::this_thread::sleep_for(kSpinTime / 4);
  }

  void serve(size_t thread) {
    await_spare_memory();
    touch_thread_variables();
    for (size_t seen = 0;;) {
      seen = await_loop_after(seen, thread);
      ++working_;
      if (open_loop_ == seen && thread < threads_) work(thread);
      --working_;
    }
  }

  size_t await_loop_after(size_t seen, size_t thread) {
    const auto invited = [&] { return loops_ > seen && thread < invited_; };
    if (!spin_until(invited)) {
      std::unique_lock lock(mutex_);
      ++sleepers_;
      wake_.wait(lock, invited);
      --sleepers_;
    }
    return loops_;
  }

  void work(size_t thread) noexcept {
    try {
      for (size_t offset = 0; offset < threads_; ++offset) {
        Share& share = shares_[(thread + offset) % threads_];
        for (size_t task; !failed_ && (task = share.take()) < share.end;) {
          function_(context_, task, thread);
          poll_for_interrupt();
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  std::array<Share, kMaxThreads> shares_;
  // Each group has a cache line of its own. Idle threads read the first again and again.
  alignas(64) std::atomic<size_t> loops_{0};
  std::atomic<size_t> open_loop_{0}, invited_{0};
  TaskFunction function_ = nullptr;
  const void* context_ = nullptr;
  size_t threads_ = 0;
  alignas(64) std::atomic<size_t> working_{0};
  alignas(64) std::atomic<bool> failed_{false};
  alignas(64) std::atomic<bool> taken_{false};
  std::atomic<size_t> sleepers_{0};
  size_t started_ = 1;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable wake_;
};

// The pool, which is never destroyed: its threads may outlive static destructors, and a forked
// child, which has none of them, must abandon the parent's pool without touching its locks.
std::atomic<Pool*> current_pool{nullptr};

#ifndef _WIN32
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { current_pool = nullptr; });
#endif

Pool& pool() {
  Pool* existing = current_pool;
  if (existing) return *existing;
  auto* created = new Pool;
  if (current_pool.compare_exchange_strong(existing, created)) return *created;
  delete created;
  return *existing;
}

void run_timed(size_t task_count, size_t threads, TaskFunction function, const void* context) {
  // As in the pool, a loop within a task has only that task's thread.
  LoopProfile* const profile = std::exchange(loop_profile, nullptr);
  double longest = 0;
  for (size_t task = 0; task < task_count; ++task) {
    const auto start = Clock::now();
    function(context, task, task * threads / task_count);
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    profile->seconds += seconds, longest = std::max(longest, seconds);
  }
  ++profile->loops, profile->longest_seconds += longest;
  loop_profile = profile;
}

}  // namespace

LoopProfile::LoopProfile() { loop_profile = this; }
LoopProfile::~LoopProfile() { loop_profile = nullptr; }

void poll_for_interrupt() {
  if (!interrupt_poll) return;
  const auto now = Clock::now();
  if (now - last_poll < kPollInterval) return;
  last_poll = now;
  interrupt_poll();
}

InterruptScope::InterruptScope(void (*poll)()) : previous_(interrupt_poll) {
  touch_thread_variables();
  interrupt_poll = poll;
  last_poll = Clock::now();
}

InterruptScope::~InterruptScope() { interrupt_poll = previous_; }

void run_tasks(size_t task_count, size_t threads, TaskFunction function, const void* context) {
  threads = std::min({threads, task_count, kMaxThreads});
  if (threads > 1 && loop_profile) return run_timed(task_count, threads, function, context);
  if (threads > 1 && pool().try_run(task_count, threads, function, context)) return;
  for (size_t task = 0; task < task_count; ++task) {
    function(context, task, 0);
    poll_for_interrupt();
  }
}

}  // namespace hornbeam
