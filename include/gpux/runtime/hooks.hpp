// Calls the hooks that only some backends have, as core/backend.hpp lists them.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <gpux/core/expected.hpp>

namespace gpux::detail {

template <class Work>
Status seen_done(const Work& work) {
  if constexpr (requires { work.seen_done(); }) {
    return work.seen_done();
  } else {
    return {};
  }
}

/// Passes on a stream's or an event's answer to the user, who then knows.
template <class Work>
Expected<bool> seen_if_done(const Work& work, Expected<bool> is_done) {
  if (is_done.has_value() && *is_done) GPUX_TRY(seen_done(work));
  return is_done;
}

template <class Stream>
void range_ready(const Stream& stream, [[maybe_unused]] std::span<std::byte> range) {
  if constexpr (requires { stream.range_ready(range); }) stream.range_ready(range);
}

template <class Device>
void range_dropped(Device& device, [[maybe_unused]] std::span<std::byte> range) {
  if constexpr (requires { device.range_dropped(range); }) device.range_dropped(range);
}

struct NoRange {};

template <class Device>
auto open_range(const Device& device, [[maybe_unused]] std::string_view name) {
  if constexpr (requires { device.open_range(name); }) {
    return device.open_range(name);
  } else {
    return NoRange{};
  }
}

}  // namespace gpux::detail
