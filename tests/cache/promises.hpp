// What the readers of binaries and of directives promise of any bytes whatever, for the tests and the fuzzer to check.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <gpux/compile/binary/cubin.hpp>
#include <gpux/compile/binary/fatbin.hpp>
#include <gpux/compile/binary/host_object.hpp>
#include <gpux/compile/cache/macros.hpp>

namespace gpux::test {

inline bool keeps_cubin_promises(std::string_view bytes) {
  const auto cubin = detail::binary::read_cubin(bytes);
  if (!cubin) return cubin.error().message().starts_with("the ");
  for (const auto& kernel : cubin->signatures.kernels) {
    std::uint64_t end = 0;
    for (const auto& parameter : kernel.parameters) {
      if (parameter.offset < end || parameter.offset % parameter.alignment != 0) return false;
      end = parameter.offset + parameter.size;
    }
    if (end != kernel.parameter_bytes) return false;
  }
  return true;
}

inline bool keeps_fatbin_promises(std::string_view bytes) {
  const auto images = detail::binary::read_fatbin(bytes);
  if (!images) return !detail::binary::best_ptx(bytes, 80) && !detail::binary::best_cubin(bytes, 90);
  bool are_kept = !detail::binary::describe(*images).empty();
  for (const auto& image : *images) {
    are_kept &= image.stored.begin() >= bytes.begin() && image.stored.end() <= bytes.end();
    const auto contents = detail::binary::extract(image);
    are_kept &= !contents || (contents->size() <= image.size && keeps_cubin_promises(*contents));
  }
  return are_kept;
}

inline bool keeps_binary_promises(std::string_view bytes) {
  bool are_kept = keeps_cubin_promises(bytes) && keeps_fatbin_promises(bytes);
  if (const auto fatbins = detail::binary::fatbins_in(bytes)) {
    for (const std::string_view fatbin : *fatbins) are_kept &= keeps_fatbin_promises(fatbin);
  }
  return are_kept;
}

/// Every header that is found opens and closes with a delimiter.
inline bool keeps_directive_promises(std::string_view text) {
  using Texts = detail::cache::Macros::Texts;
  detail::cache::Macros macros;
  Texts operands;
  for (const auto& directive : detail::cache::read_directives(std::string(text))) {
    if (directive.name == "define") macros.define(directive.rest);
    operands.insert(directive.rest);
    operands.merge(macros.probed_in(directive.rest));
  }
  operands.merge(macros.find_probes());
  for (const std::string& operand : operands) {
    for (const std::string& header : macros.headers(operand).value_or(Texts{})) {
      if (header.size() < 2 || header.back() != (header.front() == '<' ? '>' : '"')) return false;
    }
  }
  return true;
}

}  // namespace gpux::test
