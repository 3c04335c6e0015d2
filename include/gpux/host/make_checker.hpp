// Makes a device's checker of commands and its counter of lines: compiled here, or in the library under
// GPUX_PRECOMPILED.
#pragma once

#include <filesystem>
#include <memory>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/precompiled.hpp>
#include <gpux/host/address_space.hpp>
#include <gpux/host/checker.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/health.hpp>

namespace gpux::detail::host {

GPUX_DETAIL_ENTRY std::unique_ptr<DeviceChecker> make_checker(AddressSpace& space, Health& health);
GPUX_DETAIL_ENTRY Expected<decltype(Machine::count_lines)> make_line_counter(const std::filesystem::path& file,
                                                                             const std::shared_ptr<ErrorLog>& errors);

}  // namespace gpux::detail::host

#ifdef GPUX_DETAIL_DEFINES_ENTRIES

#include <span>

#include <gpux/host/check/streams/checked_device.hpp>
#include <gpux/host/coverage.hpp>

namespace gpux::detail::host {

inline std::unique_ptr<DeviceChecker> make_checker(AddressSpace& space, Health& health) {
  return std::make_unique<check::streams::CheckedDevice>(space, health);
}

inline Expected<decltype(Machine::count_lines)> make_line_counter(const std::filesystem::path& file,
                                                                  const std::shared_ptr<ErrorLog>& errors) {
  GPUX_TRY(auto coverage, Coverage::open(file, errors));
  return [coverage](std::span<const LineCount> lines) { coverage->add(lines); };
}

}  // namespace gpux::detail::host

#endif
