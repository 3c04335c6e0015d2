// Shows the checkers a `cp.async`: it may write at any time from its start to the wait for it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include <gpux/host/check/kernel/state.hpp>
#include <gpux/host/interpreter/general/async.hpp>

namespace gpux::detail::host::check {

class CopyWatcher {
 public:
  explicit CopyWatcher(BlockState& state) : state_(state), block_(state.block) {}

  void restart() {
    for (std::vector<Copy>& copies : pending_) copies.clear();
  }

  void start(const Step& step) {
    for (const Use& use : step.in) state_.undefined.require(step, use, "is an operand of cp.async");
    pending_.resize(block_.shape.threads);
    block_.paths.active().all_of([&](unsigned thread) { return start(step, thread); });
  }

  void land(unsigned thread, std::span<const std::byte> bytes) {
    const Copy copy = pending_[thread].front();
    pending_[thread].erase(pending_[thread].begin());
    state_.races.note(copy.origin, copy.target, bytes.data());
    state_.undefined.store(*copy.origin.step, copy.target, std::span(copy.words).first(bytes.size() / 4));
  }

 private:
  struct Copy {
    RaceChecker::Origin origin;
    Touch target;
    std::array<Taint, 4> words{};
  };

  bool start(const Step& step, unsigned thread) {
    const auto read = [&](std::size_t i) { return block_.registers.read(step.in[i], thread); };
    const auto size = static_cast<unsigned>(read(2));
    Copy copy{state_.races.origin_of(step, Action::write, size),
              {.access = {thread, ptx::Space::shared, read(0), size, size, Action::write}}};
    if (!state_.shadow.resolve(step, copy.target)) return false;

    std::array<std::byte, 16> bytes{};
    Touch source{.access = {thread, ptx::Space::global, read(1),
                            interpreter::general::source_bytes(block_, step, thread, size), size, Action::read}};
    if (source.access.size > 0) {
      if (!state_.shadow.resolve(step, source, 1)) return false;
      state_.races.note(state_.races.origin_of(step, Action::read, size, 1), source);
      std::memcpy(bytes.data(), source.bytes, source.access.size);
      for (std::size_t at = 0; at < source.access.size; at += 4) {
        copy.words[at / 4] = state_.undefined.load(step, source, at, std::min<std::size_t>(4, source.access.size - at));
      }
    }
    put_in_flight(copy, bytes.data());
    pending_[thread].push_back(copy);
    return true;
  }

  /// Until it lands, the target has no value, unless it already holds the same: compilers let threads copy alike.
  void put_in_flight(const Copy& copy, const std::byte* bytes) {
    const Touch& target = copy.target;
    const std::size_t size = target.access.size;
    const bool holds_same = std::memcmp(target.bytes, bytes, size) == 0;
    if (holds_same && UndefinedChecker::is_defined(target)) return;
    // What another thread is already copying here was checked then.
    const OriginId before = target.defined[0] == 0 ? target.origins[0] : 0;
    if (before != 0 && state_.undefined.origins[before].cause == Origin::Cause::copy_in_flight) return;
    state_.races.check_in_advance(copy.origin, target);
    std::fill_n(target.defined, size, 0);
    std::fill_n(
        target.origins, size,
        state_.undefined.origins.add({Origin::Cause::copy_in_flight, copy.origin.step, target.access}) | computed);
  }

  BlockState& state_;
  Block& block_;
  std::vector<std::vector<Copy>> pending_;  // For each thread, the oldest first.
};

}  // namespace gpux::detail::host::check
