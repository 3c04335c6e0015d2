// A queue of work that a device runs in order.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <gpux/argument.hpp>
#include <gpux/batch.hpp>
#include <gpux/buffer.hpp>
#include <gpux/copy_between.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/event.hpp>
#include <gpux/future.hpp>
#include <gpux/fwd.hpp>
#include <gpux/kernel.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/callback.hpp>
#include <gpux/runtime/conversion.hpp>
#include <gpux/runtime/hooks.hpp>
#include <gpux/runtime/host_range.hpp>
#include <gpux/runtime/launcher.hpp>
#include <gpux/runtime/managed.hpp>
#include <gpux/runtime/readback.hpp>
#include <gpux/runtime/stream_state.hpp>
#include <gpux/runtime/tensor_transfer.hpp>
#include <gpux/runtime/transfer.hpp>
#include <gpux/scope.hpp>
#include <gpux/span.hpp>
#include <gpux/tensor.hpp>

namespace gpux {
namespace detail {

template <class Range, class B>
concept OrdinaryRange = std::ranges::input_range<Range> && !DeviceRange<Range, B>;

template <class T>
concept Mutable = !std::is_const_v<T>;

/// A span, a buffer or a tensor of backend `B`.
template <class X, class B>
concept MemoryOf = (AnyView<X> || AnyTensor<X>) && std::same_as<typename X::backend_type, B>;

}  // namespace detail

/// Takes work from one thread at a time, and never synchronises with CUDA's default stream. Work that was queued still
/// runs after the stream is dropped.
template <class B>
class Stream {
 public:
  Stream() = default;

  [[nodiscard]] Device<B> device() const { return detail::Access::make<Device<B>>(state_ ? state_->device : nullptr); }
  [[nodiscard]] int priority() const noexcept { return state_ ? state_->priority : 0; }

  /// Waits for all that was queued. A kernel's fault surfaces here.
  [[nodiscard]] Status sync() const {
    GPUX_TRY(admit_wait("sync"));
    return state_->sync("sync");
  }

  [[nodiscard]] Expected<bool> is_done() const {
    GPUX_TRY(admit_wait("is_done"));
    auto& timeline = *state_->timeline;
    return state_->device->answer("is_done", detail::seen_if_done(timeline.stream(), timeline.is_done()));
  }

  /// Sends the work that the remote backend has gathered now, and not a moment later. Other backends gather none.
  [[nodiscard]] Status flush() const {
    GPUX_TRY(admit_wait("flush"));
    if constexpr (detail::Distant<B>) return state_->device->answer("flush", state_->timeline->stream().flush());
    return {};
  }

  /// Runs `kernel` with a copy of `arguments`, which are checked against its parameters.
  template <class... Arguments>
  [[nodiscard]] Status launch(const Kernel<B>& kernel, const Launch& shape, const Arguments&... arguments) {
    const std::array<detail::ArgumentView, sizeof...(Arguments)> views{view(arguments)...};
    return detail::enqueue_launch(state_.get(), detail::Access::state(kernel).get(), shape, views);
  }

  /// With the arguments in a list.
  template <detail::RangeOf<Argument> List>
    requires detail::Contiguous<const List>
  [[nodiscard]] Status launch(const Kernel<B>& kernel, const Launch& shape, const List& arguments) {
    constexpr std::size_t usual_count = 32;
    detail::Scratch<detail::ArgumentView, usual_count> views(std::ranges::size(arguments));
    std::ranges::transform(arguments, views.span().begin(), &Argument::view);
    return detail::enqueue_launch(state_.get(), detail::Access::state(kernel).get(), shape, views.span());
  }

  /// Converts each argument to its parameter's type first. A value that does not fit is `Errc::invalid_argument`.
  template <class... Parameters, class... Arguments>
  [[nodiscard]] Status launch(const TypedKernel<void(Parameters...), B>& kernel, const Launch& shape,
                              const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) == sizeof...(Parameters), "the kernel takes another number of arguments");
    static_assert((detail::ConvertsTo<Arguments, Parameters> && ...), "an argument does not convert to its parameter");
    const Kernel<B>& untyped = kernel;
    const std::array<bool, sizeof...(Arguments)> held{detail::holds<Parameters>(arguments)...};
    if (const auto lost = std::ranges::find(held, false); lost != held.end()) {
      return detail::failure(Errc::invalid_argument, detail::launch_of, to_string(untyped.info()),
                             ": the value of argument ", lost - held.begin() + 1, " does not fit its parameter's type");
    }
    return launch(untyped, shape, detail::convert<Parameters>(arguments)...);
  }

  /// Between spans and buffers: returns at once, and reads `from` in stream order. Both must have the same length.
  template <class From, detail::Mutable T>
    requires std::same_as<std::remove_const_t<From>, T>
  [[nodiscard]] Status copy(const detail::View<From, B>& from, const detail::View<T, B>& to) {
    return transfer<T>(use_of(from), use_of(to));
  }

  /// From any other range: returns once `from` may be reused.
  template <detail::Mutable T, detail::OrdinaryRange<B> From>
    requires detail::RangeOf<From, T>
  [[nodiscard]] Status copy(From&& from, const detail::View<T, B>& to) {
    const auto elements = detail::gather(from);
    return transfer<T>(std::as_bytes(std::span(elements)), use_of(to));
  }

  /// Into any other range: returns once the data has arrived.
  template <class T, detail::OrdinaryRange<B> To>
    requires detail::RangeOf<To, T> && detail::Writable<To>
  [[nodiscard]] Status copy(const detail::View<T, B>& from, To&& to) {
    return detail::scatter(to, [&](std::span<const std::byte> bytes) { return transfer<T>(use_of(from), bytes); });
  }

  /// Between tensors and views with the same extents and any strides, and returns as the three above do. One side may
  /// be a span, a buffer or a contiguous range instead, which is taken as row-major.
  template <class From, class To>
    requires detail::TensorPair<From, To>
  [[nodiscard]] Status copy(From&& from, To&& to) {
    GPUX_TRY(admit("copy"));
    return detail::enqueue_tensor_copy(*state_, from, to);
  }

  /// Makes all the copies, or none if one is refused. Returns as the slowest of them would.
  [[nodiscard]] Status submit(const Batch<B>& batch) {
    GPUX_TRY(admit("submit"));
    return detail::enqueue_batch(*state_, device(), detail::Access::state(batch));
  }

  /// A new buffer with a copy of `from`, ready in this stream's order.
  template <class T>
  [[nodiscard]] Expected<Buffer<std::remove_const_t<T>, B>> upload(const detail::View<T, B>& from) {
    GPUX_TRY(auto buffer, allocate<std::remove_const_t<T>>(*this, from.size()));
    GPUX_TRY(copy(from, buffer));
    return buffer;
  }

  template <detail::OrdinaryRange<B> From, class T = std::ranges::range_value_t<From>>
  [[nodiscard]] Expected<Buffer<T, B>> upload(From&& from) {
    const auto elements = detail::gather(from);
    GPUX_TRY(auto buffer, allocate<T>(*this, elements.size()));
    GPUX_TRY(transfer<T>(std::as_bytes(std::span(elements)), use_of(buffer)));
    return buffer;
  }

  template <class T, std::size_t Rank, class From>
  [[nodiscard]] Expected<Tensor<std::remove_const_t<T>, Rank, B>> upload(const detail::Strided<T, Rank, From>& from,
                                                                         TensorOptions options = {}) {
    GPUX_TRY(auto tensor, allocate_tensor<std::remove_const_t<T>>(*this, from.extents(), options));
    GPUX_TRY(copy(from, tensor));
    return tensor;
  }

  /// Waits for the stream, unless `from` has no elements. A tensor's come in row-major order, here and below.
  template <detail::MemoryOf<B> From, class T = From::value_type>
  [[nodiscard]] Expected<std::vector<T>> download(const From& from) {
    GPUX_TRY(auto elements, detail::make_vector<T>(from.size()));
    GPUX_TRY(detail::scatter(elements, [&](std::span<std::byte> bytes) {
      return copy(from, std::span(reinterpret_cast<T*>(bytes.data()), elements.size()));
    }));
    return elements;
  }

  /// Returns at once, and reads `from` in stream order.
  template <detail::MemoryOf<B> From, class T = From::value_type>
  [[nodiscard]] Expected<Future<T, B>> download_async(const From& from) {
    GPUX_TRY(admit("download_async"));
    GPUX_TRY(auto elements, allocate_pinned<T>(device(), from.size()));
    GPUX_TRY(auto arrival, device().create_event({.timing = false}));
    GPUX_TRY(copy(from, elements));
    GPUX_TRY(record(arrival));
    return detail::Access::make<Future<T, B>>(std::move(elements), std::move(arrival));
  }

  /// As `download`, but makes no copy of memory that the host reaches: pinned, managed, and any of the host backend.
  template <class T>
  [[nodiscard]] Expected<Readback<std::remove_const_t<T>>> read(const detail::View<T, B>& from) {
    GPUX_TRY(admit("read"));
    return detail::read_back<std::remove_const_t<T>>(*state_, detail::extent_of(from));
  }

  /// Sets each element, whatever its size.
  template <detail::Mutable T>
  [[nodiscard]] Status fill(const detail::View<T, B>& to, const std::type_identity_t<T>& value) {
    GPUX_TRY(admit("fill"));
    return detail::enqueue_fill(*state_, use_of(to), std::as_bytes(std::span(std::addressof(value), 1)));
  }

  template <detail::Mutable T, std::size_t Rank>
  [[nodiscard]] Status fill(const detail::Strided<T, Rank, B>& to, const std::type_identity_t<T>& value) {
    GPUX_TRY(admit("fill"));
    return detail::enqueue_strided_fill(*state_, use_of(to), detail::Access::state(to).layout(),
                                        std::as_bytes(std::span(std::addressof(value), 1)));
  }

  /// Sets each byte.
  template <detail::Mutable T>
  [[nodiscard]] Status fill_bytes(const detail::View<T, B>& to, std::uint8_t value) {
    return fill(reinterpret<std::uint8_t>(to), value);
  }

  /// Moves managed memory to `to` in stream order, ahead of its use.
  template <class T>
  [[nodiscard]] Status prefetch(const detail::View<T, B>& range, Side to = Side::device) {
    GPUX_TRY(admit("prefetch"));
    return detail::enqueue_prefetch(*state_, use_of(range), to);
  }

  /// Makes `event` stand for all that this stream was given so far.
  [[nodiscard]] Status record(Event<B>& event) {
    GPUX_TRY(auto* state, admit("record", event));
    GPUX_TRY(state_->submit("record", detail::command::Record<typename B::Event>{&state->backend}));
    state->was_recorded = true;
    return {};
  }

  /// Makes later work wait for what `event` stands for now. The host does not wait.
  [[nodiscard]] Status wait(const Event<B>& event) {
    GPUX_TRY(const auto* state, admit("wait", event));
    return state_->submit("wait", detail::command::Wait<typename B::Event>{&state->backend});
  }

  /// Calls `callback` on another thread after the work before it, with that work's status; later work waits for it. It
  /// may drop objects, and may not call a device. What it throws, or returns as an error, goes to
  /// `on_unobserved_error`.
  template <std::invocable<const Status&> Callback>
  [[nodiscard]] Status add_callback(Callback callback) {
    GPUX_TRY(admit("add_callback"));
    // These copies outlive the call, should the callback drop the stream.
    const auto device = state_->device;
    const auto timeline = state_->timeline;
    auto command = detail::make_callback<B>(std::move(callback), device->errors);
    const auto give = [&] { return timeline->submit(std::move(command)); };
    return device->answer("add_callback",
                          detail::profile::observe(state_->probe, *timeline, "callback", command, give));
  }

  /// Calls `work`, with the native handle if it takes one, on this thread and with the device's context current. What
  /// it enqueues counts as this stream's work. It may return a `Status`. On the host backend, which has no foreign
  /// queues, the stream is waited for first, and `work` may use device memory directly.
  template <class Work>
  [[nodiscard]] Status external(Work&& work) {
    GPUX_TRY(admit("external"));
    // These copies outlive the call, should `work` drop the stream.
    const auto device = state_->device;
    const auto timeline = state_->timeline;
    Status result;
    detail::UniqueFunction<> call = [&] {
      if constexpr (std::invocable<Work&, decltype(timeline->stream().native_handle())>) {
        result = detail::call_for_status(work, timeline->stream().native_handle());
      } else {
        result = detail::call_for_status(work);
      }
    };
    const auto run = [&] { return timeline->external(call); };
    GPUX_TRY(device->answer("external", detail::profile::observe(state_->probe, *timeline, "external", call, run)));
    return result;
  }

  /// Starts timing what this stream is given, until the result is ended or dropped. `name` may hold any bytes.
  [[nodiscard]] Expected<Scope<B>> scope(std::string_view name) {
    GPUX_TRY(admit("scope"));
    GPUX_TRY(auto interval, state_->device->answer("scope", detail::Interval<B>::begin(*state_, name)));
    return detail::Access::make<Scope<B>>(std::make_unique<detail::ScopeState<B>>(state_->device, std::move(interval)));
  }

  /// A `CUstream` on the GPU. Enqueue on it only inside `external`: gpux does not know of other work.
  [[nodiscard]] auto native_handle() const { return state_ ? state_->timeline->stream().native_handle() : nullptr; }

 private:
  friend detail::Access;
  explicit Stream(std::unique_ptr<detail::StreamState<B>> state) : state_(std::move(state)) {}

  template <class T>
  static detail::ArgumentView view(const T& argument) {
    static_assert(!(detail::AnyView<T> || detail::AnyTensor<T>) || detail::MemoryOf<T, B>,
                  "this memory is ordinary, or belongs to another backend");
    if constexpr (std::same_as<T, Argument>) {
      return argument.view();
    } else {
      return detail::view_argument(argument);
    }
  }

  [[nodiscard]] Status admit(std::string_view operation) const {
    return state_ ? state_->device->admit(operation) : detail::empty_object(operation, "stream");
  }

  /// A wait goes ahead after a fault too, so that the callbacks before it have run when it returns.
  [[nodiscard]] Status admit_wait(std::string_view operation) const {
    return state_ ? detail::refuse_in_callback(operation) : detail::empty_object(operation, "stream");
  }

  [[nodiscard]] Expected<detail::EventState<B>*> admit(std::string_view operation, const Event<B>& event) const {
    GPUX_TRY(admit(operation));
    detail::EventState<B>* state = detail::Access::state(event).get();
    if (state == nullptr) return detail::empty_object(operation, "event");
    if (state->device != state_->device) return detail::foreign_object(operation, "event");
    return state;
  }

  template <class T, class From, class To>
  [[nodiscard]] Status transfer(From from, To to) {
    GPUX_TRY(admit("copy"));
    return detail::enqueue_copy(*state_, detail::Endpoint(std::move(from)), detail::Endpoint(std::move(to)), sizeof(T));
  }

  std::unique_ptr<detail::StreamState<B>> state_;
};

}  // namespace gpux
