// The host backend's memory, and the limit on it.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include <sys/mman.h>

#include <gpux/core/backend.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::host {

/// How many bytes of a limit are taken. Any thread may use it.
class Budget {
 public:
  explicit Budget(std::size_t total) : total_(total), free_(total) {}

  [[nodiscard]] MemoryInfo info() const { return {free_, total_}; }

  Status take(std::size_t bytes) {
    std::size_t free = free_;
    while (bytes <= free) {
      if (free_.compare_exchange_weak(free, free - bytes)) return {};
    }
    return failure(Errc::out_of_memory, bytes, " bytes do not fit: ", free, " of ", total_, " are free");
  }

  void give_back(std::size_t bytes) { free_ += bytes; }

 private:
  std::size_t total_;
  std::atomic<std::size_t> free_;
};

class Memory {
 public:
  /// Memory that stays the user's.
  explicit Memory(std::byte* registered) : address_(registered) {}

  static Expected<Memory> allocate(std::shared_ptr<Budget> budget, MemoryKind kind, std::size_t bytes) {
    GPUX_TRY(budget->take(bytes));
    Share share(bytes, GiveBack{std::move(budget)});
    void* address = ::operator new(bytes + gap_bytes, alignment, std::nothrow);
    if (address == nullptr) return failure(Errc::out_of_memory, "the system has no ", bytes, " bytes to give");
    Memory memory(static_cast<std::byte*>(address));
    memory.storage_ = std::shared_ptr<void>(address, [](void* unused) { ::operator delete(unused, alignment); });
    memory.kind_ = kind;
    memory.ask_for_huge_pages(bytes);
    memory.share_ = std::move(share);
    return memory;
  }

  [[nodiscard]] std::byte* address() const { return address_; }
  [[nodiscard]] std::byte* copy_address() const { return address_; }

  [[nodiscard]] MemoryKind kind() const { return kind_; }

  /// Keeps the bytes, though not their share of the budget.
  [[nodiscard]] const std::shared_ptr<const void>& storage() const { return storage_; }

 private:
  struct GiveBack {
    std::shared_ptr<Budget> budget;
    void operator()(std::size_t bytes) const { budget->give_back(bytes); }
  };
  using Share = Handle<std::size_t, GiveBack>;

  static constexpr std::align_val_t alignment{allocation_alignment};

  /// Belongs to no buffer, so that an index which is off by a block of words faults instead of hitting a neighbour.
  static constexpr std::size_t gap_bytes = 4096;

  /// Kernels stride through large buffers, and would miss the TLB at each step. It is only advice.
  void ask_for_huge_pages(std::size_t bytes) const {
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    void* first = address_;
    if (std::align(huge_page, huge_page, first, bytes) != nullptr)
      madvise(first, bytes - (bytes % huge_page), MADV_HUGEPAGE);
  }

  std::byte* address_;
  MemoryKind kind_ = MemoryKind::pinned;
  std::shared_ptr<const void> storage_;
  Share share_;
};

}  // namespace gpux::detail::host
