// Checks a prefetch or a piece of advice, and hands it to the backend.
#pragma once

#include <string_view>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

/// Whether a hint about `range` has anything to do. A device that cannot act on hints would refuse them.
template <class B>
Expected<bool> takes_hint(const DeviceState<B>& device, const ExtentUse& range, std::string_view operation) {
  if (const Status usable = range.check(&device); !usable) return in_context(usable.error(), operation);
  if (range.extent().bytes == 0) return false;
  if (range.origin().kind != MemoryKind::managed) {
    return failure(Errc::invalid_argument, operation, ": the memory is not managed; get it from allocate_managed");
  }
  return device.info.supports(Feature::concurrent_managed_memory);
}

template <class B>
Status enqueue_prefetch(StreamState<B>& stream, const ExtentUse& range, Side to) {
  GPUX_TRY(const bool has_effect, takes_hint(*stream.device, range, "prefetch"));
  if (!has_effect) return {};
  return stream.submit("prefetch", command::Prefetch{range.extent().address, range.extent().bytes, to == Side::host});
}

template <class B>
Status give_advice(DeviceState<B>& device, const ExtentUse& range, Advice advice) {
  GPUX_TRY(const bool has_effect, takes_hint(device, range, "advise"));
  if (!has_effect) return {};
  return device.answer("advise", device.backend.advise({range.extent().address, range.extent().bytes}, advice));
}

}  // namespace gpux::detail
