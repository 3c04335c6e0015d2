// What every step is written with: the registers of the running lanes, and requests to the program around the code.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gpux/host/jit/data/algebra.hpp>
#include <gpux/host/jit/data/form.hpp>
#include <gpux/host/jit/flow/parties.hpp>
#include <gpux/host/jit/ir/control.hpp>
#include <gpux/host/jit/ir/memory.hpp>
#include <gpux/host/jit/steps/presets.hpp>
#include <gpux/host/jit/translation.hpp>

namespace gpux::detail::host::jit {

using ir::Gap;
using ir::Odds;

inline ir::Type element_of(ptx::Type type) {
  return type == ptx::Type::pred ? ir::i1 : ir::integer(std::max(std::bit_ceil(bits_of(type)), 8U));
}

inline ir::Type element_of(interpreter::Width width) {
  if (width == interpreter::Width::predicate) return ir::i1;
  return width == interpreter::Width::wide ? ir::i64 : ir::i32;
}

/// The slots that a step leaves its results in.
inline std::vector<Use> results_of(const Step& step) {
  if (step.instruction != nullptr) return step.out;
  return {Use(step.result, interpreter::Width::wide, ptx::Type::u64)};
}

inline void store_part(const Value& part, const Value& address) {
  store(part.type == ir::i1 ? resize(part, ir::i8) : packed(part), address);
}

inline Value load_part(ir::Type type, const Value& address) {
  if (type == ir::i1) return nonzero(load(ir::i8, address));
  return type == packed(type) ? load(type, address) : to_conditions(load(ir::i32, address));
}

/// Some lanes at one place in the code.
struct Flow {
  std::map<Slot, std::shared_ptr<const Datum>> slots{};
  Party party{};
  std::map<std::uint32_t, Datum> passed{};  ///< What `.param` variables are known to hold, by local address.
};

struct Emitter {
  explicit Emitter(Translation& of_translation) : translation(of_translation) {}

  [[nodiscard]] const Value& mask() const { return flow.party.mask; }
  [[nodiscard]] Value constant(ir::Type type, Bits bits) { return builder.constant(type, bits); }
  [[nodiscard]] Value field(std::size_t offset) const { return workspace + offset; }

  [[nodiscard]] Value running() const { return to_conditions(mask()); }

  /// Whether a condition holds in every running lane.
  [[nodiscard]] Value for_all_running(const Value& condition) const {
    return condition.is_vector() ? equal(mask() & ~to_bits(condition), 0) : condition;
  }

  /// Reads it if it is still at home.
  [[nodiscard]] Datum fetched(const Datum& datum) const {
    if (!datum.home) return datum;
    return {.base = load_part(datum.base.type, gang_memory + *datum.home), .nans = datum.nans, .trend = datum.trend};
  }

  /// An operand whose NaNs may be loose.
  Datum read_loosely(const Use& use) {
    const ir::Type element = element_of(use.type);
    Datum datum = contents_of(use.slot, element);
    if (datum.element() != element || use.offset != 0)
      datum = resized(mended(datum), element) + datum_of(constant(element, use.offset));
    return use.negated ? negated(datum) : datum;
  }

  Datum read(const Use& use) { return mended(read_loosely(use)); }

  void write(const Use& use, Datum datum) {
    if (use.slot == spare_slot(use.width)) return;
    if (datum.is_vector() && translation.program.gangs.are_single())
      datum = {.base = extract(datum.base, 0), .nans = datum.nans};

    if (datum.base.is_constant() && (datum.is_vector() || !datum.base.is(0))) datum = tidied(std::move(datum));
    flow.slots[use.slot] =
        share(datum.element() == element_of(use.width) ? datum
                                                       : resized(mended(datum), element_of(use.width), use.is_signed));
  }

  /// Numbers the instruction that is being written.
  Moment now() { return {loops, serial++}; }

  Request request_for(Service service, const Step& step) { return {service, &step, scope, now()}; }

  /// Gives the reply.
  Value ask(Request request, std::span<const std::pair<Slot, Datum>> operands, const Value& lanes) {
    std::vector<Request>& requests = translation.program.requests;
    put_operands(request, operands);
    requests.push_back(std::move(request));
    const Value serve = load_invariant(ir::i64, field(offsetof(Workspace, serve)));
    const Value function = builder.emit(ir::i64, "inttoptr " + builder.typed(serve) + " to i64 (i64, i32, i32, i32)*");
    return builder.emit(ir::i64, "call i64 " + builder.text(function) + '(' + builder.typed(workspace) + ", i32 " +
                                     std::to_string(requests.size() - 1) + ", " + builder.typed(gang) + ", " +
                                     builder.typed(lanes) + ") nounwind");
  }

  /// With the sources of the request's step.
  Value ask(Request request) {
    std::vector<Slot> slots(request.step->in.size());
    std::ranges::transform(request.step->in, slots.begin(), &Use::slot);
    return ask(std::move(request), contents_of(slots), mask());
  }

  void stop_unless_done(const Value& reply) { builder.continue_if(equal(reply, 0), abandon, Odds::mostly); }

  /// What the last request left, each cut to its operand's type.
  ir::Values take_results() {
    const Request& request = translation.program.requests.back();
    ir::Values results;
    for (const Use& use : results_of(*request.step)) {
      const ir::Type type = element_of(use.width).times(request.is_uniform ? 0 : warp_size);
      const Value whole = load_part(type, field(request.results + results.size() * result_bytes));
      results.push_back(resize(whole, element_of(use.type)));
    }
    return results;
  }

  /// Has the request carried out, and gives its step's results.
  ir::Values delegate(Request request) {
    stop_unless_done(ask(std::move(request)));
    return take_results();
  }

  void write_results(const Step& step, const ir::Values& results, const Trend& trend = Trend::erratic()) {
    for (std::size_t i = 0; i < step.out.size(); ++i) write(step.out[i], datum_of(results[i], trend));
  }

  /// Leaves the running lanes at `step`, for the interpreter.
  void park(const Step& step) {
    ask(request_for(Service::park, step), contents_of(step.live->members()), mask());
    parties.lose(flow.party.id, Loss::parked);
  }

  Translation& translation;
  ir::Builder builder{translation.module};
  const Value workspace = builder.parameter(ir::i64);
  Presets presets{translation, workspace};
  Parties parties{};

  Value gang{};
  Value gang_memory{};
  const ir::Variable alive = builder.variable(ir::i32);  ///< The gang's lanes that have not exited.
  const ir::Label abandon = builder.label();             ///< Goes on with the next gang.

  Flow flow{};
  std::uint32_t scope = 0;
  ir::Label past_node{};  ///< Where to go when no lane is left in the node.
  std::vector<Moment::Loop> loops{};
  std::uint32_t serial = 0;

 private:
  static Datum negated(const Datum& predicate) { return datum_of(~value_of(predicate)); }

  Datum contents_of(Slot slot, ir::Type element) {
    if (slot == translation.code.frame) return datum_of(constant(ir::i32, translation.scopes[scope].frame));
    if (const Datum* preset = presets.find(slot)) return *preset;
    const auto found = flow.slots.find(slot);
    return found != flow.slots.end() ? fetched(*found->second) : datum_of(constant(element, 0));
  }

  /// Of those that the interpreter does not have.
  [[nodiscard]] std::vector<std::pair<Slot, Datum>> contents_of(const std::vector<Slot>& slots) const {
    std::vector<std::pair<Slot, Datum>> contents;
    for (const Slot slot : slots) {
      if (const auto found = flow.slots.find(slot); found != flow.slots.end())
        contents.emplace_back(slot, *found->second);
    }
    return contents;
  }

  void put_operands(Request& request, std::span<const std::pair<Slot, Datum>> operands) {
    Allotment space(results_of(*request.step).size() * result_bytes);
    ir::Values parts;
    for (const auto& [slot, datum] : operands) {
      Stored stored{forgetting(datum, 0), {}, datum.home.has_value()};
      if (datum.home) {
        stored.places = {*datum.home};
      } else {
        add_fillings(stored.form, datum, parts);
        for (const Value& hole : holes_of(stored.form))
          stored.places.push_back(space.take(std::max(packed(hole.type).bytes(), 1U)));
      }
      request.operands.push_back({slot, std::move(stored)});
    }
    request.results = translation.scratch(static_cast<std::uint32_t>(space.size()));
    auto part = parts.begin();
    for (auto& [slot, stored] : request.operands) {
      if (stored.is_at_home) continue;
      for (std::uint32_t& place : stored.places) store_part(*part++, field(place += request.results));
    }
  }
};

}  // namespace gpux::detail::host::jit
