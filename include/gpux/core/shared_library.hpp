// Opens a shared library at run time, so that its absence is an error and not a program that cannot start.
#pragma once

#include <string>

#include <dlfcn.h>
#include <link.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail {

/// Never closed: the library's threads and exit handlers outlive any owner.
class SharedLibrary {
 public:
  /// `name` is a path, or a file name for the dynamic loader to search for. `flags` are more of `dlopen`'s.
  static Expected<SharedLibrary> open(const std::string& name, int flags = 0) {
    void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
    if (handle == nullptr) return loader_failure();
    return SharedLibrary(handle);
  }

  template <class FunctionPointer>
  [[nodiscard]] Expected<FunctionPointer> function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) return loader_failure();
    return reinterpret_cast<FunctionPointer>(address);
  }

  /// Where the loader found it.
  [[nodiscard]] std::string path() const {
    const link_map* map = nullptr;
    return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  static Error loader_failure() {
    const char* reason = dlerror();  // NOLINT(concurrency-mt-unsafe): each thread has its own, in glibc and musl
    return failure(Errc::not_found, reason != nullptr ? reason : "the symbol is null");
  }

  void* handle_;
};

}  // namespace gpux::detail
