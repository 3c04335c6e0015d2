// The host backend's memory, and the limit on it.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>
#include <gpux/host/storage.hpp>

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
  enum class Tenure {
    allocated,
    registered,
    adopted,
    aliased,  ///< Adopted, and within memory that the device has already.
  };

  /// Memory that stays the user's.
  Memory(std::byte* address, Tenure tenure) : address_(address), tenure_(tenure) {}

  /// `budget` is null for what costs nothing.
  template <class GetStorage>
  static Expected<Memory> allocate(std::shared_ptr<Budget> budget, MemoryKind kind, std::size_t bytes,
                                   GetStorage get_storage) {
    if (budget) GPUX_TRY(budget->take(bytes));
    const std::size_t taken = budget ? bytes : 0;
    Share share(taken, GiveBack{std::move(budget)});
    Storage storage = get_storage(bytes);
    if (!storage) return failure(Errc::out_of_memory, "the system has no ", bytes, " bytes to give");
    Memory memory(storage.get(), Tenure::allocated);
    memory.kind_ = kind;
    memory.storage_ = std::move(storage);
    memory.share_ = std::move(share);
    return memory;
  }

  [[nodiscard]] std::byte* address() const { return address_; }
  [[nodiscard]] std::byte* copy_address() const { return address_; }

  [[nodiscard]] MemoryKind kind() const { return kind_; }
  [[nodiscard]] Tenure tenure() const { return tenure_; }

  /// Keeps the bytes, though not their share of the budget.
  [[nodiscard]] const std::shared_ptr<const void>& storage() const { return storage_; }

 private:
  struct GiveBack {
    std::shared_ptr<Budget> budget;
    void operator()(std::size_t bytes) const { budget->give_back(bytes); }
  };
  using Share = Handle<std::size_t, GiveBack>;

  std::byte* address_;
  Tenure tenure_;
  MemoryKind kind_ = MemoryKind::pinned;
  std::shared_ptr<const void> storage_;
  Share share_;
};

}  // namespace gpux::detail::host
