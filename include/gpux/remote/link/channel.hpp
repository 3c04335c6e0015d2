// Frames over a stream of bytes: all that the client and the server's session see of the network.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::remote {

static_assert(std::endian::native == std::endian::little, "numbers travel as they lie in memory");

/// Of the handshake, the frames and the messages in them. Both sides must have the same.
inline constexpr std::uint32_t protocol_version = 1;

/// The range of a channel's `frame_limit`.
inline constexpr std::size_t smallest_frame_limit = std::size_t{64} << 10U;
inline constexpr std::size_t largest_frame_limit = std::size_t{1} << 30U;

using Bytes = std::span<const std::byte>;

/// A frame is its size, as 32 bits, and that many bytes. One of no bytes is a heartbeat, which no caller sees.
///
/// Any threads may send while one receives. Large pieces go from and to the caller's memory without a copy. Every error
/// is `Errc::disconnected` and final: it ends the calls that are blocked, and later ones return the same.
class Channel {
 public:
  /// `peer` is for messages, like "the server at gpu:7470".
  Channel(std::string peer, std::size_t frame_limit) : peer_(std::move(peer)), frame_limit_(frame_limit) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  [[nodiscard]] const std::string& peer() const { return peer_; }

  /// The most bytes in a frame, either way. A sender splits what is larger.
  [[nodiscard]] std::size_t frame_limit() const { return frame_limit_; }

  /// Sends `head` and then `tail` as one frame, at once. Blocks while the peer is alive but does not receive.
  Status send(Bytes head, Bytes tail = {}) {
    const std::size_t size = head.size() + tail.size();
    if (size > frame_limit_) return close(concat("a frame of ", size, " bytes for it is over the limit"));
    const std::scoped_lock lock(send_mutex_);
    return send_frame(static_cast<std::uint32_t>(size), head, tail);
  }

  /// Waits for the next frame, and gives its size: from 1 to `frame_limit`. What is left of the last one is dropped.
  Expected<std::size_t> next_frame() {
    for (std::array<std::byte, 4096> dropped; left_ != 0;) {
      GPUX_TRY(receive(std::span(dropped).first(std::min(left_, dropped.size()))));
    }
    std::uint32_t size = 0;
    while (size == 0) GPUX_TRY(take(std::as_writable_bytes(std::span(&size, 1))));
    if (size > frame_limit_) {
      return close(concat("it sent a frame of ", size, " bytes, over the limit of ", frame_limit_));
    }
    return left_ = size;
  }

  /// Fills `into` with the frame's next bytes. It is an error to ask for more than are `left`.
  Status receive(std::span<std::byte> into) {
    if (into.size() > left_) return close("it sent a frame that ends too soon");
    left_ -= into.size();
    return take(into);
  }

  /// The bytes of the current frame that have not been received.
  [[nodiscard]] std::size_t left() const { return left_; }

  /// Ends the connection, from any thread; frames on their way may be lost. Gives the error of the first reason.
  Error close(std::string_view reason) {
    const std::scoped_lock lock(close_mutex_);
    if (!closed_) {
      reason_ = reason;
      error_ = failure(Errc::disconnected, "lost ", peer_, ": ", reason);
      closed_ = true;
      interrupt();
    }
    return error_;
  }

  [[nodiscard]] bool is_closed() const { return closed_; }

  /// The first reason that `close` was given. Only once it is closed.
  [[nodiscard]] const std::string& reason() const { return reason_; }

 protected:
  /// Sends all the pieces.
  virtual Status write(std::span<const Bytes> pieces) = 0;
  /// Waits for at least one byte. The end of the stream is an error, whose message is a reason for `close`.
  virtual Expected<std::size_t> read_some(std::span<std::byte> into) = 0;
  /// Makes blocked reads and writes fail.
  virtual void interrupt() = 0;

  /// Sends a heartbeat unless a frame is on its way, or `has_room` says that it would block.
  void beat(const auto& has_room) {
    const std::unique_lock lock(send_mutex_, std::try_to_lock);
    if (lock && has_room()) static_cast<void>(send_frame(0, {}, {}));  // The next call returns a failure.
  }

 private:
  Status send_frame(std::uint32_t size, Bytes head, Bytes tail) {
    if (closed_) return error_;
    const Status sent = write(std::array<Bytes, 3>{std::as_bytes(std::span(&size, 1)), head, tail});
    if (!sent) return close(sent.error().message());
    return {};
  }

  /// Small pieces come through `ahead_`, so that many cost one system call.
  Status take(std::span<std::byte> into) {
    while (!into.empty()) {
      if (closed_) return error_;
      if (!unread_.empty()) {
        const std::size_t count = std::min(into.size(), unread_.size());
        std::memcpy(into.data(), unread_.data(), count);
        unread_ = unread_.subspan(count);
        into = into.subspan(count);
        continue;
      }
      const bool is_direct = into.size() >= ahead_.size();
      const Expected<std::size_t> count = read_some(is_direct ? into : std::span(ahead_));
      if (!count) return close(count.error().message());
      if (is_direct) {
        into = into.subspan(*count);
      } else {
        unread_ = std::span(ahead_).first(*count);
      }
    }
    return {};
  }

  std::string peer_;
  std::size_t frame_limit_;

  std::mutex send_mutex_;

  std::size_t left_ = 0;
  std::array<std::byte, std::size_t{16} << 10U> ahead_{};
  Bytes unread_;  // A part of `ahead_`.

  std::mutex close_mutex_;
  std::atomic<bool> closed_ = false;
  // These never change once `closed_` is set.
  std::string reason_;
  Error error_;
};

}  // namespace gpux::detail::remote
