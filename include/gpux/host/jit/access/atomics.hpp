// The common forms of `atom` and `red`, lane after lane in ascending order.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include <gpux/host/jit/access/route.hpp>
#include <gpux/host/ops/lift.hpp>

namespace gpux::detail::host::jit {

inline bool can_write_atomic(const Emitter& e, const Step& step) {
  const ptx::Type type = step.instruction->type();
  if (step.count != 1 || bytes_of(type) < 4 || ops::is_packed(type)) return false;
  return !is_float(type) ||
         (step.instruction->has(".add"_mod) && (!e.translation.program.flushes || step.space == ptx::Space::global) &&
          (!e.translation.program.flushes || type == ptx::Type::f32));
}

/// What one instruction does to memory. It writes into any function.
class Update {
 public:
  static constexpr unsigned operand_row = 1;
  static constexpr unsigned replacement_row = 2;
  static constexpr unsigned old_row = 3;

  Update(const Step& step, const Value& is_shared)
      : instruction_(*step.instruction),
        element_(Payload(step).element),
        gives_old_(!step.out.empty()),
        is_shared_(is_shared) {}

  /// Tells apart the instructions that need different code.
  static std::string name_for(const Step& step) {
    std::string name =
        concat("atomic", name_of(step.instruction->type()), '.', name_of(step.space), '.', step.out.size());
    for (std::size_t i = 0; i < ptx::modifier_names.size(); ++i)
      name += step.instruction->modifiers[i] ? concat('.', i) : "";
    return name;
  }

  void for_lane(const Value& address, const Rows& rows, const Value& lane) const {
    if (adds_integers() && needs_lock()) {
      const Value old = update_atomically("add", address, rows.at(operand_row, element_, lane));
      if (gives_old_) rows.set(old_row, old, lane);
    } else {
      replace(address, [&](const Value& old) { return updated_by(old, rows, lane); });
    }
  }

  /// All lanes act on a copy, which is then put back at once.
  void for_all(const Value& address, const Rows& rows, const Value& lanes, const Value& operand) const {
    if (adds_integers() && !gives_old_) {
      add_sum(address, lanes, operand);
      return;
    }
    ir::Builder& builder = *address.builder;
    const ir::Variable copy = builder.variable(element_);
    replace(address, [&](const Value& old) {
      builder.set(copy, old);
      ir::for_each_bit(lanes, [&](const Value& lane) { builder.set(copy, updated_by(builder.get(copy), rows, lane)); });
      return builder.get(copy);
    });
  }

  /// A block has one worker, so shared memory needs no lock.
  [[nodiscard]] bool needs_lock() const { return instruction_.space != ptx::Space::shared; }

 private:
  [[nodiscard]] bool adds_integers() const { return instruction_.has(".add"_mod) && !is_float(instruction_.type()); }

  void add_sum(const Value& address, const Value& lanes, const Value& operand) const {
    const auto sum_of_vector = [&] {
      const Value running = select(to_conditions(lanes), operand, operand.like(0));
      return address.builder->call(element_, "llvm.vector.reduce.add." + operand.type.suffix(), {running});
    };
    const Value sum = operand.is_vector() ? sum_of_vector() : operand * resize(intrinsic("ctpop", {lanes}), element_);
    if (needs_lock()) {
      update_atomically("add", address, sum);
    } else {
      store(load(element_, address) + sum, address);
    }
  }

  void replace(const Value& address, const std::function<Value(const Value&)>& updated) const {
    if (!needs_lock()) {
      store(updated(load(element_, address)), address);
      return;
    }
    ir::Builder& builder = *address.builder;
    const ir::Label again = builder.label();
    const ir::Label done = builder.label();
    builder.fall_into(again);
    const Value old = load_atomically(element_, address);
    const Value wanted = updated(old);
    builder.continue_if(~equal(wanted, old), done);
    builder.branch(equal(compare_and_swap(address, old, wanted), old), done, again, Odds::mostly);
    builder.begin(done);
  }

  [[nodiscard]] Value updated_by(const Value& old, const Rows& rows, const Value& lane) const {
    if (gives_old_) rows.set(old_row, old, lane);
    const Value operand = rows.at(operand_row, element_, lane);
    if (instruction_.type() == ptx::Type::f32) return sum_of_f32(old, operand);
    if (instruction_.type() == ptx::Type::f64) return sum_of_f64(old, operand);
    if (instruction_.has(".add"_mod)) return old + operand;
    if (instruction_.has(".cas"_mod)) return select(equal(old, operand), rows.at(replacement_row, element_, lane), old);
    if (instruction_.has(".exch"_mod)) return operand;
    if (instruction_.has(".and"_mod)) return old & operand;
    if (instruction_.has(".or"_mod)) return old | operand;
    if (instruction_.has(".xor"_mod)) return old ^ operand;
    if (instruction_.has(".inc"_mod)) return select(less(old, operand), old + 1, old.like(0));
    if (instruction_.has(".dec"_mod)) return select(less(old - 1, operand), old - 1, operand);
    const Value is_less = less(old, operand, ptx::is_signed(instruction_.type()));
    return instruction_.has(".min"_mod) ? select(is_less, old, operand) : select(is_less, operand, old);
  }

  static Value sum_as(ir::Type number, const Value& a, const Value& b) {
    return reinterpret(ir::binary("fadd", reinterpret(a, number), reinterpret(b, number)), a.type);
  }

  /// Global memory's adders flush subnormals.
  [[nodiscard]] Value sum_of_f32(const Value& old, const Value& operand) const {
    const auto flushed = [&](const Value& x) {
      return select(nonzero(x & 0x7F80'0000) | is_shared_, x, x & 0x8000'0000);
    };
    return with_canonical_nans(flushed(sum_as(ir::f32, flushed(old), flushed(operand))));
  }

  /// They also pass a NaN on without making it quiet, and prefer the other one of two.
  [[nodiscard]] Value sum_of_f64(const Value& old, const Value& operand) const {
    constexpr Bits quiet = Bits{1} << 51;
    const auto is_nan = [](const Value& x) { return less(x.like(0x7FF0'0000'0000'0000), x & (~Bits{0} >> 1)); };
    const Value sum = sum_as(ir::f64, old, operand);
    return ir::choose(
        is_nan(sum), Odds::rarely,
        [&] {
          const Value invalid = old.like(0xFFF0'0000'0000'0000 | quiet);
          const Value first = select(is_shared_, old, operand);
          const Value second = select(is_shared_, operand, old);
          const Value nan = select(is_nan(first), first, select(is_nan(second), second, invalid));
          return ir::Values{select(is_shared_, nan | quiet, nan)};
        },
        [&] { return ir::Values{sum}; })[0];
  }

  const ptx::Instruction& instruction_;
  ir::Type element_;
  bool gives_old_;
  Value is_shared_;
};

inline LaneOperation updating(const Step& step) {
  return {Update::name_for(step), [&step](const Places& places, const Rows& rows, const Value& lanes) {
            const bool is_generic = step.space == ptx::Space::generic;
            const Update update(step, is_generic
                                          ? places.is_moved
                                          : lanes.builder->constant(ir::i1, step.space == ptx::Space::shared ? 1 : 0));
            for_each_place(places, rows, lanes, !update.needs_lock(),
                           [&](const Value& address, const Value& lane) { update.for_lane(address, rows, lane); });
          }};
}

inline void write_atomic(Emitter& e, const Step& step) {
  const Payload payload(step);
  const Datum address = e.read(step.in[0]);
  ir::Values operands{value_of(e.read(step.in[1]))};
  if (step.instruction->has(".cas"_mod)) operands.push_back(value_of(e.read(step.in[2])));
  Route route(e, step, payload);
  const Rows rows = Rows::in_scratch(e, Update::old_row + 1);
  rows.put(operands);
  if (address.is_uniform()) {
    const Value place = route.reach(*spread_of(address));
    Update(step, route.is_shared()).for_all(place, rows, e.mask(), operands[0]);
  } else {
    route.apply(updating(step), address, rows, e.mask());
  }
  route.arrive(step.out.empty() ? ir::Values{} : ir::Values{rows.row(Update::old_row, payload.element)});
  route.finish();
}

}  // namespace gpux::detail::host::jit
