#include "cache.hpp"

#include <array>
#include <cstdint>
#include <ostream>
#include <string>

#include <gpux/compile/cache/disk_store.hpp>
#include <gpux/compile/cache/settings.hpp>
#include <gpux/core/message.hpp>

namespace gpux::command {
namespace {

namespace cache = detail::cache;

/// "12 bytes", "1.5 MiB".
std::string size_in_words(std::uint64_t bytes) {
  if (bytes < 1024) return detail::counted(bytes, "byte");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= std::uint64_t{1024} * 1024; bytes /= 1024) ++unit;
  const std::uint64_t tenths = (bytes * 10 + 512) / 1024;
  return detail::concat(tenths / 10, '.', tenths % 10, ' ', units.at(unit));
}

/// The cache on disk, even while GPUX_CACHE keeps programs from using it.
Expected<cache::DiskStore> find_store(const cache::Settings& settings) {
  const std::string folder = cache::default_folder();
  if (folder.empty()) {
    return detail::failure(Errc::not_found,
                           "there is no cache on disk, since neither XDG_CACHE_HOME nor HOME names a folder of this "
                           "user; set GPUX_CACHE_DIR");
  }
  return cache::DiskStore(folder, settings.disk_bytes);
}

}  // namespace

Status show_cache(std::ostream& out) {
  GPUX_TRY(const cache::Settings settings, cache::settings_from_environment());
  GPUX_TRY(const cache::DiskStore store, find_store(settings));
  GPUX_TRY(const cache::Usage usage, store.usage());
  out << "folder   " << store.path() << (settings.folder.empty() ? " (turned off by GPUX_CACHE)" : "") << '\n'
      << "entries  " << usage.entries << '\n'
      << "size     " << size_in_words(usage.bytes) << '\n'
      << "limit    " << size_in_words(settings.disk_bytes) << '\n';
  return {};
}

Status clear_cache(std::ostream& out) {
  GPUX_TRY(const cache::DiskStore store, find_store({}));
  const Expected<cache::Usage> removed = store.clear();
  if (!removed) return detail::in_context(removed.error(), "clearing ", store.path());
  out << "removed " << removed->entries << (removed->entries == 1 ? " entry (" : " entries (")
      << size_in_words(removed->bytes) << ") from " << store.path() << '\n';
  return {};
}

}  // namespace gpux::command
