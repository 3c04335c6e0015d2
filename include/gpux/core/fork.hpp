// What `fork` needs. A child has only the thread that forked it, and any lock that another held stays locked there: so
// it leaves the parent's objects alone, and no fork happens while what the whole process shares is in use.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <new>
#include <string_view>
#include <thread>
#include <utility>

#include <pthread.h>

#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/process_wide.hpp>

namespace gpux::detail {

class Forks {
  struct EndDelay {
    void operator()(std::atomic<int>* count) const { --*count; }
  };

 public:
  /// A fork waits while one lives, so its thread must not fork. Delays nest, and none waits for another.
  using Delay = Handle<std::atomic<int>*, EndDelay>;

  [[nodiscard]] static Delay delay() noexcept {
    while (true) {
      int count = state().delays;
      if (count == forking) {
        pause();
      } else if (state().delays.compare_exchange_weak(count, count + 1)) {
        return Delay(&state().delays);
      }
    }
  }

  /// Tells whether it was made in this process.
  class Birthmark {
   public:
    [[nodiscard]] bool is_inherited() const noexcept { return born_in_ != state().generation; }

   private:
    unsigned born_in_ = state().generation;
  };

  /// Raises a flag in each child, for a path that loads that flag anyway and can afford no other load.
  class Alarm {
   public:
    explicit Alarm(std::atomic<bool>& flag) : flag_(flag) {
      const Delay delayed = delay();
      const std::scoped_lock lock(state().alarms_mutex);
      next_ = std::exchange(state().alarms, this);
      if (next_ != nullptr) next_->link_ = &next_;
    }

    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;

    ~Alarm() {
      const Delay delayed = delay();
      const std::scoped_lock lock(state().alarms_mutex);
      *link_ = next_;
      if (next_ != nullptr) next_->link_ = link_;
    }

   private:
    friend Forks;

    std::atomic<bool>& flag_;
    Alarm* next_ = nullptr;
    Alarm** link_ = &state().alarms;  // What points to this.
  };

 private:
  static constexpr int forking = -1;

  static void pause() { std::this_thread::sleep_for(std::chrono::microseconds(50)); }

  static void before() {
    for (int none = 0; !state().delays.compare_exchange_strong(none, forking); none = 0) pause();
  }

  static void in_parent() { state().delays = 0; }

  static void in_child() {
    ++state().generation;
    for (Alarm* alarm = state().alarms; alarm != nullptr; alarm = alarm->next_) alarm->flag_ = true;
    state().delays = 0;
  }

  struct State {
    std::atomic<bool> has_handlers = false;
    std::atomic<int> delays = 0;
    unsigned generation = 0;
    std::mutex alarms_mutex;
    Alarm* alarms = nullptr;
  };

  static State& state() noexcept {
    static constinit ProcessWide<State> shared("forks");
    return shared.get();
  }

  static int add_handlers() {
    return state().has_handlers.exchange(true) ? 0 : pthread_atfork(before, in_parent, in_child);
  }

  // When the program is loaded: to do it on first use would race with a fork.
  [[gnu::used]] static inline const int registration = add_handlers();
};

/// Takes an inherited object and never destroys it: that would wait for threads that are gone, or undo the parent's
/// work.
template <class T>
void abandon(T object) noexcept {
  alignas(T) std::array<std::byte, sizeof(T)> storage;  // NOLINT(bugprone-sizeof-expression)
  ::new (storage.data()) T(std::move(object));
}

[[gnu::cold, gnu::noinline]] inline Error inherited_object(std::string_view operation) {
  return failure(Errc::not_permitted, operation,
                 ": this process was forked, and the object is its parent's; open a platform of its own");
}

}  // namespace gpux::detail
