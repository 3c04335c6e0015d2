// The sole owner of a C library's handle, be it a pointer or an integer.
#pragma once

#include <utility>

namespace gpux::detail {

/// Calls `Close` on the handle once, unless it is `Native{}`.
template <class Native, class Close>
class Handle {
 public:
  Handle() = default;
  explicit Handle(Native native, Close close = {}) noexcept : native_(native), close_(std::move(close)) {}
  Handle(Handle&& other) noexcept : native_(std::exchange(other.native_, Native{})), close_(std::move(other.close_)) {}

  Handle& operator=(Handle&& other) noexcept {
    Handle taken(std::move(other));
    std::swap(native_, taken.native_);
    std::swap(close_, taken.close_);
    return *this;
  }

  ~Handle() {
    if (native_ != Native{}) close_(native_);
  }

  [[nodiscard]] Native get() const noexcept { return native_; }
  /// Gives the handle up without closing it.
  void release() noexcept { native_ = Native{}; }
  explicit operator bool() const noexcept { return native_ != Native{}; }

 private:
  Native native_{};
  [[no_unique_address]] Close close_{};
};

}  // namespace gpux::detail
