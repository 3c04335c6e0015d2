// Checks an access against the window that its instruction used last. What fails the check goes to the interpreter,
// which carries it out or reports it, and leaves its window for the next time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <gpux/host/jit/access/moves.hpp>
#include <gpux/host/jit/access/spread.hpp>
#include <gpux/host/jit/steps/emitter.hpp>

namespace gpux::detail::host::jit {

inline bool is_aligned(const Spread& spread, const Payload& payload) {
  return std::ranges::all_of(spread.offsets, [&](Bits offset) { return offset % payload.size == 0; });
}

inline Value is_multiple(const Value& value, unsigned power_of_two) {
  const bool is_known = value.zeros >= std::countr_zero(power_of_two);
  return is_known ? value.builder->constant(ir::i1, 1) : equal(value & (power_of_two - 1), 0);
}

/// The ways through one access, of which the last is the interpreter's.
class Detour {
 public:
  Detour(Emitter& e, const Step& step) : request(e.request_for(Service::interpret, step)), e_(e), done_(e.builder) {}

  void require(const Value& condition) { require(condition, slow); }
  void require(const Value& condition, ir::Label otherwise) {
    if (!condition.is(1)) e_.builder.continue_if(condition, otherwise, Odds::mostly);
  }

  /// Ends a way with the step's results.
  void arrive(ir::Values results = {}) {
    for (Value& result : results) result = splat(result, request.is_uniform ? 0 : warp_size);
    done_.arrive(results);
  }

  /// Gives the step its results.
  void finish() {
    e_.builder.begin(slow);
    done_.arrive(e_.delegate(request));
    e_.write_results(*request.step, done_.meet());
  }

  Request request;

 protected:
  Emitter& e_;
  const ir::Label slow = e_.builder.label();

 private:
  ir::Confluence done_;
};

class Route : public Detour {
 public:
  Route(Emitter& e, const Step& step) : Detour(e, step), payload_(step) {
    request.window = e.translation.program.workspace.take(sizeof(CachedWindow));
    request.span = payload_.size;
  }

  /// The host address of the anchor, once all lanes, idle ones too, are known to be in bounds and aligned.
  Value reach(const Spread& spread) { return reach(spread, slow); }
  Value reach(const Spread& spread, ir::Label otherwise) {
    for (const Value& guard : spread.guards) require(guard, otherwise);
    const auto [lowest, highest] = spread.hull();
    const Value offset = spread.anchor - window(offsetof(CachedWindow, begin));
    if (spread.strides.empty()) {
      request.span += highest.bits - lowest.bits;
      require(less(offset + lowest, window(offsetof(CachedWindow, room_for_gang))), otherwise);
    } else {
      const Value room = window(offsetof(CachedWindow, room_for_lane));
      require(less(highest - lowest, room.like(Bits{1} << 31)), otherwise);
      require(less(offset + lowest, room), otherwise);
      require(less(offset + highest, room), otherwise);
    }
    for (const Spread::Stride& stride : spread.strides) require(is_multiple(stride.bytes, payload_.size), otherwise);
    require(is_multiple(spread.anchor, payload_.size), otherwise);
    return in_host(spread.anchor);
  }

  /// For any addresses, once those of the running lanes are known to be in bounds and aligned.
  Places reach_each(const Datum& address) {
    const bool is_indexed = address.terms.size() == 1 && is_flat(address.offsets) && address.terms[0].scale.is_constant() &&
                            address.terms[0].scale.bits < (1U << 20) && address.terms[0].index->element() == ir::i32;
    auto [places, allowed] = is_indexed ? by_index(address.base + address.offsets[0], address.terms[0]) : by_address(address);
    const Bits step = is_indexed ? address.terms[0].scale.bits : 1;
    if (step % payload_.size == 0) {
      require(is_multiple(places.base, payload_.size));
    } else {
      allowed = allowed & is_multiple(places.offsets * places.unit + resize(places.base, ir::i32), payload_.size);
    }
    require(e_.for_all_running(allowed));
    places.base = in_host(places.base);
    return places;
  }

  /// Whether the window, which the access is known to lie in, is shared memory.
  Value is_shared() {
    const ptx::Space space = request.step->space;
    if (space != ptx::Space::generic) return e_.constant(ir::i1, space == ptx::Space::shared ? 1 : 0);
    return nonzero(window(offsetof(CachedWindow, to_host)));
  }

 private:
  Value window(std::size_t offset) { return load(ir::i64, e_.field(*request.window + offset)); }

  Value in_host(const Value& address) {
    return request.step->space == ptx::Space::global ? address : address + window(offsetof(CachedWindow, to_host));
  }

  static Value rounded_up_quotient(const Value& number, Bits divisor) {
    if (std::has_single_bit(divisor))
      return shift_right(number + (divisor - 1), number.like(static_cast<Bits>(std::countr_zero(divisor))), true);
    return binary("sdiv", select(less(number, number.like(0), true), number, number + (divisor - 1)), number.like(divisor));
  }

  /// Works out which indices lie in the window, so that the lanes need only 32 bits.
  std::pair<Places, Value> by_index(const Value& start, const Term& term) {
    const Bits scale = term.scale.bits;
    const unsigned unit = payload_.element.bytes() < 4 ? 1 : 1U << std::min(std::countr_zero(scale), 3);
    const Value begin = window(offsetof(CachedWindow, begin));
    const Value room = window(offsetof(CachedWindow, room_for_lane));
    const Value least = start.like(term.is_signed ? ~Bits{0x7FFF'FFFF} : 0);
    const Value first = intrinsic("smax", {rounded_up_quotient(begin - start, scale), least});
    const Value base = start + first * scale;
    const Value indices_left = least + 0xFFFF'FFFF - first;
    require(less(base - begin, room));
    require(~less(indices_left, start.like(0), true));
    const Value in_room = binary("udiv", room - 1 - (base - begin), start.like(scale));
    const Value last = intrinsic("umin", {intrinsic("umin", {in_room, indices_left}), start.like(0x7FFF'FFF0 / (scale / unit))});
    const Value index = vector_of(*term.index) - resize(first, ir::i32);
    const Value bounded = intrinsic("umin", {index, resize(last, ir::i32)});
    return {{base, bounded * (scale / unit), unit}, equal(bounded, index)};
  }

  std::pair<Places, Value> by_address(const Datum& address) {
    const Value begin = window(offsetof(CachedWindow, begin));
    const Value room = intrinsic("umin", {window(offsetof(CachedWindow, room_for_lane)), begin.like(0x7FFF'FFF0)});
    require(nonzero(room));
    const Value offsets = vector_of(address) - begin;
    const Value low = resize(offsets, ir::i32);
    const Value bounded = intrinsic("umin", {low, resize(room - 1, ir::i32)});
    return {{begin, bounded}, equal((bounded ^ low) | resize(offsets >> 32, ir::i32), 0)};
  }

  Payload payload_;
};

}  // namespace gpux::detail::host::jit
