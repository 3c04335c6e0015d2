// The pinned memory through which a device's uploads and downloads pass, so that the network and the device overlap.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/remote/server/common.hpp>

namespace gpux::detail::remote::server {

/// Bytes that are no other's while `keeper` lives. Any thread may drop that.
struct Berth {
  std::span<std::byte> bytes;
  std::shared_ptr<void> keeper;
};

/// Cuts berths from chunks, one after another. A chunk is used again once all its berths have gone.
template <class B>
class Dock {
 public:
  Dock(raw::Device<B>& device, Burden& burden) : device_(device), burden_(burden) {}

  /// Of up to `largest_piece` bytes.
  Expected<Berth> take(std::size_t bytes) {
    const std::size_t room = round_up(bytes, alignment);
    if (room > unused_.size()) GPUX_TRY(open_chunk());
    return Berth{std::exchange(unused_, unused_.subspan(room)).first(bytes), current_};
  }

 private:
  using Chunk = std::unique_ptr<raw::Memory<B>>;

  static constexpr std::size_t alignment = 64;

  Status open_chunk() {
    current_.reset();
    unused_ = {};
    Chunk chunk = take_spare();
    if (!chunk) {
      GPUX_TRY(auto memory, device_.allocate(MemoryKind::pinned, largest_piece));
      chunk = std::make_unique<raw::Memory<B>>(std::move(memory));
    }
    burden_.add(largest_piece);
    const std::span bytes(chunk->copy_address(), largest_piece);
    current_ = {chunk.release(), [this](raw::Memory<B>* used) { give_back(Chunk(used)); }};
    unused_ = bytes;
    return {};
  }

  Chunk take_spare() {
    const std::scoped_lock lock(mutex_);
    if (spares_.empty()) return nullptr;
    Chunk chunk = std::move(spares_.back());
    spares_.pop_back();
    return chunk;
  }

  void give_back(Chunk chunk) {
    const std::scoped_lock lock(mutex_);
    spares_.push_back(std::move(chunk));
    burden_.remove(largest_piece);
  }

  raw::Device<B>& device_;
  Burden& burden_;
  std::mutex mutex_;
  std::vector<Chunk> spares_;
  std::shared_ptr<raw::Memory<B>> current_;
  std::span<std::byte> unused_;  // Of the current chunk.
};

}  // namespace gpux::detail::remote::server
