// The remote backend's memory: the server's, or the client's own in place of pinned memory.
#pragma once

#include <cstddef>
#include <utility>

#include <sys/mman.h>

#include <gpux/core/backend/distant.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/client/peer.hpp>

namespace gpux::detail::remote::client {

class Memory {
 public:
  /// On the server.
  Memory(Address address, Lease lease)
      : address_(pointer_to(address)), kind_(MemoryKind::device), id_(lease.id()), lease_(std::move(lease)) {}

  /// Owns nothing. Without an `id` it is adopted: part of memory that the device has already.
  Memory(std::byte* address, MemoryKind kind, Id id = 0) : address_(address), kind_(kind), id_(id) {}

  static Expected<Memory> allocate_here(std::size_t bytes, Id id) {
    void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return failure(Errc::out_of_memory, "the system has no ", bytes, " bytes to give");
    Memory memory(static_cast<std::byte*>(pages), MemoryKind::pinned, id);
    memory.pages_ = Handle(pages, Unmap{bytes});
    return memory;
  }

  [[nodiscard]] std::byte* address() const { return address_; }
  [[nodiscard]] std::byte* copy_address() const { return is_here() ? address_ : address_ + distant_copy_offset; }

  [[nodiscard]] bool is_here() const { return kind_ != MemoryKind::device; }
  [[nodiscard]] bool is_adopted() const { return id_ == 0; }
  [[nodiscard]] Id id() const { return id_; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* pages) const { munmap(pages, bytes); }
  };

  std::byte* address_;
  MemoryKind kind_;
  Id id_;
  Lease lease_;
  Handle<void*, Unmap> pages_;
};

}  // namespace gpux::detail::remote::client
