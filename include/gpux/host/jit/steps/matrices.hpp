// Matrix products, and the loads and stores of their fragments, for a warp that has all its lanes.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <gpux/host/jit/access/route.hpp>
#include <gpux/host/jit/lanes/fragments.hpp>
#include <gpux/host/jit/lanes/matrix.hpp>
#include <gpux/host/jit/steps/compute.hpp>

namespace gpux::detail::host::jit {

inline ir::Values vectors_of(Emitter& e, std::span<const Use> uses) {
  ir::Values vectors;
  for (const Use& use : uses) vectors.push_back(vector_of(e.read(use)));
  return vectors;
}

class FragmentTransfer {
 public:
  FragmentTransfer(Emitter& e, const Step& step, const lanes::FragmentMove& move) : e_(e), step_(step), move_(move) {}

  /// False, with nothing written, for a `wmma` whose lanes may disagree on where the matrix is.
  bool write() {
    const Datum address = resized(e_.read(step_.in[0]), ir::i64);
    const bool is_tiled = !is(step_, "wmma"_op);
    const Datum stride = has_stride() ? e_.read(step_.in.back()) : address;
    if (!is_tiled && (!address.is_uniform() || !stride.is_uniform() || move_.lines() > warp_size)) return false;
    Payload payload(ir::i32, move_.line_bytes() / 4);
    if (!is_tiled) payload.alignment = bytes_of(step_.instruction->type());
    Route route(e_, step_, payload);
    route.request.service = Service::meet;
    route.require(equal(e_.mask(), all_lanes));
    const lanes::FragmentMove::Locate locate = is_tiled ? by_lanes(route, address) : by_stride(route, address, stride);
    if (step_.out.empty())
      move_.store(vectors_of(e_, std::span(step_.in).subspan(1, step_.in.size() - (has_stride() ? 2 : 1))), locate);
    route.arrive(step_.out.empty() ? ir::Values{} : move_.load(locate));
    route.finish();
    return true;
  }

 private:
  [[nodiscard]] bool has_stride() const { return step_.instruction->operands.back().position == 2; }

  lanes::FragmentMove::Locate by_lanes(Route& route, const Datum& address) {
    const LaneOperation locating{"locate", [](const Places& places, const Rows& rows, const Value&) {
                                   rows.set_row(0, places.base + resize(places.offsets, ir::i64) * places.unit);
                                 }};
    const Rows rows = Rows::in_scratch(e_, 1);
    route.apply(locating, address, rows, e_.constant(ir::i32, (Bits{1} << move_.lines()) - 1));
    return [this, rows](unsigned line) { return rows.at(0, ir::i64, e_.constant(ir::i32, line)); };
  }

  lanes::FragmentMove::Locate by_stride(Route& route, const Datum& address, const Datum& stride) {
    const Value pitch = has_stride() ? resize(value_of(stride), ir::i64) * bytes_of(step_.instruction->type())
                                     : e_.constant(ir::i64, move_.line_bytes());
    const Pattern lines = pattern_of([&](unsigned lane) { return lane % move_.lines(); });
    const Value first = route.reach({.anchor = value_of(address), .strides = {{pitch, lines}}});
    return [first, pitch](unsigned line) { return first + pitch * line; };
  }

  Emitter& e_;
  const Step& step_;
  const lanes::FragmentMove& move_;
};

/// False if the step is left to `by_definition`.
inline bool write_matrix_step(Emitter& e, const Request& by_definition) {
  const Step& step = *by_definition.step;
  if (const auto move = lanes::FragmentMove::of(*step.instruction)) return FragmentTransfer(e, step, *move).write();
  if (!is(step, "mma"_op) && !step.instruction->has(".mma"_mod)) return false;
  // The definition reports the missing lanes.
  ir::when(~equal(e.mask(), all_lanes), Odds::rarely, [&] { e.delegate(by_definition); });
  const auto results =
      lanes::multiply_fragments(context_for(e, by_definition), *step.instruction, vectors_of(e, step.in));
  if (results) e.write_results(step, *results);
  return results.has_value();
}

}  // namespace gpux::detail::host::jit
