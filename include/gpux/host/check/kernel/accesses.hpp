// Shows the checkers each thread's part in a load, a store, an atomic or a fence, before the interpreter runs it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include <gpux/host/check/kernel/quick_access.hpp>
#include <gpux/host/check/kernel/state.hpp>

namespace gpux::detail::host::check {

class AccessWatcher {
 public:
  explicit AccessWatcher(BlockState& state) : state_(state), block_(state.block) {}

  void load(const Step& step) {
    const RaceChecker::Origin origin = begin(step, Action::read);
    // Of many threads that know the same and read the same, the first and the last stand for all.
    const bool may_skip = origin.kind == Kind::read && state_.ordering.is_uniform();
    bool stands_for_next = false;
    QuickAccess quick;
    for (const Lane *lane = active_.data(), *last = &active_.back(); lane <= last; ++lane) {
      const bool repeats = lane != last && lane[1].address == lane->address;
      if (stands_for_next && repeats) continue;
      if (quick.load(lane->thread, lane->address)) {
        stands_for_next = may_skip && repeats;
        continue;
      }
      Touch touch{.access = access_};
      if (!resolve(step, *lane, touch)) return;
      load_in_full(origin, touch);
      stands_for_next = false;
      quick = quick_after(origin, touch);
    }
  }

  /// It also stores, so that each thread's value is compared with the one before. The step then stores the same.
  void store(const Step& step) {
    const RaceChecker::Origin origin = begin(step, Action::write);
    const std::span<const Use> values = std::span(step.in).subspan(1, step.count);
    const bool any_taint =
        std::ranges::any_of(values, [&](const Use& use) { return state_.undefined.registers.any(use); });
    const Use first = values.front();
    QuickAccess quick;
    for (const Lane& lane : active_) {
      if (quick.store(lane.thread, lane.address, static_cast<std::uint32_t>(block_.registers.read(first, lane.thread))))
        continue;
      Touch touch{.access = access_};
      if (!resolve(step, lane, touch)) return;
      store_in_full(origin, touch, values, any_taint);
      if (!any_taint && values.size() == 1) quick = quick_after(origin, touch);
    }
  }

  void update(const Step& step) {
    for (const Use& use : std::span(step.in).subspan(1))
      state_.undefined.require(step, use, "is the operand of an atomic");
    const RaceChecker::Origin origin = begin(step, Action::update);
    Touch touch{.access = access_};
    for (const Lane& lane : active_) {
      if (!resolve(step, lane, touch)) return;
      if (origin.observes) state_.ordering.acquire(lane.thread, touch.bytes, touch.actual == ptx::Space::shared);
      state_.races.note(origin, touch);
      publish(step, touch);
      if (UndefinedChecker::is_defined(touch)) continue;
      if (std::cmp_equal(std::ranges::count(std::span(touch.defined, access_.size), 0), access_.size) &&
          !may_initialise(*step.instruction)) {
        state_.undefined.report(state_.undefined.load(step, touch, 0, 1), "is updated by an atomic",
                                block_.culprit(step, touch.access));
        return;
      }
      state_.undefined.taint_results(step, touch);
      UndefinedChecker::define(touch);
    }
  }

  /// What is done to the object itself. Its ordering comes from the interpreter's events.
  void mbarrier(const Step& step) {
    const bool creates = step.instruction->has(".init"_mod);
    const RaceChecker::Origin origin =
        begin(step, creates || step.instruction->has(".inval"_mod) ? Action::write : Action::update);
    Touch touch{.access = access_};
    for (const Lane& lane : active_) {
      if (!resolve(step, lane, touch)) return;
      if (creates || origin.kind != Kind::write) state_.races.note(origin, touch);
      if (creates) UndefinedChecker::define(touch);
      if (UndefinedChecker::is_defined(touch)) continue;
      state_.undefined.report(state_.undefined.load(step, touch, 0, 8), "is used as an mbarrier",
                              block_.culprit(step, touch.access));
      return;
    }
  }

  void fence(const Step& step) {
    if (step.instruction->has(".proxy"_mod)) return;
    block_.paths.active().for_each([&](unsigned thread) { state_.ordering.fence(thread, is_for_device(step)); });
  }

 private:
  struct Lane {
    Bits address;
    unsigned thread;
  };

  static bool is_for_device(const Step& step) {
    return !step.instruction->has(".cta"_mod) && !step.instruction->has(".cluster"_mod);
  }

  [[nodiscard, gnu::always_inline]] QuickAccess quick_after(const RaceChecker::Origin& origin,
                                                            const Touch& touch) const {
    return {state_.ordering, origin, block_.memory.window(origin.site), touch};
  }

  [[gnu::noinline]] void load_in_full(const RaceChecker::Origin& origin, const Touch& touch) {
    if (origin.observes) state_.ordering.acquire(touch.access.thread, touch.bytes, touch.actual == ptx::Space::shared);
    state_.races.note(origin, touch);
    if (!UndefinedChecker::is_defined(touch)) state_.undefined.taint_results(*origin.step, touch);
  }

  [[gnu::noinline]] void store_in_full(const RaceChecker::Origin& origin, const Touch& touch,
                                       std::span<const Use> values, bool any_taint) {
    std::array<std::byte, 32 + sizeof(Bits)> stored{};
    std::array<Taint, 4> taints{};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Bits bits = block_.registers.read(values[i], touch.access.thread);
      std::memcpy(&stored[i * touch.access.size / values.size()], &bits, sizeof bits);
      taints[i] = state_.undefined.registers.of(values[i], touch.access.thread);
    }
    state_.races.note(origin, touch, stored.data());
    any_taint ? state_.undefined.store(*origin.step, touch, std::span(taints).first(values.size()))
              : UndefinedChecker::define(touch);
    origin.kind == Kind::strong_write ? publish(*origin.step, touch)
                                      : static_cast<void>(std::memcpy(touch.bytes, stored.data(), touch.access.size));
  }

  /// An `or` can give bits their first values only along with an `and`, as in a bitmap that is written bit by bit.
  bool may_initialise(const ptx::Instruction& atomic) {
    if (!atomic.has(".or"_mod)) return atomic.has(".exch"_mod) || atomic.has(".and"_mod);
    clears_bits_ =
        clears_bits_ || std::ranges::any_of(block_.code.steps, [](const Step& step) {
          return step.instruction != nullptr && is_atomic(*step.instruction) && step.instruction->has(".and"_mod);
        });
    return clears_bits_;
  }

  /// Lists the active threads' addresses, and counts the step's results as defined.
  RaceChecker::Origin begin(const Step& step, Action action) {
    const auto size = interpreter::general::access_size(step);
    access_ = {0, step.space, 0, size, interpreter::general::access_alignment(step), action};
    state_.undefined.require(step, step.in[0], "is used as an address");
    const interpreter::ThreadSet& active = block_.paths.active();
    for (const Use& use : step.out) state_.undefined.registers.clear(use, active);
    Lane* next = lanes_.data();
    const Use address = step.in[0];
    const interpreter::Register& reg = block_.registers[address.slot];
    const Bits significant = ~Bits{0} >> address.unused_bits;
    for (const interpreter::Run run : active.runs()) {
      const interpreter::Affine affine = reg.affine;
      for (unsigned i = 0; i < run.count; ++i) {
        const bool is_affine = reg.form != interpreter::Form::varying;
        *next++ = {is_affine ? (affine.at(run.column + i, run.row) + address.offset) & significant
                             : block_.registers.read(address, run.first + i),
                   run.first + i};
      }
    }
    active_ = {lanes_.data(), next};
    return state_.races.origin_of(step, action, access_.size);
  }

  [[gnu::always_inline]] bool resolve(const Step& step, const Lane& lane, Touch& touch) {
    touch.access.thread = lane.thread;
    touch.access.address = lane.address;
    return state_.shadow.resolve(step, touch);
  }

  void publish(const Step& step, const Touch& touch) {
    const unsigned thread = touch.access.thread;
    if (step.instruction->has(".release"_mod) || step.instruction->has(".acq_rel"_mod))
      state_.ordering.fence(thread, is_for_device(step));
    state_.ordering.publish(thread, touch.bytes, touch.actual == ptx::Space::shared);
  }

  BlockState& state_;
  Block& block_;
  Access access_{};  // What the threads' accesses have in common.
  std::vector<Lane> lanes_ = std::vector<Lane>(block_.shape.threads);
  std::span<const Lane> active_;  // The first of `lanes_`.
  bool clears_bits_ = false;      // The kernel is known to have an atomic `and`.
};

}  // namespace gpux::detail::host::check
