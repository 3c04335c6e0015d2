// The threads that help a stream's own thread through the blocks of a launch.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include <gpux/core/guard.hpp>

namespace gpux::detail::host {

class WorkerPool {
 public:
  /// `threads` counts the caller of `run`. The others start when first needed.
  explicit WorkerPool(unsigned threads) : threads_(threads) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  ~WorkerPool() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    offered_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  [[nodiscard]] unsigned threads() const { return threads_; }

  /// Calls `work` here, and on up to `helpers` workers that fall idle before this call of it returns. So `work` must
  /// be able to finish alone, and a launch never waits for another stream's. It must not throw.
  void run(unsigned helpers, const std::function<void()>& work) {
    if (helpers == 0 || threads_ == 1) {
      work();
      return;
    }
    std::unique_lock lock(mutex_);
    while (workers_.size() < helpers && workers_.size() + 1 < threads_ && add_worker()) continue;
    const auto job = jobs_.insert(jobs_.end(), {.work = &work, .vacancies = helpers});
    lock.unlock();
    offered_.notify_all();
    work();
    lock.lock();
    job->vacancies = 0;
    left_.wait(lock, [&] { return job->helping == 0; });
    jobs_.erase(job);
  }

 private:
  struct Job {
    const std::function<void()>* work;
    unsigned vacancies;
    unsigned helping = 0;
  };

  /// Work goes on without a thread that the system refuses.
  bool add_worker() {
    return guard(Errc::out_of_memory, "worker", [&] { workers_.emplace_back([this] { serve(); }); }).has_value();
  }

  Job* open_job() {
    for (Job& job : jobs_) {
      if (job.vacancies > 0) return &job;
    }
    return nullptr;
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      Job* job = open_job();
      if (job == nullptr) {
        offered_.wait(lock);
        continue;
      }
      --job->vacancies;
      ++job->helping;
      lock.unlock();
      (*job->work)();
      lock.lock();
      job->vacancies = 0;  // Nothing is left of it.
      if (--job->helping == 0) left_.notify_all();
    }
  }

  unsigned threads_;
  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable left_;
  std::list<Job> jobs_;
  std::vector<std::thread> workers_;
  bool stopping_ = false;
};

}  // namespace gpux::detail::host
