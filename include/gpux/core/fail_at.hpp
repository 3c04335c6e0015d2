// Fault injection: makes one call fail, so that a test can reach the code that handles it.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux {

/// Which call of each kind fails, counted from 1 on each device; 0 for none. Calls that are refused, or have nothing to
/// do, do not count. The call then has no effect, and later ones work.
struct FailAt {
  std::uint64_t allocation = 0;  ///< Of any memory, or a registration. Gives `Errc::out_of_memory`.
  std::uint64_t copy = 0;        ///< These two give `Errc::backend_failed`.
  std::uint64_t launch = 0;
};

namespace detail {

class Tripwire {
 public:
  Tripwire(std::uint64_t at, Errc code, std::string_view noun) : at_(at), code_(code), noun_(noun) {}

  Status pass() {
    if (at_ == 0 || ++calls_ != at_) [[likely]]
      return {};
    return failure(code_, noun_, ' ', at_, " fails, as the platform's fail_at asks");
  }

 private:
  std::uint64_t at_;
  std::atomic<std::uint64_t> calls_ = 0;
  Errc code_;
  std::string_view noun_;
};

struct Tripwires {
  explicit Tripwires(const FailAt& at)
      : allocation(at.allocation, Errc::out_of_memory, "allocation"),
        copy(at.copy, Errc::backend_failed, "copy"),
        launch(at.launch, Errc::backend_failed, "launch") {}

  Tripwire allocation;
  Tripwire copy;
  Tripwire launch;
};

}  // namespace detail
}  // namespace gpux
