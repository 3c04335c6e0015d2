// What the C interfaces of NVIDIA's compilers have in common. gpux declares them itself, and so needs no toolkit to
// build.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/shared_library.hpp>

namespace gpux::detail::compile {

/// A program or a link of one of these libraries.
using Job = struct OpaqueJob*;

/// The pair of functions that give one result of a job.
struct Getter {
  int (*size)(Job, std::size_t*) = nullptr;
  int (*contents)(Job, char*) = nullptr;

  /// Empty if there is none.
  [[nodiscard]] std::string bytes(Job job) const {
    std::size_t count = 0;
    if (size(job, &count) != 0 || count == 0) return "";
    std::string result(count, '\0');
    return contents(job, result.data()) == 0 ? result : "";
  }

  [[nodiscard]] std::string text(Job job) const {
    std::string result = bytes(job);
    result.resize(result.find_last_not_of('\0') + 1);
    return result;
  }
};

/// Finds a library's functions, and keeps the first error.
class Binder {
 public:
  /// Each name stands between `prefix` and `suffix`.
  Binder(const std::string& path, std::string prefix, std::string suffix = "")
      : library_(SharedLibrary::open(path)), prefix_(std::move(prefix)), suffix_(std::move(suffix)) {}

  template <class Pointer>
  void operator()(Pointer& function, std::string_view name) {
    function = reinterpret_cast<Pointer>(address_of(name));
  }

  void operator()(Getter& getter, std::string_view name) {
    (*this)(getter.size, concat(name, "Size"));
    (*this)(getter.contents, name);
  }

  [[nodiscard]] Status status() const { return library_ ? Status() : library_.error(); }

 private:
  void* address_of(std::string_view name) {
    if (!library_) return nullptr;
    const Expected<void*> address = library_->function<void*>(concat(prefix_, name, suffix_).c_str());
    if (address) return *address;
    library_ = address.error();
    return nullptr;
  }

  Expected<SharedLibrary> library_;
  std::string prefix_;
  std::string suffix_;
};

struct DestroyJob {
  int (*destroy)(Job*) = nullptr;
  void operator()(Job job) const { destroy(&job); }
};

}  // namespace gpux::detail::compile
