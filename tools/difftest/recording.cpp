#include "recording.hpp"

#include <fstream>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "random.hpp"
#include "text.hpp"

namespace difftest {
namespace {

std::filesystem::path list_in(const std::filesystem::path& folder) { return folder / "digests.txt"; }

std::filesystem::path words_in(const std::filesystem::path& folder, std::uint64_t kernel) {
  return folder / (hexadecimal(kernel, 64) + ".bin");
}

std::optional<Words> read_words(const std::filesystem::path& path) {
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(path, missing);
  if (missing) return std::nullopt;
  Words words(size / 4);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(words.data()), std::ssize(words) * 4);
  return words;
}

gpux::Status write_file(const std::filesystem::path& path, std::string_view bytes) {
  if (std::ofstream(path, std::ios::binary) << bytes << std::flush) return {};
  return gpux::Error(gpux::Errc::io_failed, "cannot write " + path.string());
}

}  // namespace

std::uint64_t digest_of(const Words& words, std::string_view text) {
  std::uint64_t digest = words.size();
  const auto absorb = [&](std::uint32_t word) { digest = scramble(digest + word) + 1; };
  for (const std::uint32_t word : words) absorb(word);
  for (const char letter : text) absorb(static_cast<unsigned char>(letter));
  return digest;
}

std::uint64_t digest_of(const TestKernel& kernel) {
  const auto& [grid, block] = std::tie(kernel.grid, kernel.block);
  return digest_of(kernel.input, kernel.name + module_of({&kernel, 1})) ^
         digest_of({grid[0], grid[1], grid[2], block[0], block[1], block[2]});
}

gpux::Expected<Recording> Recording::read(const std::filesystem::path& folder) {
  std::ifstream list(list_in(folder));
  if (!list) return gpux::Error(gpux::Errc::not_found, "cannot read " + list_in(folder).string());
  Recording recording;
  for (Entry entry; list >> entry.name;) {
    std::uint64_t kernel = 0;
    if (!(list >> std::hex >> kernel >> entry.output.digest)) {
      return gpux::Error(gpux::Errc::invalid_argument,
                         join(list_in(folder).string(), ": two digests must follow ", entry.name));
    }
    entry.output.words = read_words(words_in(folder, kernel));
    recording.entries_.insert_or_assign(kernel, entry);
  }
  return recording;
}

gpux::Status Recording::write(const std::filesystem::path& folder) const {
  std::error_code reported_by_the_writes;
  std::filesystem::create_directories(folder, reported_by_the_writes);
  std::set<std::string> lines;
  for (const auto& [kernel, entry] : entries_) {
    lines.insert(join(entry.name, " ", hexadecimal(kernel, 64), " ", hexadecimal(entry.output.digest, 64), "\n"));
    if (const auto& words = entry.output.words) {
      GPUX_TRY(write_file(words_in(folder, kernel), {reinterpret_cast<const char*>(words->data()), words->size() * 4}));
    }
  }
  std::string list;
  for (const std::string& line : lines) list += line;
  return write_file(list_in(folder), list);
}

void Recording::add(const TestKernel& kernel, Output output) {
  entries_.insert_or_assign(digest_of(kernel), Entry{kernel.name, std::move(output)});
}

gpux::Expected<Output> Recording::find(const TestKernel& kernel) const {
  const auto entry = entries_.find(digest_of(kernel));
  if (entry != entries_.end()) return entry->second.output;
  return gpux::Error(gpux::Errc::not_found,
                     kernel.name + " is not in the recording, or has changed since: record again");
}

}  // namespace difftest
