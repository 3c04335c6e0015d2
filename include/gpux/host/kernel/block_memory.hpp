// The memory that one block can reach, and the one place that decides whether an access lies within it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gpux/host/kernel/launch.hpp>
#include <gpux/host/kernel/limits.hpp>
#include <gpux/host/kernel/report.hpp>
#include <gpux/host/ops/address.hpp>

namespace gpux::detail::host {

enum class Intent : std::uint8_t { read, write, update };

struct Access {
  unsigned thread;
  ptx::Space space;
  std::uint64_t address;
  std::uint64_t size;
  unsigned alignment;
  Intent intent;
};

/// Addresses of one state space that lie together in the host's memory.
struct Window {
  std::uint64_t begin = 0;
  std::uint64_t size = 0;
  std::byte* host = nullptr;               ///< Where `begin` lies for thread 0.
  std::uint64_t per_thread = 0;            ///< Each thread has its own local memory, at the same addresses.
  ptx::Space actual = ptx::Space::global;  ///< Never generic.
  bool writable = true;

  [[nodiscard, gnu::always_inline]] bool holds(std::uint64_t address, std::uint64_t bytes) const {
    return address - begin < size && bytes <= size - (address - begin);
  }
  [[nodiscard, gnu::always_inline]] std::byte* at(std::uint64_t address, unsigned thread) const {
    return host + (address - begin + thread * per_thread);
  }
  [[nodiscard]] bool allows(Intent intent) const {
    return intent == Intent::read || (writable && (intent == Intent::write || actual != ptx::Space::local));
  }
};

/// The window that an instruction used last, and most likely uses next. Every thread may touch all of it.
struct Site {
  Window window{};
  ptx::Space space = ptx::Space::generic;
  std::shared_ptr<const void> storage{};
};

class BlockMemory {
 public:
  BlockMemory(const Launch& launch, std::size_t sites)
      : launch_(launch),
        sites_(sites),
        shared_(launch.plan().shared.dynamic_begin + launch.grid().dynamic_shared_bytes),
        kernel_frame_(launch.plan().kernel().frame_size),
        stack_size_(align_up(kernel_frame_, 16)),
        local_(stack_size_ * launch.threads()) {}

  /// For the next block.
  void restart() {
    if (launch_.plan().shared.begin == 0) std::fill_n(shared_.begin(), ops::reserved_shared_bytes, std::byte{});
    stack_tops_.clear();
  }

  [[nodiscard, gnu::always_inline]] const Window& window(std::uint32_t site) const { return first_site_[site].window; }

  /// Null if the access is not allowed; `explain` then says why. Otherwise the site's window is of the same memory.
  std::byte* reach(std::uint32_t site_number, const Access& access) {
    Site& site = sites_[site_number];
    if (site.space != access.space || !site.window.holds(access.address, access.size)) site = locate(access);
    Window window = site.window;
    if (window.actual == ptx::Space::local) window.size = stack_top(access.thread);
    const bool allowed = window.holds(access.address, access.size) && window.allows(access.intent) &&
                         access.address % access.alignment == 0;
    if (!allowed) site = {};
    return allowed ? window.at(access.address, access.thread) : nullptr;
  }

  [[nodiscard]] std::pair<FaultKind, std::string> explain(const Access& access) const {
    Window window = locate(access).window;
    if (window.actual == ptx::Space::local) window.size = stack_top(access.thread);
    const char* verb = access.intent == Intent::read    ? "read"
                       : access.intent == Intent::write ? "write"
                                                        : "atomic update";
    const std::string what = verb + (" of " + counted(access.size, "byte"));
    const std::string memory = describe_memory(access, window);
    const std::string place = " at offset " + std::to_string(access.address - window.begin) + " of " + memory;
    if (window.holds(access.address, access.size)) {
      if (!window.writable && access.intent != Intent::read)
        return {FaultKind::out_of_bounds, what + place + ", which is read-only"};
      if (!window.allows(access.intent)) return {FaultKind::out_of_bounds, what + place + ", which has no atomics"};
      return {FaultKind::misaligned, what + place + ", which is not aligned to " + counted(access.alignment, "byte")};
    }
    const std::uint64_t distance =
        access.address < window.begin
            ? window.begin - access.address
            : access.address - window.begin - std::min(window.size, access.address - window.begin);
    if (window.actual == ptx::Space::global && (window.host == nullptr || distance > far_away)) {
      return {FaultKind::out_of_bounds, what + " at " + (access.address < 4096 ? "the null address " : "address ") +
                                            hexadecimal(access.address) + ", far from any buffer"};
    }
    return {FaultKind::out_of_bounds, what + ", " + describe_miss(access.address, window.begin, window.size) + memory};
  }

  /// After a region was freed, or the stacks have moved.
  void forget_sites() { std::ranges::fill(sites_, Site{}); }

  /// The end of a thread's part of its stack, which grows upwards from the kernel's frame.
  [[nodiscard]] std::uint32_t stack_top(unsigned thread) const {
    return stack_tops_.empty() ? kernel_frame_ : stack_tops_[thread];
  }

  /// False if that is beyond the limit.
  bool set_stack_top(unsigned thread, std::uint64_t top) {
    if (top > most_stack_bytes) return false;
    if (top > stack_size_) grow_stacks(std::min(most_stack_bytes, std::max(2 * stack_size_, align_up(top, 16))));
    if (stack_tops_.empty()) stack_tops_.assign(launch_.threads(), kernel_frame_);
    stack_tops_[thread] = static_cast<std::uint32_t>(top);
    return true;
  }

  /// Unchecked: for the engine's own use of a frame.
  std::byte* stack_of(unsigned thread) { return local_.data() + thread * stack_size_; }
  std::byte* shared() { return shared_.data(); }

 private:
  static constexpr std::uint64_t far_away = std::uint64_t{1} << 32;

  [[nodiscard]] std::uint64_t origin_of(ptx::Space space) const {
    return ops::window_of(space, launch_.plan().image->bank());
  }

  /// The window that holds the address, or else the closest one.
  [[nodiscard]] Site locate(const Access& access) const {
    const std::uint64_t origin = origin_of(access.space);
    const std::uint64_t generic = access.address + origin;
    ptx::Space actual = ops::space_of(generic, launch_.plan().image->bank());
    if (access.space == ptx::Space::global && actual != ptx::Space::param) actual = ptx::Space::global;
    if (access.space == ptx::Space::constant) actual = access.space;
    const auto site = [&](std::uint64_t begin, std::uint64_t size, const std::byte* host) {
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): `writable` guards the parameters
      return Site{{begin - origin, size, const_cast<std::byte*>(host), actual == ptx::Space::local ? stack_size_ : 0,
                   actual, actual != ptx::Space::param},
                  access.space};
    };
    if (actual == ptx::Space::shared) {
      const std::uint32_t begin = launch_.plan().shared.begin;
      return site(ops::shared_window + begin, shared_.size() - begin, shared_.data() + begin);
    }
    if (actual == ptx::Space::local) return site(ops::local_window, kernel_frame_, local_.data());
    if (actual == ptx::Space::param) {
      return site(ops::local_window + ops::kernel_parameters, launch_.parameters().size(), launch_.parameters().data());
    }
    std::optional<Region> region = launch_.device().machine.memory->nearest(generic);
    if (!region) return site(0, 0, nullptr);
    Site found = site(region->begin, region->size, host_pointer(region->begin));
    found.window.writable = region->writable;
    found.storage = std::move(region->storage);
    return found;
  }

  [[nodiscard]] std::string describe_memory(const Access& access, const Window& window) const {
    const std::string size = counted(window.size, "byte");
    switch (window.actual) {
      case ptx::Space::shared: return "the block's " + size + " of shared memory";
      case ptx::Space::local: return "the thread's " + size + " of local memory";
      case ptx::Space::param: return "the kernel's " + size + " of parameters";
      default: {
        const auto region = launch_.device().machine.memory->nearest(window.begin + origin_of(access.space));
        return region ? describe(launch_, *region) : "a buffer";
      }
    }
  }

  void grow_stacks(std::uint64_t size) {
    std::vector<std::byte> grown(size * launch_.threads());
    for (unsigned thread = 0; thread < launch_.threads(); ++thread) {
      std::copy_n(stack_of(thread), stack_top(thread), grown.data() + thread * size);
    }
    local_ = std::move(grown);
    stack_size_ = size;
    forget_sites();
  }

  const Launch& launch_;
  std::vector<Site> sites_;
  const Site* first_site_ = sites_.data();
  std::vector<std::byte> shared_;
  std::uint32_t kernel_frame_;
  std::uint64_t stack_size_;
  std::vector<std::byte> local_;
  std::vector<std::uint32_t> stack_tops_;  // Empty while all are at the end of the kernel's frame.
};

}  // namespace gpux::detail::host
