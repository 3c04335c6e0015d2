// What a platform's options and the environment ask of profiling, and the profiler that does it.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <gpux/core/environment.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/message.hpp>
#include <gpux/profile/event_profiler.hpp>
#include <gpux/profile/trace.hpp>
#include <gpux/profile/trace_file.hpp>

namespace gpux::detail::profile {

struct Settings {
  static Expected<Settings> from(bool wants_totals, const std::optional<std::filesystem::path>& trace) {
    const std::filesystem::path path = trace ? *trace : environment("GPUX_TRACE");
    if (path.empty()) return Settings{wants_totals};
    Expected<TraceFile> opened = TraceFile::open(path);
    if (!opened) return in_context(opened.error(), trace ? "open" : "open: GPUX_TRACE");
    return Settings{true, std::move(*opened)};
  }

  bool is_on = false;
  std::optional<TraceFile> file{};
};

/// Null if profiling is off.
template <class B>
Expected<std::unique_ptr<Profiler<B>>> make_profiler(const Settings& settings, typename B::Device& device, int ordinal,
                                                     ErrorLog& errors) {
  std::unique_ptr<Profiler<B>> profiler;
  if (!settings.is_on) return profiler;
  std::optional<Trace> trace;
  if (settings.file) {
    GPUX_TRY(trace, Trace::open(*settings.file, concat(B::name, " device ", ordinal, " (", device.info().name, ')')));
  }
  GPUX_TRY(guard(Errc::out_of_memory, "cannot start profiling",
                 [&] { profiler = std::make_unique<EventProfiler<B>>(device, errors, std::move(trace)); }));
  return profiler;
}

}  // namespace gpux::detail::profile
