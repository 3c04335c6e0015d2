// Where the cache is and how large it may grow, as the environment says.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <sys/stat.h>
#include <unistd.h>

#include <gpux/core/environment.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::cache {

struct Settings {
  std::string folder{};  ///< Empty: nothing is kept on disk.
  std::uint64_t disk_bytes = std::uint64_t{1} << 30U;
  std::size_t memory_bytes = std::size_t{64} << 20U;

  bool operator==(const Settings&) const = default;
};

/// Under `sudo -E` root has another user's variables, and folders that it made there would lock that user out.
inline bool is_usable_base(const std::string& folder) {
  struct stat status{};
  return folder.starts_with('/') && (geteuid() != 0 || stat(folder.c_str(), &status) != 0 || status.st_uid == 0);
}

inline std::string default_folder() {
  if (const auto named = environment("GPUX_CACHE_DIR"); !named.empty()) return std::string(named);
  if (const std::string caches(environment("XDG_CACHE_HOME")); is_usable_base(caches)) return caches + "/gpux";
  if (const std::string home(environment("HOME")); is_usable_base(home)) return home + "/.cache/gpux";
  return "";
}

/// Reads "4096", "500M" or "2GiB". Every unit is a power of 1024.
inline Expected<std::uint64_t> parse_size(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  std::string_view unit = text.substr(static_cast<std::size_t>(end - text.data()));
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  std::size_t shift = 0;
  if (const std::size_t letter = std::string_view("KkMmGgTt").find_first_of(unit.substr(0, 1));
      letter != std::string_view::npos) {
    shift = 10 * (letter / 2 + 1);
    unit.remove_prefix(unit.substr(1) == "iB" ? 2 : 1);
  }
  if (error != std::errc{} || (!unit.empty() && unit != "B") ||
      count > std::numeric_limits<std::uint64_t>::max() >> shift) {
    return failure(Errc::invalid_argument, "GPUX_CACHE_SIZE is '", text, "', but must be a size such as 500M or 2G");
  }
  return count << shift;
}

inline Expected<Settings> settings_from_environment() {
  Settings settings;
  const std::string_view mode = environment("GPUX_CACHE");
  if (mode.empty() || mode == "on" || mode == "1") {
    settings.folder = default_folder();
  } else if (mode == "off" || mode == "0") {
    settings.memory_bytes = 0;
  } else if (mode != "memory") {
    return failure(Errc::invalid_argument, "GPUX_CACHE is '", mode, "', but must be on, memory or off");
  }
  if (const std::string_view size = environment("GPUX_CACHE_SIZE"); !size.empty()) {
    GPUX_TRY(settings.disk_bytes, parse_size(size));
  }
  return settings;
}

}  // namespace gpux::detail::cache
