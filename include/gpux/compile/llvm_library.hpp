// Finds libLLVM at run time. It needs none of LLVM's headers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <dlfcn.h>

#include <gpux/core/environment.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/shared_library.hpp>

namespace gpux::detail::llvm {

inline constexpr unsigned oldest_version = 14;
/// The search starts here. `GPUX_LLVM` can name a newer one.
inline constexpr unsigned newest_version = 30;

inline constexpr std::string_view how_to_install =
    "install libLLVM 14 or later (Debian, Ubuntu: libllvm19; Fedora: llvm-libs; conda-forge: libllvm19), or set "
    "GPUX_LLVM to its file";

struct Library {
  SharedLibrary file;
  unsigned version;  ///< The major one.
};

/// 0 for anything older than `oldest_version`.
inline unsigned version_of(const SharedLibrary& file) {
  if (const auto get_version = file.function<void (*)(unsigned*, unsigned*, unsigned*)>("LLVMGetVersion")) {
    unsigned major = 0;
    (*get_version)(&major, nullptr, nullptr);
    return major;
  }
  // That came with 16. The two before it are known by a function that each added.
  if (file.function<void*>("LLVMGetAggregateElement")) return 15;
  return file.function<void*>("LLVMAddAlias2") ? 14 : 0;
}

/// Any libLLVM keeps clear of another by its symbols' versions. A copy that is linked into a program and exported has
/// none, and would take over the library's own calls. Deep binding prevents that, but upsets sanitizers and replaced
/// allocators, so it is kept for this case.
inline int isolating_flags() {
#ifdef RTLD_DEEPBIND
  const void* other = dlsym(RTLD_DEFAULT, "LLVMContextCreate");
  Dl_info owner{};
  if (other != nullptr && dladdr(other, &owner) != 0 &&
      std::string_view(owner.dli_fname).find("libLLVM") == std::string_view::npos) {
    return RTLD_DEEPBIND;
  }
#endif
  return 0;
}

inline Expected<Library> open_library(const std::string& name) {
  GPUX_TRY(const SharedLibrary file, SharedLibrary::open(name, isolating_flags()));
  const unsigned version = version_of(file);
  if (version < oldest_version)
    return failure(Errc::not_found, file.path(), " is not a libLLVM of version 14 or later");
  return Library{file, version};
}

/// What distributions call that version, where the loader looks and in the active conda environment.
inline std::vector<std::string> file_names(unsigned version) {
  const std::string_view conda = environment("CONDA_PREFIX");
  std::vector<std::string> names;
  for (const std::string& name : {concat("libLLVM.so.", version, ".1"), concat("libLLVM-", version, ".so.1"),
                                  concat("libLLVM-", version, ".so"), concat("libLLVM.so.", version)}) {
    names.push_back(name);
    if (!conda.empty()) names.push_back(concat(conda, "/lib/", name));
  }
  return names;
}

inline Expected<Library> open_version(unsigned version) {
  for (const std::string& name : file_names(version)) {
    if (auto library = open_library(name)) return library;
  }
  return failure(Errc::not_found, "libLLVM ", version, " was not found");
}

/// `choice` is as `GPUX_LLVM`: a file, a major version, "off", or empty for the newest that is installed.
inline Expected<Library> find_library(std::string_view choice) {
  if (choice == "off" || choice == "0") return failure(Errc::not_found, "libLLVM is turned off by GPUX_LLVM=", choice);
  if (choice.empty()) {
    for (unsigned version = newest_version; version >= oldest_version; --version) {
      if (auto library = open_version(version)) return library;
    }
    return failure(Errc::not_found, "no libLLVM was found; ", how_to_install);
  }
  const std::string name(choice);
  const bool is_version = name.size() <= 2 && name.find_first_not_of("0123456789") == std::string::npos;
  auto library = is_version ? open_version(static_cast<unsigned>(std::stoi(name))) : open_library(name);
  if (library) return library;
  return failure(Errc::not_found, "GPUX_LLVM is '", choice, "', but ", library.error().message(), "; ", how_to_install);
}

}  // namespace gpux::detail::llvm
