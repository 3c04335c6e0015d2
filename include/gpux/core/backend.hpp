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
//
// And these, for profiling.
//   device.open_range(name)    shows a scope to the backend's own tools, while the result lives
//   device.elapsed_since(start, events)  each event's `elapsed_since`, where asking once is cheaper
//   device.ignore_captures()   lets the calling thread poll events while others capture streams with the driver
//   stream.is_captured()       whether the driver takes its work for a graph
#pragma once

#include <concepts>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include <gpux/core/backend/distant.hpp>
#include <gpux/core/backend/gives.hpp>
#include <gpux/core/backend/graph.hpp>
#include <gpux/core/backend/memory.hpp>
#include <gpux/core/backend/module.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/backend/stream.hpp>
#include <gpux/core/backend/texture.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fail_at.hpp>
#include <gpux/core/stream_options.hpp>

namespace gpux {
namespace detail {

template <class B>
concept HasPlatform =
    requires(const typename B::Options& options, const raw::Platform<B>& platform, std::shared_ptr<ErrorLog> errors) {
      { options.on_unobserved_error } -> std::convertible_to<ErrorHandler>;
      { options.profile } -> std::convertible_to<bool>;
      { options.trace } -> std::convertible_to<std::optional<std::filesystem::path>>;
      { options.fail_at } -> std::convertible_to<FailAt>;
      { raw::Platform<B>::open(options) } -> Gives<raw::Platform<B>>;
      { platform.device_count() } -> std::same_as<int>;
      // `errors` takes what fails in a destructor.
      { platform.open_device(0, errors) } -> Gives<raw::Device<B>>;
    };

template <class B>
concept HasDevice = requires(raw::Device<B>& device, const raw::Stream<B>& stream, const raw::Event<B>& event) {
  { device.info() } -> std::convertible_to<DeviceInfo>;
  // For what the device runs besides the streams that it made, which were waited for.
  { device.sync() } -> Gives<void>;
  { device.create_stream(StreamOptions{}) } -> Gives<raw::Stream<B>>;
  { device.create_event(EventOptions{}) } -> Gives<raw::Event<B>>;
  // These two are given what the user gave, unchecked.
  { device.adopt_stream(stream.native_handle(), AdoptOptions{}) } -> Gives<AdoptedStream<raw::Stream<B>>>;
  { device.adopt_event(event.native_handle(), AdoptOptions{}) } -> Gives<raw::Event<B>>;
  device.native_handle();
};

}  // namespace detail

/// Holds for `Host`, `Cuda` and `Remote`: use it to constrain generic code. What it asks of a backend grows with the
/// library.
template <class B>
concept Backend = std::convertible_to<decltype(B::name), std::string_view> && detail::HasPlatform<B> &&
                  detail::HasDevice<B> && detail::HasMemory<B> && detail::HasStream<B> && detail::HasModule<B> &&
                  detail::HasGraph<B> && detail::HasTexture<B>;

}  // namespace gpux
