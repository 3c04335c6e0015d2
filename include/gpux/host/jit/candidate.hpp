// A kernel with one shape of block, which is compiled on demand or once that pays.
#pragma once

#include <atomic>
#include <chrono>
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
    if (compiled() == nullptr) GPUX_TRY(build(Effort::compile));
    return compiled();
  }

  /// Tells of time that launches have spent in the interpreter, and that the running one is expected to. Compiling once
  /// that equals its cost takes at most twice as long as the best choice in hindsight.
  void note_interpreted(nanoseconds spent, nanoseconds ahead) {
    const nanoseconds total = nanoseconds(spent_ += spent.count()) + ahead;
    if (total < cost_of(Effort::look_up)) return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    const Effort effort = total < cost_of(Effort::compile) ? Effort::look_up : Effort::compile;
    if (!lock || compiled() != nullptr || is_hopeless() || (effort == Effort::look_up && translated_)) return;
    is_hopeless_ = !guard(Errc::out_of_memory, "compiling", [&] { return build(effort); });
  }

 private:
  enum class Effort : std::uint8_t { look_up, compile };

  /// Roughly; opening libLLVM is part of both.
  [[nodiscard]] nanoseconds cost_of(Effort effort) const {
    using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace): a literal cannot be qualified
    const auto steps = static_cast<std::int64_t>(code_.steps.size());
    return effort == Effort::look_up ? 20ms + steps * 50us : 40ms + steps * 800us;
  }

  Status build(Effort effort) {
    GPUX_TRY(const Target target, host_target());
    if (!translated_) translated_.emplace(translate(plan_, code_, variant_, target));
    std::optional<MachineCode> code = MachineCode::cached(translated_->text, translated_->passes);
    if (!code && effort == Effort::look_up) return {};
    if (!code) {
      GPUX_TRY(code, MachineCode::compile(translated_->text, translated_->passes));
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

  std::mutex mutex_;
  std::optional<Translated> translated_;
  std::optional<Compiled> compiled_;
};

}  // namespace gpux::detail::host::jit
