// Shares a grid's blocks among the worker threads, so that blocks which wait for one another make progress.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include <gpux/core/default_float_mode.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/host/kernel/launch.hpp>

namespace gpux::detail::host {

/// The state of one block at a time. `resume` runs it for a while, and tells whether it has ended.
template <class T>
concept BlockRunner = requires(T& runner, std::uint64_t block) {
  runner.start(block);
  { runner.resume() } -> std::same_as<bool>;
};

/// One thread's part in a launch. It runs one block after another, and holds several only when they wait.
template <BlockRunner Runner, class MakeRunner>
class Worker {
 public:
  Worker(Launch& launch, const MakeRunner& make_runner) : launch_(launch), make_runner_(make_runner) {}

  void run() {
    for (;;) {
      if (resident_.empty()) {
        if (!admit()) return;
      } else if (launch_.has_failed() && ++rounds_since_failure_ > patience) {
        return;  // What these blocks wait for may never come.
      } else if (!resume_all()) {
        // Doubling keeps the time to gather a whole grid at its barrier linear.
        std::size_t admitted = 0;
        for (const std::size_t wanted = resident_.size(); admitted < wanted && admit();) ++admitted;
        if (admitted == 0) std::this_thread::yield();
      }
    }
  }

 private:
  static constexpr unsigned patience = 4;

  /// Starts another block, if there is one and room for it.
  bool admit() {
    if (!resident_.empty() && resident_.size() >= launch_.most_resident_blocks()) return false;
    if (claimed_.begin == claimed_.end) claimed_ = launch_.claim();
    if (claimed_.begin == claimed_.end || !launch_.may_start(claimed_.begin)) return false;
    if (idle_.empty()) idle_.push_back(make_runner_());
    idle_.back()->start(claimed_.begin++);
    if (!idle_.back()->resume()) {
      resident_.push_back(std::move(idle_.back()));
      idle_.pop_back();
    }
    return true;
  }

  /// Whether any of them ended.
  bool resume_all() {
    for (std::unique_ptr<Runner>& runner : resident_) {
      if (runner->resume()) idle_.push_back(std::move(runner));
    }
    return std::erase(resident_, nullptr) > 0;
  }

  Launch& launch_;
  const MakeRunner& make_runner_;
  BlockRange claimed_;
  std::vector<std::unique_ptr<Runner>> resident_;
  std::vector<std::unique_ptr<Runner>> idle_;
  unsigned rounds_since_failure_ = 0;
};

/// `make_runner` gives a `std::unique_ptr` to a `BlockRunner`, on any thread.
template <class MakeRunner>
void run_blocks(Launch& launch, const MakeRunner& make_runner) {
  using Runner = typename decltype(make_runner())::element_type;
  launch.device().machine.workers->run(launch.workers() - 1, [&] {
    const DefaultFloatMode mode;
    const Status ran = guard(Errc::out_of_memory, launch.plan().kernel().function.name,
                             [&] { Worker<Runner, MakeRunner>(launch, make_runner).run(); });
    if (!ran) launch.fail(0, ran.error());
  });
}

}  // namespace gpux::detail::host
