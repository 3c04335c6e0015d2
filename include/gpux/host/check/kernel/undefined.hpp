// Finds uses of bits that nothing has written. Loading and copying them is no fault, as structures have padding.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include <gpux/host/check/kernel/block_shadow.hpp>
#include <gpux/host/check/kernel/holes.hpp>
#include <gpux/host/check/kernel/taint.hpp>

namespace gpux::detail::host::check {

class UndefinedChecker {
 public:
  UndefinedChecker(Block& block, Holes& holes) : registers(block), block_(block), holes_(holes) {}

  void restart() {
    registers.clear();
    origins.clear();
  }

  [[nodiscard, gnu::always_inline]] static bool is_defined(const Touch& touch) {
    if (touch.defined == nullptr) return true;
    if (std::uint32_t word = 0; touch.access.size == 4) return std::memcpy(&word, touch.defined, 4), word == ~0U;
    return std::ranges::all_of(std::span(touch.defined, touch.access.size),
                               [](std::uint8_t bits) { return bits == 0xFF; });
  }

  /// Of up to 8 of the bytes that `step` reads.
  Taint load(const Step& step, const Touch& touch, std::size_t from, std::size_t count) {
    Taint taint;
    for (std::size_t i = 0; touch.defined != nullptr && i < count; ++i) {
      if (touch.defined[from + i] == 0xFF) continue;
      taint.bits |= Bits{touch.defined[from + i] ^ 0xFFU} << (8 * i);
      if (touch.origins != nullptr) taint.blame(touch.origins[from + i]);
    }
    if (taint && taint.origin == 0) taint.origin = origins.add({Origin::Cause::unwritten, &step, touch.access});
    return taint;
  }

  [[gnu::always_inline]] static void define(const Touch& touch) {
    if (touch.defined == nullptr) return;
    touch.access.size == 4 ? std::memset(touch.defined, 0xFF, 4) : std::memset(touch.defined, 0xFF, touch.access.size);
  }

  /// A store of values of equal size, some of which may have undefined bits.
  void store(const Step& step, const Touch& touch, std::span<const Taint> values) {
    const std::size_t size = touch.access.size / values.size();
    bool is_all_undefined = true;
    for (std::size_t i = 0; i < touch.access.size; ++i) {
      const Taint& taint = values[i / size];
      const auto undefined = static_cast<std::uint8_t>(taint.bits >> (8 * (i % size)));
      if (touch.defined != nullptr) touch.defined[i] = undefined ^ 0xFFU;
      if (touch.origins != nullptr) touch.origins[i] = undefined != 0 ? taint.origin : 0;
      if (touch.region != nullptr && undefined != 0 && (taint.origin & computed) != 0) {
        report(taint, "is stored in global memory", block_.culprit(step, touch.access));
        return;
      }
      is_all_undefined &= undefined == 0xFF;
    }
    if (touch.region == nullptr) return;
    const auto address = reinterpret_cast<std::uintptr_t>(touch.bytes);
    const Holes::Store stored{touch.region, address, address + touch.access.size, block_.culprit(step, touch.access)};
    if (is_all_undefined) {
      const Origin& origin = origins[values[0].origin];
      holes_.add(stored, block_.culprit(*origin.step, origin.access));
    } else {
      holes_.add_value(stored);
    }
  }

  /// Gives a fault if the operand has undefined bits in any active thread. `use` completes "a value ...".
  void require(const Step& step, const Use& operand, std::string_view use) {
    if (!registers.any(operand)) return;
    block_.paths.active().all_of([&](unsigned thread) {
      const Taint taint = registers.of(operand, thread);
      if (taint) report(taint, use, {block_.index, thread, step.instruction});
      return !taint;
    });
  }

  [[gnu::noinline]] void report(const Taint& taint, std::string_view use, const Culprit& user) {
    const Origin& origin = origins[taint.origin];
    const std::string consequence = ", and the value " + std::string(use);
    Fault fault{FaultKind::barrier, "a shuffle reads a lane that its mask leaves out" + consequence};
    const char* lead = "the shuffle is ";
    if (origin.cause != Origin::Cause::lane_not_in_mask) {
      const bool in_flight = origin.cause == Origin::Cause::copy_in_flight;
      // A frame that has gone has no size left to tell.
      Finding::Memory memory = memory_of(block_.memory, origin.access).value_or(Finding::Memory{});
      memory.size = std::max(memory.size, static_cast<std::size_t>(memory.offset) + origin.access.size);
      fault = {in_flight ? FaultKind::race : FaultKind::uninitialized,
               describe(origin.access.action, origin.access.size, memory), memory};
      fault.what +=
          (in_flight ? " by cp.async is read before a wait for it" : ", which nothing has written") + consequence;
      lead = in_flight ? "the copy is " : "it was read ";
    }
    block_.fail(Report(block_.launch, fault).by(user).by(block_.culprit(*origin.step, origin.access), lead));
  }

  RegisterTaints registers;
  Origins origins;

  /// Gives the results of a load what its bytes have.
  [[gnu::noinline]] void taint_results(const Step& step, const Touch& touch) {
    const std::size_t size = touch.access.size / step.count;
    for (std::size_t i = 0; i < step.out.size(); ++i) {
      registers.set(step.out[i], touch.access.thread, load(step, touch, i * size, size));
    }
  }

 private:
  Block& block_;
  Holes& holes_;
};

}  // namespace gpux::detail::host::check
