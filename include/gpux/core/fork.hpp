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

namespace gpux::detail {

/// Visible, so that shared libraries have one between them.
class [[gnu::visibility("default")]] Forks {
  struct EndDelay {
    void operator()(std::atomic<int>* count) const { --*count; }
  };

 public:
  /// A fork waits while one lives, so its thread must not fork. Delays nest, and none waits for another.
  using Delay = Handle<std::atomic<int>*, EndDelay>;

  [[nodiscard]] static Delay delay() noexcept {
    while (true) {
      int count = delays;
      if (count == forking) {
        pause();
      } else if (delays.compare_exchange_weak(count, count + 1)) {
        return Delay(&delays);
      }
    }
  }

  /// Tells whether it was made in this process.
  class Birthmark {
   public:
    [[nodiscard]] bool is_inherited() const noexcept { return born_in_ != generation; }

   private:
    unsigned born_in_ = generation;
  };

  /// Raises a flag in each child, for a path that loads that flag anyway and can afford no other load.
  class Alarm {
   public:
    explicit Alarm(std::atomic<bool>& flag) : flag_(flag) {
      const Delay delayed = delay();
      const std::scoped_lock lock(alarms_mutex);
      next_ = std::exchange(alarms, this);
      if (next_ != nullptr) next_->link_ = &next_;
    }

    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;

    ~Alarm() {
      const Delay delayed = delay();
      const std::scoped_lock lock(alarms_mutex);
      *link_ = next_;
      if (next_ != nullptr) next_->link_ = link_;
    }

   private:
    friend Forks;

    std::atomic<bool>& flag_;
    Alarm* next_ = nullptr;
    Alarm** link_ = &alarms;  // What points to this.
  };

 private:
  static constexpr int forking = -1;

  static void pause() { std::this_thread::sleep_for(std::chrono::microseconds(50)); }

  static void before() {
    for (int none = 0; !delays.compare_exchange_strong(none, forking); none = 0) pause();
  }

  static void in_parent() { delays = 0; }

  static void in_child() {
    ++generation;
    for (Alarm* alarm = alarms; alarm != nullptr; alarm = alarm->next_) alarm->flag_ = true;
    delays = 0;
  }

  static inline constinit std::atomic<int> delays = 0;
  static inline constinit unsigned generation = 0;
  static inline constinit std::mutex alarms_mutex;
  static inline constinit Alarm* alarms = nullptr;

  // When the program is loaded: to do it on first use would race with a fork.
  [[gnu::used]] static inline const int registration = pthread_atfork(before, in_parent, in_child);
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
