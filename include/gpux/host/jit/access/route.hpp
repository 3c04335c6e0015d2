// Checks an access against the window that its instruction used last. What fails the check goes to the interpreter,
// which carries it out or reports it, and leaves its window for the next time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <gpux/host/jit/access/indirect.hpp>
#include <gpux/host/jit/access/moves.hpp>
#include <gpux/host/jit/access/spread.hpp>
#include <gpux/host/jit/steps/emitter.hpp>

namespace gpux::detail::host::jit {

inline bool is_aligned(const Spread& spread, const Payload& payload) {
  return std::ranges::all_of(spread.offsets, [&](Bits offset) { return offset % payload.size == 0; });
}

/// The ways through one access, of which the last is the interpreter's.
class Detour {
 public:
  Detour(Emitter& e, const Step& step) : request(e.request_for(Service::interpret, step)), e_(e), done_(e.builder) {}

  void require(const Value& condition) { require(condition, slow_); }
  void require(const Value& condition, ir::Label otherwise) {
    if (!condition.is(1)) e_.builder.continue_if(condition, otherwise, Odds::mostly);
  }

  /// Ends a way with the step's results.
  void arrive(ir::Values results = {}) {
    for (Value& result : results) result = splat(result, request.is_uniform ? 0 : warp_size);
    done_.arrive(results);
  }

  /// Gives the step its results.
  void finish(const Trend& trend = Trend::erratic()) {
    e_.builder.begin(slow_);
    done_.arrive(e_.delegate(request));
    e_.write_results(*request.step, done_.meet(), trend);
  }

  Request request;

 protected:
  [[nodiscard]] Emitter& emitter() const { return e_; }
  [[nodiscard]] ir::Label slow() const { return slow_; }

 private:
  Emitter& e_;
  ir::Label slow_ = e_.builder.label();
  ir::Confluence done_;
};

class Route : public Detour {
 public:
  Route(Emitter& e, const Step& step, const Payload& payload) : Detour(e, step), payload_(payload) {
    request.window = e.translation.program.workspace.take(sizeof(CachedWindow));
    request.span = request.size = payload_.size;
    request.alignment = payload_.alignment;
  }

  /// The host address of the anchor, once all lanes, idle ones too, are known to be in bounds and aligned.
  Value reach(const Spread& spread) { return reach(spread, slow()); }
  Value reach(const Spread& spread, ir::Label otherwise) {
    for (const Value& guard : spread.guards) require(guard, otherwise);
    const auto [lowest, highest] = spread.hull();
    const Value offset = spread.anchor - window(offsetof(CachedWindow, begin));
    if (spread.strides.empty()) {
      request.span += highest.bits - lowest.bits;
      const Value start = offset + lowest;
      // Turned to the top, the bits of a misalignment fail the same test.
      const Value turn = offset.like(static_cast<Bits>(std::countr_zero(payload_.alignment)));
      require(less(intrinsic("fshr", {start, start, turn}), window(offsetof(CachedWindow, places_for_gang))),
              otherwise);
      return in_host(spread.anchor);
    }

    const Value room = window(offsetof(CachedWindow, room_for_lane));
    require(less(highest - lowest, room.like(Bits{1} << 31)), otherwise);
    require(less(offset + lowest, room), otherwise);
    require(less(offset + highest, room), otherwise);
    for (const Spread::Stride& stride : spread.strides)
      require(is_multiple(stride.bytes, payload_.alignment), otherwise);
    require(is_multiple(spread.anchor, payload_.alignment), otherwise);
    return in_host(spread.anchor);
  }

  /// Applies `operation` at any addresses, once those of the running lanes are known to be in bounds and aligned.
  void apply(const LaneOperation& operation, const Datum& address, const Rows& rows, const Value& lanes) {
    require(
        check_and_apply(operation, resized(address, ir::i64), payload_, emitter().field(*request.window), rows, lanes));
  }

  /// Whether the window, which the access is known to lie in, is shared memory.
  Value is_shared() {
    const ptx::Space space = request.step->space;
    if (space != ptx::Space::generic) return emitter().constant(ir::i1, space == ptx::Space::shared ? 1 : 0);
    return nonzero(window(offsetof(CachedWindow, to_host)));
  }

 private:
  Value window(std::size_t offset) { return load(ir::i64, emitter().field(*request.window + offset)); }

  Value in_host(const Value& address) {
    return request.step->space == ptx::Space::global ? address : address + window(offsetof(CachedWindow, to_host));
  }

  Payload payload_;
};

}  // namespace gpux::detail::host::jit
