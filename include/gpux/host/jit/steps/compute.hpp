// Steps that compute each thread's results from its own operands, in the cheapest way that applies.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <gpux/host/jit/lanes/emit.hpp>
#include <gpux/host/jit/steps/emitter.hpp>
#include <gpux/host/jit/steps/formulas.hpp>
#include <gpux/host/jit/steps/trends.hpp>
#include <gpux/host/kernel/nan_visibility.hpp>

namespace gpux::detail::host::jit {

inline lanes::Context context_for(Emitter& e, const Request& by_definition) {
  return {e.builder, e.translation.target, e.translation.program.flushes,
          [&e, by_definition] { return e.delegate(by_definition); }};
}

inline void compute_in_lanes(Emitter& e, const Step& step, const std::vector<Datum>& in) {
  Request request = e.request_for(Service::interpret, step);
  request.is_uniform = std::ranges::all_of(in, &Datum::is_uniform);
  ir::Values sources;
  for (const Datum& source : in) sources.push_back(value_of(source));
  const std::optional<lanes::Results> results = lanes::emit(context_for(e, request), *step.instruction, sources);
  if (results && results->loose_nan) {
    e.write(step.out[0],
            {.base = results->values[0], .nans = Nans::loose, .trend = trend_after(*step.instruction, in)});
  } else {
    e.write_results(step, results ? results->values : e.delegate(request), trend_after(*step.instruction, in));
  }
}

inline void compute(Emitter& e, const Step& step) {
  if (!formulas::copies(step)) e.translation.costs += Costs::of_computing();
  const bool takes_any_nan = formulas::copies(step) || ignores_nan_bits(*step.instruction);
  std::vector<Datum> in;
  in.reserve(step.in.size());
  for (const Use& use : step.in) in.push_back(takes_any_nan ? e.read_loosely(use) : e.read(use));
  if (std::ranges::all_of(in, &Datum::is_pattern)) {
    const std::vector<Datum> results = formulas::fold(e.builder, step, in);
    for (std::size_t i = 0; i < results.size(); ++i) e.write(step.out[i], results[i]);
  } else if (const std::optional<Datum> formula = formulas::result_of(step, in)) {
    e.write(step.out[0], *formula);
  } else {
    compute_in_lanes(e, step, in);
  }
}

}  // namespace gpux::detail::host::jit
