// Turns the addresses of a step's threads into host pointers: all at once if they are affine, or else one by one.
#pragma once

#include <cstddef>
#include <cstdint>

#include <gpux/host/interpreter/affine.hpp>
#include <gpux/host/interpreter/block.hpp>

namespace gpux::detail::host::interpreter::fast {

/// Host addresses that are affine, and in bounds for all active threads.
struct Rows {
  Affine addresses;

  [[nodiscard]] GPUX_DETAIL_INLINE std::byte* of(const Run& run) const {
    return host_pointer(addresses.at(run.column, run.row));
  }
};

/// Has the step's site look at the memory that the first active thread accesses.
[[gnu::noinline]] inline void refresh_site(Block& block, const Step& step, unsigned size, Intent intent) {
  const ThreadSet& active = block.paths.active();
  const Run& run = *active.runs().begin();
  Bits address = block.registers[step.a].affine.at(run.column, run.row) + step.offset;
  if (ops::has_short_addresses(step.space)) address = extend<std::uint32_t>(address);
  block.memory.reach(step.site, {run.first, step.space, address, size, size, intent});
}

/// One check for the whole block. If it fails, the threads must be checked one by one.
GPUX_DETAIL_INLINE bool find_rows(Block& block, const Step& step, unsigned size, Intent intent, Rows& rows) {
  const Register& reg = block.registers[step.a];
  if (reg.form == Form::varying) return false;
  const Affine address = reg.affine + Affine{step.offset};
  const Box& box = block.paths.active().box();
  const Extent extent =
      ops::has_short_addresses(step.space) ? extent_of<std::uint32_t>(address, box) : extent_of<Bits>(address, box);
  if (!extent.is_exact || ((address.base | address.per_column | address.per_row) & (size - 1)) != 0) return false;

  const auto lowest = static_cast<Bits>(extent.lowest);
  const Bits span = static_cast<Bits>(extent.highest) - lowest + size;
  const Window& window = block.memory.window(step.site);
  if (!window.holds(lowest, span)) [[unlikely]] {
    refresh_site(block, step, size, intent);
    if (!window.holds(lowest, span)) return false;
  }
  const Bits shift = reinterpret_cast<std::uintptr_t>(window.host) - window.begin;
  rows.addresses = extent.value + Affine{shift, window.per_thread, window.per_thread * block.shape.width};
  return true;
}

/// Checks each thread's access against the site's window.
class Scatter {
 public:
  GPUX_DETAIL_INLINE Scatter(Block& block, const Step& step, unsigned size, Intent intent)
      : block_(block), step_(step), size_(size), intent_(intent), offset_(step.offset) {
    Register& reg = block.registers[step.a];
    if (reg.form == Form::uniform) {
      offset_ += reg.affine.base;
    } else {
      block.registers.expand(reg);
      lanes_ = reg.lanes<std::byte>();
      stride_ = reg.width == Width::wide ? 8 : 4;
    }
    if (ops::has_short_addresses(step.space)) significant_ = 0xFFFF'FFFF;
    read_window();
  }

  /// Null after a fault.
  GPUX_DETAIL_INLINE std::byte* of(unsigned thread) {
    Bits address = 0;  // Above a narrow lane lies the next, or its slot's spare line.
    __builtin_memcpy(&address, lanes_ + thread * stride_, sizeof address);
    address = (address + offset_) & significant_;
    if (address - begin_ < starts_ && (address & (size_ - 1)) == 0) [[likely]] {
      return host_pointer(address + shift_ + thread * per_thread_);
    }
    std::byte* bytes = block_.reach(step_, {thread, step_.space, address, size_, size_, intent_});
    read_window();
    return bytes;
  }

  /// Of the last access.
  [[nodiscard]] GPUX_DETAIL_INLINE bool is_shared() const { return is_shared_; }

 private:
  GPUX_DETAIL_INLINE void read_window() {
    const Window& window = block_.memory.window(step_.site);
    begin_ = window.begin;
    starts_ = window.size < size_ ? 0 : window.size - size_ + 1;
    shift_ = reinterpret_cast<std::uintptr_t>(window.host) - window.begin;
    per_thread_ = window.per_thread;
    is_shared_ = window.actual == ptx::Space::shared;
  }

  static constexpr Bits zero = 0;

  Block& block_;
  const Step& step_;
  unsigned size_;
  Intent intent_;
  const std::byte* lanes_ = reinterpret_cast<const std::byte*>(&zero);
  std::size_t stride_ = 0;
  Bits offset_;
  Bits significant_ = ~Bits{0};
  Bits begin_ = 0;
  Bits starts_ = 0;  // How many addresses from `begin_` on can start an access.
  Bits shift_ = 0;
  Bits per_thread_ = 0;
  bool is_shared_ = false;
};

}  // namespace gpux::detail::host::interpreter::fast
