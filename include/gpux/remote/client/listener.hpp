// Takes in all that one server says, and lets the client's threads wait for it.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/printer.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/core/signal.hpp>
#include <gpux/remote/client/health.hpp>
#include <gpux/remote/client/track.hpp>
#include <gpux/remote/wire/boxes.hpp>
#include <gpux/remote/wire/mail.hpp>

namespace gpux::detail::remote::client {

/// One thread runs it, and waits for nothing but the server and `on_print`: so the server can always get rid of what it
/// has to say.
class Listener {
 public:
  /// Where the answer to a request goes.
  struct Slot {
    std::vector<std::byte> record;
    std::atomic<bool> is_filled = false;
  };

  Listener(Channel& channel, Printer print) : channel_(channel), inbox_(channel), print_(std::move(print)) {}

  /// Returns when the connection is over.
  void run() {
    Status status;
    while (status) {
      status = guard(Errc::out_of_memory, "no host memory for what it sent", [this] { return take_message(); });
    }
    loss_ = channel_.close(status.error().message());
    is_over_ = true;
    news_.wake_all();
  }

  /// Once this fails, no download writes to the client's memory any more.
  [[nodiscard]] Status status() const {
    if (is_over_) [[unlikely]]
      return loss_;
    return {};
  }

  /// Returns when `condition` holds, or the connection is over.
  template <class Condition>
  void wait_until(const Condition& condition) {
    news_.wait_until([&] { return condition() || is_over_; }, patience);
  }

  void watch(Id device, std::shared_ptr<Health> health) {
    const std::scoped_lock lock(mutex_);
    devices_.emplace(device, std::move(health));
  }

  void watch(Id stream, std::shared_ptr<Track> track) {
    const std::scoped_lock lock(mutex_);
    streams_.emplace(stream, std::move(track));
  }

  void forget(Id stream) {
    const std::scoped_lock lock(mutex_);
    streams_.erase(stream);
  }

  /// Answers come in the order of these calls.
  void expect(std::shared_ptr<Slot> slot) {
    const std::scoped_lock lock(mutex_);
    slots_.push_back(std::move(slot));
  }

  /// Whether a download on any stream may yet write to these bytes.
  [[nodiscard]] bool will_write(Address first, std::size_t bytes) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(streams_, [&](const auto& each) { return each.second->will_write(first, bytes); });
  }

 private:
  static constexpr std::chrono::microseconds patience{100};

  static Error nonsense(std::string_view what) { return failure(Errc::disconnected, "it sent ", what); }

  Status take_message() {
    GPUX_TRY(const message::Kind kind, inbox_.next());
    switch (kind) {
      case message::Answer<bool>::kind: return take_answer();
      case message::Reached::kind: return take_as<message::Reached>();
      case message::Downloaded::kind: return take_as<message::Downloaded>();
      case message::Printed::kind: return take_as<message::Printed>();
      case message::Failed::kind: return take_as<message::Failed>();
      case message::Farewell::kind: return take_as<message::Farewell>();
      default: return nonsense(concat("a message of the unknown kind ", kind));
    }
  }

  template <class Message>
  Status take_as() {
    GPUX_TRY(const Message message, decode<Message>(inbox_.record()));
    return take(message);
  }

  Status take_answer() {
    std::unique_lock lock(mutex_);
    if (slots_.empty()) return nonsense("an answer to no request");
    const std::shared_ptr<Slot> slot = std::move(slots_.front());
    slots_.pop_front();
    lock.unlock();
    slot->record.assign(inbox_.record().begin(), inbox_.record().end());
    slot->is_filled = true;
    news_.wake_all();
    return {};
  }

  Status take(const message::Reached& reached) {
    const auto track = find(streams_, reached.stream);
    if (track && !track->advance_to(reached.position)) return nonsense("news of commands that it was not given");
    news_.wake_all();
    return {};
  }

  Status take(const message::Downloaded& downloaded) {
    const auto track = find(streams_, downloaded.stream);
    const auto copy = track ? track->expected(downloaded.position) : std::nullopt;
    if (!copy || total_bytes(*copy) != inbox_.data_bytes()) return nonsense("data that was not asked for");
    if (reach_of(box_of(*copy), target_of(*copy)) == total_bytes(*copy)) {
      return inbox_.take_data({copy->to, total_bytes(*copy)});
    }
    packed_.resize(total_bytes(*copy));
    GPUX_TRY(inbox_.take_data(packed_));
    copy_rows(Detour(*copy, packed_.data(), MemoryKind::ordinary).out);
    return {};
  }

  Status take(const message::Printed& printed) {
    if (printed.is_error) {
      static_cast<void>(std::fwrite(printed.text.data(), 1, printed.text.size(), stderr));
    } else if (const Status shown = print_(printed.text); !shown) {
      report(shown.error());
    }
    return {};
  }

  Status take(const message::Failed& failed) {
    if (const auto health = find(devices_, failed.device)) {
      const auto track = find(streams_, failed.stream);
      health->note(failed.failure.error(), track ? &track->failures() : nullptr, failed.position);
    } else {
      report(in_context(failed.failure.error(), channel_.peer()));
    }
    return {};
  }

  static Status take(const message::Farewell& farewell) {
    return failure(Errc::disconnected, "it ended the session: ", farewell.reason);
  }

  template <class T>
  std::shared_ptr<T> find(const std::map<Id, std::shared_ptr<T>>& all, Id id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = all.find(id);
    return found != all.end() ? found->second : nullptr;
  }

  /// Any device leads to the platform's handler.
  void report(const Error& error) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Health> health = devices_.empty() ? nullptr : devices_.begin()->second;
    lock.unlock();
    if (health) health->errors().report(error);
  }

  Channel& channel_;
  Inbox inbox_;
  Printer print_;
  std::vector<std::byte> packed_;

  Signal news_;
  std::atomic<bool> is_over_ = false;
  Error loss_;  // Never changes once `is_over_` is set.

  mutable std::mutex mutex_;  // Guards all below.
  std::map<Id, std::shared_ptr<Health>> devices_;
  std::map<Id, std::shared_ptr<Track>> streams_;
  std::deque<std::shared_ptr<Slot>> slots_;
};

}  // namespace gpux::detail::remote::client
