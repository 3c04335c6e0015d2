// Brings the lanes and registers of several edges together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <gpux/host/jit/steps/emitter.hpp>

namespace gpux::detail::host::jit {

struct Edge {
  std::uint32_t target;
  Flow flow;
  Gap gap{};
  bool may_be_empty = false;                  ///< It is taken even if no lane goes its way.
  std::uint64_t horizon = ~std::uint64_t{0};  ///< Values from here on belong to a loop that the edge has left.
  bool accumulates = false;                   ///< Lanes take it in different rounds of a loop.
};

/// A variable for each hole of some slots' forms.
class Carrier {
 public:
  Carrier(Emitter& e, std::map<Slot, Form> forms) : e_(e), forms_(std::move(forms)) {
    for (const auto& [slot, form] : forms_) {
      // A float that stays one needs no move between kinds of register.
      for (const Value& hole : holes_of(form))
        variables_.push_back(e.builder.variable(form.nans == Nans::loose ? hole.type.of(ir::f32) : packed(hole.type)));
    }
  }

  [[nodiscard]] const std::map<Slot, Form>& forms() const { return forms_; }
  [[nodiscard]] std::size_t size() const { return variables_.size(); }

  /// Ends the lives of the old values.
  void clear() const {
    for (const ir::Variable& variable : variables_) e_.builder.set(variable, e_.builder.undefined(variable.type));
  }

  /// With `blends`, only the lanes of the flow change.
  void put(const Flow& flow, bool blends) const {
    ir::Values values;
    for (const auto& [slot, form] : forms_) {
      if (!form.home) add_fillings(form, e_.fetched(*flow.slots.at(slot)), values);
    }
    const Value& mask = flow.party.mask;
    for (std::size_t i = 0; i < values.size(); ++i) {
      Value value = bitcast(packed(values[i]), variables_[i].type);
      if (blends) {
        const Value old = e_.builder.get(variables_[i]);
        value = value.is_vector() ? select(to_conditions(mask), value, old) : (value & mask) | (old & ~mask);
      }
      e_.builder.set(variables_[i], value);
    }
  }

  [[nodiscard]] Flow take(const Party& party) const {
    Flow flow{.party = party};
    auto variable = variables_.begin();
    for (const auto& [slot, form] : forms_) {
      flow.slots[slot] = share(filled(form, e_.builder, [&](ir::Type type) {
        const Value value = e_.builder.get(*variable++);
        return type == packed(type) ? bitcast(value, type) : to_conditions(value);
      }));
    }
    return flow;
  }

 private:
  Emitter& e_;
  std::map<Slot, Form> forms_;
  std::vector<ir::Variable> variables_;
};

/// Where different lanes bring different scalars, the result is a vector.
inline Form blendable(Form form) {
  if (form.is_vector()) return form;
  if (is_hole(form.base) || std::ranges::any_of(form.terms, is_hole, &Term::scale)) return any_vector(form, form);
  for (Term& term : form.terms) term.index = share(blendable(*term.index));
  return form;
}

class Junction {
 public:
  /// `party` is what the edges make up.
  Junction(Emitter& e, std::vector<Edge> edges, std::uint32_t party)
      : e_(e), edges_(std::move(edges)), party_(joined_party(party)), carrier_(e, joined_forms()) {}

  /// Fills the gaps, and goes on if any lane has come. `before` lies ahead of all the edges.
  Flow write(const Gap& before, ir::Label otherwise) {
    ir::Builder& builder = e_.builder;
    const ir::Variable arrived = builder.variable(knows_mask() ? ir::i1 : ir::i32);
    const ir::Label test = builder.label();
    builder.jump(test);
    before.fill(builder, [&] {
      builder.set(arrived, builder.constant(arrived.type, 0));
      carrier_.clear();
    });
    for (const Edge& edge : edges_) edge.gap.fill(builder, [&] { write_edge(edge, arrived); });
    builder.begin(test);
    const Value lanes = builder.get(arrived);
    builder.continue_if(nonzero(lanes), otherwise);
    if (!knows_mask()) party_.mask = lanes;
    return carrier_.take(party_);
  }

 private:
  /// Beyond so many values, a branch around their blends is worth being mispredicted.
  static constexpr std::size_t most_idle_blends = 2;

  /// And that it is not empty if an edge was taken.
  [[nodiscard]] bool knows_mask() const {
    return party_.mask.builder != nullptr && (!is_one_party() || !edges_[0].may_be_empty);
  }

  [[nodiscard]] bool is_one_party() const {
    return std::ranges::all_of(
        edges_, [&](const Edge& edge) { return !edge.accumulates && edge.flow.party.id == edges_[0].flow.party.id; });
  }

  [[nodiscard]] Party joined_party(std::uint32_t id) const {
    Party joined{id};
    for (const Edge& edge : edges_) {
      const Party part = is_one_party() ? edge.flow.party : e_.parties.restored(edge.flow.party, id);
      const bool is_first = &edge == edges_.data();
      joined.mask = (is_first || part.mask == joined.mask) && is_older(part.mask, edge.horizon) ? part.mask : Value{};
      joined.is_whole = joined.is_whole && part.is_whole;
    }
    return joined;
  }

  /// A slot that some edge lacks is not live.
  [[nodiscard]] std::map<Slot, Form> joined_forms() const {
    std::map<Slot, Form> forms;
    for (const auto& [slot, first] : edges_[0].flow.slots) {
      if (!std::ranges::all_of(edges_, [&](const Edge& edge) { return edge.flow.slots.contains(slot); })) continue;
      Form form = forgetting(*first, edges_[0].horizon);
      for (const Edge& edge : std::span(edges_).subspan(1))
        form = join(form, forgetting(*edge.flow.slots.at(slot), edge.horizon));
      forms.emplace(slot, is_one_party() ? form : blendable(form));
    }
    return forms;
  }

  void write_edge(const Edge& edge, const ir::Variable& arrived) {
    ir::Builder& builder = e_.builder;
    const Party& party = edge.flow.party;
    builder.set(arrived, knows_mask() ? builder.constant(ir::i1, 1) : builder.get(arrived) | party.mask);
    const bool is_alone = is_one_party() || &edge == edges_.data() || party.id == party_.id;
    if (edge.accumulates && carrier_.size() > most_idle_blends) {
      ir::when(nonzero(party.mask), Odds::even, [&] { carrier_.put(edge.flow, true); });
    } else {
      carrier_.put(edge.flow, edge.accumulates || !is_alone);
    }
  }

  Emitter& e_;
  std::vector<Edge> edges_;
  Party party_;
  Carrier carrier_;
};

}  // namespace gpux::detail::host::jit
