// An allocator for objects that come and go one at a time: malloc and free would be a third of a warm allocation.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace gpux::detail {

/// Each thread keeps the storage of the last object that it freed, for the next that it makes.
template <class T>
class Recycler {
 public:
  using value_type = T;

  Recycler() = default;
  template <class Other>
  Recycler(const Recycler<Other>&) {}

  [[nodiscard]] T* allocate(std::size_t count) {
    if (count == 1 && shelf().spare != nullptr) [[likely]]
      return std::exchange(shelf().spare, nullptr);
    return std::allocator<T>().allocate(count);
  }

  void deallocate(T* storage, std::size_t count) noexcept {
    if (shelf().phase == Phase::unused) [[unlikely]]
      open_shelf();
    if (count == 1 && shelf().spare == nullptr && shelf().phase == Phase::open) [[likely]] {
      shelf().spare = storage;
      return;
    }
    std::allocator<T>().deallocate(storage, count);
  }

  friend bool operator==(const Recycler&, const Recycler&) = default;

 private:
  enum class Phase { unused, open, closed };

  /// It has no destructor, and so still serves the objects that go after the thread's own have.
  struct Shelf {
    T* spare = nullptr;
    Phase phase = Phase::unused;
  };

  struct Closer {
    Closer() { shelf().phase = Phase::open; }
    Closer(const Closer&) = delete;
    Closer& operator=(const Closer&) = delete;
    ~Closer() {
      const Shelf last = std::exchange(shelf(), {nullptr, Phase::closed});
      if (last.spare != nullptr) std::allocator<T>().deallocate(last.spare, 1);
    }
  };

  static Shelf& shelf() noexcept {
    thread_local constinit Shelf own;
    return own;
  }

  [[gnu::cold, gnu::noinline]] static void open_shelf() noexcept { thread_local const Closer closer; }
};

}  // namespace gpux::detail
