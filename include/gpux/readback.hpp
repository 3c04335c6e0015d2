// The result of a download that may be no copy.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>

namespace gpux {

/// A contiguous range from `Stream::read`: the memory itself, or else a copy. It keeps that memory alive, unless
/// the memory is yours: registered, or adopted without an owner.
template <class T>
class Readback {
 public:
  Readback() = default;

  [[nodiscard]] const T* data() const noexcept { return first_.get(); }
  [[nodiscard]] std::size_t size() const noexcept { return first_ ? size_ : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] const T* end() const noexcept { return data() + size(); }

  /// If not, later writes to the memory show here.
  [[nodiscard]] bool is_copy() const noexcept { return is_copy_; }

  /// An index past the end is `Errc::out_of_range`, raised as by `Expected::value`.
  [[nodiscard]] const T& operator[](std::size_t index) const {
    if (index >= size()) [[unlikely]] {
      detail::raise(detail::failure(Errc::out_of_range, "index ", index, " is past the end of a Readback of ",
                                    detail::counted(size(), "element")));
    }
    return data()[index];
  }

 private:
  friend detail::Access;
  Readback(std::shared_ptr<const T> first, std::size_t size, bool is_copy)
      : first_(std::move(first)), size_(size), is_copy_(is_copy) {}

  std::shared_ptr<const T> first_;
  std::size_t size_ = 0;
  bool is_copy_ = false;
};

}  // namespace gpux
