// Instructions that the lanes of a warp carry out together. Lanes that come before the others go to the interpreter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <gpux/host/interpreter/general/meetings.hpp>
#include <gpux/host/jit/steps/compute.hpp>
#include <gpux/host/jit/steps/emitter.hpp>
#include <gpux/host/jit/steps/matrices.hpp>
#include <gpux/host/ops/shuffle.hpp>

namespace gpux::detail::host::jit {

class Meeting {
 public:
  Meeting(Emitter& e, const Step& step) : e_(e), step_(step), instruction_(*step.instruction), named_(named_lanes()) {}

  void write() {
    if (!named_.is_uniform() && !is_partition(named_)) {
      write_unknown_groups();
      return;
    }
    if (!e_.flow.party.is_whole) {
      park_unless(e_.for_all_running(equal(value_of(named_) & (e_.builder.get(e_.alive) & ~e_.mask()), 0)));
      e_.flow.party.is_whole = named_.is_constant() && named_.offsets[0] == all_lanes;
    }
    if (step_.warp_function == nullptr) return;
    if (is(step_, "shfl"_op)) {
      shuffle();
    } else if (is(step_, "vote"_op)) {
      vote();
    } else if (is(step_, "redux"_op) && named_.is_uniform()) {
      reduce();
    } else if (const Request by_definition = request(); !write_matrix_step(e_, by_definition)) {
      e_.write_results(step_, e_.delegate(by_definition));
    }
  }

 private:
  Datum named_lanes() {
    if (interpreter::has_member_mask(instruction_)) return e_.read(step_.in.back());
    return datum_of(instruction_.has(".aligned"_mod) ? e_.constant(ir::i32, all_lanes) : e_.mask());
  }

  /// Whether the lanes name groups that they belong to, and agree on them: the tiles of cooperative groups.
  static bool is_partition(const Datum& named) {
    for (unsigned lane = 0; named.is_pattern() && lane < warp_size; ++lane) {
      Bits alike = 0;
      for (unsigned other = 0; other < warp_size; ++other)
        alike |= Bits{named.offsets[other] == named.offsets[lane]} << other;
      if (alike != named.offsets[lane]) return false;
    }
    return named.is_pattern();
  }

  Request request() {
    store(e_.builder.get(e_.alive), e_.field(offsetof(Workspace, alive)));
    return e_.request_for(Service::meet, step_);
  }

  void park_unless(const Value& have_met) {
    ir::when(~have_met, Odds::rarely, [&] {
      e_.park(step_);
      e_.builder.jump(e_.past_node);
      e_.builder.begin(e_.builder.label());
    });
  }

  void write_unknown_groups() {
    const Value reply = e_.ask(request());
    const ir::Values results = e_.take_results();
    park_unless(~equal(reply, static_cast<Bits>(Reply::apart)));
    e_.stop_unless_done(reply);
    e_.write_results(step_, results);
  }

  /// For each lane, those that it meets.
  [[nodiscard]] Value members() const { return named_.is_uniform() ? e_.mask() : value_of(named_) & e_.mask(); }

  /// The lane that each one reads, and whether that is the one it asked for. See `ops::shuffle_source`.
  std::pair<Datum, Datum> sources(const Datum& b, const Datum& c) {
    using enum ops::ShuffleMode;
    const ops::ShuffleMode mode = ops::shuffle_mode(instruction_);
    if (b.is_pattern() && c.is_pattern()) {
      const auto of = [&](unsigned lane) { return ops::shuffle_source(mode, lane, b.offsets[lane], c.offsets[lane]); };
      return {datum_of(e_.builder, ir::i32, pattern_of([&](unsigned lane) { return of(lane).lane; })),
              datum_of(e_.builder, ir::i1, pattern_of([&](unsigned lane) { return of(lane).in_range; }))};
    }
    const Value own = e_.builder.constants(ir::i32, ir::progression(warp_size));
    const Value operand = value_of(b) & (warp_size - 1);
    if (mode == index && c.is_constant() && c.offsets[0] == warp_size - 1)
      return {datum_of(operand), datum_of(e_.constant(ir::i1, 1))};
    const Value segment_bits = (value_of(c) >> 8) & (warp_size - 1);
    const Value bound = (own & segment_bits) | (value_of(c) & (warp_size - 1) & ~segment_bits);
    Value source = (own & segment_bits) | (operand & ~segment_bits);
    if (mode != index) source = mode == butterfly ? own ^ operand : own + (mode == up ? -operand : operand);
    const Value in_range = mode == up ? ~less(source, bound, true) : ~less(bound, source);
    return {datum_of(select(in_range, source, own)), datum_of(in_range)};
  }

  Value read_from(const Datum& values, const Datum& lanes) {
    if (values.is_uniform()) return value_of(values);
    if (lanes.is_uniform()) return extract(value_of(values), value_of(lanes));
    if (lanes.is_pattern()) return permute(value_of(values), lanes.offsets);
    const Value row = e_.field(e_.translation.scratch(result_bytes));
    store(value_of(values), row);
    return gather(ir::i32, row, value_of(lanes), 4);
  }

  /// A lane that takes no part gives zero.
  void shuffle() {
    const Datum values = e_.read_loosely(step_.in[0]);
    const auto [lanes, in_range] = sources(e_.read(step_.in[1]), e_.read(step_.in[2]));
    Value result = read_from(values, lanes);
    if (!members().is(all_lanes)) result = select(nonzero((members() >> value_of(lanes)) & 1), result, result.like(0));
    e_.write(step_.out[0], values.nans == Nans::loose ? Datum{.base = result, .nans = Nans::loose} : datum_of(result));
    if (step_.out.size() > 1) e_.write(step_.out[1], in_range);
  }

  void vote() {
    const Value present = members();
    const Value ayes = to_bits(vector_of(e_.read(step_.in[0]))) & present;
    Value result = ayes;
    if (instruction_.has(".all"_mod)) result = equal(ayes, present);
    if (instruction_.has(".any"_mod)) result = nonzero(ayes);
    if (instruction_.has(".uni"_mod)) result = equal(ayes, 0) | equal(ayes, present);
    e_.write(step_.out[0], datum_of(result));
  }

  [[nodiscard]] std::pair<std::string, Bits> reduction_and_neutral() const {
    const bool is_signed = ptx::is_signed(instruction_.type());
    if (instruction_.has(".min"_mod)) return {is_signed ? "smin" : "umin", is_signed ? 0x7FFF'FFFF : all_lanes};
    if (instruction_.has(".max"_mod)) return {is_signed ? "smax" : "umax", is_signed ? 0x8000'0000 : 0};
    if (instruction_.has(".and"_mod)) return {"and", all_lanes};
    if (instruction_.has(".add"_mod)) return {"add", 0};
    return {instruction_.has(".or"_mod) ? "or" : "xor", 0};
  }

  void reduce() {
    const auto [reduction, neutral] = reduction_and_neutral();
    const Value values = vector_of(e_.read(step_.in[0]));
    const Value running = select(e_.running(), values, values.like(neutral));
    e_.write(step_.out[0],
             datum_of(e_.builder.call(ir::i32, "llvm.vector.reduce." + reduction + ".v32i32", {running})));
  }

  Emitter& e_;
  const Step& step_;
  const ptx::Instruction& instruction_;
  Datum named_;
};

}  // namespace gpux::detail::host::jit
