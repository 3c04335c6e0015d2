// Finds, for each access of a block, what the checkers keep beside its bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gpux/host/check/kernel/global_shadow.hpp>
#include <gpux/host/interpreter/block.hpp>

namespace gpux::detail::host::check {

using interpreter::Block;
using interpreter::Step;
using interpreter::Use;
using ops::Bits;

/// Says where undefined bits came from; see `Origins`. In memory that nothing has written it is 0.
using OriginId = std::uint32_t;

/// The origin of the bytes between local variables.
inline constexpr OriginId no_variable = ~OriginId{0};

/// An access that is in bounds.
struct Touch {
  Access access;
  ptx::Space actual = ptx::Space::global;
  std::byte* bytes = nullptr;
  std::uint8_t* defined = nullptr;  ///< Null if all bits are, and always will be.
  OriginId* origins = nullptr;      ///< Of each byte; only in shared and local memory.
  History* history = nullptr;       ///< Null for memory that threads do not share, or cannot write.
  std::uint64_t offset = 0;         ///< In the history.
  RegionShadow* region = nullptr;
};

/// Which bits of some memory have a value, and why the others have none.
struct Definedness {
  std::vector<std::uint8_t> defined;
  std::vector<OriginId> origins;

  void paint(std::size_t begin, std::size_t end, std::uint8_t bits, OriginId origin) {
    if (end > defined.size()) {
      defined.resize(end);
      origins.resize(end);
    }
    std::ranges::fill(std::span(defined).subspan(begin, end - begin), bits);
    std::ranges::fill(std::span(origins).subspan(begin, end - begin), origin);
  }
};

class BlockShadow {
 public:
  BlockShadow(Block& block, GlobalShadow& global)
      : block_(block),
        global_(global),
        shared_history_(global.pool(), block.memory.shared().size()),
        regions_(block.code.sites),
        stacks_(block.shape.threads) {}

  void restart() {
    shared_history_.clear();
    const SharedLayout& layout = block_.launch.plan().shared;
    for (const SharedLayout::Stretch& stretch : layout.stretches)
      shared_.paint(stretch.begin, stretch.begin + stretch.size, 0, 0);
    shared_.paint(layout.dynamic_begin, block_.memory.shared().size(), 0, 0);
    if (layout.uses_reserved_bytes) shared_.paint(0, ops::reserved_shared_bytes, 0xFF, 0);
    const Routine& kernel = block_.launch.plan().kernel();
    for (unsigned thread = 0; kernel.frame.size > 0 && thread < stacks_.size(); ++thread)
      open_frame(thread, kernel, 0, 0);
  }

  /// Its variables have no values yet, and the bytes between them belong to none.
  void open_frame(unsigned thread, const Routine& routine, std::uint32_t stack_top, std::uint32_t frame) {
    Definedness& stack = stacks_[thread];
    stack.paint(stack_top, frame + routine.frame.size, 0, no_variable);
    for (std::size_t i = 0; i < routine.frame.addresses.size(); ++i) {
      const std::size_t begin = std::size_t{frame} + routine.frame.addresses[i];
      if (begin < ops::kernel_parameters) stack.paint(begin, begin + routine.function.variables[i].size, 0, 0);
    }
  }

  Definedness& stack_of(unsigned thread) { return stacks_[thread]; }

  /// Completes `touch` from its access. False, after a fault, if that is not allowed.
  bool resolve(const Step& step, Touch& touch, std::uint32_t nth_site = 0) {
    const Access& access = touch.access;
    const std::uint32_t number = step.site + nth_site;
    const Site& site = block_.memory.site(number);
    const Window& window = site.window;
    const bool is_known = site.space == access.space && window.holds(access.address, access.size) &&
                          (access.address & (access.alignment - 1)) == 0 &&
                          (access.action == Action::read || window.writable);
    touch.bytes = is_known ? window.at(access.address, access.thread) : block_.reach(step, access, nth_site);
    if (touch.bytes == nullptr) return false;
    touch.actual = window.actual;
    if (window.actual == ptx::Space::shared) {
      aim(touch, shared_, &shared_history_, static_cast<std::uint64_t>(touch.bytes - block_.memory.shared().data()));
    } else if (window.actual == ptx::Space::local) {
      aim(touch, stacks_[access.thread], nullptr, access.address - window.begin);
      if (std::ranges::count(std::span(touch.origins, access.size), no_variable) > 0) return refuse_gap(step, touch);
    } else if (window.actual == ptx::Space::param) {
      touch = {access, window.actual, touch.bytes};
    } else {
      RegionShadow*& shadow = regions_[number];
      if (shadow == nullptr || shadow->region.begin != site.region.begin) shadow = &global_.of(site.region);
      const std::uint64_t offset = access.address - window.begin;
      touch.defined = site.region.defined != nullptr ? site.region.defined + offset : nullptr;
      touch.origins = nullptr;
      touch.history = &shadow->history;
      touch.offset = offset + site.region.begin % 4;
      touch.region = shadow;
    }
    return true;
  }

 private:
  static void aim(Touch& touch, Definedness& shadow, History* history, std::uint64_t offset) {
    touch.defined = shadow.defined.data() + offset;
    touch.origins = shadow.origins.data() + offset;
    touch.history = history;
    touch.offset = offset;
    touch.region = nullptr;
  }

  /// Names the variable that the access lies closest to.
  [[gnu::noinline]] bool refuse_gap(const Step& step, const Touch& touch) {
    const auto stack =
        std::span(stacks_[touch.access.thread].origins).first(block_.memory.stack_top(touch.access.thread));
    const auto at = static_cast<std::int64_t>(touch.offset);
    const auto is_gap = [](OriginId origin) { return origin == no_variable; };
    Finding::Memory nearest{.name = "local frame"};
    std::int64_t least = INT64_MAX;
    for (auto begin = std::ranges::find_if_not(stack, is_gap); begin != stack.end();) {
      const auto end = std::find_if(begin, stack.end(), is_gap);
      const std::int64_t offset = at - (begin - stack.begin());
      if (const std::int64_t distance = std::max(-offset, offset - (end - begin)); distance < least) {
        least = distance;
        nearest.size = static_cast<std::size_t>(end - begin);
        nearest.offset = offset;
      }
      begin = std::find_if_not(end, stack.end(), is_gap);
    }
    const Fault fault{FaultKind::out_of_bounds, describe(touch.access.action, touch.access.size, nearest), nearest};
    block_.fail(Report(block_.launch, fault).by(block_.culprit(step, touch.access)));
    return false;
  }

  Block& block_;
  GlobalShadow& global_;
  History shared_history_;
  Definedness shared_;
  std::vector<RegionShadow*> regions_;  // What each site touched last.
  std::vector<Definedness> stacks_;
};

}  // namespace gpux::detail::host::check
