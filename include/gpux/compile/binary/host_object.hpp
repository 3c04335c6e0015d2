// Finds the fatbins that nvcc put into an object file, a shared library or an archive.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <gpux/compile/binary/elf.hpp>
#include <gpux/compile/binary/fatbin.hpp>
#include <gpux/compile/binary/kind.hpp>
#include <gpux/core/expected.hpp>

namespace gpux::detail::binary {

inline Expected<std::vector<std::string_view>> archive_members(std::string_view archive) {
  constexpr std::string_view magic = "!<arch>\n";
  constexpr std::size_t header_bytes = 60;
  if (!archive.starts_with(magic)) {
    return failure(Errc::unsupported, "a thin archive holds only the names of its members; pass those files");
  }
  std::vector<std::string_view> members;
  for (std::size_t at = magic.size(); at < archive.size();) {
    const std::string_view digits = slice(archive, at + 48, 10).value_or("");
    std::uint64_t size = UINT64_MAX;
    std::from_chars(digits.data(), digits.data() + digits.size(), size);
    const std::optional<std::string_view> member = slice(archive, at + header_bytes, size);
    if (!member) return damaged("archive", "member ", members.size() + 1, " does not fit in it");
    members.push_back(*member);
    at += header_bytes + size + size % 2;
  }
  return members;
}

inline Status append_fatbins(std::vector<std::string_view>& fatbins, std::string_view object) {
  GPUX_TRY(const Elf elf, Elf::read(object, "object file"));
  // A file that was linked from relocatable code keeps that too; its finished code comes first.
  for (const std::string_view name : {".nv_fatbin", "__nv_relfatbin"}) {
    const auto& sections = elf.sections();
    const auto section = std::ranges::find_if(sections, [&](const auto& s) { return s.name == name; });
    if (section == sections.end()) continue;
    for (std::string_view rest = section->contents; !rest.empty();) {
      GPUX_TRY(const std::string_view fatbin, first_fatbin(rest));
      fatbins.push_back(fatbin);
      rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of('\0', fatbin.size())));
    }
    break;
  }
  return {};
}

/// One for each .cu file that went into it; none if it has no device code. They are views of `bytes`.
inline Expected<std::vector<std::string_view>> fatbins_in(std::string_view bytes) {
  std::vector<std::string_view> fatbins;
  if (kind_of(bytes) != Kind::archive) {
    GPUX_TRY(append_fatbins(fatbins, bytes));
    return fatbins;
  }
  GPUX_TRY(const std::vector<std::string_view> members, archive_members(bytes));
  for (const std::string_view member : members) {
    if (kind_of(member) == Kind::host_object) GPUX_TRY(append_fatbins(fatbins, member));
  }
  return fatbins;
}

}  // namespace gpux::detail::binary
