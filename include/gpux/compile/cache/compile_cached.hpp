// Runs a compiler only if the cache has nothing for the source and the files that it includes, as they are now.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/cache/cache.hpp>
#include <gpux/compile/cache/dependencies.hpp>
#include <gpux/compile/cache/include_scanner.hpp>
#include <gpux/compile/cache/include_search.hpp>
#include <gpux/compile/cache/record.hpp>
#include <gpux/core/expected.hpp>

namespace gpux::detail::cache {

struct Compiled {
  std::string bytes;
  /// Set by a compiler that lists them, less any temporary ones. `compile_cached` gives all that may have been read.
  std::vector<std::string> files_read{};
  bool from_cache = false;
};

inline std::optional<Compiled> find_current(Cache& cache, const Key& key) {
  const std::optional<std::vector<std::string>> fields = unpack(cache.get(key).value_or(""));
  if (!fields || fields->size() != 2) return std::nullopt;
  const std::string& stored = fields->front();
  std::optional<Dependencies> dependencies = Dependencies::decode(stored);
  if (!dependencies || dependencies->update() == Dependencies::Change::contents) return std::nullopt;
  // New stamps spare the next process from reading those files.
  if (const std::string current = dependencies->encode(); current != stored) {
    cache.put(key, pack({current, fields->back()}));
  }
  return Compiled{.bytes = fields->back(), .files_read = dependencies->files(), .from_cache = true};
}

/// `key` holds the compiler, its options and its target. `compile` gives an `Expected<Compiled>`. Errors are not kept,
/// nor is the result if a header changed meanwhile.
template <class Compile>
Expected<Compiled> compile_cached(Cache& cache, Key key, const IncludeSearch& search, Compile compile) {
  GPUX_TRY(settings_from_environment());
  add_search(key.add("dependencies 1"), search);
  if (std::optional<Compiled> found = find_current(cache, key)) return std::move(*found);

  const std::int64_t start = separate_past_changes();
  Scan scan;
  if (!search.compiler_lists_files) scan = IncludeScanner(search, start).scan();
  GPUX_TRY(Compiled compiled, compile());
  if (search.compiler_lists_files) scan = IncludeScanner(search, start).scan(compiled.files_read);
  compiled.files_read = scan.found.files();
  if (scan.is_whole && scan.found.update() == Dependencies::Change::none) {
    cache.put(key, pack({scan.found.encode(), compiled.bytes}));
  }
  return compiled;
}

}  // namespace gpux::detail::cache
