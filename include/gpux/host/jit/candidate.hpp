// A kernel with one shape of block, which is compiled on demand or once that pays.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/host/jit/compiled.hpp>

namespace gpux::detail::host::jit {

using std::chrono::nanoseconds;

/// Any thread may use it.
class Candidate {
 public:
  Candidate(const KernelPlan& plan, const interpreter::Code& code, const Variant& variant)
      : plan_(plan), code_(code), variant_(variant) {}

  /// Null until it has been compiled.
  [[nodiscard]] const Compiled* compiled() const { return ready_.load(std::memory_order_acquire); }

  /// Whether compiling has failed, as it does without libLLVM.
  [[nodiscard]] bool is_hopeless() const { return is_hopeless_.load(std::memory_order_relaxed); }

  Expected<const Compiled*> compile() {
    const std::scoped_lock lock(mutex_);
    if (compiled() == nullptr) GPUX_TRY(advance(nanoseconds::max()));
    return compiled();
  }

  /// Tells of time that launches have spent in the interpreter, and that the running one is expected to. Compiling once
  /// that equals its cost takes at most about twice as long as the best choice in hindsight.
  void note_interpreted(nanoseconds spent, nanoseconds ahead) {
    const nanoseconds total = nanoseconds(spent_ += spent.count()) + ahead;
    if (total < next_cost_.load(std::memory_order_relaxed)) return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || compiled() != nullptr || is_hopeless()) return;
    is_hopeless_ = !guard(Errc::out_of_memory, "compiling", [&] { return advance(total); });
  }

 private:
  /// Roughly, with opening libLLVM and a look in the cache.
  [[nodiscard]] nanoseconds cost_of_translating() const {
    return std::chrono::milliseconds(20) + std::chrono::microseconds(50) * code_.steps.size();
  }

  /// LLVM takes a microsecond for a byte of IR, and more in long functions.
  [[nodiscard]] nanoseconds cost_of_compiling() const {
    const std::size_t bytes = translated_->text.size();
    return cost_of_translating() + std::chrono::microseconds(bytes + bytes / 1024 * bytes / 1024);
  }

  /// Translates, takes the code from the cache if it is there, and else compiles it if that costs at most `worth`.
  Status advance(nanoseconds worth) {
    GPUX_TRY(const Target target, host_target());
    if (!translated_) translated_.emplace(translate(plan_, code_, variant_, target));
    next_cost_ = cost_of_compiling();
    std::optional<MachineCode> code = MachineCode::cached(translated_->text, passes);
    if (!code && worth < cost_of_compiling()) return {};
    if (!code) {
      GPUX_TRY(code, MachineCode::compile_anew(translated_->text, passes));
    }
    GPUX_TRY(compiled_, Compiled::of(std::exchange(translated_, std::nullopt)->program, std::move(*code)));
    ready_.store(&*compiled_, std::memory_order_release);
    return {};
  }

  const KernelPlan& plan_;
  const interpreter::Code& code_;
  Variant variant_;
  std::atomic<const Compiled*> ready_ = nullptr;
  std::atomic<bool> is_hopeless_ = false;
  std::atomic<std::int64_t> spent_ = 0;
  std::atomic<nanoseconds> next_cost_ = cost_of_translating();

  std::mutex mutex_;
  std::optional<Translated> translated_;
  std::optional<Compiled> compiled_;
};

}  // namespace gpux::detail::host::jit
