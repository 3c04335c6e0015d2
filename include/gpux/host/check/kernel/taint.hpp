// Which bits of each register have no value, and where that began.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <gpux/host/check/kernel/block_shadow.hpp>

namespace gpux::detail::host::check {

/// Set in an `OriginId` once arithmetic has been done on the bits. Until then they may be padding that is only copied.
inline constexpr OriginId computed = OriginId{1} << 31;

struct Taint {
  Bits bits = 0;
  OriginId origin = 0;

  explicit operator bool() const { return bits != 0; }

  /// Keeps the first origin.
  void blame(OriginId other) { origin = origin == 0 ? other : origin | (other & computed); }
};

struct Origin {
  enum class Cause : std::uint8_t { unwritten, copy_in_flight, lane_not_in_mask };

  Cause cause;
  const Step* step;
  Access access;
};

/// The origins of one block's undefined bits.
class Origins {
 public:
  void clear() { origins_.clear(); }

  /// Past a bound, a step's origins are told by an earlier one of the same step.
  OriginId add(const Origin& origin) {
    for (std::size_t i = origins_.size(); origins_.size() >= most_origins && i > origins_.size() - searched; --i) {
      if (origins_[i - 1].step == origin.step) return static_cast<OriginId>(i);
    }
    origins_.push_back(origin);
    return static_cast<OriginId>(origins_.size());
  }

  const Origin& operator[](OriginId id) const { return origins_[(id & ~computed) - 1]; }

 private:
  static constexpr std::size_t most_origins = 1 << 16;
  static constexpr std::size_t searched = 1 << 10;

  std::vector<Origin> origins_;
};

/// A register that nothing has written counts as defined: compilers leave them so behind predicates.
class RegisterTaints {
 public:
  explicit RegisterTaints(const Block& block) : threads_(block.shape.threads), slots_(block.code.slots.size()) {}

  [[nodiscard]] bool any() const { return tainted_slots_ > 0; }
  [[nodiscard]] bool any(const Use& use) const { return slots_[use.slot].count > 0; }

  [[nodiscard]] Taint of(const Use& use, unsigned thread) const {
    if (!any(use)) return {};
    Taint taint = slots_[use.slot].lanes[thread];
    taint.bits = taint.bits << use.unused_bits >> use.unused_bits;
    return taint ? taint : Taint{};
  }

  void set(const Use& use, unsigned thread, Taint taint) {
    taint.bits = interpreter::RegisterFile::widen(use, taint.bits);
    set(use.slot, thread, taint);
  }

  void set(interpreter::Slot number, unsigned thread, const Taint& taint) {
    SlotTaints& slot = slots_[number];
    if (!taint && slot.count == 0) return;
    slot.lanes.resize(threads_);
    tainted_slots_ -= slot.count > 0 ? 1 : 0;
    slot.count += (taint ? 1 : 0) - (slot.lanes[thread] ? 1 : 0);
    tainted_slots_ += slot.count > 0 ? 1 : 0;
    slot.lanes[thread] = taint;
  }

  void clear(const Use& use, const interpreter::ThreadSet& threads) {
    if (any(use)) threads.for_each([&](unsigned thread) { set(use.slot, thread, {}); });
  }

  void clear() {
    if (!any()) return;
    for (SlotTaints& slot : slots_) {
      slot.lanes.clear();
      slot.count = 0;
    }
    tainted_slots_ = 0;
  }

 private:
  struct SlotTaints {
    std::vector<Taint> lanes;
    int count = 0;  ///< Of the lanes with undefined bits.
  };

  unsigned threads_;
  std::vector<SlotTaints> slots_;
  int tainted_slots_ = 0;
};

}  // namespace gpux::detail::host::check
