// The memory that one block can reach, and the one place that decides whether an access lies within it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/round_up.hpp>
#include <gpux/host/kernel/launch.hpp>
#include <gpux/host/kernel/limits.hpp>
#include <gpux/host/kernel/window.hpp>
#include <gpux/host/ops/address.hpp>

namespace gpux::detail::host {

/// The window that an instruction used last, and most likely uses next. Every thread may touch all of it.
struct Site {
  Window window{};
  ptx::Space space = ptx::Space::generic;
  Region region{};                          ///< Of global memory, which it keeps alive.
  const ptx::Variable* variable = nullptr;  ///< Of shared memory, if the window is just one.
};

class BlockMemory {
 public:
  /// Beside shared memory lie `shared_margin` bytes that exist, but that no access is allowed.
  BlockMemory(const Launch& launch, std::size_t sites, std::size_t shared_margin)
      : launch_(launch),
        sites_(sites),
        stretches_(stretches_of(launch)),
        shared_storage_(shared_bytes() + 2 * shared_margin + cache_line),
        shared_(host_pointer(round_up(reinterpret_cast<std::uintptr_t>(&shared_storage_[shared_margin]), cache_line)),
                shared_bytes()),
        kernel_frame_(launch.plan().kernel().frame.size),
        stack_size_(round_up(kernel_frame_, 16)),
        local_(allocate_zeroed(stack_size_ * launch.threads())) {}

  /// False if the process had no memory for it.
  [[nodiscard]] bool exists() const { return local_ != nullptr; }

  /// For the next block.
  void restart() {
    if (launch_.plan().shared.uses_reserved_bytes)
      std::fill_n(shared_.begin(), ops::reserved_shared_bytes, std::byte{});
    stack_tops_.clear();
  }

  [[nodiscard, gnu::always_inline]] const Window& window(std::uint32_t site) const { return first_site_[site].window; }

  [[nodiscard]] const Site& site(std::uint32_t number) const { return sites_[number]; }
  [[nodiscard]] const Launch& launch() const { return launch_; }

  /// Null if the access is not allowed. Otherwise the site's window is of the same memory.
  std::byte* reach(std::uint32_t site_number, const Access& access) {
    Site& site = sites_[site_number];
    if (site.space != access.space || !as_seen_by(access.thread, site.window).holds(access.address, access.size))
      site = locate(access);
    const Window window = as_seen_by(access.thread, site.window);
    const bool allowed = window.holds(access.address, access.size) && window.allows(access.action) &&
                         (access.address & (access.alignment - 1)) == 0;
    if (!allowed) site = {};
    return allowed ? window.at(access.address, access.thread) : nullptr;
  }

  /// A thread's local memory reaches beyond the kernel's frame, to the top of its stack.
  [[nodiscard]] Window as_seen_by(unsigned thread, Window window) const {
    if (window.actual == ptx::Space::local) window.size = stack_top(thread);
    return window;
  }

  /// The window that holds the address, or else the closest one.
  [[nodiscard, gnu::noinline]] Site locate(const Access& access) const {
    const ops::ConstantBank& bank = launch_.plan().image->bank();
    const std::uint64_t origin = ops::window_of(access.space, bank);
    const std::uint64_t generic = access.address + origin;
    ptx::Space actual = ops::space_of(generic, bank);
    if (access.space == ptx::Space::global && actual != ptx::Space::param) actual = ptx::Space::global;
    if (access.space == ptx::Space::local && access.address >= 2 * ops::kernel_parameters) actual = access.space;
    if (access.space == ptx::Space::constant) actual = access.space;
    Site site = locate(actual, generic);
    site.space = access.space;
    site.window.actual = actual;
    site.window.begin -= origin;
    return site;
  }

  /// After a region was freed, or the stacks have moved.
  void forget_sites() { std::ranges::fill(sites_, Site{}); }

  /// The end of a thread's part of its stack, which grows upwards from the kernel's frame.
  [[nodiscard]] std::uint32_t stack_top(unsigned thread) const {
    return stack_tops_.empty() ? kernel_frame_ : stack_tops_[thread];
  }

  /// False if that is beyond the limit, or the memory that is left.
  bool set_stack_top(unsigned thread, std::uint64_t top) {
    if (top > most_stack_bytes) return false;
    if (top > stack_size_ && !grow_stacks(std::min(most_stack_bytes, std::max(2 * stack_size_, round_up(top, 16)))))
      return false;
    if (stack_tops_.empty()) stack_tops_.assign(launch_.threads(), kernel_frame_);
    stack_tops_[thread] = static_cast<std::uint32_t>(top);
    return true;
  }

  /// Unchecked: for the engine's own use of a frame.
  std::byte* stack_of(unsigned thread) { return local_.get() + thread * stack_size_; }
  std::span<std::byte> shared() { return shared_; }

 private:
  /// At generic addresses.
  [[nodiscard]] Site locate(ptx::Space space, std::uint64_t address) const {
    const auto window = [](std::uint64_t begin, std::uint64_t size, const std::byte* host) {
      return Window{.begin = begin, .size = size, .host = const_cast<std::byte*>(host)};
    };
    Site site;
    if (space == ptx::Space::shared) {
      const SharedLayout::Stretch stretch = nearest_shared(static_cast<std::int32_t>(address - ops::shared_window));
      site.window = window(ops::shared_window + stretch.begin, stretch.size, shared_.data() + stretch.begin);
      site.variable = stretch.variable;
    } else if (space == ptx::Space::local) {
      site.window = window(ops::local_window, kernel_frame_, local_.get());
      site.window.per_thread = stack_size_;
    } else if (space == ptx::Space::param) {
      site.window =
          window(ops::local_window + ops::kernel_parameters, launch_.parameters().size(), launch_.parameters().data());
      site.window.writable = false;
    } else if (std::optional<Region> region = launch_.device().machine.memory->nearest(address)) {
      site.window = window(region->begin, region->size, host_pointer(region->begin));
      site.window.readable = launch_.grid().serial < region->freed_at;
      site.window.writable = region->writable;
      site.region = std::move(*region);
    }
    return site;
  }

  [[nodiscard]] std::size_t shared_bytes() const {
    return launch_.plan().shared.dynamic_begin + launch_.grid().dynamic_shared_bytes;
  }

  static std::vector<SharedLayout::Stretch> stretches_of(const Launch& launch) {
    std::vector<SharedLayout::Stretch> stretches = launch.plan().shared.stretches;
    stretches.back().size += launch.grid().dynamic_shared_bytes;
    if (stretches.size() > 1 && stretches.back().size == 0 && stretches.back().variable == nullptr)
      stretches.pop_back();
    return stretches;
  }

  [[nodiscard]] SharedLayout::Stretch nearest_shared(std::int64_t address) const {
    return std::ranges::min(stretches_, {}, [&](const SharedLayout::Stretch& stretch) {
      return std::max(stretch.begin - address, address - stretch.begin - stretch.size + 1);
    });
  }

  bool grow_stacks(std::uint64_t size) {
    Zeroed grown = allocate_zeroed(size * launch_.threads());
    if (!grown) return false;
    for (unsigned thread = 0; thread < launch_.threads(); ++thread) {
      std::copy_n(stack_of(thread), stack_top(thread), grown.get() + thread * size);
    }
    local_ = std::move(grown);
    stack_size_ = size;
    forget_sites();
    return true;
  }

  const Launch& launch_;
  std::vector<Site> sites_;
  const Site* first_site_ = sites_.data();
  std::vector<SharedLayout::Stretch> stretches_;
  std::vector<std::byte> shared_storage_;
  std::span<std::byte> shared_;
  std::uint32_t kernel_frame_;
  std::uint64_t stack_size_;
  Zeroed local_;
  std::vector<std::uint32_t> stack_tops_;  // Empty while all are at the end of the kernel's frame.
};

}  // namespace gpux::detail::host
