// Messages over a channel. Each is its kind in 16 bits, the size of its data in 32, its fields as a record, and then
// the data. They pay no heed to the bounds of frames.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/link/channel.hpp>
#include <gpux/remote/wire/encoding.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote {

/// The most bytes in a message's fields.
inline constexpr std::size_t largest_message = std::size_t{512} << 20U;

/// A message, less its data.
using Letter = std::vector<std::byte>;

template <class Message>
Letter letter_of(const Message& message, std::size_t data_bytes = 0) {
  constexpr std::size_t usual_size = 128;
  Letter letter;
  letter.reserve(usual_size);
  Encoder{letter}(Message::kind, static_cast<std::uint32_t>(data_bytes), message);
  return letter;
}

/// Gathers letters, so that many cost one frame. Any thread may use it. If the channel fails, its reader learns that.
class Outbox {
 public:
  /// Data up to this size is copied, to go with other letters.
  static constexpr std::size_t largest_gathered = std::size_t{32} << 10U;

  explicit Outbox(Channel& channel) : channel_(channel) {}

  /// Keeps a copy for the next flush, and waits for the network only to send more data than it gathers.
  void post(Bytes letter, Bytes data = {}) {
    if (data.size() > largest_gathered) {
      send(letter, data);
      return;
    }
    const std::scoped_lock lock(batch_mutex_);
    batch_.insert(batch_.end(), letter.begin(), letter.end());
    batch_.insert(batch_.end(), data.begin(), data.end());
    if (!has_mail_.load(std::memory_order_relaxed)) has_mail_ = true;
  }

  [[nodiscard]] bool has_mail() const { return has_mail_; }

  void flush() {
    if (has_mail()) send({}, {});
  }

  /// Sends what was gathered and then this, without a copy of `data`.
  void send(Bytes letter, Bytes data = {}) {
    const std::scoped_lock sending(send_mutex_);
    {
      const std::scoped_lock lock(batch_mutex_);
      std::swap(batch_, leaving_);
      has_mail_ = false;
    }
    leaving_.insert(leaving_.end(), letter.begin(), letter.end());
    send_frames(leaving_, data);
    leaving_.clear();
    if (leaving_.capacity() > 2 * largest_piece) leaving_.shrink_to_fit();
  }

 private:
  void send_frames(Bytes head, Bytes tail) {
    const auto cut = [](Bytes& bytes, std::size_t most) {
      const std::size_t size = std::min(bytes.size(), most);
      return std::exchange(bytes, bytes.subspan(size)).first(size);
    };
    while (!head.empty() || !tail.empty()) {
      const Bytes first = cut(head, channel_.frame_limit());
      if (!channel_.send(first, cut(tail, channel_.frame_limit() - first.size()))) return;
    }
  }

  Channel& channel_;
  std::mutex send_mutex_;
  std::vector<std::byte> leaving_;
  std::mutex batch_mutex_;
  std::vector<std::byte> batch_;
  std::atomic<bool> has_mail_ = false;
};

/// For one thread.
class Inbox {
 public:
  explicit Inbox(Channel& channel) : channel_(channel) {}

  /// Waits for the next message. The last one's data is dropped if nobody took it.
  Expected<message::Kind> next() {
    GPUX_TRY(read_into_record(0, std::exchange(data_bytes_, 0)));
    if (record_.capacity() > 2 * largest_piece) record_ = std::vector<std::byte>();
    message::Kind kind = 0;
    std::uint32_t data_bytes = 0;
    std::uint32_t record_bytes = 0;
    std::array<std::byte, sizeof kind + sizeof data_bytes + sizeof record_bytes> head{};
    GPUX_TRY(read(head));
    Decoder{head}(kind, data_bytes, record_bytes);
    if (data_bytes > largest_piece || record_bytes > largest_message) {
      return failure(Errc::invalid_argument, "a message of ", record_bytes, " bytes with ", data_bytes,
                     " of data is over the limits of ", largest_message, " and ", largest_piece);
    }
    // It grows as it arrives, so that a size alone takes no memory.
    record_.clear();
    while (record_.size() < record_bytes) {
      GPUX_TRY(read_into_record(record_.size(), std::min(record_bytes - record_.size(), largest_piece)));
    }
    data_bytes_ = data_bytes;
    return kind;
  }

  /// The fields of the message, until the next.
  [[nodiscard]] Bytes record() const { return record_; }

  [[nodiscard]] std::size_t data_bytes() const { return data_bytes_; }

  /// `into` has `data_bytes`.
  Status take_data(std::span<std::byte> into) {
    data_bytes_ = 0;
    return read(into);
  }

  /// Whether the sender has paused here, so that the next message may be long in coming.
  [[nodiscard]] bool is_at_pause() const { return channel_.left() <= data_bytes_; }

 private:
  Status read_into_record(std::size_t offset, std::size_t size) {
    record_.resize(offset + size);
    return read(std::span(record_).subspan(offset));
  }

  Status read(std::span<std::byte> into) {
    while (!into.empty()) {
      if (channel_.left() == 0) GPUX_TRY(channel_.next_frame());
      const std::size_t size = std::min(into.size(), channel_.left());
      GPUX_TRY(channel_.receive(into.first(size)));
      into = into.subspan(size);
    }
    return {};
  }

  Channel& channel_;
  std::vector<std::byte> record_;
  std::size_t data_bytes_ = 0;
};

/// What it gives may point into `record`.
template <class Message>
Expected<Message> decode(Bytes record) {
  Message message;
  Decoder decoder(record);
  message.fields(decoder);
  if (decoder.is_sound()) return message;
  return failure(Errc::invalid_argument, "a message of kind ", Message::kind, " is malformed");
}

}  // namespace gpux::detail::remote
