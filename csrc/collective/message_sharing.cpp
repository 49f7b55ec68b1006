#include "collective/message_sharing.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

namespace hornbeam {
namespace {

// With fewer jobs, two halves would cost more in messages than they hide.
constexpr size_t kLeastJobsToOverlap = 4;

// Unwinds a job, once another has failed.
struct Abandoned {};

class MessageSharing {
 public:
  MessageSharing(size_t count, const RowShard& shard) : shard_(shard), jobs_(count) {}

  void run(const std::function<void(size_t)>& work) {
    std::vector<std::thread> threads;
    try {
      threads.reserve(jobs_.size());
      for (size_t job = 0; job < jobs_.size(); ++job) {
        threads.emplace_back([this, &work, job] { run_job(job, work); });
      }
      const size_t parts = jobs_.size() < kLeastJobsToOverlap ? 1 : 2;
      for (size_t part = 0, idle = 0; idle < parts; part = (part + 1) % parts) {
        idle = serve(part, parts) ? 0 : idle + 1;
      }
    } catch (...) {
      fail();
    }
    for (std::thread& thread : threads) thread.join();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  struct Job {
    enum State { kWorking, kWaiting, kDone } state = kWorking;
    int64_t* values = nullptr;
    size_t count = 0, maxima = 0;
  };

  void run_job(size_t number, const std::function<void(size_t)>& work) {
    Job& job = jobs_[number];
    try {
      std::unique_lock turn(turn_);
      const RowShard::Allreduce wait = [&](int64_t* values, size_t count, size_t maxima) {
        turn.unlock();
        await_answer(job, {Job::kWaiting, values, count, maxima});
        turn.lock();
      };
      RowShard::detour = &wait;
      work(number);
    } catch (...) {
      fail();
    }
    const std::lock_guard lock(mutex_);
    job.state = Job::kDone;
    asked_.notify_one();
  }

  void await_answer(Job& job, const Job& request) {
    std::unique_lock lock(mutex_);
    job = request;
    asked_.notify_one();
    answered_.wait(lock, [&] { return error_ || job.state == Job::kWorking; });
    if (error_) throw Abandoned();
  }

  void fail() {
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = std::current_exception();
    asked_.notify_one(), answered_.notify_all();
  }

  // Answers every `step`th job from `first` on. Returns false if none had a request.
  bool serve(size_t first, size_t step) {
    std::unique_lock lock(mutex_);
    std::vector<Job*> waiting;
    for (size_t number = first; number < jobs_.size(); number += step) {
      asked_.wait(lock, [&] { return error_ || jobs_[number].state != Job::kWorking; });
      if (jobs_[number].state == Job::kWaiting) waiting.push_back(&jobs_[number]);
    }
    // After a failure the jobs unwind, so their values are touched only under the lock.
    if (error_ || waiting.empty()) return false;
    message_.clear();
    for (const Job* job : waiting)
      message_.insert(message_.end(), job->values, job->values + job->maxima);
    const size_t maxima = message_.size();
    for (const Job* job : waiting) {
      message_.insert(message_.end(), job->values + job->maxima, job->values + job->count);
    }
    lock.unlock();
    shard_.allreduce(message_.data(), message_.size(), maxima);
    lock.lock();
    if (error_) return false;
    const int64_t *next_maxima = message_.data(), *next_sums = next_maxima + maxima;
    for (Job* job : waiting) {
      std::copy_n(next_maxima, job->maxima, job->values);
      std::copy_n(next_sums, job->count - job->maxima, job->values + job->maxima);
      next_maxima += job->maxima, next_sums += job->count - job->maxima;
      job->state = Job::kWorking;
    }
    answered_.notify_all();
    return true;
  }

  const RowShard& shard_;
  std::vector<Job> jobs_;
  std::vector<int64_t> message_;
  std::exception_ptr error_;
  std::mutex mutex_;  // guards the jobs and the error
  std::mutex turn_;   // held by the one job that computes, which then has the whole thread pool
  std::condition_variable asked_, answered_;
};

}  // namespace

void run_sharing_messages(size_t count, const RowShard& shard,
                          const std::function<void(size_t)>& job) {
  count == 1 ? job(0) : MessageSharing(count, shard).run(job);
}

}  // namespace hornbeam
