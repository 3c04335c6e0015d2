// The 64 bits of an mbarrier object, and of the state that an arrival returns.
#pragma once

#include <cstdint>
#include <utility>

#include <gpux/host/ops/operation.hpp>

namespace gpux::detail::host::ops {

class Mbarrier {
 public:
  /// Each count has 20 bits.
  static constexpr Bits largest_count = (1U << 20) - 1;

  explicit constexpr Mbarrier(Bits bits)
      : pending_(bits & largest_count),
        expected_((bits >> 20) & largest_count),
        bytes_((bits >> 40) & byte_mask),
        phase_(bits >> 63) {}

  static constexpr Mbarrier expecting(Bits count) { return Mbarrier((count & largest_count) * ((1U << 20) + 1)); }

  [[nodiscard]] constexpr Bits bits() const { return pending_ | expected_ << 20 | bytes_ << 40 | phase_ << 63; }
  [[nodiscard]] constexpr Bits pending() const { return pending_; }
  [[nodiscard]] constexpr Bits parity() const { return phase_; }

  /// Whether the current or the last phase, named by its parity, is complete.
  [[nodiscard]] constexpr bool has_completed(Bits parity) const { return (parity & 1) != phase_; }

  constexpr void expect_arrival() { pending_ = (pending_ + 1) & largest_count; }
  constexpr void drop(Bits count) { expected_ = (expected_ - count) & largest_count; }
  constexpr void expect_bytes(Bits count) { bytes_ = (bytes_ + count) & byte_mask; }

  constexpr void arrive(Bits count) {
    pending_ = (pending_ - count) & largest_count;
    complete_if_due();
  }

  constexpr void complete_bytes(Bits count) {
    bytes_ = (bytes_ - count) & byte_mask;
    complete_if_due();
  }

 private:
  static constexpr Bits byte_mask = (1U << 21) - 1;

  constexpr void complete_if_due() {
    if (pending_ != 0 || bytes_ != 0) return;
    phase_ ^= 1;
    pending_ = expected_;
  }

  Bits pending_;
  Bits expected_;
  Bits bytes_;
  Bits phase_;
};

/// Every `mbarrier` instruction that changes the object. `count` is its second source, or 1.
inline void update(const ptx::Instruction& instruction, Bits count, Mbarrier& mbarrier) {
  if (instruction.has(".init"_mod)) mbarrier = Mbarrier::expecting(count);
  if (instruction.has(".complete_tx"_mod)) mbarrier.complete_bytes(count);
  if (instruction.has(".expect_tx"_mod)) mbarrier.expect_bytes(std::exchange(count, 1));
  if (instruction.has(".arrive_drop"_mod)) mbarrier.drop(count);
  if (instruction.has(".arrive"_mod) || instruction.has(".arrive_drop"_mod)) mbarrier.arrive(count);
}

/// `mbarrier.pending_count`
inline void pending_count(const ptx::Instruction& /*instruction*/, const Bits* in, Bits* out) {
  out[0] = Mbarrier(in[0]).pending();
}

}  // namespace gpux::detail::host::ops
