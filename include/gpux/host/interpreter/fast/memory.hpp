// Fast paths for plain loads and stores, and for atomic sums of integers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <gpux/core/unroll.hpp>
#include <gpux/host/interpreter/fast/addresses.hpp>
#include <gpux/host/interpreter/fast/match.hpp>
#include <gpux/host/interpreter/fast/rectangle.hpp>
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

/// Extends the element by its sign, if it has one.
template <class Lane, class Element>
GPUX_DETAIL_INLINE Lane read_as(const std::byte* from) {
  return static_cast<Lane>(read<Element>(from));  // NOLINT(bugprone-signed-char-misuse)
}

template <class Element, class Lane>
GPUX_DETAIL_INLINE void write(std::byte* to, Lane value) {
  const auto element = static_cast<Element>(value);
  __builtin_memcpy(to, &element, sizeof element);
}

template <class V, class Element>
GPUX_DETAIL_VECTOR_INLINE V widened(const std::byte* from) {
  return __builtin_convertvector(load<Vector<Element, lanes_in<V>>>(from), V);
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
class Values {
 public:
  GPUX_DETAIL_INLINE Values(Block& block, Slot slot) {
    Register& reg = block.registers[slot];
    if (reg.form != Form::uniform) block.registers.expand(reg);
    stride_ = reg.form != Form::uniform ? sizeof(Lane) : 0;
    lanes_ = stride_ != 0 ? reg.lanes<std::byte>() : reinterpret_cast<const std::byte*>(&reg.affine.base);
  }

  [[nodiscard]] GPUX_DETAIL_INLINE bool is_uniform() const { return stride_ == 0; }
  [[nodiscard]] GPUX_DETAIL_INLINE const std::byte* from(std::size_t thread) const { return lanes_ + thread * stride_; }
  GPUX_DETAIL_INLINE Lane operator[](std::size_t thread) const { return read<Lane>(from(thread)); }

 private:
  const std::byte* lanes_;
  std::size_t stride_;
};

/// Moves one value of each thread between its lane and memory, if the layout lets that be a copy of a rectangle.
template <class Lane, bool is_store>
GPUX_DETAIL_VECTOR_INLINE bool move_rectangle(const Block& block, const Rows& rows, void* lanes) {
  const ThreadSet& threads = block.paths.active();
  const Box& box = threads.box();
  const std::size_t width = (box.more_columns + 1) * sizeof(Lane);
  if (rows.addresses.per_column != sizeof(Lane) || width % sizeof(Narrow) != 0 || !threads.is_rectangle()) return false;
  const Bits corner = rows.addresses.at(box.column, box.row);
  const Strided memory{host_pointer(corner), static_cast<std::ptrdiff_t>(rows.addresses.per_row)};
  const Strided registers{static_cast<std::byte*>(lanes) + threads.first() * sizeof(Lane),
                          static_cast<std::ptrdiff_t>(block.shape.width * sizeof(Lane))};
  const Strided ahead =
      rows.is_global ? Strided{host_pointer(corner + width + cache_line - 1), memory.pitch} : Strided{memory.first, 0};
  copy_rectangle(is_store ? registers : memory, is_store ? memory : registers, width, box.more_rows + 1, ahead);
  return true;
}

template <class Element, class Lane>
GPUX_DETAIL_VECTOR_INLINE void load_rows(const ThreadSet& threads, const Rows rows, Lane* lanes) {
  using V = Vector<Lane>;
  constexpr std::size_t size = lanes_in<V>;
  const auto stride = static_cast<std::ptrdiff_t>(rows.addresses.per_column);
  for (const Run& run : threads.runs()) {
    const std::byte* from = rows.of(run);
    Lane* to = lanes + run.first;
    const std::size_t count = run.count;
    // A last vector that overlaps the one before it takes the place of a scalar tail.
    if (count >= size && stride == sizeof(Element)) {
      for (std::size_t i = 0; i < count - size; i += size)
        store(to + i, widened<V, Element>(from + i * sizeof(Element)));
      store(to + count - size, widened<V, Element>(from + (count - size) * sizeof(Element)));
    } else if (count >= size && stride == 0) {
      const V value = splat<V>(read_as<Lane, Element>(from));
      for (std::size_t i = 0; i < count - size; i += size) store(to + i, value);
      store(to + count - size, value);
    } else {
      GPUX_DETAIL_UNROLL(4)
      for (std::size_t i = 0; i < count; ++i)
        to[i] = read_as<Lane, Element>(from + static_cast<std::ptrdiff_t>(i) * stride);
    }
  }
}

template <class Element, class Lane>
GPUX_DETAIL_VECTOR_INLINE void store_rows(const ThreadSet& threads, const Rows rows, const Values<Lane> values) {
  using V = Vector<Lane>;
  const auto stride = static_cast<std::ptrdiff_t>(rows.addresses.per_column);
  for (const Run& run : threads.runs()) {
    std::byte* to = rows.of(run);
    std::size_t thread = run.first;
    const std::size_t end = thread + run.count;
    for (; stride == sizeof(Element) && end - thread >= lanes_in<V>;
         thread += lanes_in<V>, to += lanes_in<V> * sizeof(Element)) {
      const V vector = values.is_uniform() ? splat<V>(values[0]) : load<V>(values.from(thread));
      store(to, __builtin_convertvector(vector, Vector<Element, lanes_in<V>>));
    }
    for (std::ptrdiff_t at = 0; thread != end; at += stride) write<Element>(to + at, values[thread++]);
  }
}

template <class Element, class Lane>
[[gnu::noinline]] GPUX_DETAIL_HOT const Step* gather(Block& block, const Step& step) {
  const Bits* pointers = find_pointers(block, step, step.count * sizeof(Element), Action::read);
  if (pointers == nullptr) return general::load(block, step);
  for (std::size_t i = 0; i < step.count; ++i) {
    Lane* lanes = lanes_to_write<Lane>(block, step.values[i]);
    for (const Run& run : block.paths.active().runs()) {
      for (std::size_t thread = run.first, end = thread + run.count; thread < end; ++thread) {
        lanes[thread] = read_as<Lane, Element>(host_pointer(pointers[thread]) + i * sizeof(Element));
      }
    }
  }
  return &step + 1;
}

template <class Element, class Lane>
[[gnu::noinline]] GPUX_DETAIL_HOT const Step* scatter(Block& block, const Step& step) {
  const Bits* pointers = find_pointers(block, step, step.count * sizeof(Element), Action::write);
  if (pointers == nullptr) return general::store(block, step);
  for (std::size_t i = 0; i < step.count; ++i) {
    const Values<Lane> values(block, step.values[i]);
    for (const Run& run : block.paths.active().runs()) {
      for (std::size_t thread = run.first, end = thread + run.count; thread < end; ++thread) {
        write<Element>(host_pointer(pointers[thread]) + i * sizeof(Element), values[thread]);
      }
    }
  }
  return &step + 1;
}

template <class Element, class Lane>
GPUX_DETAIL_VECTOR const Step* load_values(Block& block, const Step& step) {
  Rows rows;
  if (!find_rows(block, step, step.count * sizeof(Element), Action::read, rows))
    return gather<Element, Lane>(block, step);
  for (unsigned i = 0; i < step.count; ++i, rows.addresses.base += sizeof(Element)) {
    if (rows.addresses.is_uniform()) {
      block.assign_uniform(step.values[i], read_as<Lane, Element>(host_pointer(rows.addresses.base)));
      continue;
    }
    Lane* lanes = lanes_to_write<Lane>(block, step.values[i]);
    if (sizeof(Element) != sizeof(Lane) || !move_rectangle<Lane, false>(block, rows, lanes)) {
      load_rows<Element>(block.paths.active(), rows, lanes);
    }
  }
  return &step + 1;
}

template <class Element, class Lane>
GPUX_DETAIL_VECTOR const Step* store_values(Block& block, const Step& step) {
  Rows rows;
  if (!find_rows(block, step, step.count * sizeof(Element), Action::write, rows))
    return scatter<Element, Lane>(block, step);
  for (unsigned i = 0; i < step.count; ++i, rows.addresses.base += sizeof(Element)) {
    const Values<Lane> values(block, step.values[i]);
    const bool is_copy = sizeof(Element) == sizeof(Lane) && !values.is_uniform();
    if (!is_copy || !move_rectangle<Lane, true>(block, rows, block.registers[step.values[i]].storage)) {
      store_rows<Element>(block.paths.active(), rows, values);
    }
  }
  return &step + 1;
}

template <class Lane, bool is_shared>
GPUX_DETAIL_INLINE void add_each(const ThreadSet& threads, const Bits* pointers, const Values<Lane> terms,
                                 Lane* results) {
  for (const Run& run : threads.runs()) {
    for (std::size_t thread = run.first, end = thread + run.count; thread < end; ++thread) {
      Lane& cell = *reinterpret_cast<Lane*>(host_pointer(pointers[thread]));
      const Lane term = terms[thread];
      // No other thread of the host can touch a block's shared memory.
      results[thread] = is_shared ? (cell += term) - term : __atomic_fetch_add(&cell, term, __ATOMIC_SEQ_CST);
    }
  }
}

/// `atom.add` and `red.add` of integers. Adding zero is a way to poll, which the general step notes.
template <class Lane>
GPUX_DETAIL_HOT const Step* add_atomically(Block& block, const Step& step) {
  const Values<Lane> terms(block, step.b);
  const Bits* pointers = find_pointers(block, step, sizeof(Lane), Action::update);
  if (pointers == nullptr || (terms.is_uniform() && terms[0] == 0)) return general::atomic(block, step);
  Lane* results = lanes_to_write<Lane>(block, step.result);
  if (general::is_in_shared_memory(block, step)) {
    add_each<Lane, true>(block.paths.active(), pointers, terms, results);
  } else {
    add_each<Lane, false>(block.paths.active(), pointers, terms, results);
  }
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

inline bool take_address(Step& step) {
  step.a_width = step.in[0].width;
  if (ops::has_short_addresses(step.space)) return step.in[0].type == ptx::Type::u32;
  return step.in[0].type == ptx::Type::u64 && step.a_width == Width::wide;
}

inline Handler select_transfer(Step& step) {
  const bool is_store = step.instruction->opcode == "st"_op;
  if (is_strong(*step.instruction) || step.count > longest_vector || !take_address(step)) return nullptr;
  const Use* values = is_store ? &step.in[1] : step.out.data();
  for (unsigned i = 0; i < step.count; ++i) {
    const bool is_unused = values[i].slot == spare_slot(values[i].width);  // The pointers may lie there.
    if (values[i].width != values->width || values[i].offset != 0 || is_unused) return nullptr;
    step.values[i] = values[i].slot;
  }
  if (values->width == Width::wide)
    return is_store ? select_store<Bits>(values->type) : select_load<Bits>(values->type);
  return is_store ? select_store<std::uint32_t>(values->type) : select_load<std::uint32_t>(values->type);
}

inline Handler select_atomic(Step& step) {
  const ptx::Type type = step.instruction->type();
  if (!step.instruction->has(".add"_mod) || is_float(type) || !take_address(step) || !is_plain(step.in[1]))
    return nullptr;
  if (step.out.empty()) step.result = spare_slot(width_of(type));
  return bytes_of(type) == 8 ? add_atomically<Bits> : add_atomically<std::uint32_t>;
}

}  // namespace gpux::detail::host::interpreter::fast::memory
