// Finds the CUDA toolkit's compilers and headers, without loading any of them.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/places.hpp>
#include <gpux/compile/posix.hpp>
#include <gpux/compile/text.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::compile {

/// The parts that one installation has: paths, which are empty for the others.
struct Toolkit {
  int major_version = 0;  ///< 0 if it is not known.
  std::string nvrtc{};
  std::string nvcc{};
  std::string nvvm{};
  std::string jit_link{};
  std::string libdevice{};
  Words include_folders{};
};

#ifdef __aarch64__
inline constexpr std::string_view target_folder = "targets/sbsa-linux";
inline constexpr std::string_view multiarch_folder = "lib/aarch64-linux-gnu";
#else
inline constexpr std::string_view target_folder = "targets/x86_64-linux";
inline constexpr std::string_view multiarch_folder = "lib/x86_64-linux-gnu";
#endif

inline std::string first_file(const Words& folders, std::string_view name) {
  for (const std::string& folder : folders) {
    if (std::string path = concat(folder, '/', name); exists(path)) return path;
  }
  return "";
}

/// Those that exist, each once.
inline Words folders_under(const Place& place, std::initializer_list<std::string_view> names) {
  Words folders;
  for (const std::string& prefix : place) {
    for (const std::string_view name : names) {
      if (const std::string path = concat(prefix, '/', name); exists(path)) add_once(folders, real_path(path));
    }
  }
  return folders;
}

inline Words include_folders_of(const Place& place) {
  Words folders = folders_under(place, {concat(target_folder, "/include"), "include"});
  if (first_file(folders, "cuda_fp16.h").empty()) return {};
  // Beside its own, a conda environment has the headers of all its other packages.
  if (place.size() == 1 && exists(folders[0] + "/cuda_fp16.h")) folders.resize(1);
  for (const std::string& cccl : folders_under(folders, {"cccl"})) folders.push_back(cccl);
  return folders;
}

inline Toolkit examine(const Place& place) {
  constexpr int oldest = 12;
  constexpr int newest = 20;
  const Words libraries =
      folders_under(place, {"lib64", "lib", concat(target_folder, "/lib"), multiarch_folder, "nvvm/lib64"});
  Toolkit toolkit;
  for (int major = newest; major >= oldest && toolkit.major_version == 0; --major) {
    toolkit.nvrtc = first_file(libraries, concat("libnvrtc.so.", major));
    toolkit.jit_link = first_file(libraries, concat("libnvJitLink.so.", major));
    if (!toolkit.nvrtc.empty() || !toolkit.jit_link.empty()) toolkit.major_version = major;
  }
  toolkit.nvcc = first_file(place, "bin/nvcc");
  toolkit.nvvm = first_file(libraries, "libnvvm.so.4");
  if (toolkit.nvvm.empty()) toolkit.nvvm = first_file(libraries, "libnvvm.so");
  toolkit.libdevice =
      first_file(folders_under(place, {"nvvm", "lib/nvidia-cuda-toolkit"}), "libdevice/libdevice.10.bc");
  toolkit.include_folders = include_folders_of(place);
  return toolkit;
}

/// All the installations, each examined when it is first needed.
class Toolkits {
 public:
  /// `only` is as for `Places`. `driver` is 0.0 if there is none.
  Toolkits(std::string only, Version driver) : only_(std::move(only)), driver_(driver) {}

  /// The first that has this part and is not too new for the driver, or else the first that has it, or else an empty
  /// one.
  template <class Part>
  Toolkit with(Part Toolkit::* part) {
    Toolkit too_new;
    for (std::size_t index = 0; index < places().found().size(); ++index) {
      if (index == examined_.size()) examined_.push_back(examine(places().found()[index]));
      const Toolkit& toolkit = examined_[index];
      if ((toolkit.*part).empty()) continue;
      if (suits_driver(toolkit)) return toolkit;
      if ((too_new.*part).empty()) too_new = toolkit;
    }
    return too_new;
  }

  /// A driver loads the machine code of any toolkit up to its own major version.
  [[nodiscard]] bool suits_driver(const Toolkit& toolkit) const {
    return driver_ == Version{} || toolkit.major_version <= driver_.major;
  }

  /// Follows "X was not found".
  [[nodiscard]] std::string where_it_looked() {
    const std::string folders = joined(places().searched(), ", ");
    if (!only_.empty())
      return concat("gpux looked only in ", folders, ", as GPUX_TOOLKIT or the option `toolkit` asks");
    return concat("gpux looked in ", folders, ". Install CUDA 12 or later (pip: cuda-toolkit[nvrtc,cudart,cccl,nvcc,",
                  "nvjitlink]; conda-forge: cuda-toolkit), or set CUDA_HOME to its folder");
  }

 private:
  const Places& places() {
    if (!places_) places_.emplace(only_);
    return *places_;
  }

  std::string only_;
  std::optional<Places> places_;
  Version driver_;
  std::vector<Toolkit> examined_;
};

}  // namespace gpux::detail::compile
