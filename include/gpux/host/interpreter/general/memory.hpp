// Loads, stores, atomics and fences, a thread at a time.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <utility>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/ops/atomic.hpp>

namespace gpux::detail::host::interpreter::general {

/// Calls `use` with the `size` bytes as an atomic integer.
template <class Callable>
auto as_atomic(std::byte* bytes, unsigned size, Callable use) {
  const auto as = [&]<class T>(T) { return use(std::atomic_ref<T>(*reinterpret_cast<T*>(bytes))); };
  if (size == 1) return as(std::uint8_t{});
  if (size == 2) return as(std::uint16_t{});
  return size == 4 ? as(std::uint32_t{}) : as(std::uint64_t{});
}

/// Of all the bytes that a load, a store or an atomic moves for one thread.
inline unsigned access_size(const Step& step) { return bytes_of(step.instruction->type()) * step.instruction->vector; }

/// The GPU passes parameters in registers, so compilers do not align those of a packed structure.
inline unsigned access_alignment(const Step& step) { return step.space == ptx::Space::param ? 1 : access_size(step); }

inline Bits read_element(std::byte* bytes, unsigned size, bool strong) {
  if (Bits bits = 0; !strong) return std::memcpy(&bits, bytes, size), bits;
  return as_atomic(bytes, size, [](auto cell) -> Bits { return cell.load(); });
}

inline void write_element(std::byte* bytes, unsigned size, Bits value, bool strong) {
  if (strong) {
    as_atomic(bytes, size, [&]<class T>(std::atomic_ref<T> cell) { cell.store(static_cast<T>(value)); });
  } else {
    std::memcpy(bytes, &value, size);
  }
}

/// Runs `visit(thread, bytes, element_size)` on each active thread's `step.count` elements.
template <class Visit>
const Step* for_each_access(Block& block, const Step& step, Action action, bool strong, Visit visit) {
  const unsigned size = access_size(step);
  const unsigned alignment = access_alignment(step);
  std::unique_lock wide(block.launch.device().wide_atomics, std::defer_lock);
  if (strong && step.count > 1 && step.space != ptx::Space::shared) wide.lock();
  const bool done = block.paths.active().all_of([&](unsigned thread) {
    const Bits address = block.registers.read(step.in[0], thread);
    std::byte* bytes = block.reach(step, {thread, step.space, address, size, alignment, action});
    if (bytes != nullptr) visit(thread, bytes, size / step.count);
    return bytes != nullptr;
  });
  return done ? &step + 1 : nullptr;
}

inline bool is_in_shared_memory(const Block& block, const Step& step) {
  return block.memory.window(step.site).actual == ptx::Space::shared;
}

/// A strong load polls if it reads just what it read the time before.
inline const Step* load(Block& block, const Step& step) {
  const bool strong = is_strong(*step.instruction);
  Bits digest = 0;
  const Step* next =
      for_each_access(block, step, Action::read, strong, [&](unsigned thread, std::byte* bytes, unsigned size) {
        for (const Use& use : step.out) {
          const Bits value = read_element(bytes, size, strong);
          block.registers.write(use, thread, value);
          digest = digest * 31 + (value ^ reinterpret_cast<std::uintptr_t>(bytes));
          bytes += size;
        }
      });
  if (!strong) return next;
  block.last_loaded.resize(block.code.sites);
  if (std::exchange(block.last_loaded[step.site], digest) == digest)
    block.paths.patience.note_poll(!is_in_shared_memory(block, step));
  return next;
}

inline const Step* store(Block& block, const Step& step) {
  const bool strong = is_strong(*step.instruction);
  if (strong) block.paths.patience.note_progress();
  return for_each_access(block, step, Action::write, strong, [&](unsigned thread, std::byte* bytes, unsigned size) {
    for (std::size_t i = 0; i < step.count; ++i) {
      write_element(bytes + i * size, size, block.registers.read(step.in[1 + i], thread),
                    strong && !is_in_shared_memory(block, step));
    }
  });
}

/// The values of one thread's `atom` or `red`, element by element.
struct Exchange {
  std::array<Bits, 8> operand{};
  std::array<Bits, 8> replacement{};
  std::array<Bits, 8> old{};
};

/// Whether that changed memory.
inline bool update_element(const Step& step, ptx::Space space, std::byte* bytes, unsigned size, Exchange& values,
                           std::size_t i) {
  return as_atomic(bytes, size, [&]<class T>(std::atomic_ref<T> cell) {
    for (T old = cell.load();;) {
      const auto updated =
          static_cast<T>(ops::atomic_update(*step.instruction, space, old, values.operand[i], values.replacement[i]));
      values.old[i] = old;
      if (updated == old) return false;
      if (space == ptx::Space::shared)
        return cell.store(updated, std::memory_order_relaxed), true;  // A block has one worker.
      if (cell.compare_exchange_weak(old, updated)) return true;
    }
  });
}

/// `.exch` and `.cas` are the only operations on 128 bits.
inline bool update_wide(const Step& step, std::byte* bytes, Exchange& values) {
  values.old = {read_element(bytes, 8, true), read_element(bytes + 8, 8, true)};
  const bool compares = step.instruction->has(".cas"_mod);
  if (compares && values.old != values.operand) return false;
  const auto& updated = compares ? values.replacement : values.operand;
  write_element(bytes, 8, updated[0], true);
  write_element(bytes + 8, 8, updated[1], true);
  return updated != values.old;
}

inline const Step* atomic(Block& block, const Step& step) {
  const bool compares = step.instruction->has(".cas"_mod);
  bool changed = false;
  Exchange values;
  const Step* next =
      for_each_access(block, step, Action::update, true, [&](unsigned thread, std::byte* bytes, unsigned size) {
        for (std::size_t i = 0; i < step.count; ++i) {
          values.operand[i] = block.registers.read(step.in[1 + i], thread);
          if (compares) values.replacement[i] = block.registers.read(step.in[1 + step.count + i], thread);
        }
        if (step.instruction->type() == ptx::Type::b128) {
          changed |= update_wide(step, bytes, values);
        } else {
          const ptx::Space space = is_in_shared_memory(block, step) ? ptx::Space::shared : ptx::Space::global;
          for (std::size_t i = 0; i < step.count; ++i)
            changed |= update_element(step, space, bytes + i * size, size, values, i);
        }
        for (std::size_t i = 0; i < step.out.size(); ++i) block.registers.write(step.out[i], thread, values.old[i]);
      });
  if (!changed && !step.out.empty()) block.paths.patience.note_poll(!is_in_shared_memory(block, step));
  return next;
}

/// A read-modify-write orders as a full fence does, and unlike one is understood by ThreadSanitizer.
inline const Step* fence(Block& block, const Step& step) {
  block.launch.device().fences.fetch_add(1);
  block.paths.patience.note_poll(true);  // A loop with a fence often waits on a plain load.
  return &step + 1;
}

inline Access access_of(const Block& block, unsigned warp, const ops::Memory::Place& place, std::size_t size,
                        Action action) {
  const Bits address = ops::has_short_addresses(place.space) ? extend<std::uint32_t>(place.address) : place.address;
  const unsigned thread = std::min(warp * warp_size + place.lane, block.shape.threads - 1);
  return {thread, place.space, address, size, place.alignment, action};
}

/// How `ops/` sees the memory of one warp.
class WarpMemory final : public ops::Memory {
 public:
  WarpMemory(Block& block, const Step& step, unsigned warp) : block_(block), step_(step), warp_(warp) {}

  void read(const Place& from, std::span<std::byte> to) override {
    const std::byte* bytes = reach(from, to.size(), Action::read);
    bytes != nullptr ? std::memcpy(to.data(), bytes, to.size()) : std::memset(to.data(), 0, to.size());
  }

  void write(std::span<const std::byte> from, const Place& to) override {
    if (std::byte* bytes = reach(to, from.size(), Action::write)) std::memcpy(bytes, from.data(), from.size());
  }

 private:
  std::byte* reach(const Place& place, std::size_t size, Action action) {
    return block_.reach(step_, access_of(block_, warp_, place, size, action));
  }

  Block& block_;
  const Step& step_;
  unsigned warp_;
};

}  // namespace gpux::detail::host::interpreter::general
