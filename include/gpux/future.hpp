// The results of the two kinds of download that give no vector: one that is on its way, and one that may be no copy.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <gpux/buffer.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/message.hpp>
#include <gpux/event.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>

namespace gpux {

/// Elements that are on their way to pinned memory, from `Stream::download_async`. It waits for them alone, not for the
/// stream's later work. It may be dropped at any time.
template <class T, class B = DefaultBackend>
class Future {
 public:
  Future() = default;

  [[nodiscard]] Expected<bool> is_done() const {
    if (!state_) return detail::empty_object("is_done", "future");
    return state_->arrival.is_done();
  }

  [[nodiscard]] Status sync() const { return state_ ? state_->arrival.sync() : detail::empty_object("sync", "future"); }

  /// Waits, and gives the elements where they are. They go with the future.
  [[nodiscard]] Expected<std::span<const T>> view() const& {
    GPUX_TRY(sync());
    return std::span<const T>(state_->elements);
  }
  void view() const&& = delete;

  /// Waits, and gives a copy of the elements.
  [[nodiscard]] Expected<std::vector<T>> get() const {
    GPUX_TRY(const std::span<const T> elements, view());
    std::vector<T> copy;
    GPUX_TRY(detail::guard(Errc::out_of_memory, "no host memory for the data",
                           [&] { copy = std::vector<T>(elements.begin(), elements.end()); }));
    return copy;
  }

 private:
  friend detail::Access;

  struct State {
    HostBuffer<T, B> elements;
    Event<B> arrival;
  };

  Future(HostBuffer<T, B> elements, Event<B> arrival)
      : state_(std::make_unique<State>(State{std::move(elements), std::move(arrival)})) {}

  std::unique_ptr<State> state_;
};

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
