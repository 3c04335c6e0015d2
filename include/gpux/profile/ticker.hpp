// Calls a function again and again on a thread of its own, and once more if the program exits first.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <gpux/core/callback_scope.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/unique_function.hpp>

namespace gpux::detail::profile {

class Ticker {
 public:
  /// The thread calls `prepare` first. Throws if there is no thread to be had.
  Ticker(std::chrono::milliseconds period, UniqueFunction<> prepare, UniqueFunction<> tick)
      : period_(period), prepare_(std::move(prepare)), tick_(std::move(tick)) {
    const Forks::Delay delay = Forks::delay();
    const std::scoped_lock lock(living().mutex);
    living().tickers.reserve(living().tickers.size() + 1);
    thread_ = std::thread([this] { serve(); });
    living().tickers.push_back(this);
    // Each time, so that it comes before the handler of any driver that was loaded by now.
    static_cast<void>(std::atexit(tick_at_exit));
  }

  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  ~Ticker() {
    {
      const Forks::Delay delay = Forks::delay();
      const std::scoped_lock lock(living().mutex);
      std::erase(living().tickers, this);
    }
    stop();
  }

 private:
  struct Living {
    std::mutex mutex;
    std::vector<Ticker*> tickers;
  };

  /// Never destroyed, since a static object may own a ticker.
  static Living& living() {
    static Living& all = *new Living;
    return all;
  }

  /// A forked child has none of the threads, and a callback may not call a device.
  static void tick_at_exit() {
    if (CallbackScope::is_active()) return;
    const std::scoped_lock lock(living().mutex);
    for (Ticker* ticker : std::exchange(living().tickers, {})) {
      if (ticker->birthmark_.is_inherited()) continue;
      ticker->stop();
      ticker->tick_();
    }
  }

  void serve() {
    prepare_();
    std::unique_lock lock(mutex_);
    while (!stopping_.wait_for(lock, period_, [this] { return is_stopping_; })) {
      lock.unlock();
      tick_();
      lock.lock();
    }
  }

  void stop() {
    {
      const std::scoped_lock lock(mutex_);
      is_stopping_ = true;
    }
    stopping_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

  Forks::Birthmark birthmark_;
  std::chrono::milliseconds period_;
  UniqueFunction<> prepare_;
  UniqueFunction<> tick_;
  std::mutex mutex_;
  std::condition_variable stopping_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace gpux::detail::profile
