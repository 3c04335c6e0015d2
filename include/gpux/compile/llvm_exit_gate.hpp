// Keeps a process's exit from destroying libLLVM under a compilation.
#pragma once

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>

#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::llvm {

/// LLVM's static objects go at exit, perhaps before a program's own, whose streams may still be compiling. So the exit
/// waits for what is under way, and nothing starts after it.
class [[gnu::visibility("default")]] ExitGate {
 public:
  struct Pass {
    Forks::Delay delay = Forks::delay();  ///< So that a child inherits none of LLVM's locks.
    std::shared_lock<std::shared_mutex> use{state().users};
  };

  static Expected<Pass> enter() {
    Pass pass;
    if (state().is_closed) return failure(Errc::not_permitted, "libLLVM cannot be used while the process exits");
    return pass;
  }

  /// Makes the gate close before the static objects that exist by now are destroyed.
  static void arm() { static_cast<void>(std::atexit(close)); }

 private:
  struct State {
    std::shared_mutex users;
    std::atomic<bool> is_closed = false;
  };

  static State& state() {
    static auto* const never_destroyed = new State;
    return *never_destroyed;
  }

  static void close() {
    state().is_closed = true;
    const std::scoped_lock all_have_left(state().users);
  }
};

}  // namespace gpux::detail::llvm
