// All that the public templates ask of profile/. Each backend's header brings the definitions, from make_profiler.hpp.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/precompiled.hpp>
#include <gpux/profile/probe.hpp>
#include <gpux/profile/timers.hpp>

namespace gpux::detail::profile {

/// The file that a platform's option or else the environment names, made and found to be usable. Empty for none.
GPUX_DETAIL_ENTRY Expected<std::filesystem::path> prepare_trace(const std::optional<std::filesystem::path>& option);

/// `trace` is what the above gave, and `name` the device's there.
GPUX_DETAIL_ENTRY Expected<std::unique_ptr<Profiler>> make_profiler(std::unique_ptr<DeviceTimer> device,
                                                                    ErrorLog& errors,
                                                                    const std::filesystem::path& trace,
                                                                    std::string_view name);

}  // namespace gpux::detail::profile
