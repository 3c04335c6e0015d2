// Where the cache is and how large it may grow, as the environment says.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <sys/stat.h>
#include <unistd.h>

#include <gpux/core/environment.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/size.hpp>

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

inline Expected<std::uint64_t> parse_size(std::string_view text) {
  if (const auto bytes = size_in(text)) return *bytes;
  return failure(Errc::invalid_argument, "GPUX_CACHE_SIZE is '", text, "', but must be a size such as 500M or 2G");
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
