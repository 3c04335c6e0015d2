// Says what memory an access was meant for, and why it is not allowed.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include <gpux/core/demangled.hpp>
#include <gpux/host/kernel/block_memory.hpp>
#include <gpux/host/kernel/report.hpp>

namespace gpux::detail::host {

/// The first of the kernel's arguments that is, or holds, a pointer into `region`.
inline std::optional<int> argument_for(const Launch& launch, const Region& region) {
  const Routine& kernel = launch.plan().kernel();
  int number = 0;
  for (const ptx::Parameter& parameter : kernel.function.parameters) {
    ++number;
    const std::uint64_t begin = kernel.frame.addresses[parameter.index] - ops::kernel_parameters;
    for (std::uint64_t at = begin; at + 8 <= begin + kernel.function.variables[parameter.index].size; at += 8) {
      std::uint64_t address = 0;
      std::memcpy(&address, &launch.parameters()[at], 8);
      if (address - region.begin <= region.size) return number;
    }
  }
  return std::nullopt;
}

inline Finding::Memory memory_of(const Launch& launch, const Region& region, std::uint64_t address) {
  return {region.name, region.size, static_cast<std::int64_t>(address - region.begin), argument_for(launch, region)};
}

/// What holds the address, or else lies closest. Empty if nothing is near.
inline std::optional<Finding::Memory> memory_of(const BlockMemory& memory, const Access& access) {
  constexpr std::int64_t far_away = std::int64_t{1} << 32;
  const Site site = memory.locate(access);
  const Window window = memory.as_seen_by(access.thread, site.window);
  Finding::Memory found{.size = window.size, .offset = static_cast<std::int64_t>(access.address - window.begin)};
  if (window.actual == ptx::Space::local || window.actual == ptx::Space::param || window.actual == ptx::Space::shared) {
    found.offset = static_cast<std::int32_t>(found.offset);
    found.name =
        window.actual == ptx::Space::param ? "parameter memory" : std::string(name_of(window.actual)) + " memory";
    if (site.variable != nullptr)
      found.name =
          site.variable->size == 0 ? "dynamic shared memory" : "shared variable " + demangled(site.variable->name);
    return found;
  }
  if (window.host == nullptr || found.offset < -far_away ||
      found.offset > static_cast<std::int64_t>(window.size) + far_away)
    return std::nullopt;
  return memory_of(memory.launch(), site.region, site.region.begin + static_cast<std::uint64_t>(found.offset));
}

/// For an access that `BlockMemory::reach` has refused.
inline Fault explain(const BlockMemory& memory, const Access& access) {
  const std::optional<Finding::Memory> near = memory_of(memory, access);
  if (!near) {
    const char* kind = access.address < 4096 ? " at the null address " : " at address ";
    return {FaultKind::out_of_bounds,
            describe(access.action, access.size) + kind + hexadecimal(access.address) + ", far from any buffer"};
  }
  const Window window = memory.as_seen_by(access.thread, memory.locate(access).window);
  Fault fault{FaultKind::out_of_bounds, describe(access.action, access.size, *near), near};
  if (!window.readable) {
    fault.what = "use after free: " + fault.what + ", which was freed";
  } else if (window.holds(access.address, access.size) && window.allows(access.action)) {
    fault.kind = FaultKind::misaligned;
    fault.what += ", which is not aligned to " + counted(access.alignment, "byte");
  } else if (window.holds(access.address, access.size)) {
    fault.what += window.writable ? ", which has no atomics" : ", which is read-only";
  }
  return fault;
}

}  // namespace gpux::detail::host
