// Knows whether this thread is inside a user's callback, where nothing may call a device or wait for one.
#pragma once

#include <memory>
#include <thread>
#include <utility>

#include <gpux/core/guard.hpp>
#include <gpux/core/process_wide.hpp>

namespace gpux::detail {

/// A callback that was set in one shared library is recognised in another.
class CallbackScope {
 public:
  CallbackScope() : was_active_(std::exchange(flag(), true)) {}
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;
  ~CallbackScope() { flag() = was_active_; }

  [[nodiscard]] static bool is_active() noexcept { return flag(); }

 private:
  struct Flags {
    bool* (*of_this_thread)() = [] {
      thread_local constinit bool active = false;
      return &active;
    };
  };

  [[gnu::cold, gnu::noinline]] static bool* find_flag() noexcept {
    static constinit ProcessWide<Flags> flags("callback flags");
    return flags.get().of_this_thread();
  }

  static bool& flag() noexcept {
    thread_local constinit bool* found = nullptr;
    if (found == nullptr) [[unlikely]]
      found = find_flag();
    return *found;
  }

  bool was_active_;
};

inline Status refuse_in_callback(std::string_view operation) {
  if (!CallbackScope::is_active()) [[likely]]
    return {};
  return failure(Errc::not_permitted, operation,
                 ": a callback may not call a device; have it signal another thread, and call from there");
}

/// Owns an object of the user's, which may hold a device's objects in turn: so it is destroyed as if in a callback.
template <class Owner>
std::shared_ptr<Owner> make_keeper(Owner owner) {
  return {new Owner(std::move(owner)), [](Owner* kept) {
            const CallbackScope scope;
            delete kept;
          }};
}

/// Runs `finish(object)` now, or on a thread of its own if this one is inside a callback. Should no thread be had,
/// `object` leaks, which is all that is safe.
template <class T, class Finish>
void finish_outside_callback(T* object, Finish finish) noexcept {
  if (!CallbackScope::is_active()) {
    finish(object);
    return;
  }
  const Status started = guard(Errc::out_of_memory, "cannot start a thread to release a device",
                               [&] { std::thread(finish, object).detach(); });
  if (!started) print_error(started.error());
}

}  // namespace gpux::detail
