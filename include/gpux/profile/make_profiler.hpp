// Defines what interface.hpp declares: here, or in the library under GPUX_PRECOMPILED.
#pragma once

#include <gpux/profile/interface.hpp>

#ifdef GPUX_DETAIL_DEFINES_ENTRIES

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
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
