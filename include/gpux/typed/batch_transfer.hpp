// Checks a batch of copies, and gives it to a stream.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <gpux/buffer.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/memory/overlap.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/stream_state.hpp>
#include <gpux/runtime/transfer.hpp>

namespace gpux::detail {

struct BatchEntry {
  /// An `Endpoint` that keeps nothing alive.
  struct Side {
    std::optional<Extent> extent{};
    std::span<const std::byte> ordinary{};

    [[nodiscard]] Endpoint endpoint() const { return extent ? Endpoint(ExtentUse(*extent)) : Endpoint(ordinary); }
  };

  Side from;
  Side to;
  std::size_t element_size;
};

/// A batch's copies, by the way that each takes.
struct SortedBatch {
  std::vector<Endpoint> held;
  std::vector<command::Copy> direct;  ///< No side is ordinary.
  std::vector<command::Copy> packed;  ///< Small; they share one block of pinned memory.
  std::vector<command::Copy> single;
  std::size_t packed_bytes = 0;
  bool has_ordinary_target = false;

  static constexpr std::size_t room_for(const command::Copy& copy) { return (copy.bytes + 15) / 16 * 16; }

  void add(const command::Copy& copy) {
    constexpr std::size_t largest_packed = std::size_t{256} << 10U;
    constexpr std::size_t largest_block = std::size_t{64} << 20U;
    if (copy.from_kind != MemoryKind::ordinary && copy.to_kind != MemoryKind::ordinary) {
      direct.push_back(copy);
    } else if (copy.bytes <= largest_packed && packed_bytes + room_for(copy) <= largest_block) {
      packed.push_back(copy);
      packed_bytes += room_for(copy);
    } else {
      single.push_back(copy);
    }
  }
};

inline Expected<SortedBatch> checked_batch(std::span<const BatchEntry> entries, const void* device) {
  SortedBatch batch;
  std::vector<command::Copy> all;
  all.reserve(entries.size());
  batch.held.reserve(2 * entries.size());
  for (const BatchEntry& entry : entries) {
    const Endpoint& from = batch.held.emplace_back(entry.from.endpoint());
    const Endpoint& to = batch.held.emplace_back(entry.to.endpoint());
    const Expected<command::Copy> copy = checked_copy(from, device, to, device, entry.element_size);
    if (!copy) return in_context(copy.error(), "entry ", &entry - entries.data() + 1, " of the batch");
    if (to.bytes() > 0 && to.kind() == MemoryKind::ordinary) batch.has_ordinary_target = true;
    if (copy->bytes > 0) batch.add(all.emplace_back(*copy));
  }
  if (!any_overlap(all)) return batch;
  return failure(Errc::invalid_argument,
                 "a copy of the batch writes what another uses, and they have no order; submit them apart");
}

template <class B>
Status enqueue_batch(StreamState<B>& stream, const Device<B>& device, std::span<const BatchEntry> entries) {
  GPUX_TRY(SortedBatch batch, checked_batch(entries, stream.device.get()));
  if (!batch.packed.empty() || !batch.single.empty()) GPUX_TRY(admit_ordinary_memory(stream));
  GPUX_TRY(const auto block, allocate_pinned<std::byte>(device, batch.packed_bytes));
  if (batch.direct.size() + batch.packed.size() + batch.single.size() > 0)
    GPUX_TRY(stream.device->tripwires.copy.pass());

  std::vector<command::Copy> unpacking;
  std::byte* place = block.data();
  for (const command::Copy& copy : batch.packed) {
    const Detour detour(copy, place, MemoryKind::pinned);
    place += SortedBatch::room_for(copy);
    if (copy.from_kind == MemoryKind::ordinary) {
      copy_rows(detour.in);
      batch.direct.push_back(detour.out);
    } else {
      batch.direct.push_back(detour.in);
      unpacking.push_back(detour.out);
    }
  }
  if (!batch.direct.empty()) {
    GPUX_TRY(stream.submit("copy", command::CopyBatch{batch.direct}));
    for (const Endpoint& side : batch.held) stream.note_use(side.use());
  }
  for (const command::Copy& copy : batch.single) GPUX_TRY(submit_copy(stream, copy));
  if (batch.has_ordinary_target) GPUX_TRY(stream.sync("copy"));
  std::ranges::for_each(unpacking, copy_rows);
  return {};
}

}  // namespace gpux::detail
