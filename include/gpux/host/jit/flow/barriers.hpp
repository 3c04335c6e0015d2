// Carries a gang's registers across a barrier, from the end of one region to the start of another.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <gpux/host/jit/steps/emitter.hpp>

namespace gpux::detail::host::jit {

class Barriers {
 public:
  /// Before the first gang.
  explicit Barriers(Emitter& e) : e_(e) {
    e.builder.set(lowest_, e.constant(ir::i32, ~0U));
    e.builder.set(highest_, e.constant(ir::i32, 0));
  }

  [[nodiscard]] Value place_of_gang(std::uint32_t array) const {
    return e_.field(array) + resize(e_.gang, ir::i64) * 4;
  }

  /// Gives the emitter the registers with which its gang left the barrier. Plain vectors stay at home until read.
  void leave(const Region& region) {
    for (const auto& [slot, unplaced] : region.slots) {
      const Stored stored = e_.translation.at_home(slot, unplaced.form);
      Datum datum = stored.form;
      if (datum.is_vector()) datum.home = stored.places[0];
      auto place = stored.places.begin();
      e_.flow.slots[slot] = share(filled(datum, e_.builder, [&](ir::Type type) {
        const std::uint32_t home = *place++;
        return at_home_[home] = load_part(type, e_.gang_memory + home);
      }));
    }
    if (!region.barrier->out.empty()) e_.write(region.barrier->out[0], datum_of(verdict(*region.barrier->instruction)));
  }

  void arrive(const Step& barrier) {
    ir::Builder& builder = e_.builder;
    Program& program = e_.translation.program;
    const std::uint32_t number = e_.translation.region_after(barrier, e_.scope);
    widen_forms(program.regions[number]);
    if (!barrier.out.empty()) vote(barrier);
    put(program.regions[number], homes_for(barrier, number));
    const Value region = e_.constant(ir::i32, number);
    store(e_.mask(), place_of_gang(program.masks));
    store(region, place_of_gang(program.arrivals));
    builder.set(lowest_, intrinsic("umin", {builder.get(lowest_), region}));
    builder.set(highest_, intrinsic("umax", {builder.get(highest_), region}));
    e_.parties.lose(e_.flow.party.id, Loss::parked);
  }

  /// After the last gang: what the region's function gives.
  Value agreement() {
    const Value highest = e_.builder.get(highest_);
    return select(less(e_.builder.get(lowest_), highest), highest.like(gangs_disagree), highest);
  }

 private:
  void widen_forms(Region& region) {
    std::vector<StoredSlot> slots;
    for (const Slot slot : region.barrier->live->members()) {
      const auto datum = e_.flow.slots.find(slot);
      const auto old = std::ranges::find(region.slots, slot, &StoredSlot::slot);
      if (datum == e_.flow.slots.end() || (region.is_reached && old == region.slots.end())) continue;
      Form form = forgetting(*datum->second, 0);
      if (region.is_reached) form = join(old->stored.form, form);
      e_.translation.has_changed |= region.is_reached && !have_same_form(form, old->stored.form);
      slots.push_back({slot, e_.translation.at_home(slot, form)});
    }
    const bool is_full = region.is_full && e_.mask().is(e_.translation.program.gangs[0].mask);
    e_.translation.has_changed |=
        region.is_reached && (slots.size() != region.slots.size() || is_full != region.is_full);
    region = {region.barrier, region.scope, std::move(slots), is_full, true};
  }

  /// Other lanes may yet need what the gang's own homes hold.
  Value homes_for(const Step& barrier, std::uint32_t region) {
    if (e_.flow.party.is_whole) return e_.gang_memory;
    Request request = e_.request_for(Service::divert, barrier);
    request.region = region;
    return ir::choose(
        equal(e_.mask(), e_.builder.get(e_.alive)), Odds::mostly, [&] { return ir::Values{e_.gang_memory}; },
        [&] { return ir::Values{e_.ask(request, {}, e_.mask())}; })[0];
  }

  void put(const Region& region, const Value& homes) {
    ir::Values parts;
    std::vector<std::uint32_t> places;
    for (const auto& [slot, stored] : region.slots) {
      const Datum& datum = *e_.flow.slots.at(slot);
      const bool needs_mending = datum.nans == Nans::loose && stored.form.nans != Nans::loose;
      if (datum.home && datum.home == stored.places[0] && stored.form.is_vector() && !needs_mending) continue;
      add_fillings(stored.form, e_.fetched(datum), parts);
      places.insert(places.end(), stored.places.begin(), stored.places.end());
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const auto old = at_home_.find(places[i]);
      if (old == at_home_.end() || old->second != parts[i]) store_part(parts[i], homes + places[i]);
    }
  }

  void vote(const Step& barrier) {
    const auto count = [&](std::size_t field, const Value& lanes) {
      store(load(ir::i32, e_.field(field)) + intrinsic("ctpop", {lanes}), e_.field(field));
    };
    count(offsetof(Workspace, votes), to_bits(vector_of(e_.read(barrier.in.back()))) & e_.mask());
    count(offsetof(Workspace, voters), e_.mask());
  }

  Value verdict(const ptx::Instruction& barrier) {
    const Value votes = load(ir::i32, e_.field(offsetof(Workspace, last_votes)));
    if (barrier.has(".and"_mod)) return equal(votes, load(ir::i32, e_.field(offsetof(Workspace, last_voters))));
    return barrier.has(".or"_mod) ? nonzero(votes) : votes;
  }

  Emitter& e_;
  ir::Variable lowest_ = e_.builder.variable(ir::i32);  // Of the regions that gangs have come to.
  ir::Variable highest_ = e_.builder.variable(ir::i32);
  std::map<std::uint32_t, Value> at_home_;
};

}  // namespace gpux::detail::host::jit
