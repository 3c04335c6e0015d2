// Fast paths for plain loads and stores, and for atomic sums of integers.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <gpux/host/interpreter/fast/addresses.hpp>
#include <gpux/host/interpreter/fast/match.hpp>
#include <gpux/host/interpreter/fast/vector.hpp>
#include <gpux/host/interpreter/general/memory.hpp>

namespace gpux::detail::host::interpreter::fast::memory {

inline constexpr unsigned longest_vector = 4;

template <class Element>
GPUX_DETAIL_INLINE Element read(const std::byte* from) {
  Element element;
  __builtin_memcpy(&element, from, sizeof element);
  return element;
}

template <class Element, class Lane>
GPUX_DETAIL_INLINE void write(std::byte* to, Lane value) {
  const auto element = static_cast<Element>(value);
  __builtin_memcpy(to, &element, sizeof element);
}

/// The lanes of a register whose active threads are about to be written one by one.
template <class Lane>
GPUX_DETAIL_INLINE Lane* lanes_to_write(Block& block, Slot slot) {
  Register& reg = block.registers[slot];
  if (block.paths.is_held(slot)) block.registers.expand(reg);
  reg.set_varying();
  return reg.lanes<Lane>();
}

/// A register's lanes, or its uniform value as the one lane of all threads.
template <class Lane>
struct Values {
  const Lane* lanes;
  std::size_t stride;
  Lane uniform;

  GPUX_DETAIL_INLINE void set(Block& block, Slot slot) {
    Register& reg = block.registers[slot];
    uniform = static_cast<Lane>(reg.affine.base);
    stride = reg.form == Form::uniform ? 0 : 1;
    if (stride != 0) block.registers.expand(reg);
    lanes = stride != 0 ? reg.lanes<Lane>() : &uniform;
  }
  GPUX_DETAIL_INLINE Lane operator[](unsigned thread) const { return lanes[thread * stride]; }
};

template <class Element, class Lane>
GPUX_DETAIL_VECTOR_INLINE void load_rows(const ThreadSet& threads, const Rows& rows, Lane* lanes) {
  using V = Vector<Lane>;
  const auto stride = static_cast<std::ptrdiff_t>(rows.addresses.per_column);
  for (const Run& run : threads.runs()) {
    const std::byte* from = rows.of(run);
    Lane* to = lanes + run.first;
    Lane* const end = to + run.count;
    if (stride == sizeof(Element)) {
      for (; end - to >= lanes_in<V>; to += lanes_in<V>, from += lanes_in<V> * sizeof(Element)) {
        store(to, __builtin_convertvector(load<Vector<Element, lanes_in<V>>>(from), V));
      }
    } else if (stride == 0) {
      const V value = splat<V>(extend<Element>(static_cast<Bits>(read<Element>(from))));
      for (; end - to >= lanes_in<V>; to += lanes_in<V>) store(to, value);
    }
    for (std::ptrdiff_t at = 0; to != end; at += stride) *to++ = static_cast<Lane>(read<Element>(from + at));
  }
}

template <class Element, class Lane>
GPUX_DETAIL_VECTOR_INLINE void store_rows(const ThreadSet& threads, const Rows& rows, const Values<Lane>& values) {
  using V = Vector<Lane>;
  const auto stride = static_cast<std::ptrdiff_t>(rows.addresses.per_column);
  const Lane* const lanes = values.lanes;
  const std::size_t step = values.stride;
  for (const Run& run : threads.runs()) {
    std::byte* to = rows.of(run);
    unsigned thread = run.first;
    const unsigned end = thread + run.count;
    for (; stride == sizeof(Element) && end - thread >= lanes_in<V>;
         thread += lanes_in<V>, to += lanes_in<V> * sizeof(Element)) {
      const V vector = step != 0 ? load<V>(lanes + thread) : splat<V>(*lanes);
      store(to, __builtin_convertvector(vector, Vector<Element, lanes_in<V>>));
    }
    for (std::ptrdiff_t at = 0; thread != end; at += stride) write<Element>(to + at, lanes[thread++ * step]);
  }
}

template <class Element, class Lane>
[[gnu::noinline]] GPUX_DETAIL_HOT const Step* gather(Block& block, const Step& step) {
  const unsigned count = step.count;
  Scatter addresses(block, step, count * sizeof(Element), Intent::read);
  Lane* targets[longest_vector]{};  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT
  for (unsigned i = 0; i < count; ++i) targets[i] = lanes_to_write<Lane>(block, step.values[i]);
  for (const Run& run : block.paths.active().runs()) {
    for (unsigned thread = run.first, end = thread + run.count; thread < end; ++thread) {
      const std::byte* from = addresses.of(thread);
      if (from == nullptr) return nullptr;
      targets[0][thread] = static_cast<Lane>(read<Element>(from));
      for (unsigned i = 1; i < count; ++i)
        targets[i][thread] = static_cast<Lane>(read<Element>(from + i * sizeof(Element)));
    }
  }
  return &step + 1;
}

template <class Element, class Lane>
[[gnu::noinline]] GPUX_DETAIL_HOT const Step* scatter(Block& block, const Step& step) {
  const unsigned count = step.count;
  Scatter addresses(block, step, count * sizeof(Element), Intent::write);
  Values<Lane> values[longest_vector]{};  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT
  for (unsigned i = 0; i < count; ++i) values[i].set(block, step.values[i]);
  for (const Run& run : block.paths.active().runs()) {
    for (unsigned thread = run.first, end = thread + run.count; thread < end; ++thread) {
      std::byte* to = addresses.of(thread);
      if (to == nullptr) return nullptr;
      for (unsigned i = 0; i < count; ++i) write<Element>(to + i * sizeof(Element), values[i][thread]);
    }
  }
  return &step + 1;
}

template <class Element, class Lane>
GPUX_DETAIL_VECTOR const Step* load_values(Block& block, const Step& step) {
  Rows rows;
  if (!find_rows(block, step, step.count * sizeof(Element), Intent::read, rows))
    return gather<Element, Lane>(block, step);
  for (unsigned i = 0; i < step.count; ++i, rows.addresses.base += sizeof(Element)) {
    if (rows.addresses.is_uniform()) {
      block.assign_uniform(step.values[i], static_cast<Lane>(read<Element>(host_pointer(rows.addresses.base))));
    } else {
      load_rows<Element>(block.paths.active(), rows, lanes_to_write<Lane>(block, step.values[i]));
    }
  }
  return &step + 1;
}

template <class Element, class Lane>
GPUX_DETAIL_VECTOR const Step* store_values(Block& block, const Step& step) {
  Rows rows;
  if (!find_rows(block, step, step.count * sizeof(Element), Intent::write, rows))
    return scatter<Element, Lane>(block, step);
  for (unsigned i = 0; i < step.count; ++i, rows.addresses.base += sizeof(Element)) {
    Values<Lane> values;
    values.set(block, step.values[i]);
    store_rows<Element>(block.paths.active(), rows, values);
  }
  return &step + 1;
}

/// `atom.add` and `red.add` of integers. No other thread of the host can touch a block's shared memory.
template <class Lane>
GPUX_DETAIL_HOT const Step* add_atomically(Block& block, const Step& step) {
  Scatter addresses(block, step, sizeof(Lane), Intent::update);
  Values<Lane> terms;
  terms.set(block, step.b);
  Lane* results = step.out.empty() ? nullptr : lanes_to_write<Lane>(block, step.result);
  Lane any_term = 0;
  for (const Run& run : block.paths.active().runs()) {
    for (unsigned thread = run.first, end = thread + run.count; thread < end; ++thread) {
      std::byte* bytes = addresses.of(thread);
      if (bytes == nullptr) return nullptr;
      const Lane term = terms[thread];
      Lane old = 0;
      if (addresses.is_shared()) {
        old = read<Lane>(bytes);
        write<Lane>(bytes, old + term);
      } else {
        old = std::atomic_ref(*reinterpret_cast<Lane*>(bytes)).fetch_add(term);
      }
      if (results != nullptr) results[thread] = old;
      any_term |= term;
    }
  }
  if (any_term == 0 && results != nullptr) block.paths.note_poll(!addresses.is_shared());
  return &step + 1;
}

template <class Lane>
Handler select_load(ptx::Type type) {
  const bool extends_sign = is_signed(type);
  switch (bytes_of(type)) {
    case 1: return extends_sign ? load_values<std::int8_t, Lane> : load_values<std::uint8_t, Lane>;
    case 2: return extends_sign ? load_values<std::int16_t, Lane> : load_values<std::uint16_t, Lane>;
    case sizeof(Lane): return load_values<Lane, Lane>;
    default: break;
  }
  if constexpr (sizeof(Lane) == 8) {
    return extends_sign ? load_values<std::int32_t, Lane> : load_values<std::uint32_t, Lane>;
  } else {
    return nullptr;
  }
}

template <class Lane>
Handler select_store(ptx::Type type) {
  if (bytes_of(type) == sizeof(Lane)) return store_values<Lane, Lane>;
  if constexpr (sizeof(Lane) == 8) {
    return bytes_of(type) == 4 ? store_values<std::uint32_t, Lane> : nullptr;
  } else {
    return bytes_of(type) == 1 ? store_values<std::uint8_t, Lane> : store_values<std::uint16_t, Lane>;
  }
}

inline bool has_plain_address(const Step& step) {
  return ops::has_short_addresses(step.space) || step.in[0].width == Width::wide;
}

inline Handler select_transfer(Step& step) {
  const bool is_store = step.instruction->opcode == "st"_op;
  if (is_strong(*step.instruction) || step.count > longest_vector || !has_plain_address(step)) return nullptr;
  const Use* values = is_store ? &step.in[1] : step.out.data();
  for (unsigned i = 0; i < step.count; ++i) {
    if (values[i].width != values->width || values[i].offset != 0) return nullptr;
    step.values[i] = values[i].slot;
  }
  if (values->width == Width::wide)
    return is_store ? select_store<Bits>(values->type) : select_load<Bits>(values->type);
  return is_store ? select_store<std::uint32_t>(values->type) : select_load<std::uint32_t>(values->type);
}

inline Handler select_atomic(const Step& step) {
  const ptx::Type type = step.instruction->type();
  if (!step.instruction->has(".add"_mod) || is_float(type) || !has_plain_address(step) || !is_plain(step.in[1]))
    return nullptr;
  return bytes_of(type) == 8 ? add_atomically<Bits> : add_atomically<std::uint32_t>;
}

}  // namespace gpux::detail::host::interpreter::fast::memory
