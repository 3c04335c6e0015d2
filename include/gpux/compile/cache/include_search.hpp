// A source, and all that decides which files it includes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/cache/files.hpp>
#include <gpux/compile/cache/key.hpp>
#include <gpux/compile/posix.hpp>
#include <gpux/core/environment.hpp>

namespace gpux::detail::cache {

struct IncludeSearch {
  std::string_view text;
  std::string folder{};                                        ///< The source's own; empty for the current one.
  std::vector<std::string> folders{};                          ///< The include path, with the toolkit's part.
  std::vector<std::pair<std::string, std::string>> headers{};  ///< In memory: names and texts.
  std::vector<std::string> flags{};                            ///< Of nvcc or NVRTC.
  bool compiler_lists_files = false;  ///< As nvcc does, whose host compiler has folders of its own.
};

/// Adds the parts of a list such as "a,b".
inline void append_parts(std::vector<std::string>& parts, std::string_view list, char separator) {
  for (std::size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find(separator, start), list.size());
    parts.emplace_back(list.substr(start, end - start));
  }
}

/// What follows any of `names`: at once, after `=`, or as the next flag. nvcc splits that at commas and NVRTC does not,
/// so both readings are given.
inline std::vector<std::string> flag_values(const IncludeSearch& search,
                                            std::initializer_list<std::string_view> names) {
  std::vector<std::string> values;
  for (auto flag = search.flags.begin(); flag != search.flags.end(); ++flag) {
    for (const std::string_view name : names) {
      if (!flag->starts_with(name)) continue;
      std::string_view value = std::string_view(*flag).substr(name.size());
      if (value.empty() && flag + 1 != search.flags.end()) value = flag[1];
      value.remove_prefix(std::min(value.size(), value.find_first_not_of("= ")));
      values.emplace_back(value);
      if (value.find(',') != std::string_view::npos) append_parts(values, value, ',');
    }
  }
  return values;
}

/// Wherever any header may be looked for.
inline std::vector<std::string> all_folders(const IncludeSearch& search) {
  std::vector<std::string> folders =
      flag_values(search, {"-I", "--include-path", "-isystem", "--system-include", "-iquote", "-idirafter"});
  folders.insert(folders.end(), search.folders.begin(), search.folders.end());
  folders.push_back(search.folder);
  if (search.compiler_lists_files) {
    append_parts(folders, environment("CPATH"), ':');
    append_parts(folders, environment("CPLUS_INCLUDE_PATH"), ':');
    folders.insert(folders.end(), {"/usr/local/include", "/usr/include"});
  }
  return folders;
}

inline void add_search(Key& key, const IncludeSearch& search) {
  key.add(search.text).add(search.compiler_lists_files).add(pack(search.flags)).add(search.headers.size());
  for (const auto& [name, text] : search.headers) key.add(name).add(text);
  // Line information and a compiler's list name a file by its absolute path. An empty folder is the current one.
  for (const std::string& folder : all_folders(search)) key.add(folder).add(real_path(folder.empty() ? "." : folder));
}

}  // namespace gpux::detail::cache
