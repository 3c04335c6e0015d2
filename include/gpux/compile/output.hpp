// What one run of a compiler gives, and how that is kept in the cache.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/compile/cache/cache.hpp>
#include <gpux/compile/cache/record.hpp>
#include <gpux/compile/text.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::compile {

struct Output {
  std::string compiler{};  ///< Such as "NVRTC 13.0".
  std::string log{};
  std::string ptx{};
  std::string cubin{};
  Words instance_names{};  ///< One for each expression that was asked for.

  // These are not packed.
  Words files_read{};
  bool from_cache = false;
};

inline std::string pack(const Output& output) {
  return cache::pack({output.compiler, output.log, output.ptx, output.cubin, cache::pack(output.instance_names)});
}

inline Expected<Output> unpack(std::string_view record, bool from_cache) {
  std::optional<Words> fields = cache::unpack(record);
  std::optional<Words> names = fields && fields->size() == 5 ? cache::unpack(fields->back()) : std::nullopt;
  if (!names) return failure(Errc::io_failed, "an entry of the cache has the wrong form; run `gpux cache clear`");
  Words& field = *fields;
  return Output{std::move(field[0]), std::move(field[1]), std::move(field[2]),
                std::move(field[3]), std::move(*names),   {},
                from_cache};
}

/// For a compiler whose input is all in the key.
template <class Compile>
Expected<Output> cached(bool is_wanted, const cache::Key& key, const Compile& compile) {
  if (!is_wanted) return compile();
  const auto store = cache::Cache::shared();
  if (const std::optional<std::string> record = store->get(key)) return unpack(*record, true);
  GPUX_TRY(Output output, compile());
  store->put(key, pack(output));
  return output;
}

/// Tries one compiler and then another. Only the first can tell whether it takes a source, so that it did not is kept
/// under `refused`, and the second then goes first. `explain` makes one error of the first's and the second's.
template <class First, class Second, class Explain>
Expected<Output> either(bool uses_cache, const cache::Key& refused, const First& first, const Second& second,
                        const Explain& explain) {
  const auto store = cache::Cache::shared();
  const bool is_swapped = uses_cache && store->get(refused);
  Expected<Output> one = is_swapped ? second() : first();
  if (one) return one;
  Expected<Output> other = is_swapped ? first() : second();
  if (!other) return is_swapped ? explain(other.error(), one.error()) : explain(one.error(), other.error());
  if (uses_cache && !is_swapped) store->put(refused, "");
  return other;
}

inline Error refusal(std::string_view compiler, std::string_view name, std::string_view log, int native_code = 0) {
  return {Errc::compile_failed, concat(compiler, " refused ", name, ":\n", trimmed(log)), native_code};
}

}  // namespace gpux::detail::compile
