// A queue of work that a device runs in order.
#pragma once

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
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/event.hpp>
#include <gpux/future.hpp>
#include <gpux/fwd.hpp>
#include <gpux/graph.hpp>
#include <gpux/indirect_launch.hpp>
#include <gpux/kernel.hpp>
#include <gpux/readback.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/callback.hpp>
#include <gpux/runtime/external.hpp>
#include <gpux/runtime/graph/branch.hpp>
#include <gpux/runtime/graph/indirect.hpp>
#include <gpux/runtime/hooks.hpp>
#include <gpux/runtime/host_range.hpp>
#include <gpux/runtime/launcher.hpp>
#include <gpux/runtime/managed.hpp>
#include <gpux/runtime/stream_state.hpp>
#include <gpux/runtime/transfer.hpp>
#include <gpux/scope.hpp>
#include <gpux/span.hpp>
#include <gpux/tensor.hpp>
#include <gpux/texel_array.hpp>
#include <gpux/typed/readback.hpp>
#include <gpux/typed/tensor_transfer.hpp>
#include <gpux/typed/texel_copy.hpp>
#include <gpux/typed/with_arguments.hpp>

namespace gpux {
namespace detail {

template <class Range, class B>
concept OrdinaryRange = std::ranges::input_range<Range> && !DeviceRange<Range, B>;

template <class T>
concept Mutable = !std::is_const_v<T>;

}  // namespace detail

/// Takes work from one thread at a time, and never synchronises with CUDA's default stream. Work that was queued still
/// runs after the stream is dropped.
template <class B>
class Stream {
 public:
  Stream() = default;
  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) noexcept = default;

  [[nodiscard]] Device<B> device() const { return detail::Access::make<Device<B>>(state_ ? state_->device : nullptr); }
  [[nodiscard]] int priority() const noexcept { return state_ ? state_->priority : 0; }

  /// Waits for all that was queued. A kernel's fault surfaces here.
  [[nodiscard]] Status sync() const {
    GPUX_TRY(admit_wait("sync"));
    return state_->sync("sync");
  }

  [[nodiscard]] Expected<bool> is_done() const {
    GPUX_TRY(admit_wait("is_done"));
    GPUX_TRY(state_->refuse_in_capture("is_done"));
    auto& timeline = *state_->timeline;
    return state_->device->answer("is_done", detail::seen_if_done(timeline.stream(), timeline.is_done()));
  }

  /// Sends the work that the remote backend has gathered now, and not a moment later. Other backends gather none.
  [[nodiscard]] Status flush() const {
    GPUX_TRY(admit_wait("flush"));
    if constexpr (detail::Distant<B>) return state_->device->answer("flush", state_->timeline->stream().flush());
    return {};
  }

  /// Runs `kernel` with a copy of `arguments`, which are checked against its parameters. One range of `Argument`s may
  /// stand for them. A `TypedKernel` converts each to its parameter's type first, and a value that does not fit is
  /// `Errc::invalid_argument`.
  template <detail::KernelOf<B> K = Kernel<B>, class... Arguments>
  [[nodiscard]] Status launch(const K& kernel, const Launch& shape, const Arguments&... arguments) {
    const auto enqueue = [&](std::span<const detail::ArgumentView> views) {
      return detail::enqueue_launch(state_.get(), detail::state_of<B>(kernel), shape, views);
    };
    return detail::with_arguments(kernel, enqueue, arguments...);
  }

  /// As `launch`, with a grid that earlier work may write. The host does not wait. Captured, it costs far less.
  template <detail::KernelOf<B> K = Kernel<B>, class... Arguments>
  [[nodiscard]] Status launch_indirect(const K& kernel, const IndirectLaunch<B>& shape, const Arguments&... arguments) {
    GPUX_TRY(admit("launch_indirect"));
    const auto enqueue = [&](std::span<const detail::ArgumentView> views) {
      return detail::enqueue_indirect<B>(
          *state_, {detail::state_of<B>(kernel), detail::one_block_of(shape), views, &detail::extent_of(shape.grid)});
    };
    return detail::with_arguments(kernel, enqueue, arguments...);
  }

  /// Runs the graph once. `Errc::expired` if memory that it uses is gone.
  [[nodiscard]] Status launch(const RunnableGraph<B>& graph) {
    GPUX_TRY(admit("launch"));
    // These copies outlive the call, should a callback of the graph drop it or the stream.
    const auto stream = state_;
    const auto runnable = detail::Access::state(graph);
    if (!runnable) return detail::empty_object("launch", "graph");
    if (runnable->device != state_->device) return detail::foreign_object("launch", "graph");
    GPUX_TRY(state_->refuse_in_capture("launch", "put one graph into another with Graph::add_child"));
    return runnable->launch(*stream);
  }

  /// Between spans and buffers: returns at once, and reads `from` in stream order. Both must have the same length.
  template <class From, detail::Mutable T>
    requires std::same_as<std::remove_const_t<From>, T>
  [[nodiscard]] Status copy(const detail::View<From, B>& from, const detail::View<T, B>& to) {
    return transfer<T>(detail::use_of(from), detail::use_of(to));
  }

  /// From any other range: returns once `from` may be reused.
  template <detail::Mutable T, detail::OrdinaryRange<B> From>
    requires detail::RangeOf<From, T>
  [[nodiscard]] Status copy(From&& from, const detail::View<T, B>& to) {
    GPUX_TRY(const auto elements, detail::gather(from));
    return transfer<T>(std::as_bytes(std::span(elements)), detail::use_of(to));
  }

  /// Into any other range: returns once the data has arrived.
  template <class T, detail::OrdinaryRange<B> To>
    requires detail::RangeOf<To, T> && detail::Writable<To>
  [[nodiscard]] Status copy(const detail::View<T, B>& from, To&& to) {
    return detail::scatter(to,
                           [&](std::span<const std::byte> bytes) { return transfer<T>(detail::use_of(from), bytes); });
  }

  /// Between tensors and views with the same extents and any strides, and returns as the three above do. One side may
  /// be a span, a buffer or a contiguous range instead, which is taken as row-major.
  template <class From, class To>
    requires detail::TensorPair<From, To>
  [[nodiscard]] Status copy(From&& from, To&& to) {
    GPUX_TRY(admit("copy"));
    return detail::enqueue_tensor_copy(*state_, from, to);
  }

  /// To, from or between arrays of texels and their views, and returns likewise. The other side may be a tensor with
  /// the same extents, or a span, a buffer or any range, which is taken as row-major.
  template <class From, class To>
    requires detail::AnyTexels<From> || detail::AnyTexels<To>
  [[nodiscard]] Status copy(From&& from, To&& to) {
    GPUX_TRY(admit("copy"));
    return detail::copy_texels(*state_, from, to);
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
    GPUX_TRY(const auto elements, detail::gather(from));
    GPUX_TRY(auto buffer, allocate<T>(*this, elements.size()));
    GPUX_TRY(transfer<T>(std::as_bytes(std::span(elements)), detail::use_of(buffer)));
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
    GPUX_TRY(state_->refuse_in_capture("download_async"));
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
    return detail::enqueue_fill(*state_, detail::use_of(to), std::as_bytes(std::span(std::addressof(value), 1)));
  }

  template <detail::Mutable T, std::size_t Rank>
  [[nodiscard]] Status fill(const detail::Strided<T, Rank, B>& to, const std::type_identity_t<T>& value) {
    GPUX_TRY(admit("fill"));
    return detail::enqueue_strided_fill(*state_, detail::use_of(to), detail::Access::state(to).layout(),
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
    return detail::enqueue_prefetch(*state_, detail::use_of(range), to);
  }

  /// Makes `event` stand for all that this stream was given so far.
  [[nodiscard]] Status record(Event<B>& event) {
    GPUX_TRY(auto* state, admit("record", event));
    if (const auto recorder = state_->recorder()) return recorder->record(*state);
    GPUX_TRY(state_->submit("record", detail::command::Record<detail::raw::Event<B>>{&state->backend}));
    state->note_record();
    return {};
  }

  /// Makes later work wait for what `event` stands for now. The host does not wait.
  [[nodiscard]] Status wait(const Event<B>& event) {
    GPUX_TRY(const auto* state, admit("wait", event));
    if (const auto captured = state->captured.get()) return captured->await(*state_);
    if (const auto recorder = state_->recorder()) return recorder->wait(detail::Access::state(event));
    return state_->submit("wait", detail::command::Wait<detail::raw::Event<B>>{&state->backend});
  }

  /// Calls `callback` on another thread after the work before it, with that work's status; later work waits for it. It
  /// may drop objects, and may not call a device. What it throws, or returns as an error, goes to
  /// `on_unobserved_error`.
  template <std::invocable<const Status&> Callback>
  [[nodiscard]] Status add_callback(Callback callback) {
    GPUX_TRY(admit("add_callback"));
    if (const auto recorder = state_->recorder()) {
      return recorder->add(detail::step::Call{detail::make_repeatable(std::move(callback), state_->device->errors)});
    }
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
  /// queues, the stream is waited for first, and `work` may use device memory directly; so a capture there
  /// keeps a copy of `work` and calls it at each launch, and what it refers to must last as long.
  template <class Work>
  [[nodiscard]] Status external(Work&& work) {
    GPUX_TRY(admit("external"));
    return detail::run_external(*state_, std::forward<Work>(work));
  }

  /// Calls `work`, which may return a `Status`, and gives a graph of all that it enqueued instead of running that.
  /// Another stream that waits for an event recorded meanwhile is captured too, and this one must wait for it in turn.
  template <std::invocable Work>
  [[nodiscard]] Expected<Graph<B>> capture(Work&& work) {
    GPUX_TRY(admit("capture"));
    GPUX_TRY(Graph<B> graph, device().create_graph());
    GPUX_TRY(capture(graph, {}, work));
    return graph;
  }

  /// Adds to `graph`, behind the nodes in `after`, and gives the last nodes. If it fails, the graph is as it was.
  template <std::invocable Work>
  [[nodiscard]] Expected<GraphNodes> capture(Graph<B>& graph, const GraphNodes& after, Work&& work) {
    GPUX_TRY(admit("capture"));
    const auto& target = detail::Access::state(graph);
    if (!target) return detail::empty_object("capture", "graph");
    if (target->device != state_->device) return detail::foreign_object("capture", "graph");
    return detail::capture_into(*state_, target, after, work);
  }

  [[nodiscard]] CaptureStatus capture_status() const {
    const auto recorder = state_ ? state_->recorder() : nullptr;
    return recorder ? recorder->status() : CaptureStatus::none;
  }

  /// The nodes that the stream's next work will wait for.
  [[nodiscard]] Expected<GraphNodes> capture_dependencies() const {
    GPUX_TRY(const auto recorder, admit_captured("capture_dependencies"));
    return recorder->last();
  }

  /// Puts others in their place, such as a node that was added to the graph by hand.
  [[nodiscard]] Status set_capture_dependencies(const GraphNodes& nodes) {
    GPUX_TRY(const auto recorder, admit_captured("set_capture_dependencies"));
    return state_->device->answer("set_capture_dependencies", recorder->set_last(nodes));
  }

  /// Starts timing what this stream is given, until the result is ended or dropped. `name` may hold any bytes.
  [[nodiscard]] Expected<Scope<B>> scope(std::string_view name) {
    GPUX_TRY(admit("scope"));
    GPUX_TRY(state_->refuse_in_capture("scope", "put the scope around the launch of the graph"));
    GPUX_TRY(auto interval, state_->device->answer("scope", detail::Interval<B>::begin(*state_, name)));
    return detail::Access::make<Scope<B>>(std::make_unique<detail::ScopeState<B>>(state_->device, std::move(interval)));
  }

  /// A `CUstream` on the GPU. Enqueue on it only inside `external`: gpux does not know of other work.
  [[nodiscard]] auto native_handle() const { return state_ ? state_->timeline->stream().native_handle() : nullptr; }

 private:
  friend detail::Access;
  explicit Stream(std::shared_ptr<detail::StreamState<B>> state) : state_(std::move(state)) {}

  [[nodiscard]] Status admit(std::string_view operation) const {
    return state_ ? state_->device->admit(operation) : detail::empty_object(operation, "stream");
  }

  [[nodiscard]] Status admit_wait(std::string_view operation) const {
    return state_ ? state_->device->admit_wait(operation) : detail::empty_object(operation, "stream");
  }

  [[nodiscard]] Expected<detail::EventState<B>*> admit(std::string_view operation, const Event<B>& event) const {
    GPUX_TRY(admit(operation));
    detail::EventState<B>* state = detail::Access::state(event).get();
    GPUX_TRY(detail::check_event(operation, state, state_->device));
    return state;
  }

  [[nodiscard]] Expected<std::shared_ptr<detail::Recorder<B>>> admit_captured(std::string_view operation) const {
    GPUX_TRY(admit(operation));
    if (auto recorder = state_->recorder()) return recorder;
    return detail::failure(Errc::not_permitted, operation, ": the stream is not being captured");
  }

  template <class T, class From, class To>
  [[nodiscard]] Status transfer(From from, To to) {
    GPUX_TRY(admit("copy"));
    return detail::enqueue_copy(*state_, detail::Endpoint(std::move(from)), detail::Endpoint(std::move(to)), sizeof(T));
  }

  std::shared_ptr<detail::StreamState<B>> state_;
};

}  // namespace gpux
