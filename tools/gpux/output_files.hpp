// Writes a run's outputs: all of them, or none.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include <gpux/core/expected.hpp>

namespace gpux::command {

struct OutputFile {
  std::filesystem::path path;
  std::string contents;
};

/// Finds what would surely stop `path` from being written, before a kernel's time is spent.
Status check_writable(const std::filesystem::path& path);

/// Whether writing to one path would undo writing to the other.
bool collide(const std::filesystem::path& a, const std::filesystem::path& b);

/// Replaces each file atomically, through symbolic links and with its permissions kept. On an error, every file is as
/// it was. A pipe or a device is written in place, before any file is.
Status write_all(std::span<const OutputFile> files);

}  // namespace gpux::command
