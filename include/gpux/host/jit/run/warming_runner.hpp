// Interprets blocks while it measures what they cost, and changes to compiled code as soon as there is some.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include <gpux/host/interpreter/runner.hpp>
#include <gpux/host/jit/candidate.hpp>
#include <gpux/host/jit/run/runner.hpp>

namespace gpux::detail::host::jit {

/// A `BlockRunner`.
class WarmingRunner {
 public:
  WarmingRunner(Launch& launch, const interpreter::Code& code, Candidate& candidate)
      : launch_(launch), code_(code), candidate_(candidate), interpreter_(launch, code) {}

  void start(std::uint64_t index) {
    const Compiled* compiled = compiled_ ? nullptr : candidate_.compiled();
    if (compiled != nullptr) compiled_.emplace(launch_, code_, *compiled);
    compiled_ ? compiled_->start(index) : interpreter_.start(index);
    index_ = index;
    ++blocks_;
  }

  bool resume() {
    if (compiled_) return compiled_->resume();
    if (blocks_ > sampling && blocks_ % sampling != 0) return interpreter_.resume();
    const auto begin = std::chrono::steady_clock::now();
    const bool has_ended = interpreter_.resume();
    note((std::chrono::steady_clock::now() - begin) * (blocks_ > sampling ? sampling : 1));
    return has_ended;
  }

 private:
  /// After so many blocks, only one in so many is timed.
  static constexpr std::int64_t sampling = 16;
  /// The first blocks meet cold caches, and say little about the others.
  static constexpr nanoseconds telling_time{1'000'000};

  void note(nanoseconds time) {
    spent_ += time;
    const std::chrono::duration<double> each = spent_ / blocks_;
    const double left =
        spent_ < telling_time ? 0 : static_cast<double>(launch_.blocks() - index_ - 1) / launch_.workers();
    const auto ahead = std::min<std::chrono::duration<double>>(each * left, std::chrono::hours(1));
    candidate_.note_interpreted(time / launch_.workers(), std::chrono::duration_cast<nanoseconds>(ahead));
  }

  Launch& launch_;
  const interpreter::Code& code_;
  Candidate& candidate_;
  interpreter::Runner interpreter_;
  std::optional<Runner> compiled_;
  std::uint64_t index_ = 0;
  std::int64_t blocks_ = 0;
  nanoseconds spent_{};
};

}  // namespace gpux::detail::host::jit
