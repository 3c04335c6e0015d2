// `ld` and `st`.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <gpux/host/jit/access/local.hpp>
#include <gpux/host/jit/access/route.hpp>
#include <gpux/host/jit/access/shared_groups.hpp>

namespace gpux::detail::host::jit {

/// A GPU hides the latency of memory behind other warps. Here, the next gangs and blocks mostly want the next bytes,
/// but in more streams than the processor follows by itself.
inline void prefetch_ahead(const Emitter& e, const Value& anchor, const Spread& spread, const Payload& payload) {
  const std::optional<unsigned> lanes = lanes_to_store_together(spread, payload);
  const ops::Triple& extents = e.translation.variant.threads;
  if (!lanes || (!e.loops.empty() && extents[1] * extents[2] > 1)) return;
  constexpr Bits distance = 1024;
  for (unsigned first = 0; first < warp_size; first += *lanes) {
    for (unsigned line = 0; line < *lanes * payload.size; line += 64)
      prefetch(anchor + spread.strided(first) + (spread.offsets[first] + distance + line));
  }
}

class Transfer {
 public:
  Transfer(Emitter& e, const Step& step) : e_(e), step_(step), payload_(step), address_(e.read(step.in[0])) {
    for (unsigned i = 0; is(step, "st"_op) && i < payload_.count; ++i)
      data_.push_back(resized(e.read(step.in[1 + i]), payload_.element));
  }

  void write(SharedGroups& groups) {
    e_.translation.costs += Costs::of_access(payload_.count);
    if (const std::optional<Datum> address = local::address_of(e_, step_, address_)) {
      local::transfer(e_, step_, *address, data_);
    } else if (const auto checked = groups.reach(step_, address_)) {
      e_.write_results(step_, move(checked->anchor, checked->spread), trend());
    } else {
      write_with_window();
    }
  }

 private:
  [[nodiscard]] bool may_be_local() const {
    if (step_.space == ptx::Space::local || step_.space == ptx::Space::param) return !address_.is_constant();
    return step_.space == ptx::Space::generic && e_.translation.has_generic_locals;
  }

  [[nodiscard]] ir::Values values() const {
    ir::Values values;
    for (const Datum& datum : data_) values.push_back(value_of(datum));
    return values;
  }

  ir::Values move(const Value& anchor, const Spread& spread) {
    if (step_.space == ptx::Space::global) prefetch_ahead(e_, anchor, spread, payload_);
    if (data_.empty()) return load_spread(e_, anchor, spread, payload_);
    store_spread(e_, anchor, spread, payload_, values(),
                 step_.space == ptx::Space::shared ? Sharing::own : Sharing::shared);
    return {};
  }

  ir::Values move_indirectly(Route& route) {
    const Rows rows = Rows::in_scratch(e_, 1 + payload_.count);
    rows.put(values());
    route.apply(data_.empty() ? gathering(payload_) : scattering(payload_, payload_.element.bytes()), address_, rows,
                e_.mask());
    return data_.empty() ? rows.get(payload_.element, payload_.count) : ir::Values{};
  }

  void write_with_window() {
    const bool is_ordered = interpreter::is_strong(*step_.instruction) && step_.space != ptx::Space::shared;
    if (is_ordered) e_.builder.emit(ir::nothing, "fence acq_rel");
    Route route(e_, step_, payload_);
    route.request.is_uniform = address_.is_uniform() && !may_be_local();
    const std::optional<Spread> spread = spread_of(address_);
    const bool is_regular = spread && is_aligned(*spread, payload_);
    if (is_regular && (e_.mask().is(all_lanes) || is_dense(*spread))) {
      route.arrive(move(route.reach(*spread), *spread));
    } else {
      is_regular ? try_spread(route, *spread, e_.constant(ir::i1, 1)) : try_guess(route);
      route.arrive(move_indirectly(route));
    }
    route.finish(trend());
    if (is_ordered) e_.builder.emit(ir::nothing, "fence acq_rel");
    if (!data_.empty() && may_be_local()) e_.flow.passed.clear();
  }

  /// Whether its lanes need no gather or scatter.
  [[nodiscard]] bool is_dense(const Spread& spread) const {
    return spread.is_uniform() ||
           (data_.empty() ? lanes_to_load_together(spread, payload_) : lanes_to_store_together(spread, payload_));
  }

  [[nodiscard]] Trend trend() const { return trend_of(address_).is_flat() ? Trend::steady(0) : Trend::erratic(); }

  /// Goes on in another block if the spread is wrong, or if idle lanes lie out of bounds.
  void try_spread(Route& route, const Spread& spread, const Value& holds) {
    const ir::Label wrong = e_.builder.label();
    route.require(e_.for_all_running(holds), wrong);
    route.arrive(move(route.reach(spread, wrong), spread));
    e_.builder.begin(wrong);
  }

  void try_guess(Route& route) {
    const std::optional<Guess> guess = guess_at(address_, payload_.size, e_.translation.program.gangs.row_width());
    if (guess && is_aligned(guess->spread, payload_) && is_dense(guess->spread)) {
      try_spread(route, guess->spread, guess->holds);
    } else {
      e_.translation.costs += Costs::of_gathering(payload_.count);
    }
  }

  Emitter& e_;
  const Step& step_;
  Payload payload_;
  Datum address_;
  std::vector<Datum> data_;  // Empty for a load.
};

/// The interpreter keeps a strong access of several elements in one piece, under a lock.
inline bool can_write_transfer(const Step& step) {
  return step.count == 1 || step.space == ptx::Space::shared || !interpreter::is_strong(*step.instruction);
}

}  // namespace gpux::detail::host::jit
