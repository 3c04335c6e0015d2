// The common forms of `atom` and `red`, lane after lane in ascending order.
#pragma once

#include <functional>
#include <optional>

#include <gpux/host/jit/access/route.hpp>
#include <gpux/host/ops/lift.hpp>

namespace gpux::detail::host::jit {

inline bool can_write_atomic(const Emitter& e, const Step& step) {
  const ptx::Type type = step.instruction->type();
  if (step.count != 1 || bytes_of(type) < 4 || ops::is_packed(type)) return false;
  return !is_float(type) || (step.instruction->has(".add"_mod) && (!e.translation.program.flushes || step.space == ptx::Space::global) &&
                             (!e.translation.program.flushes || type == ptx::Type::f32));
}

class Atomic {
 public:
  Atomic(Emitter& e, const Step& step) : e_(e), step_(step), instruction_(*step.instruction), payload_(step), route_(e, step) {}

  void write() {
    const Datum address = e_.read(step_.in[0]);
    const std::optional<Spread> spread = spread_of(address);
    const bool is_regular = spread && is_aligned(*spread, payload_);
    const Places places = is_regular ? Places{route_.reach(*spread), spread->distances()} : route_.reach_each(resized(address, ir::i64));
    is_shared_ = route_.is_shared();
    const Value operand = value_of(e_.read(step_.in[1]));
    const Value replacement = instruction_.has(".cas"_mod) ? value_of(e_.read(step_.in[2])) : operand.like(0);
    const Columns columns(e_, {operand, replacement.is_constant() ? e_.constant(payload_.element, replacement.bits) : replacement, places.offsets}, 1);
    if (is_regular && spread->is_uniform()) {
      update_one_place(places.base, columns, operand);
    } else {
      ir::for_each_bit(e_.mask(), [&](const Value& lane) { update_for_lane(address_in(places, columns.at(2, lane)), columns, lane); });
    }
    route_.arrive(step_.out.empty() ? ir::Values{} : ir::Values{columns.result(payload_.element)});
    route_.finish();
  }

 private:
  [[nodiscard]] bool adds_integers() const { return instruction_.has(".add"_mod) && !is_float(instruction_.type()); }

  /// A block has one worker, so shared memory needs no lock.
  [[nodiscard]] bool needs_lock() const { return step_.space != ptx::Space::shared; }

  void update_for_lane(const Value& address, const Columns& columns, const Value& lane) {
    if (adds_integers() && needs_lock()) {
      const Value old = update_atomically("add", address, columns.at(0, lane));
      if (!step_.out.empty()) columns.set_result(old, lane);
    } else {
      replace(address, [&](const Value& old) { return updated_by(old, columns, lane); });
    }
  }

  /// All lanes act on a copy, which is then put back at once.
  void update_one_place(const Value& address, const Columns& columns, const Value& operand) {
    if (adds_integers() && step_.out.empty()) {
      const Value sum = sum_of(operand);
      if (needs_lock()) {
        update_atomically("add", address, sum);
      } else {
        store(load(payload_.element, address) + sum, address);
      }
      return;
    }
    const ir::Variable copy = e_.builder.variable(payload_.element);
    replace(address, [&](const Value& old) {
      e_.builder.set(copy, old);
      ir::for_each_bit(e_.mask(), [&](const Value& lane) { e_.builder.set(copy, updated_by(e_.builder.get(copy), columns, lane)); });
      return e_.builder.get(copy);
    });
  }

  Value sum_of(const Value& operand) {
    if (!operand.is_vector()) return operand * resize(intrinsic("ctpop", {e_.mask()}), payload_.element);
    const Value running = select(e_.conditions(e_.mask()), operand, operand.like(0));
    return e_.builder.call(payload_.element, "llvm.vector.reduce.add." + operand.type.suffix(), {running});
  }

  void replace(const Value& address, const std::function<Value(const Value&)>& updated) {
    if (!needs_lock()) {
      store(updated(load(payload_.element, address)), address);
      return;
    }
    ir::Builder& builder = e_.builder;
    const ir::Label again = builder.label();
    const ir::Label done = builder.label();
    builder.fall_into(again);
    const Value old = load_atomically(payload_.element, address);
    const Value wanted = updated(old);
    builder.continue_if(~equal(wanted, old), done);
    builder.branch(equal(compare_and_swap(address, old, wanted), old), done, again, Odds::mostly);
    builder.begin(done);
  }

  Value updated_by(const Value& old, const Columns& columns, const Value& lane) {
    if (!step_.out.empty()) columns.set_result(old, lane);
    const Value operand = columns.at(0, lane);
    if (instruction_.type() == ptx::Type::f32) return sum_of_f32(old, operand);
    if (instruction_.type() == ptx::Type::f64) return sum_of_f64(old, operand);
    if (instruction_.has(".add"_mod)) return old + operand;
    if (instruction_.has(".cas"_mod)) return select(equal(old, operand), columns.at(1, lane), old);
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
    return reinterpret(binary("fadd", reinterpret(a, number), reinterpret(b, number)), a.type);
  }

  /// Global memory's adders flush subnormals.
  [[nodiscard]] Value sum_of_f32(const Value& old, const Value& operand) const {
    const auto flushed = [&](const Value& x) { return select(nonzero(x & 0x7F80'0000) | is_shared_, x, x & 0x8000'0000); };
    return with_canonical_nans(flushed(sum_as(ir::f32, flushed(old), flushed(operand))));
  }

  /// They also pass a NaN on without making it quiet, and prefer the other one of two.
  [[nodiscard]] Value sum_of_f64(const Value& old, const Value& operand) const {
    constexpr Bits quiet = Bits{1} << 51;
    const auto is_nan = [](const Value& x) { return less(x.like(0x7FF0'0000'0000'0000), x & (~Bits{0} >> 1)); };
    const Value sum = sum_as(ir::f64, old, operand);
    return ir::choose(is_nan(sum), Odds::rarely, [&] {
      const Value invalid = old.like(0xFFF0'0000'0000'0000 | quiet);
      const Value first = select(is_shared_, old, operand);
      const Value second = select(is_shared_, operand, old);
      const Value nan = select(is_nan(first), first, select(is_nan(second), second, invalid));
      return ir::Values{select(is_shared_, nan | quiet, nan)};
    }, [&] { return ir::Values{sum}; })[0];
  }

  Emitter& e_;
  const Step& step_;
  const ptx::Instruction& instruction_;
  Payload payload_;
  Route route_;
  Value is_shared_{};
};

}  // namespace gpux::detail::host::jit
