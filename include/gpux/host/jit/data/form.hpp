// The form that data share where control flow joins: a datum in which whatever differs between them is a hole.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <gpux/host/jit/data/datum.hpp>
#include <gpux/host/jit/ir/control.hpp>

namespace gpux::detail::host::jit {

using Form = Datum;

/// It keeps what is known of the value.
inline Value hole_for(const Value& value) {
  return {.type = value.type, .kind = Value::Kind::result, .zeros = value.zeros, .bits = 0, .bound = value.most()};
}

inline bool is_hole(const Value& value) { return value.kind == Value::Kind::result && value.bits == 0; }

/// The form of any vector that is like both.
inline Form any_vector(const Datum& a, const Datum& b) {
  return {.base = {.type = a.element().times(warp_size), .kind = Value::Kind::result},
          .nans = std::max(a.nans, b.nans),
          .trend = join(trend_of(a), trend_of(b))};
}

/// Visits the values in the one order that all functions here use.
inline Datum with_values(Datum datum, const std::function<Value(const Value&)>& replace) {
  datum.base = replace(datum.base);
  for (Term& term : datum.terms) {
    term.scale = replace(term.scale);
    term.index = share(with_values(*term.index, replace));
  }
  return datum;
}

/// Whether the value was computed before the instruction with that number. Before 0, there are only constants.
inline bool is_older(const Value& value, std::uint64_t horizon) {
  return value.kind == Value::Kind::result ? value.bits < horizon : value.is_constant() || horizon > 0;
}

/// Makes a hole of each value that is not older than `horizon`.
inline Form forgetting(const Datum& datum, std::uint64_t horizon) {
  if (datum.home) return horizon > 0 ? datum : any_vector(datum, datum);
  return with_values(datum, [&](const Value& value) { return is_older(value, horizon) ? value : hole_for(value); });
}

inline std::vector<Value> holes_of(const Form& form) {
  std::vector<Value> holes;
  if (form.home) return holes;
  with_values(form, [&](const Value& value) { return is_hole(value) ? holes.emplace_back(value) : value; });
  return holes;
}

inline bool have_same_form(const Form& a, const Form& b) {
  const auto same = [](const Value& x, const Value& y) {
    return x == y && (!is_hole(x) || (x.zeros == y.zeros && x.most() == y.most()));
  };
  return same(a.base, b.base) && a.offsets == b.offsets && a.nans == b.nans && a.trend == b.trend && a.home == b.home &&
         std::ranges::equal(a.terms, b.terms, [&](const Term& x, const Term& y) {
           return same(x.scale, y.scale) && x.is_signed == y.is_signed && have_same_form(*x.index, *y.index);
         });
}

/// A hole's bound does not grow step by step, so that a search for a loop's form ends.
inline Value join(const Value& a, const Value& b) {
  if (a == b && !is_hole(a)) return a;
  const Bits most = is_hole(a) && b.most() > a.most() ? ~Bits{0} : std::max(a.most(), b.most());
  return knowing_most(knowing_zeros(hole_for(a), std::min(a.zeros, b.zeros)), most);
}

/// With a hole for a base, which takes in the offset of the first lane.
inline Form with_open_base(Form form) {
  const Bits first = form.offsets[0];
  const unsigned zeros = std::min<unsigned>(form.base.zeros, static_cast<unsigned>(std::countr_zero(first)));
  form.base = knowing_most(knowing_zeros(hole_for(form.base), zeros), ir::saturated_sum(form.base.most(), first));
  for (Bits& offset : form.offsets) offset = (offset - first) & form.element().all_ones();
  return form;
}

/// `datum`, written like `other` if that is a formula around a vector.
inline Datum written_like(const Datum& datum, const Form& other) {
  if (!datum.is_vector() || other.terms.empty() || datum.home || datum.nans == Nans::loose) return datum;
  const Value zero = Value{.builder = datum.base.builder, .type = datum.element()}.like(0);
  return {.base = zero, .terms = {{zero.like(1), share({.base = datum.base, .trend = datum.trend})}}};
}

inline Form join(const Form& first, const Form& second);

/// False if no one term stands for both.
inline bool join_into(Term& term, const Term& other, ir::Type element) {
  if (term.is_signed != other.is_signed || term.index->element() != other.index->element()) return false;
  const Form index = join(*term.index, *other.index);
  if (index.element() == element && !holes_of(index).empty()) return false;
  term = {join(term.scale, other.scale), share(index), term.is_signed};
  return true;
}

/// The form of a register that holds one or the other, in all its lanes alike.
inline Form join(const Form& first, const Form& second) {
  if (have_same_form(first, second)) return first;
  Form vector = any_vector(first, second);
  Form a = written_like(first, second);
  Form b = written_like(second, first);
  const bool is_same_vector = a.is_vector() && !is_hole(a.base) && a.base == b.base;
  if (is_same_vector && a.nans != Nans::loose && b.nans != Nans::loose) return {.base = a.base, .trend = vector.trend};
  if (a.is_vector() || b.is_vector() || a.terms.size() != b.terms.size()) return vector;
  if (a.offsets != b.offsets) {
    a = with_open_base(std::move(a));
    b = with_open_base(std::move(b));
    if (a.offsets != b.offsets) return vector;
  }
  a.base = join(a.base, b.base);
  a.nans = vector.nans;
  for (std::size_t i = 0; i < a.terms.size(); ++i) {
    if (!join_into(a.terms[i], b.terms[i], a.element())) return vector;
  }
  return a;
}

/// Adds what `datum` has in the holes of `form`, which a join has made to fit it. It must have left its home.
inline void add_fillings(const Form& form, const Datum& datum, ir::Values& fillings) {
  if (form.is_vector()) {
    if (is_hole(form.base)) fillings.push_back(vector_of(form.nans == Nans::loose ? datum : mended(datum)));
    return;
  }
  const Datum formula = written_like(form.nans == Nans::loose ? datum : mended(datum), form);
  if (is_hole(form.base)) fillings.push_back(formula.base + (formula.offsets[0] - form.offsets[0]));
  for (std::size_t i = 0; i < form.terms.size(); ++i) {
    if (is_hole(form.terms[i].scale)) fillings.push_back(formula.terms[i].scale);
    add_fillings(*form.terms[i].index, *formula.terms[i].index, fillings);
  }
}

/// `fill` gives a value for each hole in turn.
inline Datum filled(const Form& form, ir::Builder& builder, const std::function<Value(ir::Type)>& fill) {
  return with_values(form, [&](Value value) {
    if (is_hole(value) && !form.home) return knowing_most(knowing_zeros(fill(value.type), value.zeros), value.bound);
    value.builder = &builder;
    return value;
  });
}

/// Outside the instructions that use them, 32 conditions are the bits of a word.
inline ir::Type packed(ir::Type type) { return type == ir::i1.times(warp_size) ? ir::i32 : type; }
inline Value packed(const Value& value) { return value.type != packed(value.type) ? to_bits(value) : value; }

}  // namespace gpux::detail::host::jit
