// Loads and stores of local memory, which holds the frames of all inlined functions. See `local_place`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include <gpux/host/jit/access/route.hpp>

namespace gpux::detail::host::jit::local {

/// The local address that an access seems to mean. It is still checked.
inline std::optional<Datum> address_of(const Emitter& e, const Step& step, const Datum& address) {
  const Bits known = address.offsets[0];
  if (step.space == ptx::Space::generic && known - ops::local_window + most_stack_bytes < 2 * most_stack_bytes)
    return address - constant_like(address, ops::local_window);
  const bool is_of_kernel = known - ops::kernel_parameters < ops::kernel_parameters ||
                            (step.space == ptx::Space::param && e.scope == 0 && !address.is_constant());
  const bool is_on_stack = step.space == ptx::Space::local || step.space == ptx::Space::param;
  return is_on_stack && !is_of_kernel ? std::optional(address) : std::nullopt;
}

/// Reads and writes at one address in every lane, or at each lane's own. An element lies within a word, or is whole
/// words.
class Cell {
 public:
  Cell(Emitter& e, const Value& address) : e_(e), address_(address) {}

  [[nodiscard]] Value read(ir::Type element) const {
    if (element == ir::i64) return resize(word(0), ir::i64) | resize(word(1), ir::i64) << 32;
    return element == ir::i32 ? word(0) : resize(word(0) >> shift(), element);
  }

  void write(const Value& value) const {
    const ir::Type element = value.type.scalar();
    if (address_.is_vector()) {
      const Places places{e_.gang_memory, (word_index() << 2) + (address_ & 3)};
      const ir::Values words =
          element == ir::i64 ? ir::Values{resize(value, ir::i32), resize(value >> 32, ir::i32)} : ir::Values{value};
      scatter(e_, places, words, row_bytes);
    } else if (element.bytes() >= 4) {
      set_word(0, resize(value, ir::i32));
      if (element == ir::i64) set_word(1, resize(value >> 32, ir::i32));
    } else {
      set_word(0, (word(0) & ~(address_.like(element.all_ones()) << shift())) | resize(value, ir::i32) << shift());
    }
  }

 private:
  static constexpr unsigned row_bytes = 4 * warp_size;

  [[nodiscard]] Value shift() const { return (address_ & 3) << 3; }
  [[nodiscard]] Value word_index() const {
    return (address_ >> 2) * warp_size + e_.builder.constants(ir::i32, ir::progression(warp_size));
  }
  [[nodiscard]] Value row(unsigned next) const {
    return e_.gang_memory + (resize(address_ >> 2, ir::i64) + next) * row_bytes;
  }

  [[nodiscard]] Value word(unsigned next) const {
    if (address_.is_vector()) return gather(ir::i32, e_.gang_memory + Bits{next} * row_bytes, word_index(), 4);
    return load(ir::i32.times(warp_size), row(next));
  }

  void set_word(unsigned next, const Value& value) const {
    const Value all = splat(value, warp_size);
    store(e_.flow.party.is_whole ? all : select(e_.running(), all, word(next)), row(next));
  }

  Emitter& e_;
  Value address_;
};

inline bool fits_cell(Bits address, ir::Type element) { return address % std::min(element.bytes(), 4U) == 0; }

/// Knowing what a `.param` variable holds keeps arguments uniform, or formulas, across a call.
inline Datum read_fixed(Emitter& e, std::uint32_t address, ir::Type element) {
  const auto known = e.flow.passed.find(address);
  if (known != e.flow.passed.end() && known->second.element().bits() >= element.bits())
    return resized(known->second, element);
  return datum_of(Cell(e, e.constant(ir::i32, address)).read(element));
}

inline void write_fixed(Emitter& e, std::uint32_t address, const Datum& datum, bool is_passed) {
  std::erase_if(e.flow.passed, [&](const auto& entry) {
    return entry.first < address + datum.element().bytes() && address < entry.first + entry.second.element().bytes();
  });
  if (is_passed) e.flow.passed.emplace(address, datum);
  Cell(e, e.constant(ir::i32, address)).write(value_of(datum));
}

/// `values` is empty for a load.
inline void transfer(Emitter& e, const Step& step, const Datum& address, const std::vector<Datum>& values) {
  const Payload payload(step);
  const unsigned bytes = payload.element.bytes();
  const Bits room = std::max(e.translation.scopes[e.scope].stack_top + 1, payload.size) - payload.size;
  if (const Bits fixed = address.offsets[0]; address.is_constant() && fixed < room &&
                                             fits_cell(fixed, payload.element) &&
                                             fixed % interpreter::general::access_alignment(step) == 0) {
    for (unsigned i = 0; i < payload.count; ++i) {
      const auto place = static_cast<std::uint32_t>(fixed) + i * bytes;
      values.empty() ? e.write(step.out[i], read_fixed(e, place, payload.element))
                     : write_fixed(e, place, values[i], step.space == ptx::Space::param);
    }
    return;
  }
  Detour detour(e, step);
  const Value addresses = value_of(address);
  const Value allowed = less(addresses, addresses.like(room)) & is_multiple(addresses, payload.size);
  detour.require(e.for_all_running(allowed));
  const Value safe = resize(addresses.is_vector() ? select(allowed, addresses, addresses.like(0)) : addresses, ir::i32);
  ir::Values results;
  for (unsigned i = 0; i < payload.count; ++i) {
    const Cell cell(e, safe + Bits{i} * bytes);
    if (values.empty()) {
      results.push_back(cell.read(payload.element));
    } else {
      cell.write(value_of(values[i]));
    }
  }
  if (!values.empty()) e.flow.passed.clear();
  detour.arrive(results);
  detour.finish();
}

}  // namespace gpux::detail::host::jit::local
