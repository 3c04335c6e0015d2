// The memory that an instruction's definition sees when the checkers rehearse it. It changes nothing by itself.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include <gpux/host/check/kernel/probe.hpp>
#include <gpux/host/check/kernel/state.hpp>
#include <gpux/host/interpreter/general/memory.hpp>

namespace gpux::detail::host::check {

/// The first run is on the actual values, and shows its reads to the race checker. Later ones are probes.
class Spy final : public ops::Memory {
 public:
  Spy(BlockState& state, const Step& step, unsigned warp) : state_(state), step_(step), warp_(warp) {}

  /// Of all that the first run read.
  [[nodiscard]] const Taint& taint() const { return taint_; }

  void start_probe(unsigned probe) {
    probe_ = probe;
    next_write_ = 0;
  }

  void read(const Place& from, std::span<std::byte> to) override {
    std::ranges::fill(to, std::byte{});
    Touch touch{.access = interpreter::general::access_of(state_.block, warp_, from, to.size(), Action::read)};
    if (state_.block.fault || !state_.shadow.resolve(step_, touch)) return;
    std::memcpy(to.data(), touch.bytes, to.size());
    if (!probe_) state_.races.note(state_.races.origin_of(step_, Action::read, to.size()), touch);
    if (UndefinedChecker::is_defined(touch)) return;
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (probe_)
        to[i] = static_cast<std::byte>(probed(static_cast<Bits>(to[i]), touch.defined[i] ^ 0xFFU, *probe_, 0));
      if (!taint_) taint_ = state_.undefined.load(step_, touch, i, 1);
    }
  }

  void write(std::span<const std::byte> from, const Place& to) override {
    if (!probe_) {
      Write& write = writes_.emplace_back(
          Write{interpreter::general::access_of(state_.block, warp_, to, from.size(), Action::write)});
      std::ranges::copy(from, write.bytes.begin());
    } else if (next_write_ < writes_.size()) {
      Write& write = writes_[next_write_++];
      for (std::size_t i = 0; i < from.size(); ++i) write.taints[i].bits |= static_cast<Bits>(from[i] ^ write.bytes[i]);
    }
  }

  /// Shows the checkers the first run's writes. The bits that the probes changed have this origin.
  void finish_writes(OriginId origin) {
    for (Write& write : writes_) {
      Touch touch{.access = write.access};
      if (!state_.shadow.resolve(step_, touch)) return;
      for (Taint& taint : write.taints) taint.origin = origin;
      state_.races.note(state_.races.origin_of(step_, Action::write, touch.access.size), touch, write.bytes.data());
      state_.undefined.store(step_, touch, std::span(write.taints).first(touch.access.size));
      std::memcpy(touch.bytes, write.bytes.data(), touch.access.size);
    }
  }

 private:
  /// No definition moves more than 16 bytes at once.
  struct Write {
    Access access;
    std::array<std::byte, 16> bytes{};
    std::array<Taint, 16> taints{};
  };

  BlockState& state_;
  const Step& step_;
  unsigned warp_;
  std::optional<unsigned> probe_;
  Taint taint_;
  std::vector<Write> writes_;
  std::size_t next_write_ = 0;
};

}  // namespace gpux::detail::host::check
