// Checks addresses that follow no rule against a window, all lanes at once, in a shared function.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <utility>

#include <gpux/core/message.hpp>
#include <gpux/host/jit/access/lane_by_lane.hpp>

namespace gpux::detail::host::jit {

/// `start + scale × index`, where a row holds the indices. They have 32 bits, or else are the addresses themselves.
struct Indexing {
  ir::Type element = ir::i64;
  Bits scale = 1;
  bool is_signed = false;
};

class IndirectCheck {
 public:
  IndirectCheck(const Value& window, const Payload& payload)
      : builder_(*window.builder),
        payload_(payload),
        begin_(load(ir::i64, window + offsetof(CachedWindow, begin))),
        room_(load(ir::i64, window + offsetof(CachedWindow, room_for_lane))),
        to_host_(load(ir::i64, window + offsetof(CachedWindow, to_host))) {
    const ir::Label start = builder_.label();
    builder_.jump(start);
    builder_.begin(refuse_);
    builder_.emit(ir::nothing, "ret i1 0");
    builder_.begin(start);
  }

  /// Returns from the function unless all of `lanes` are in bounds and aligned.
  Places places(const Indexing& indexing, const Value& start, const Value& indices, const Value& lanes) {
    auto [found, allowed] = indexing.element == ir::i32 ? by_index(indexing, start, indices) : by_address(indices);
    if (indexing.scale % payload_.alignment == 0) {
      require(is_multiple(found.base, payload_.alignment));
    } else {
      allowed = allowed & is_multiple(found.offsets * found.unit + resize(found.base, ir::i32), payload_.alignment);
    }
    require(equal(lanes & ~to_bits(allowed), 0));
    return {found.base + to_host_, found.offsets, found.unit, nonzero(to_host_)};
  }

 private:
  static constexpr Bits farthest = 0x7FFF'FFF0;

  void require(const Value& condition) { builder_.continue_if(condition, refuse_, Odds::mostly); }

  static Value rounded_up_quotient(const Value& number, Bits divisor) {
    if (std::has_single_bit(divisor))
      return shift_right(number + (divisor - 1), number.like(static_cast<Bits>(std::countr_zero(divisor))), true);
    return ir::binary("sdiv", select(less(number, number.like(0), true), number, number + (divisor - 1)),
                      number.like(divisor));
  }

  /// Works out which indices lie in the window, so that the lanes need only 32 bits.
  std::pair<Places, Value> by_index(const Indexing& indexing, const Value& start, const Value& indices) {
    const Bits scale = indexing.scale;
    const unsigned unit = payload_.element.bytes() < 4 ? 1 : 1U << std::min(std::countr_zero(scale), 3);
    const Value least = start.like(indexing.is_signed ? ~Bits{0x7FFF'FFFF} : 0);
    const Value first = intrinsic("smax", {rounded_up_quotient(begin_ - start, scale), least});
    const Value base = start + first * scale;
    const Value indices_left = least + 0xFFFF'FFFF - first;
    require(less(base - begin_, room_));
    require(~less(indices_left, start.like(0), true));
    const Value in_room = ir::binary("udiv", room_ - 1 - (base - begin_), start.like(scale));
    const Value last =
        intrinsic("umin", {intrinsic("umin", {in_room, indices_left}), start.like(farthest / (scale / unit))});
    const Value index = indices - resize(first, ir::i32);
    const Value bounded = intrinsic("umin", {index, resize(last, ir::i32)});
    return {{base, bounded * (scale / unit), unit}, equal(bounded, index)};
  }

  std::pair<Places, Value> by_address(const Value& addresses) {
    require(nonzero(room_));
    const Value offsets = addresses - begin_;
    const Value low = resize(offsets, ir::i32);
    const Value bounded =
        intrinsic("umin", {low, resize(intrinsic("umin", {room_ - 1, room_.like(farthest)}), ir::i32)});
    return {{begin_, bounded}, equal((bounded ^ low) | resize(offsets >> 32, ir::i32), 0)};
  }

  ir::Builder& builder_;
  const Payload& payload_;
  ir::Label refuse_ = builder_.label();
  Value begin_;
  Value room_;
  Value to_host_;
};

/// Gives whether the addresses were allowed; if not, nothing is done. `window` is the address of a `CachedWindow`.
inline Value check_and_apply(const LaneOperation& operation, const Datum& address, const Payload& payload,
                             const Value& window, const Rows& rows, const Value& lanes) {
  const Term* term = address.terms.size() == 1 && is_flat(address.offsets) ? address.terms.data() : nullptr;
  const bool is_indexed = term != nullptr && term->scale.is_constant() && term->scale.bits < (1U << 20) &&
                          term->index->element() == ir::i32;
  const Indexing indexing = is_indexed ? Indexing{ir::i32, term->scale.bits, term->is_signed} : Indexing{};
  rows.set_row(0, value_of(is_indexed ? *term->index : address));
  const Value start = is_indexed ? address.base + address.offsets[0] : window.like(0);
  const std::string name =
      concat(operation.name, ".at.", indexing.element.text(), indexing.is_signed ? 's' : 'u', indexing.scale);
  return ir::call_shared(name, ir::i1, {window, start, rows.address(), lanes}, [&](const ir::Values& parameters) {
    const Rows given(parameters[2]);
    IndirectCheck check(parameters[0], payload);
    operation.write(check.places(indexing, parameters[1], given.row(0, indexing.element), parameters[3]), given,
                    parameters[3]);
    return parameters[0].builder->constant(ir::i1, 1);
  });
}

}  // namespace gpux::detail::host::jit
