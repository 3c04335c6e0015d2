// What a backend supplies: raw operations, on objects that release what they own when destroyed.
//
// The public templates do all checking and keep all lifetimes. So a backend may assume that its arguments are valid,
// that it is not inside a callback, that a device outlives what it made, and that nothing is destroyed while queued
// work needs it, but for an event. Any thread may use any object, at the same time as others.
//
// A backend that checks how it is used may have these too. The library's own waits and polls never lead to them, so
// they do not depend on timing.
//   Status seen_done()         of a stream, an event or a device: the user now knows that its work has finished
//   stream.range_ready(range)  the user allocated the range in this stream's order
//   device.range_dropped(range)  the user dropped its buffer, perhaps inside a callback; it dies later
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fail_at.hpp>

namespace gpux {
namespace detail {

/// The alignment of all memory that a backend allocates.
inline constexpr std::size_t allocation_alignment = 256;

/// What a kernel's code, rather than its declaration, allows on its device.
struct FunctionLimits {
  int threads_per_block = 0;
  std::size_t static_shared_bytes = 0;
};

template <class T, class Value>
concept Gives = std::same_as<T, Expected<Value>>;

/// An error from either call means that none of the work is running any more.
template <class T>
concept Waitable = requires(T& work) {
  { work.sync() } -> Gives<void>;
  { work.is_done() } -> Gives<bool>;
  work.native_handle();
};

template <class B>
concept HasPlatform = requires(const typename B::Options& options, const typename B::Platform& platform,
                               std::shared_ptr<ErrorLog> errors) {
  { options.on_unobserved_error } -> std::convertible_to<ErrorHandler>;
  { options.fail_at } -> std::convertible_to<FailAt>;
  { B::Platform::open(options) } -> Gives<typename B::Platform>;
  { platform.device_count() } -> std::same_as<int>;
  // `errors` takes what fails in a destructor.
  { platform.open_device(0, errors) } -> Gives<typename B::Device>;
};

template <class B>
concept HasDevice = requires(typename B::Device& device, std::string text) {
  { device.info() } -> std::convertible_to<DeviceInfo>;
  // For what the device runs besides the streams that it made, which were waited for.
  { device.sync() } -> Gives<void>;
  { device.create_stream(StreamOptions{}) } -> Gives<typename B::Stream>;
  { device.create_event(EventOptions{}) } -> Gives<typename B::Event>;
  // Decoded PTX, and its name for messages.
  { device.load(text, text) } -> Gives<typename B::Module>;
  device.native_handle();
};

template <class B>
concept HasMemory = requires(typename B::Device& device, const typename B::Memory& memory, std::span<std::byte> range,
                             std::size_t bytes, bool writable) {
  // Whether destroying memory or a module waits for all work on the device, and holds up other calls meanwhile.
  { B::release_waits } -> std::convertible_to<bool>;
  { device.memory() } -> Gives<MemoryInfo>;
  { device.allocate(MemoryKind::device, bytes) } -> Gives<typename B::Memory>;
  { device.register_memory(range, writable) } -> Gives<typename B::Memory>;
  // As kernels see it, and as a copy does. They differ only for registered memory, on some systems.
  { memory.address() } -> std::same_as<std::byte*>;
  { memory.copy_address() } -> std::same_as<std::byte*>;
  // A buffer may be part of a Memory: these say which bytes are some buffer's.
  device.range_born(memory, range, writable);
  device.range_died(memory, range);
  // False only for an address that is known to be in no such range, nor at the end of one.
  { device.may_reach(range.data()) } -> std::same_as<bool>;
};

template <class B>
concept HasStream = Waitable<typename B::Stream> && Waitable<typename B::Event> &&
                    requires(typename B::Stream& stream, const typename B::Event& event, UniqueFunction<> work) {
                      { stream.submit(command::Launch<typename B::Function>{}) } -> Gives<void>;
                      { stream.submit(command::Copy{}) } -> Gives<void>;
                      { stream.submit(command::Fill{}) } -> Gives<void>;
                      { stream.submit(command::Record<typename B::Event>{}) } -> Gives<void>;
                      { stream.submit(command::Wait<typename B::Event>{}) } -> Gives<void>;
                      { stream.submit(command::Callback{}) } -> Gives<void>;
                      // Calls `work` on this thread, such that what it does or enqueues is in the stream's order.
                      { stream.external(work) } -> Gives<void>;
                      // Both are timed, recorded and done.
                      { event.elapsed_since(event) } -> Gives<std::chrono::nanoseconds>;
                    };

template <class B>
concept HasModule = requires(const typename B::Module& module, const typename B::Function& function,
                             const std::string& name, int threads, std::size_t shared_bytes) {
  // The module declares these names.
  { module.function(name) } -> Gives<typename B::Function>;
  { module.variable(name) } -> Gives<std::span<std::byte>>;
  { function.limits() } -> std::convertible_to<FunctionLimits>;
  { function.blocks_per_multiprocessor(threads, shared_bytes) } -> Gives<int>;
  module.native_handle();
  function.native_handle();
};

}  // namespace detail

/// Holds for `Host` and `Cuda`: use it to constrain generic code. What it asks of a backend grows with the library.
template <class B>
concept Backend = std::convertible_to<decltype(B::name), std::string_view> && detail::HasPlatform<B> &&
                  detail::HasDevice<B> && detail::HasMemory<B> && detail::HasStream<B> && detail::HasModule<B>;

}  // namespace gpux
