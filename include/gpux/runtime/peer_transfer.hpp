// Gives a copy between two devices to a stream of each.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <vector>

#include <gpux/core/backend/distant.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/runtime/host_range.hpp>
#include <gpux/runtime/stream_state.hpp>
#include <gpux/runtime/transfer.hpp>

namespace gpux::detail {

/// Makes what `later` is given next wait for all that `earlier` has.
template <class B>
Status order_streams(StreamState<B>& earlier, StreamState<B>& later) {
  GPUX_TRY(auto event,
           earlier.device->answer("copy", earlier.device->backend.create_event(EventOptions{.timing = false})));
  GPUX_TRY(earlier.submit("copy", command::Record<raw::Event<B>>{&event}));
  return later.submit("copy", command::Wait<raw::Event<B>>{&event});
}

/// Gives `command` to `runner`, in the order of `other` too. That also keeps the other's device from releasing its
/// side.
template <class B, class Command>
Status submit_to_both(StreamState<B>& runner, StreamState<B>& other, const Command& command) {
  GPUX_TRY(order_streams(other, runner));
  GPUX_TRY(runner.submit("copy", command));
  Status ordered = order_streams(runner, other);
  if (!ordered) runner.device->errors->unobserved(runner.timeline->sync());
  return ordered;
}

/// Any device reaches memory that is shared with the host, but only its own device memory.
template <class B>
Status copy_directly(StreamState<B>& source, StreamState<B>& target, const command::Copy& copy) {
  if (source.device == target.device || copy.from_kind != MemoryKind::device)
    return submit_to_both(target, source, copy);
  if (copy.to_kind != MemoryKind::device) return submit_to_both(source, target, copy);
  const command::PeerCopy<raw::Stream<B>> peer{&source.timeline->stream(), copy.from, copy.to, copy.bytes};
  return submit_to_both(target, source, peer);
}

template <class A, class B>
Status copy_through_host(StreamState<A>& source, StreamState<B>& target, const command::Copy& copy) {
  constexpr std::size_t most_bytes = std::size_t{32} << 20U;
  GPUX_TRY(auto way, make_vector<std::byte>(std::min(copy.bytes, most_bytes)));
  const Pieces pieces(copy, way.size());
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Detour detour(pieces[i], way.data(), MemoryKind::ordinary);
    GPUX_TRY(submit_copy(source, detour.in));
    GPUX_TRY(submit_copy(target, detour.out));
  }
  return {};
}

template <class A, class B>
Status enqueue_peer_copy(StreamState<A>* source, const Endpoint& from, StreamState<B>* target, const Endpoint& to,
                         std::size_t element_size) {
  if (source == nullptr || target == nullptr) return empty_object("copy", "stream");
  GPUX_TRY(source->device->admit("copy"));
  GPUX_TRY(target->device->admit("copy"));
  GPUX_TRY(source->refuse_in_capture("copy_between"));
  GPUX_TRY(target->refuse_in_capture("copy_between"));
  GPUX_TRY(const command::Copy copy, checked_copy(from, source->device.get(), to, target->device.get(), element_size));
  if (copy.bytes == 0) return {};
  GPUX_TRY(target->device->tripwires.copy.pass());
  if constexpr (std::same_as<A, B>) {
    // Two devices may have registered the same memory. Two servers may only have the same addresses.
    const bool is_apart = (Distant<B> && copy.from_kind == MemoryKind::device) || !sides_overlap(copy);
    const bool is_reached = target->timeline->stream().reaches(source->timeline->stream()) && is_apart;
    if (is_reached || source->device == target->device) return copy_directly(*source, *target, copy);
  }
  return copy_through_host(*source, *target, copy);
}

}  // namespace gpux::detail
