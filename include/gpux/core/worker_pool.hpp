// Threads that help others with work that can be shared, such as the blocks of a launch.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include <sched.h>

#include <gpux/core/guard.hpp>
#include <gpux/core/signal.hpp>

namespace gpux::detail {

inline int usable_processors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

/// A worker stays awake for a moment after its work, and then takes up the next without a lock or a system call.
class WorkerPool {
 public:
  /// Long enough for a program to wake from a sync and launch again.
  static constexpr std::chrono::microseconds patience{200};

  /// `threads` counts the caller of `run`. The others start when first needed.
  explicit WorkerPool(unsigned threads) : threads_(threads) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  ~WorkerPool() {
    is_stopping_ = true;
    offered_.wake_all();
    for (std::thread& worker : workers_) worker.join();
  }

  [[nodiscard]] unsigned threads() const { return threads_; }

  /// Calls `work` here, and on up to `helpers` workers that fall idle before any call of it returns. So `work` must
  /// be able to finish alone, and a launch never waits for another stream's. It must not throw.
  void run(unsigned helpers, const std::function<void()>& work) {
    helpers = std::min(helpers, threads_ - 1);
    Job* job = helpers > 0 ? reserve_job() : nullptr;
    if (job == nullptr) {
      work();
      return;
    }
    start_workers(helpers);
    job->open(work, helpers);
    recruit();
    work();
    job->close();
    left_.wait_until([&] { return job->is_deserted(); }, patience);
    job->release();
  }

 private:
  /// Each worker that joins wakes this many more, so that no one thread pays for waking all.
  static constexpr unsigned fan_out = 3;

  /// A place for one call of `run` at a time. It outlives the call, so a worker may look at it whenever it likes.
  class alignas(64) Job {
   public:
    bool reserve() { return !is_reserved_.exchange(true); }

    void open(const std::function<void()>& work, unsigned helpers) {
      work_ = &work;
      state_ = helpers * vacancy;
    }

    [[nodiscard]] unsigned vacancies() const { return static_cast<unsigned>(state_ / vacancy); }

    /// Null if there is no vacancy.
    const std::function<void()>* join() {
      for (std::uint64_t state = state_; state >= vacancy;) {
        if (state_.compare_exchange_weak(state, state - vacancy + 1)) return work_;
      }
      return nullptr;
    }

    void close() { state_ &= vacancy - 1; }

    /// Whether this was the last helper.
    bool leave() { return --state_ == 0; }

    [[nodiscard]] bool is_deserted() const { return state_ == 0; }
    void release() { is_reserved_ = false; }

   private:
    static constexpr std::uint64_t vacancy = std::uint64_t{1} << 32U;

    std::atomic<std::uint64_t> state_ = 0;  // The vacancies, above the helpers at work.
    const std::function<void()>* work_ = nullptr;
    std::atomic<bool> is_reserved_ = false;
  };

  /// Null when so many run at once that no worker is likely to be idle.
  Job* reserve_job() {
    for (Job& job : jobs_) {
      if (job.reserve()) return &job;
    }
    return nullptr;
  }

  /// Work goes on without a thread that the system refuses.
  void start_workers(unsigned count) {
    if (started_ >= count) return;
    const std::scoped_lock lock(starting_);
    while (started_ < count &&
           guard(Errc::out_of_memory, "worker", [&] { workers_.emplace_back([this] { serve(); }); })) {
      ++started_;
    }
  }

  [[nodiscard]] unsigned vacancies() const {
    unsigned sum = 0;
    for (const Job& job : jobs_) sum += job.vacancies();
    return sum;
  }

  /// Wakes workers for the vacancies that those who are looking will not fill.
  void recruit() {
    const unsigned wanted = vacancies();
    const unsigned coming = std::min(wanted, looking_.load());
    for (unsigned woken = 0; woken < std::min(wanted - coming, fan_out); ++woken) offered_.wake_one();
  }

  void serve() {
    const auto is_called = [this] { return is_stopping_ || vacancies() > 0; };
    while (!is_stopping_) {
      ++looking_;
      const bool was_called = comes_true(is_called, patience);
      --looking_;
      // One that wakes too late for this work stays up for the next.
      if (!was_called) offered_.sleep_unless(is_called);
      for (Job& job : jobs_) help(job);
    }
  }

  void help(Job& job) {
    const std::function<void()>* work = job.join();
    if (work == nullptr) return;
    recruit();
    (*work)();
    job.close();  // Nothing is left of it.
    if (job.leave()) left_.wake_all();
  }

  std::array<Job, 32> jobs_;
  std::atomic<bool> is_stopping_ = false;
  unsigned threads_;
  std::atomic<unsigned> started_ = 0;
  std::mutex starting_;
  std::vector<std::thread> workers_;
  alignas(64) std::atomic<unsigned> looking_ = 0;
  alignas(64) Signal offered_;
  Signal left_;
};

}  // namespace gpux::detail
