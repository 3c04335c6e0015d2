// The cache's entries on disk, a file each, shared by the user's processes and bounded in total size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/cache/digest.hpp>
#include <gpux/compile/cache/private_folder.hpp>
#include <gpux/compile/cache/record.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/round_up.hpp>

namespace gpux::detail::cache {

struct Usage {
  std::size_t entries = 0;
  std::uint64_t bytes = 0;
};

/// Keeps nothing open between calls, so the folder may be deleted at any time.
class DiskStore {
 public:
  /// Each user has a private folder inside `root`, which may itself be shared.
  DiskStore(const std::string& root, std::uint64_t limit) : path_(concat(root, "/user-", geteuid())), limit_(limit) {}

  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] std::optional<std::string> get(const Digest& key) const {
    const Expected<PrivateFolder> folder = PrivateFolder::open(path_);
    return folder ? folder->read(key.hex(), largest_entry) : std::nullopt;
  }

  /// False if it could not be kept.
  bool put(const Digest& key, std::string_view bytes) const {  // NOLINT(modernize-use-nodiscard)
    const std::uint64_t needed = in_blocks(PrivateFolder::header_bytes + bytes.size());
    if (needed + block > std::min(limit_, largest_entry)) return false;
    const Expected<PrivateFolder> folder = PrivateFolder::create(path_);
    if (!folder) return false;
    const PrivateFolder::Turn turn(*folder);
    return turn && reserve(*folder, needed) && folder->write(key.hex(), bytes);
  }

  [[nodiscard]] Expected<Usage> usage() const {
    const Expected<PrivateFolder> folder = PrivateFolder::open(path_);
    if (!folder) return empty_if_absent(folder.error());
    return usage_of(list(*folder));
  }

  /// Removes only what gpux wrote, and says how much that was.
  [[nodiscard]] Expected<Usage> clear() const {
    const Expected<PrivateFolder> folder = PrivateFolder::open(path_);
    if (!folder) return empty_if_absent(folder.error());
    const PrivateFolder::Turn turn(*folder);  // Without it, a writer may lose its entry; no more.
    const std::vector<Entry> entries = list(*folder);
    GPUX_TRY(folder->remove(tally));
    GPUX_TRY(folder->remove(PrivateFolder::unfinished));
    for (const Entry& entry : entries) GPUX_TRY(folder->remove(entry.name));
    return usage_of(entries);
  }

 private:
  struct Entry {
    std::int64_t last_use;
    std::uint64_t bytes;
    std::string name;
  };

  static constexpr std::uint64_t block = 4096;
  static constexpr std::uint64_t largest_entry = std::uint64_t{1} << 30U;

  /// A file that holds the entries' total size or more, which spares most writers from listing the folder.
  static constexpr const char* tally = "tally";

  static std::uint64_t in_blocks(std::uint64_t bytes) { return round_up(bytes, block); }

  static Expected<Usage> empty_if_absent(const Error& error) {
    if (error.code() == Errc::not_found) return Usage{};
    return error;
  }

  static std::vector<Entry> list(const PrivateFolder& folder) {
    std::vector<Entry> entries;
    for (std::string& name : folder.names()) {
      if (name.size() != 2 * sizeof(Digest) || name.find_first_not_of("0123456789abcdef") != std::string::npos)
        continue;
      if (const std::optional<FileStatus> status = folder.status(name)) {
        const auto size = static_cast<std::uint64_t>(status->st_size);
        entries.push_back({nanoseconds(status->st_mtim), in_blocks(size), std::move(name)});
      }
    }
    return entries;
  }

  static Usage usage_of(const std::vector<Entry>& entries) {
    Usage usage{.entries = entries.size()};
    for (const Entry& entry : entries) usage.bytes += entry.bytes;
    return usage;
  }

  /// Removes the entries used longest ago until at most `target` bytes are left, and gives what is left.
  static std::uint64_t shrink(const PrivateFolder& folder, std::vector<Entry> entries, std::uint64_t target) {
    std::uint64_t used = usage_of(entries).bytes;
    std::ranges::sort(entries, [](const Entry& a, const Entry& b) { return a.last_use < b.last_use; });
    for (auto entry = entries.begin(); entry != entries.end() && used > target; ++entry) {
      if (folder.remove(entry->name)) used -= entry->bytes;
    }
    return used;
  }

  /// Counts an entry before it is written, so that a killed writer leaves the tally too high and never too low.
  [[nodiscard]] bool reserve(const PrivateFolder& folder, std::uint64_t needed) const {
    const std::uint64_t room = limit_ - block - needed;  // The tally takes a block.
    const std::string counted = folder.read(tally, block).value_or("");
    std::string_view rest = counted;
    std::optional<std::uint64_t> used = take_number(rest);
    if (!used || *used > room) {
      std::vector<Entry> entries = list(folder);
      used = usage_of(entries).bytes;
      // Freeing a tenth more than is needed keeps a full cache from being listed by every writer.
      if (*used > room) used = shrink(folder, std::move(entries), room - room / 10);
    }
    // A file system may flush a file that is renamed over another, which takes milliseconds.
    return *used <= room && folder.remove(tally) && folder.write(tally, bytes_of(*used + needed));
  }

  std::string path_;
  std::uint64_t limit_;
};

}  // namespace gpux::detail::cache
