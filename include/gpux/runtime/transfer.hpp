// Checks a copy or a fill, and gives it to a stream.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/memory/overlap.hpp>
#include <gpux/memory/staging.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/stream_state.hpp>

namespace gpux::detail {

/// One side of a copy: memory that a device can reach, or ordinary memory.
class Endpoint {
 public:
  explicit Endpoint(ExtentUse use) : use_(std::move(use)) {}
  explicit Endpoint(std::span<const std::byte> ordinary) : ordinary_(ordinary) {}

  [[nodiscard]] Status check(const void* device) const { return use_ ? use_.check(device) : Status(); }
  [[nodiscard]] const ExtentUse& use() const { return use_; }
  [[nodiscard]] MemoryKind kind() const { return use_ ? use_.origin().kind : MemoryKind::ordinary; }
  [[nodiscard]] std::size_t bytes() const { return use_ ? use_.extent().bytes : ordinary_.size(); }

  /// The public templates have seen to it that a target is not const.
  [[nodiscard]] std::byte* address() const {
    if (!use_) return const_cast<std::byte*>(ordinary_.data());
    std::byte* const first = use_.extent().address;
    return first != nullptr ? first + use_.origin().copy_offset : nullptr;
  }

 private:
  ExtentUse use_;
  std::span<const std::byte> ordinary_;
};

/// The command for a copy, if the devices may make it. It has no bytes if there is nothing to do.
inline Expected<command::Copy> checked_copy(const Endpoint& from, const void* from_device, const Endpoint& to,
                                            const void* to_device, std::size_t element_size) {
  if (const Status usable = from.check(from_device); !usable) return in_context(usable.error(), "copy: the source");
  if (const Status usable = to.check(to_device); !usable) return in_context(usable.error(), "copy: the target");
  if (from.bytes() != to.bytes()) {
    return failure(Errc::size_mismatch, "copy: the source has ", counted(from.bytes() / element_size, "element"),
                   " and the target ", to.bytes() / element_size, "; slice the longer one");
  }
  command::Copy copy{from.address(), to.address(), from.bytes(), from.kind(), to.kind()};
  if (from_device != to_device) return copy;
  if (copy.from == copy.to) copy.bytes = 0;
  if (!sides_overlap(copy)) return copy;
  return failure(Errc::invalid_argument, "copy: the source and the target overlap; go through another buffer");
}

template <class B>
Status admit_ordinary_memory(StreamState<B>& stream) {
  return stream.refuse_in_capture("copy",
                                  "a graph cannot copy ordinary memory, so use allocate_pinned or register_memory");
}

/// Returns once an ordinary side is done with.
template <class B>
Status submit_copy(StreamState<B>& stream, const command::Copy& copy) {
  if (copy.from_kind == MemoryKind::ordinary || copy.to_kind == MemoryKind::ordinary) {
    GPUX_TRY(admit_ordinary_memory(stream));
  }
  if constexpr (raw::Stream<B>::wants_staging) {
    Staging<B>& staging = stream.device->staging;
    if (const StagingPlan plan = staging.plan(copy); plan.threads > 0) {
      const auto stage = [&] { return staging.copy(*stream.timeline, copy, plan); };
      return stream.device->answer("copy", profile::observe(stream.probe, *stream.timeline, "copy", copy, stage));
    }
  }
  GPUX_TRY(stream.submit("copy", copy));
  return copy.to_kind == MemoryKind::ordinary ? stream.sync("copy") : Status();
}

template <class B>
Status enqueue_copy(StreamState<B>& stream, const Endpoint& from, const Endpoint& to, std::size_t element_size) {
  GPUX_TRY(const command::Copy copy, checked_copy(from, stream.device.get(), to, stream.device.get(), element_size));
  if (from.bytes() == 0) return {};
  if (copy.bytes == 0) return copy.to_kind == MemoryKind::ordinary ? stream.sync("copy") : Status();
  GPUX_TRY(stream.device->tripwires.copy.pass());
  GPUX_TRY(submit_copy(stream, copy));
  stream.note_use(from.use());
  stream.note_use(to.use());
  return {};
}

template <class B>
Status enqueue_fill(StreamState<B>& stream, const ExtentUse& to, std::span<const std::byte> pattern) {
  if (const Status usable = to.check(stream.device.get()); !usable) return in_context(usable.error(), "fill");
  if (to.extent().bytes == 0) return {};
  GPUX_TRY(
      stream.submit("fill", command::Fill{to.extent().address, to.extent().bytes, pattern, {}, {}, to.origin().kind}));
  stream.note_use(to);
  return {};
}

}  // namespace gpux::detail
