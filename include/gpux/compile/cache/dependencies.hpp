// What a compilation found in the file system, and what it did not find; and whether all that is still so.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/cache/digest.hpp>
#include <gpux/compile/cache/files.hpp>
#include <gpux/compile/cache/record.hpp>

namespace gpux::detail::cache {

/// The time as the file system stamps it, which lags by up to a tick of some milliseconds.
inline std::int64_t file_clock() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return nanoseconds(now);
}

/// Waits for a tick, and gives a time that is after every change made so far, and not after any made from now on.
inline std::int64_t separate_past_changes() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  constexpr timespec pause{.tv_sec = 0, .tv_nsec = 500'000};
  for (int round = 0; round < 50 && file_clock() <= nanoseconds(now); ++round) nanosleep(&pause, nullptr);
  return file_clock();
}

/// What is at a path. It is stored as its bytes, and so has no padding.
struct PathState {
  enum class Kind : std::uint32_t { absent, folder, file, other };

  /// Includes the time of the last change, which no tool can set back.
  using Stamp = std::array<std::int64_t, 5>;

  Kind kind = Kind::absent;
  std::uint32_t is_settled = 0;  ///< The file is old enough that another change would give it another stamp.
  Stamp stamp{};
  Digest contents{};

  /// Leaves `contents` unset. `now` is from `file_clock`, and was taken before this call.
  static PathState of(const char* path, std::int64_t now) {
    FileStatus status{};
    if (stat(path, &status) != 0) return {};
    if (!S_ISREG(status.st_mode)) return {.kind = S_ISDIR(status.st_mode) ? Kind::folder : Kind::other};
    // A file system that keeps no fractions may round to two seconds.
    const std::int64_t margin = status.st_ctim.tv_nsec == 0 ? 2 * nanoseconds_per_second : 0;
    return {.kind = Kind::file,
            .is_settled = nanoseconds(status.st_ctim) < now - margin ? 1U : 0U,
            .stamp = {static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino),
                      status.st_size, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)}};
  }
};

inline std::optional<std::string> read_header(const std::string& path) {
  constexpr std::uint64_t largest = std::uint64_t{1} << 30U;
  return OpenFile(AT_FDCWD, path, O_RDONLY).read(largest);
}

class Dependencies {
 public:
  enum class Change {
    none,
    stamps,    ///< A file was touched, copied or restored, and has the contents that it had.
    contents,  ///< A file was edited, came or went.
  };

  void add(std::string path, const PathState& state) { paths_.emplace_back(std::move(path), state); }

  [[nodiscard]] std::vector<std::string> files() const {
    std::vector<std::string> found;
    for (const auto& [path, state] : paths_) {
      if (state.kind == PathState::Kind::file) found.push_back(path);
    }
    return found;
  }

  /// Costs a `stat` for each path, and reads only the files whose stamps leave a doubt. Notes the new stamps.
  Change update() {
    const std::int64_t now = file_clock();
    Change change = Change::none;
    for (auto& [path, old] : paths_) {
      PathState state = PathState::of(path.c_str(), now);
      if (state.kind != old.kind) return Change::contents;
      if (state.kind != PathState::Kind::file || (old.is_settled != 0 && state.stamp == old.stamp)) continue;
      const std::optional<std::string> text = read_header(path);
      if (!text || digest_of(*text) != old.contents) return Change::contents;
      if (state.stamp != old.stamp) change = Change::stamps;
      state.contents = old.contents;
      old = state;
    }
    return change;
  }

  [[nodiscard]] std::string encode() const {
    std::string record;
    for (const auto& [path, state] : paths_) {
      append_field(record, path);
      append_field(record, {reinterpret_cast<const char*>(&state), sizeof state});
    }
    return record;
  }

  static std::optional<Dependencies> decode(std::string_view record) {
    Dependencies decoded;
    while (!record.empty()) {
      const std::optional<std::string_view> path = take_field(record);
      const std::optional<std::string_view> bytes = take_field(record);
      PathState state;
      if (!path || !bytes || bytes->size() != sizeof state) return std::nullopt;
      std::memcpy(&state, bytes->data(), sizeof state);
      decoded.add(std::string(*path), state);
    }
    return decoded;
  }

 private:
  std::vector<std::pair<std::string, PathState>> paths_;
};

}  // namespace gpux::detail::cache
