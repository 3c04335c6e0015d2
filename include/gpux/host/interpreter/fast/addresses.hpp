// Checks the addresses of all of a step's threads against one window, and turns them into the host's.
#pragma once

#include <cstddef>
#include <cstdint>

#include <gpux/core/unroll.hpp>
#include <gpux/host/interpreter/affine.hpp>
#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/fast/elementwise.hpp>

namespace gpux::detail::host::interpreter::fast {

/// Has the step's site look at the memory that the first active thread accesses.
[[gnu::noinline]] inline void refresh_site(Block& block, const Step& step, unsigned size, Action action) {
  const unsigned thread = block.paths.active().first();
  block.memory.reach(step.site, {thread, step.space, block.registers.read(step.in[0], thread), size, size, action});
}

/// Host addresses that are affine.
struct Rows {
  Affine addresses;
  bool is_global;

  [[nodiscard]] GPUX_DETAIL_INLINE std::byte* of(const Run& run) const {
    return host_pointer(addresses.at(run.column, run.row));
  }
};

/// One check for the whole block. False if the addresses are not affine, or the box around them is not in bounds.
GPUX_DETAIL_HOT inline bool find_rows(Block& block, const Step& step, unsigned size, Action action, Rows& rows) {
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
    refresh_site(block, step, size, action);
    if (!window.holds(lowest, span)) return false;
  }
  const Bits shift = reinterpret_cast<std::uintptr_t>(window.host) - window.begin;
  rows.addresses = extent.value + Affine{shift, window.per_thread, window.per_thread * block.shape.width};
  rows.is_global = window.actual == ptx::Space::global;
  return true;
}

/// Fills in the active threads' host addresses. False unless all lie in the site's window and are aligned.
template <class Lane>
GPUX_DETAIL_VECTOR bool translate(const Block& block, const Step& step, const Source& source, unsigned size,
                                  Bits* pointers) {
  const Window window = block.memory.window(step.site);
  if (window.size < size) return false;
  const Wide offset = splat<Wide>(step.offset);
  const Wide significant = splat<Wide>(ops::has_short_addresses(step.space) ? 0xFFFF'FFFF : ~Bits{0});
  const Wide first_threads =
      splat<Wide>(reinterpret_cast<std::uintptr_t>(window.host)) + Wide{0, 1, 2, 3} * window.per_thread;
  const ThreadSet& active = block.paths.active();
  for (const unsigned warp : active.warps()) {
    Wide host = first_threads + window.per_thread * warp * warp_size;
    const std::byte* addresses = source.of(warp);
    std::uint32_t strays = 0;
    GPUX_DETAIL_UNROLL(8)
    for (unsigned lane = 0; lane < warp_size; lane += lanes_in<Wide>, host += lanes_in<Wide> * window.per_thread) {
      const Wide address =
          (__builtin_convertvector(load<Vector<Lane, 4>>(addresses + lane * sizeof(Lane)), Wide) + offset) &
          significant;
      const Wide within = address - window.begin;
      // Each of the three is negative if the access starts too early, ends too late, or is not aligned.
      strays |= top_bits(within | (window.size - size - within) | (0 - (address & (size - 1)))) << lane;
      store(pointers + std::size_t{warp} * warp_size + lane, host + within);
    }
    if ((strays & active.mask()[warp]) != 0) return false;
  }
  return true;
}

/// The host address of each active thread, in the spare register. Null unless one window allows all the accesses.
GPUX_DETAIL_VECTOR inline const Bits* find_pointers(Block& block, const Step& step, unsigned size, Action action) {
  Copies copies;
  const Source source = source_of(block.registers, step.a, step.a_width, copies);
  Bits* pointers = block.registers[spare_slot(Width::wide)].lanes<Bits>();
  const auto attempt = step.a_width == Width::wide ? translate<Bits> : translate<std::uint32_t>;
  if (attempt(block, step, source, size, pointers)) return pointers;
  refresh_site(block, step, size, action);
  return attempt(block, step, source, size, pointers) ? pointers : nullptr;
}

}  // namespace gpux::detail::host::interpreter::fast
