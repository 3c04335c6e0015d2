// Where CUDA toolkits are installed.
#pragma once

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <dirent.h>
#include <unistd.h>

#include <gpux/compile/posix.hpp>
#include <gpux/compile/text.hpp>
#include <gpux/core/environment.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::compile {

inline bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

inline std::string parent_of(const std::string& path) { return path.substr(0, std::min(path.rfind('/'), path.size())); }

/// The paths in `folder` whose names start so, the highest version first.
inline Words entries(const std::string& folder, std::string_view prefix = "") {
  Words paths;
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return paths;
  while (const dirent* entry = readdir(listing)) {  // NOLINT(concurrency-mt-unsafe): the listing is this thread's
    const std::string_view name = entry->d_name;
    if (name.starts_with(prefix) && !name.starts_with('.')) paths.push_back(concat(folder, '/', name));
  }
  closedir(listing);
  std::ranges::sort(paths, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  return paths;
}

/// The first of that name on `PATH`, or empty.
inline std::string find_program(std::string_view name) {
  for (const std::string& folder : split(environment("PATH"), ':')) {
    std::string path = concat(folder, '/', name);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

/// One installation, as the prefixes that have its bin/, lib/ and include/. Only pip spreads one over several.
using Place = Words;

class Places {
 public:
  /// In the order of preference. If `only` is not empty, it is the one folder to look in.
  explicit Places(const std::string& only) {
    if (!only.empty()) {
      add_environment(only);
      add_packages(only);
      add_packages(parent_of(real_path(only)));
      return;
    }
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"}) add(std::string(environment(variable)));
    for (const char* variable : {"CONDA_PREFIX", "VIRTUAL_ENV"}) add_environment(std::string(environment(variable)));
    add(parent_of(parent_of(real_path(find_program("nvcc")))));
    add("/usr/local/cuda");
    for (const std::string& folder : entries("/usr/local", "cuda-")) add(folder);
    add("/opt/cuda");
    add("/usr");
    for (const std::string& folder : split(environment("LD_LIBRARY_PATH"), ':')) add(parent_of(real_path(folder)));
    for (const std::string& folder : split(environment("PYTHONPATH"), ':')) add_packages(folder);
    add_environment(parent_of(parent_of(find_program("python3"))));
    if (const std::string home(environment("HOME")); !home.empty()) {
      add_environment(home + "/.local");
      for (const std::string& folder : entries(home + "/.pyenv/versions")) add_environment(folder);
    }
    add_environment("/usr/local");
  }

  [[nodiscard]] const std::vector<Place>& found() const { return found_; }

  /// Also those that do not exist.
  [[nodiscard]] const Words& searched() const { return searched_; }

 private:
  void add(const std::string& prefix) {
    add_once(searched_, prefix);
    const Place place{real_path(prefix)};
    if (!place[0].empty() && std::ranges::find(found_, place) == found_.end()) found_.push_back(place);
  }

  /// A prefix that may also have a Python with NVIDIA's packages.
  void add_environment(const std::string& prefix) {
    if (prefix.empty()) return;
    add(prefix);
    for (const std::string& python : entries(prefix + "/lib", "python3")) {
      for (const char* packages : {"/site-packages", "/dist-packages"}) add_packages(python + packages);
    }
  }

  /// From CUDA 13 on, all are in nvidia/cu13; before, each has a folder such as nvidia/cuda_nvrtc.
  void add_packages(const std::string& folder) {
    Place parts;
    for (const std::string& package : entries(real_path(folder + "/nvidia"))) {
      const std::string_view name = std::string_view(package).substr(package.rfind('/') + 1);
      if (name.starts_with("cu") && leading_number(name.substr(2)) != 0) {
        add(package);
      } else {
        parts.push_back(package);
      }
    }
    if (parts.empty()) return;
    add_once(searched_, folder + "/nvidia");
    found_.push_back(parts);
  }

  std::vector<Place> found_;
  Words searched_;
};

}  // namespace gpux::detail::compile
