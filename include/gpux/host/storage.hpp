// Gets the bytes of a host device's buffers from the system. Each function gives null if there are none to be had.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <span>

#include <sys/mman.h>

#include <gpux/core/backend.hpp>

namespace gpux::detail::host {

using Storage = std::shared_ptr<std::byte>;

inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// Kernels stride through large buffers, and would miss the TLB at each step. It is only advice.
inline void ask_for_huge_pages(void* address, std::size_t bytes) {
  if (std::align(huge_page, huge_page, address, bytes) == nullptr) return;
  madvise(address, bytes - (bytes % huge_page), MADV_HUGEPAGE);
}

/// Follows each buffer, so that an index which is off by a block of words faults instead of hitting a neighbour.
inline constexpr std::size_t compact_gap = 4096;

inline Storage compact_storage(std::size_t bytes) {
  static constexpr std::align_val_t alignment{allocation_alignment};
  void* address = ::operator new(bytes + compact_gap, alignment, std::nothrow);
  if (address == nullptr) return nullptr;
  ask_for_huge_pages(address, bytes);
  return {static_cast<std::byte*>(address), [](void* unused) { ::operator delete(unused, alignment); }};
}

/// Addresses for slabs. They cost nothing until they are backed.
inline Storage reserved_storage(std::size_t bytes) {
  std::size_t room = bytes + slab_page;
  const std::size_t length = room;
  void* const mapping = mmap(nullptr, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  void* aligned = mapping;
  std::align(slab_page, bytes, aligned, room);
  return {static_cast<std::byte*>(aligned), [mapping, length](void*) { munmap(mapping, length); }};
}

/// Memory for some of those addresses. After it they read as zeros, since a kernel with a stale address may yet run.
inline Storage backing_storage(std::span<std::byte> range) {
  if (mprotect(range.data(), range.size(), PROT_READ | PROT_WRITE) != 0) return nullptr;
  // Not for a pool's first slab, which may be all that a small program needs.
  if (range.size() > slab_page) ask_for_huge_pages(range.data(), range.size());
  return {range.data(), [bytes = range.size()](void* address) { madvise(address, bytes, MADV_DONTNEED); }};
}

/// For a checked device: zeros, the same on each run, and so far from other memory that even a pitch in bytes, taken
/// for one in elements, leads to none. The gaps cost only addresses.
inline Storage isolated_storage(std::size_t bytes) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20U;
  constexpr std::size_t widest_gap = std::size_t{1} << 34U;
  const std::size_t gap = std::min(((bytes / (mebibyte / 16)) + 1) * mebibyte, widest_gap);
  const std::size_t length = gap + bytes + gap;
  void* mapping = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  madvise(mapping, length, MADV_NOHUGEPAGE);  // Or each small buffer would take 2 MiB.
  return {static_cast<std::byte*>(mapping) + gap, [mapping, length](void*) { munmap(mapping, length); }};
}

}  // namespace gpux::detail::host
