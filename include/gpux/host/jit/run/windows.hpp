// The windows that compiled code checks its accesses against, and those that it has met before.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>

#include <gpux/core/round_up.hpp>
#include <gpux/host/jit/flow/graph.hpp>
#include <gpux/host/jit/run/state.hpp>

namespace gpux::detail::host::jit {

inline Action action_of(const Step& step) {
  if (is(step, "atom"_op) || is(step, "red"_op)) return Action::update;
  return step.out.empty() ? Action::write : Action::read;
}

class Windows {
 public:
  explicit Windows(BlockState& state) : state_(state) {}

  /// A recent one that allows a lane's part of the request at `address`, or null.
  [[nodiscard]] GPUX_DETAIL_HOT const Window* find(const Request& request, Bits address) const {
    for (const auto& [space, window] : recent_) {
      if (space == request.step->space && window.holds(address, request.size))
        return window.allows(action_of(*request.step)) ? &window : nullptr;
    }
    return nullptr;
  }

  /// Takes the window that the interpreter has just used for the request.
  void learn(const Request& request) {
    const Site& site = state_.block().memory.site(request.step->site);
    if (site.window.actual == ptx::Space::local || site.window.size == 0) return;
    if (find(request, site.window.begin) == nullptr)
      recent_[next_++ % recent_.size()] = {request.step->space, site.window};
    storage_.try_emplace(site.region.storage.get(), site.region.storage);
    give(request, site.window);
  }

  /// The compiled access tries this one from now on.
  void give(const Request& request, const Window& window) const {
    const Bits to_host = reinterpret_cast<std::uintptr_t>(window.host) - window.begin;
    if (!window.allows(action_of(*request.step)) || (request.step->space == ptx::Space::global && to_host != 0)) return;
    const Bits begin = round_up(window.begin, request.alignment);
    const auto room = [&](Bits span) {
      const Bits needed = begin - window.begin + span;
      return window.size >= needed ? window.size - needed + 1 : 0;
    };
    const CachedWindow cached{begin, (room(request.span) + request.alignment - 1) / request.alignment,
                              room(request.size), to_host};
    std::memcpy(state_.bytes() + *request.window, &cached, sizeof cached);
  }

  /// After memory was freed.
  void forget() {
    for (const Request& request : state_.program.requests) {
      if (request.window) std::memset(state_.bytes() + *request.window, 0, sizeof(CachedWindow));
    }
    recent_ = {};
    storage_.clear();
  }

 private:
  struct Recent {
    ptx::Space space{};
    Window window{};
  };

  BlockState& state_;
  std::array<Recent, 16> recent_{};
  std::size_t next_ = 0;
  std::map<const void*, std::shared_ptr<const void>> storage_;  // Keeps the memory of all windows alive.
};

}  // namespace gpux::detail::host::jit
