// Checks a copy or a fill of tensors, and gives it to a stream.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/memory/overlap.hpp>
#include <gpux/memory/strides.hpp>
#include <gpux/runtime/host_range.hpp>
#include <gpux/runtime/layout.hpp>
#include <gpux/runtime/stream_state.hpp>
#include <gpux/runtime/transfer.hpp>

namespace gpux::detail {

/// The endpoint is the first element.
struct StridedEndpoint {
  Endpoint first;
  LayoutView layout;
};

inline StridedCopy strided_copy(const command::Copy& element, LayoutView from, LayoutView to) {
  StridedCopy copy{element, {}};
  for (std::size_t i = 0; i < to.extents.size(); ++i) {
    // Nothing bounds the stride of an axis that is never stepped along.
    if (to.extents[i] == 1) continue;
    copy.axes.push_back({to.extents[i], steps(element.bytes, from.strides[i]), steps(element.bytes, to.strides[i])});
  }
  return simplified(std::move(copy));
}

inline Status check_extents(LayoutView from, LayoutView to) {
  if (std::ranges::equal(from.extents, to.extents)) return {};
  return failure(Errc::size_mismatch, "copy: the source has extents ", listed(from.extents), " and the target ",
                 listed(to.extents), "; slice the larger one");
}

inline Status check_target(std::string_view operation, const StridedCopy& copy, LayoutView layout) {
  if (target_nests(copy)) return {};
  return failure(Errc::invalid_argument, operation, ": the target's axes overlap or interleave, with ",
                 to_string(layout), "; give each element a place of its own");
}

/// The limit is the same on every backend.
inline Status check_blocks(std::string_view operation, const StridedCopy& copy) {
  constexpr std::size_t most_blocks = 65'536;
  if (copy.blocks() <= most_blocks) return {};
  return failure(Errc::unsupported, operation, ": these strides would take ", copy.blocks(),
                 " transfers of rows and planes, and the limit is ", most_blocks,
                 "; rearrange the elements in a kernel");
}

/// Whether the device would be asked for much less, were the ordinary side laid out as the other is.
inline bool is_worth_packing(const StridedCopy& copy) {
  const bool is_upload = copy.block.from_kind == MemoryKind::ordinary;
  if (!is_upload && copy.block.to_kind != MemoryKind::ordinary) return false;
  const StridedCopy direct = folded(copy);
  if (direct.blocks() > 1) return true;
  constexpr std::size_t narrow_row = 256;
  const auto continues_row = [&](const Axis& axis) {
    return std::cmp_equal(is_upload ? axis.to : axis.from, copy.block.bytes);
  };
  return copy.block.bytes < narrow_row && std::ranges::any_of(copy.axes, continues_row);
}

inline void copy_on_this_thread(StridedCopy copy) {
  static_cast<void>(folded(simplified(std::move(copy))).for_each_block([](const command::Copy& block) {
    copy_rows(block);
    return Status();
  }));
}

template <class B>
Status submit_strided(StreamState<B>& stream, StridedCopy copy) {
  copy = folded(simplified(std::move(copy)));
  GPUX_TRY(check_blocks("copy", copy));
  GPUX_TRY(stream.device->tripwires.copy.pass());
  return copy.for_each_block([&](const command::Copy& block) { return submit_copy(stream, block); });
}

template <class B>
Status submit_packed(StreamState<B>& stream, const StridedCopy& copy) {
  GPUX_TRY(auto packed, make_vector<std::byte>(copy.block.bytes * copy.blocks()));
  auto [in, out] = by_way_of(copy, packed.data());
  if (copy.block.from_kind == MemoryKind::ordinary) {
    copy_on_this_thread(std::move(in));
    return submit_strided(stream, std::move(out));
  }
  GPUX_TRY(submit_strided(stream, std::move(in)));
  copy_on_this_thread(std::move(out));
  return {};
}

/// Both sides have been checked.
template <class B>
Status enqueue_strided_copy(StreamState<B>& stream, const StridedEndpoint& from, const StridedEndpoint& to,
                            std::size_t element_size) {
  GPUX_TRY(check_extents(from.layout, to.layout));
  if (to.layout.size() == 0) return {};
  const StridedCopy copy =
      strided_copy({from.first.address(), to.first.address(), element_size, from.first.kind(), to.first.kind()},
                   from.layout, to.layout);
  GPUX_TRY(check_target("copy", copy, to.layout));
  if (copy.block.from == copy.block.to && std::ranges::equal(copy.axes, copy.axes, {}, &Axis::from, &Axis::to)) {
    return copy.block.to_kind == MemoryKind::ordinary ? stream.sync("copy") : Status();
  }
  if (sides_may_overlap(copy)) {
    return failure(Errc::invalid_argument, "copy: the source and the target overlap; go through another tensor");
  }
  GPUX_TRY(is_worth_packing(copy) ? submit_packed(stream, copy) : submit_strided(stream, copy));
  stream.note_use(from.first.use());
  stream.note_use(to.first.use());
  return {};
}

template <class B>
Status enqueue_strided_fill(StreamState<B>& stream, const ExtentUse& first, LayoutView layout,
                            std::span<const std::byte> pattern) {
  if (const Status usable = first.check(stream.device.get()); !usable) return in_context(usable.error(), "fill");
  if (layout.size() == 0) return {};
  std::byte* const address = first.extent().address;
  StridedCopy places =
      strided_copy({address, address, pattern.size(), first.origin().kind, first.origin().kind}, layout, layout);
  GPUX_TRY(check_target("fill", places, layout));
  places = folded(std::move(places));
  GPUX_TRY(check_blocks("fill", places));
  GPUX_TRY(places.for_each_block([&](const command::Copy& block) {
    return stream.submit("fill",
                         command::Fill{block.to, block.bytes, pattern, block.rows, block.planes, block.to_kind});
  }));
  stream.note_use(first);
  return {};
}

}  // namespace gpux::detail
