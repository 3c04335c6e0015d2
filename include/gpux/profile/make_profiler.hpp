// Makes a device's profiler: compiled here, or in the library under GPUX_PRECOMPILED.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/profile/probe.hpp>
#include <gpux/profile/timers.hpp>

#if defined(GPUX_BUILDING_LIBRARY)
#define GPUX_DETAIL_ENTRY [[gnu::used, gnu::visibility("default")]] inline
#elif defined(GPUX_PRECOMPILED)
#define GPUX_DETAIL_ENTRY
#else
#define GPUX_DETAIL_ENTRY inline
#endif

namespace gpux::detail::profile {

/// The file that a platform's option or else the environment names, made and found to be usable. Empty for none.
GPUX_DETAIL_ENTRY Expected<std::filesystem::path> prepare_trace(const std::optional<std::filesystem::path>& option);

/// `trace` is what the above gave, and `name` the device's there.
GPUX_DETAIL_ENTRY Expected<std::unique_ptr<Profiler>> make_profiler(std::unique_ptr<DeviceTimer> device,
                                                                    ErrorLog& errors,
                                                                    const std::filesystem::path& trace,
                                                                    std::string_view name);

}  // namespace gpux::detail::profile

#undef GPUX_DETAIL_ENTRY

#if !defined(GPUX_PRECOMPILED) || defined(GPUX_BUILDING_LIBRARY)

#include <utility>

#include <gpux/core/environment.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/message.hpp>
#include <gpux/profile/event_profiler.hpp>
#include <gpux/profile/trace.hpp>
#include <gpux/profile/trace_file.hpp>

namespace gpux::detail::profile {

inline Expected<std::filesystem::path> prepare_trace(const std::optional<std::filesystem::path>& option) {
  const std::filesystem::path path = option ? *option : environment("GPUX_TRACE");
  if (path.empty()) return path;
  const Expected<TraceFile> file = TraceFile::open(path);
  if (!file) return in_context(file.error(), option ? "open" : "open: GPUX_TRACE");
  return file->path();
}

inline Expected<std::unique_ptr<Profiler>> make_profiler(std::unique_ptr<DeviceTimer> device, ErrorLog& errors,
                                                         const std::filesystem::path& trace, std::string_view name) {
  std::optional<Trace> opened;
  if (!trace.empty()) {
    GPUX_TRY(TraceFile file, TraceFile::open(trace));
    GPUX_TRY(opened, Trace::open(std::move(file), name));
  }
  std::unique_ptr<Profiler> profiler;
  GPUX_TRY(guard(Errc::out_of_memory, "cannot start profiling",
                 [&] { profiler = std::make_unique<EventProfiler>(std::move(device), errors, std::move(opened)); }));
  return profiler;
}

}  // namespace gpux::detail::profile

#endif
