// A load or a store that missed its window, but whose lanes all lie in memory that is known: in several buffers, say.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <gpux/host/interpreter/general/memory.hpp>
#include <gpux/host/jit/run/windows.hpp>

namespace gpux::detail::host::jit {

class QuickTransfer {
 public:
  QuickTransfer(BlockState& state, const Windows& windows, const Request& request, unsigned gang)
      : state_(state), windows_(windows), request_(request), step_(*request.step), gang_(gang) {}

  /// False, with nothing done, if the interpreter must judge it.
  GPUX_DETAIL_HOT bool run(LaneSet lanes) {
    if (!request_.window || !moves_values(step_) || interpreter::is_strong(*step_.instruction)) return false;
    const ops::Row addresses = operand(step_.in[0]);
    for (const unsigned lane : lanes) {
      if (!locate(lane, addresses[lane])) return false;
    }
    for (unsigned i = 0; i < step_.count; ++i) step_.out.empty() ? store(i, lanes) : load(i, lanes);
    if (window_ != nullptr) windows_.give(request_, *window_);
    return true;
  }

 private:
  [[nodiscard]] GPUX_DETAIL_HOT ops::Row operand(const Use& use) const {
    const auto given = std::ranges::find(request_.operands, use.slot, &StoredSlot::slot);
    ops::Row row{};
    if (given != request_.operands.end()) {
      row = state_.evaluate(given->stored, gang_);
    } else if (use.slot == state_.block().code.frame) {
      row.fill(state_.program.scopes[request_.scope].frame);
    } else {
      const Gangs::Gang& gang = state_.program.gangs[gang_];
      return pattern_of([&](unsigned lane) { return state_.block().registers.read(use, gang.threads[lane]); });
    }
    for (Bits& bits : row) bits = (bits + use.offset) << use.unused_bits >> use.unused_bits;
    return row;
  }

  GPUX_DETAIL_INLINE bool locate(unsigned lane, Bits address) {
    if ((address & (request_.size - 1)) != 0) return false;
    const Bits local = address - ops::local_window;
    if (step_.space == ptx::Space::generic && local < ops::kernel_parameters) {
      places_[lane] = state_.memory_of(gang_) + local_place(local, lane);
      local_lanes_ |= 1U << lane;
      return local + request_.size <= state_.program.scopes[request_.scope].stack_top;
    }
    if (window_ == nullptr || !window_->holds(address, request_.size)) window_ = windows_.find(request_, address);
    if (window_ != nullptr) places_[lane] = window_->at(address, 0);
    return window_ != nullptr;
  }

  /// Visits the words of an element, or all of a smaller one, with their place in memory and in the element.
  template <class Visit>
  GPUX_DETAIL_INLINE void for_each_piece(unsigned element, unsigned lane, Visit visit) const {
    const Bits bytes = request_.size / step_.count;
    for (Bits offset = 0; offset < bytes; offset += 4) {
      const Bits distance = element * bytes + offset;
      std::byte* place = places_[lane] + ((local_lanes_ >> lane & 1) != 0 ? local_place(distance, 0) : distance);
      bytes >= 4 ? visit(place, offset, std::integral_constant<std::size_t, 4>()) : visit(place, offset, bytes);
    }
  }

  GPUX_DETAIL_HOT void store(unsigned element, LaneSet lanes) const {
    const ops::Row values = operand(step_.in[1 + element]);
    for (const unsigned lane : lanes) {
      const auto* value = reinterpret_cast<const std::byte*>(&values[lane]);
      for_each_piece(element, lane,
                     [&](std::byte* place, Bits offset, auto size) { std::memcpy(place, value + offset, size); });
    }
  }

  /// Compiled code cuts a result to its operand's type, so the bytes above that do not matter.
  GPUX_DETAIL_HOT void load(unsigned element, LaneSet lanes) const {
    const std::size_t spacing = step_.out[element].width == interpreter::Width::wide ? 8 : 4;
    std::byte* row = state_.bytes() + request_.results + std::size_t{element} * result_bytes;
    for (const unsigned lane : lanes) {
      std::byte* value = row + (request_.is_uniform ? 0 : lane * spacing);
      for_each_piece(element, lane,
                     [&](const std::byte* place, Bits offset, auto size) { std::memcpy(value + offset, place, size); });
    }
  }

  BlockState& state_;
  const Windows& windows_;
  const Request& request_;
  const Step& step_;
  unsigned gang_;
  const Window* window_ = nullptr;  // Of the last lane.
  std::array<std::byte*, warp_size> places_{};
  std::uint32_t local_lanes_ = 0;
};

}  // namespace gpux::detail::host::jit
