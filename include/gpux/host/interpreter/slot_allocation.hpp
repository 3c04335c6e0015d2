// Gives a function's registers slots, the same slot to those whose lives do not overlap.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/kernel/plan.hpp>
#include <gpux/ptx/liveness.hpp>

namespace gpux::detail::host::interpreter {

/// From the first to the last place, in the order of the blocks, at which a register is live.
struct Lifetime {
  std::size_t first = ~std::size_t{0};
  std::size_t last = 0;

  void cover(std::size_t place) {
    first = std::min(first, place);
    last = std::max(last, place);
  }
};

/// An instruction reads at one place and writes at the next, so its result may take over a source's slot.
inline std::vector<Lifetime> lifetimes_of(const Routine& routine) {
  const ptx::Function& function = routine.function;
  std::vector<Lifetime> lifetimes(function.registers.size());
  std::size_t place = 0;
  const auto cover = [&](std::uint32_t reg) { lifetimes[reg].cover(place); };
  for (const auto* list : {&function.parameters, &function.results}) {
    for (const ptx::Parameter& parameter : *list) {
      if (parameter.is_register) cover(parameter.index);
    }
  }
  for (std::size_t index = 0; index < routine.blocks.size(); ++index, ++place) {
    const ptx::BasicBlock& block = routine.blocks[index];
    std::ranges::for_each(routine.live_on_entry[index], cover);
    for (std::uint32_t i = block.begin; i < block.end; ++i, ++place) {
      ptx::for_each_read(function.body[i], cover);
      ++place;
      ptx::for_each_written(function.body[i], cover);
    }
    for (const std::uint32_t next : block.successors) std::ranges::for_each(routine.live_on_entry[next], cover);
  }
  return lifetimes;
}

/// Fills in the registers that have no slot yet and that reachable code mentions, adding to `slots`.
inline void allocate_slots(const Routine& routine, std::vector<std::optional<Slot>>& slot_of,
                           std::vector<SlotFacts>& slots) {
  const std::vector<Lifetime> lifetimes = lifetimes_of(routine);
  std::vector<std::pair<std::size_t, std::uint32_t>> births;
  for (std::uint32_t reg = 0; reg < lifetimes.size(); ++reg) {
    if (!slot_of[reg] && lifetimes[reg].first <= lifetimes[reg].last) births.emplace_back(lifetimes[reg].first, reg);
  }
  std::ranges::sort(births);

  using Death = std::pair<std::size_t, Slot>;
  std::priority_queue<Death, std::vector<Death>, std::greater<>> deaths;
  std::array<std::vector<Slot>, 3> vacant;  // By width. The last to be freed is the most likely to be in the cache.
  for (const auto& [birth, reg] : births) {
    for (; !deaths.empty() && deaths.top().first < birth; deaths.pop()) {
      vacant[static_cast<std::size_t>(slots[deaths.top().second].width)].push_back(deaths.top().second);
    }
    const Width width = width_of(routine.function.registers[reg]);
    std::vector<Slot>& choice = vacant[static_cast<std::size_t>(width)];
    if (choice.empty()) {
      choice.push_back(static_cast<Slot>(slots.size()));
      slots.push_back({.width = width, .can_vary = true});
    }
    slot_of[reg] = choice.back();
    deaths.emplace(lifetimes[reg].last, choice.back());
    choice.pop_back();
  }
}

}  // namespace gpux::detail::host::interpreter
