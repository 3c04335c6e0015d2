// Reads the data that compiled code has stored.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/jit/data/algebra.hpp>
#include <gpux/host/jit/program.hpp>

namespace gpux::detail::host::jit {

template <class T>
GPUX_DETAIL_INLINE T read_as(const std::byte* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
GPUX_DETAIL_INLINE void write_as(std::byte* bytes, Bits bits) {
  const auto value = static_cast<T>(bits);
  std::memcpy(bytes, &value, sizeof value);
}

/// What a stored datum holds in each lane.
class Evaluation {
 public:
  /// `memory` is the workspace, or the gang's if the datum is at home.
  static ops::Row of(const Stored& stored, const std::byte* memory) {
    return Evaluation(memory, stored.places.data()).row(stored.form);
  }

 private:
  Evaluation(const std::byte* memory, const std::uint32_t* places) : memory_(memory), place_(places) {}

  ops::Row row(const Form& form) {
    ops::Row lanes = form.is_vector() ? vector(form) : formula(form);
    if (form.nans == Nans::loose) std::ranges::replace_if(lanes, is_nan, canonical_nan);
    return lanes;
  }

  GPUX_DETAIL_HOT ops::Row formula(const Form& form) {
    ops::Row sum = form.offsets;
    const Bits base = scalar(form.base);
    for (const Term& term : form.terms) {
      const Bits scale = scalar(term.scale);
      const Bits sign = term.is_signed ? Bits{1} << (term.index->element().bits() - 1) : 0;
      const ops::Row index = row(*term.index);
      for (unsigned lane = 0; lane < warp_size; ++lane) sum[lane] += scale * ((index[lane] ^ sign) - sign);
    }
    const Bits all = form.element().all_ones();
    for (Bits& bits : sum) bits = (bits + base) & all;
    return sum;
  }

  Bits scalar(const Value& value) {
    if (!is_hole(value)) return value.bits;
    const std::byte* bytes = memory_ + *place_++;
    if (value.type == ir::i1) return read_as<std::uint8_t>(bytes);
    return value.type == ir::i32 ? read_as<std::uint32_t>(bytes) : read_as<Bits>(bytes);
  }

  GPUX_DETAIL_HOT ops::Row vector(const Form& form) {
    const std::byte* bytes = memory_ + *place_++;
    if (form.element() == ir::i64) return read_as<ops::Row>(bytes);
    if (form.element() == ir::i1)
      return pattern_of([&](unsigned lane) { return read_as<std::uint32_t>(bytes) >> lane & 1; });
    return pattern_of([&](std::size_t lane) { return read_as<std::uint32_t>(bytes + 4 * lane); });
  }

  const std::byte* memory_;
  const std::uint32_t* place_;
};

}  // namespace gpux::detail::host::jit
