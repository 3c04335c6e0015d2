// Names an entry of the cache by all that its contents depend on.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include <gpux/compile/cache/digest.hpp>
#include <gpux/compile/cache/files.hpp>
#include <gpux/compile/cache/record.hpp>
#include <gpux/compile/posix.hpp>

namespace gpux::detail::cache {

class Key {
 public:
  /// `purpose` names the kind of entry and the version of its format, such as "nvrtc 1".
  explicit Key(std::string_view purpose) { add(purpose); }

  /// The length counts too, so "ab" and "c" make another key than "a" and "bc".
  Key& add(std::string_view field) {
    hasher_.update(bytes_of(field.size())).update(field);
    return *this;
  }

  Key& add(std::integral auto number) { return add(bytes_of(static_cast<std::uint64_t>(number))); }

  /// Tells one build of a compiler from another without reading or loading it.
  Key& add_file_identity(const std::string& path) {
    FileStatus status{};
    if (stat(path.c_str(), &status) != 0) status = {};
    return add(real_path(path)).add(status.st_size).add(nanoseconds(status.st_mtim));
  }

  [[nodiscard]] Digest digest() const { return hasher_.digest(); }

 private:
  Hasher hasher_;
};

}  // namespace gpux::detail::cache
