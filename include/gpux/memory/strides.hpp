// Turns a copy between arrays of any rank and strides into the fewest copies of rows and planes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>

namespace gpux::detail {

/// Its strides are in bytes, in the source and in the target.
struct Axis {
  std::size_t count;
  std::ptrdiff_t from;
  std::ptrdiff_t to;
};

constexpr std::ptrdiff_t steps(std::size_t count, std::ptrdiff_t stride) {
  return static_cast<std::ptrdiff_t>(count) * stride;
}

/// `block`, repeated along each of `axes`. None is empty.
struct StridedCopy {
  command::Copy block;
  std::vector<Axis> axes;

  [[nodiscard]] std::size_t blocks() const {
    std::size_t product = 1;
    for (const Axis& axis : axes) product *= axis.count;
    return product;
  }

  /// Stops at the first block that `visit` fails for.
  template <class Visit>
  [[nodiscard]] Status for_each_block(Visit visit) const {
    const std::size_t count = blocks();
    for (std::size_t number = 0; number < count; ++number) {
      command::Copy each = block;
      std::size_t rest = number;
      for (const Axis& axis : axes) {
        each.from += steps(rest % axis.count, axis.from);
        each.to += steps(rest % axis.count, axis.to);
        rest /= axis.count;
      }
      GPUX_TRY(visit(each));
    }
    return {};
  }
};

/// The same copy, with a block of one row that is as long as can be, and the fewest axes. These ascend in the target.
inline StridedCopy simplified(StridedCopy copy) {
  std::erase_if(copy.axes, [](const Axis& axis) { return axis.count == 1; });
  for (Axis& axis : copy.axes) {
    if (axis.to >= 0) continue;
    copy.block.from += steps(axis.count - 1, axis.from);
    copy.block.to += steps(axis.count - 1, axis.to);
    axis = {axis.count, -axis.from, -axis.to};
  }
  std::ranges::sort(copy.axes, {}, &Axis::to);
  std::vector<Axis> merged{{copy.block.bytes, 1, 1}};
  for (const Axis& axis : copy.axes) {
    Axis& last = merged.back();
    if (axis.from == steps(last.count, last.from) && axis.to == steps(last.count, last.to)) {
      last.count *= axis.count;
    } else {
      merged.push_back(axis);
    }
  }
  copy.block.bytes = merged.front().count;
  copy.axes.assign(merged.begin() + 1, merged.end());
  return copy;
}

inline bool serves_as_rows(const Axis& axis, std::size_t row_bytes) {
  return std::cmp_greater_equal(std::min(axis.from, axis.to), row_bytes) &&
         std::cmp_less_equal(std::max(axis.from, axis.to), command::Repeat::largest_pitch);
}

inline bool serves_as_planes(const Axis& axis, const Axis& rows) {
  const auto holds = [&](std::ptrdiff_t plane, std::ptrdiff_t row) {
    return plane % row == 0 && plane >= steps(rows.count, row);
  };
  return holds(axis.from, rows.from) && holds(axis.to, rows.to);
}

/// Moves into the block of a simplified copy the one or two axes that leave the fewest blocks.
inline StridedCopy folded(StridedCopy copy) {
  const auto repeat = [](const Axis& axis) {
    return command::Repeat{axis.count, static_cast<std::size_t>(axis.from), static_cast<std::size_t>(axis.to)};
  };
  std::size_t most_rows = 1;
  Axis* best_rows = nullptr;
  Axis* best_planes = nullptr;
  for (Axis& rows : copy.axes) {
    if (!serves_as_rows(rows, copy.block.bytes)) continue;
    for (Axis& other : copy.axes) {
      Axis* planes = serves_as_planes(other, rows) ? &other : nullptr;
      const std::size_t count = rows.count * (planes != nullptr ? planes->count : 1);
      if (count <= most_rows) continue;
      most_rows = count;
      best_rows = &rows;
      best_planes = planes;
    }
  }
  if (best_rows != nullptr) copy.block.rows = repeat(std::exchange(*best_rows, {}));
  if (best_planes != nullptr) copy.block.planes = repeat(std::exchange(*best_planes, {}));
  std::erase_if(copy.axes, [](const Axis& axis) { return axis.count == 0; });
  return copy;
}

/// The two halves of a copy with an ordinary side that goes by way of ordinary memory at `way`. There the elements lie
/// side by side, in the order that they have on the other side.
inline std::pair<StridedCopy, StridedCopy> by_way_of(StridedCopy copy, std::byte* way) {
  const auto model = copy.block.from_kind == MemoryKind::ordinary ? &Axis::to : &Axis::from;
  std::ranges::sort(copy.axes, {}, [&](const Axis& axis) { return std::abs(axis.*model); });
  StridedCopy in = copy;
  StridedCopy out = copy;
  auto stride = static_cast<std::ptrdiff_t>(copy.block.bytes);
  for (std::size_t i = 0; i < copy.axes.size(); ++i) {
    const Axis& axis = copy.axes[i];
    const bool descends = axis.*model < 0;
    in.axes[i].to = out.axes[i].from = descends ? -stride : stride;
    if (descends) way += steps(axis.count - 1, stride);
    stride = steps(axis.count, stride);
  }
  out.block.from = in.block.to = way;
  out.block.from_kind = in.block.to_kind = MemoryKind::ordinary;
  return {std::move(in), std::move(out)};
}

}  // namespace gpux::detail
