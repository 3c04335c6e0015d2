// Writes the head of a loop for the forms that its registers are assumed to keep, and finds out whether they do.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/host/jit/flow/junction.hpp>
#include <gpux/host/jit/flow/outline.hpp>
#include <gpux/host/jit/flow/waiting.hpp>

namespace gpux::detail::host::jit {

/// What earlier tries have shown to change from round to round.
struct Lessons {
  std::map<Slot, Form> forms{};
  bool mask_changes = false;
  bool lanes_stay_behind = false;
};

class Loop {
 public:
  Loop(Emitter& e, const Outline& outline, std::uint32_t header, Flow entry, Lessons& lessons)
      : e_(e),
        header_(header),
        start_(*outline.node(header).begin),
        entry_(std::move(entry)),
        lessons_(lessons),
        patience_(patience_for(outline, header)) {
    for (const Node* node : outline.members_of(header)) {
      for (const Step* step = node->begin; step != node->end; ++step) {
        counts_rounds_ = counts_rounds_ || step->lane_function == nullptr;
        for (const Use& use : step->out) assume_change(use.slot);
      }
    }
  }

  [[nodiscard]] std::uint32_t header() const { return header_; }
  [[nodiscard]] const Party& party() const { return entry_.party; }

  /// Gives the flow at the start of a round.
  Flow begin() {
    ir::Builder& builder = e_.builder;
    attempt_ = {builder.mark(), e_.translation.program.requests.size(), e_.parties.loss_count(), builder.next_number(),
                builder.label()};
    e_.translation.costs = {};
    carrier_.emplace(e_, assumed_forms());
    carrier_->put(entry_, false);
    builder.set(mask_, entry_.party.mask);
    builder.set(rounds_, builder.constant(ir::i64, 0));
    builder.fall_into(attempt_.head);
    e_.loops.push_back({e_.now().serial, e_.translation.program.workspace.take(8)});
    if (counts_rounds_) store(builder.get(rounds_), e_.field(e_.loops.back().rounds));
    Party party = entry_.party;
    if (lessons_.mask_changes) party.mask = builder.get(mask_);
    party.is_whole = party.is_whole && !lessons_.lanes_stay_behind;
    round_mask_ = party.mask;
    return carrier_->take(party);
  }

  /// Writes the back edge for the emitter's flow.
  void repeat() {
    ir::Builder& builder = e_.builder;
    attempt_.is_divergent = e_.flow.party.id != entry_.party.id;
    learn(e_.flow);
    if (attempt_.is_wrong) return;
    const Value rounds = builder.get(rounds_) + 1;
    const ir::Label tired = builder.label();
    if (patience_) builder.continue_if(less(rounds, rounds.like(*patience_)), tired, Odds::mostly);
    carrier_->put(e_.flow, false);
    builder.set(mask_, e_.mask());
    builder.set(rounds_, rounds);
    builder.jump(attempt_.head);
    builder.begin(tired);
    if (patience_) e_.park(start_);
  }

  /// False if the loop has been taken back, to be begun again. `exits` are the edges that leave it.
  bool end(std::span<Edge> exits) {
    e_.loops.pop_back();
    if (attempt_.is_wrong) {
      e_.builder.rewind(attempt_.mark);
      e_.translation.program.requests.resize(attempt_.requests);
      return false;
    }
    const bool is_divergent = attempt_.is_divergent || std::ranges::any_of(exits, [&](const Edge& edge) {
                                return edge.flow.party.id != entry_.party.id;
                              });
    costs_before_ += e_.translation.costs.repeated(is_divergent && !patience_);
    e_.translation.costs = costs_before_;
    const std::uint32_t split = e_.parties.split(entry_.party, e_.parties.loss_since(attempt_.losses));
    for (Edge& edge : exits) {
      edge.horizon = attempt_.horizon;
      if (!is_divergent) continue;
      edge.accumulates = true;
      edge.flow.party = e_.parties.part_of(split, edge.flow.party.mask);
    }
    return true;
  }

 private:
  struct Attempt {
    ir::Builder::Mark mark{};
    std::size_t requests = 0;
    std::size_t losses = 0;
    std::uint64_t horizon = 0;
    ir::Label head{};
    bool is_divergent = false;
    bool is_wrong = false;
  };

  /// Saves a try, and keeps the first round's constants from shaping other forms.
  void assume_change(Slot slot) {
    const auto found = entry_.slots.find(slot);
    if (found == entry_.slots.end() || found->second->is_vector() || lessons_.forms.contains(slot)) return;
    Form form = with_open_base(*found->second);
    form.base.bound = ~Bits{0};
    lessons_.forms.emplace(slot, std::move(form));
  }

  [[nodiscard]] std::map<Slot, Form> assumed_forms() const {
    std::map<Slot, Form> forms;
    for (const auto& [slot, datum] : entry_.slots) {
      const auto lesson = lessons_.forms.find(slot);
      forms.emplace(slot, lesson != lessons_.forms.end() ? join(lesson->second, *datum) : *datum);
    }
    return forms;
  }

  void learn(const Flow& back) {
    for (const auto& [slot, form] : carrier_->forms()) {
      const auto found = back.slots.find(slot);
      if (found == back.slots.end()) {
        entry_.slots.erase(slot);
      } else if (const Form joined = join(form, *found->second); !have_same_form(joined, form)) {
        lessons_.forms.insert_or_assign(slot, joined);
      } else {
        continue;
      }
      attempt_.is_wrong = true;
    }
    attempt_.is_wrong |= back.party.mask != round_mask_ && !std::exchange(lessons_.mask_changes, true);
    attempt_.is_wrong |=
        entry_.party.is_whole && !back.party.is_whole && !std::exchange(lessons_.lanes_stay_behind, true);
  }

  Emitter& e_;
  std::uint32_t header_;
  const Step& start_;
  Flow entry_;
  Lessons& lessons_;
  std::optional<std::uint64_t> patience_;
  bool counts_rounds_ = false;  // Only a step that can fault needs them.
  ir::Variable mask_ = e_.builder.variable(ir::i32);
  ir::Variable rounds_ = e_.builder.variable(ir::i64);
  Costs costs_before_ = e_.translation.costs;
  Value round_mask_{};
  Attempt attempt_{};
  std::optional<Carrier> carrier_;
};

}  // namespace gpux::detail::host::jit
