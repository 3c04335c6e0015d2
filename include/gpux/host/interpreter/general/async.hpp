// `cp.async` and mbarriers. A copy lands as late as PTX allows, so that a missing wait shows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/general/memory.hpp>
#include <gpux/host/ops/mbarrier.hpp>

namespace gpux::detail::host::interpreter::general {

/// How many bytes come from the source: a fourth operand gives the count, or says to read none.
inline Bits source_bytes(Block& block, const Step& step, unsigned thread, Bits size) {
  if (step.in.size() < 4 || step.in[3].type == ptx::Type::b64 || step.in[3].type == ptx::Type::u64) return size;
  const Bits operand = block.registers.read(step.in[3], thread);
  if (step.in[3].type == ptx::Type::pred) return operand != 0 ? 0 : size;
  return std::min(operand, size);
}

/// Finishes a thread's copies from the oldest, for as long as `is_due` holds.
template <class IsDue>
void finish_copies(Block& block, unsigned thread, IsDue is_due) {
  ThreadState& state = block.state_of(thread);
  auto copy = state.copies.begin();
  for (; copy != state.copies.end() && is_due(*copy); ++copy) {
    block.notify(&Observer::copy_lands, thread, std::span(copy->bytes).first(copy->size));
    std::memcpy(copy->target, copy->bytes.data(), copy->size);
  }
  state.copies.erase(state.copies.begin(), copy);
}

/// Beyond this many, those that nobody has waited for are finished anyway.
inline constexpr std::size_t most_pending = 1024;

/// It has two sites: the second is the source's.
inline const Step* start_copy(Block& block, const Step& step) {
  const bool done = block.paths.active().all_of([&](unsigned thread) {
    const auto read = [&](std::size_t i) { return block.registers.read(step.in[i], thread); };
    PendingCopy copy{};
    copy.size = static_cast<std::uint32_t>(std::clamp<Bits>(read(2), 4, copy.bytes.size()));
    copy.target = block.reach(step, {thread, ptx::Space::shared, read(0), copy.size, copy.size, Action::write});
    if (copy.target == nullptr) return false;
    if (const Bits size = source_bytes(block, step, thread, copy.size); size > 0) {
      const std::byte* source =
          block.reach(step, {thread, ptx::Space::global, read(1), size, copy.size, Action::read}, 1);
      if (source == nullptr) return false;
      std::memcpy(copy.bytes.data(), source, size);
    }
    ThreadState& state = block.state_of(thread);
    copy.group = state.open_group;
    state.copies.push_back(copy);
    ++state.copies_issued;
    if (state.copies.size() > most_pending) finish_copies(block, thread, [](const PendingCopy&) { return true; });
    return true;
  });
  return done ? &step + 1 : nullptr;
}

inline const Step* commit_copies(Block& block, const Step& step) {
  block.paths.active().for_each([&](unsigned thread) { ++block.state_of(thread).open_group; });
  return &step + 1;
}

/// `wait_group`, which names how many groups may stay pending, and `wait_all`.
inline const Step* wait_for_copies(Block& block, const Step& step) {
  block.paths.active().for_each([&](unsigned thread) {
    ThreadState& state = block.state_of(thread);
    if (step.in.empty()) ++state.open_group;
    const Bits pending = step.in.empty() ? 0 : block.registers.read(step.in[0], thread);
    finish_copies(block, thread, [&](const PendingCopy& copy) { return state.open_group - copy.group > pending; });
  });
  return &step + 1;
}

template <class Change>
void change_mbarrier(Block& block, std::byte* bytes, Change change) {
  ops::Mbarrier mbarrier(read_element(bytes, 8, false));
  const Bits parity = mbarrier.parity();
  change(mbarrier);
  write_element(bytes, 8, mbarrier.bits(), false);
  if (mbarrier.has_completed(parity)) block.notify(&Observer::phase_completes, bytes);
}

/// Runs `visit(thread, bytes)` on each active thread's mbarrier.
template <class Visit>
const Step* for_each_mbarrier(Block& block, const Step& step, Visit visit) {
  const bool done = block.paths.active().all_of([&](unsigned thread) {
    std::byte* bytes =
        block.reach(step, {thread, step.space, block.registers.read(step.in[0], thread), 8, 8, Action::update});
    if (bytes == nullptr) return false;
    if (!is_in_shared_memory(block, step)) {
      block.fail(FaultKind::out_of_bounds, "an mbarrier must lie in shared memory", step, thread);
      return false;
    }
    visit(thread, bytes);
    return true;
  });
  return done ? &step + 1 : nullptr;
}

inline void deliver_arrivals(Block& block, std::byte* bytes) {
  std::erase_if(block.arrivals, [&](const PendingArrival& arrival) {
    if (arrival.mbarrier != bytes) return false;
    ThreadState& state = block.state_of(arrival.thread);
    std::uint64_t number = state.copies_issued - state.copies.size();
    finish_copies(block, arrival.thread, [&](const PendingCopy&) { return number++ < arrival.copies_issued; });
    block.notify(&Observer::thread_arrives, arrival.thread, bytes);
    change_mbarrier(block, bytes, [](ops::Mbarrier& mbarrier) { mbarrier.arrive(1); });
    return true;
  });
}

inline const Step* arrive_after_copies(Block& block, const Step& step) {
  return for_each_mbarrier(block, step, [&](unsigned thread, std::byte* bytes) {
    if (!step.instruction->has(".noinc"_mod))
      change_mbarrier(block, bytes, [](ops::Mbarrier& mbarrier) { mbarrier.expect_arrival(); });
    block.arrivals.push_back({bytes, thread, block.state_of(thread).copies_issued});
    if (block.arrivals.size() > most_pending * block.shape.threads) deliver_arrivals(block, bytes);
  });
}

/// `test_wait` and `try_wait`, which need not block.
inline const Step* test_mbarrier(Block& block, const Step& step) {
  bool all_complete = true;
  const Step* next = for_each_mbarrier(block, step, [&](unsigned thread, std::byte* bytes) {
    const Bits operand = block.registers.read(step.in[1], thread);
    const Bits parity = step.instruction->has(".parity"_mod) ? operand : ops::Mbarrier(operand).parity();
    const auto is_complete = [&] { return ops::Mbarrier(read_element(bytes, 8, false)).has_completed(parity); };
    if (!is_complete()) deliver_arrivals(block, bytes);
    block.registers.write(step.out[0], thread, Bits{is_complete()});
    all_complete = all_complete && is_complete();
    if (is_complete()) block.notify(&Observer::thread_passes, thread, bytes);
  });
  if (!all_complete) block.paths.patience.note_poll(false);
  return next;
}

inline const Step* update_mbarrier(Block& block, const Step& step) {
  return for_each_mbarrier(block, step, [&](unsigned thread, std::byte* bytes) {
    const Bits count = step.in.size() > 1 ? block.registers.read(step.in[1], thread) : 1;
    if (!step.out.empty()) block.notify(&Observer::thread_arrives, thread, bytes);
    change_mbarrier(block, bytes, [&](ops::Mbarrier& mbarrier) {
      if (!step.out.empty()) block.registers.write(step.out[0], thread, mbarrier.bits());
      ops::update(*step.instruction, count, mbarrier);
    });
  });
}

}  // namespace gpux::detail::host::interpreter::general
