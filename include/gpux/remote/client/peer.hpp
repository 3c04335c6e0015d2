// One server, as the client talks to it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/signal.hpp>
#include <gpux/remote/client/listener.hpp>
#include <gpux/remote/link/channel.hpp>
#include <gpux/remote/wire/mail.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote::client {

/// Any thread may use it. It has a thread that listens, and one that sends what was posted.
class Peer {
 public:
  static Expected<std::shared_ptr<Peer>> start(std::unique_ptr<Channel> channel, Printer print) {
    auto peer = std::make_shared<Peer>(std::move(channel), std::move(print));
    GPUX_TRY(guard(Errc::out_of_memory, "cannot start a thread for a server", [it = peer.get()] {
      it->listening_ = std::thread([it] { it->listener_.run(); });
      it->posting_ = std::thread([it] { it->deliver_mail(); });
    }));
    return peer;
  }

  Peer(std::unique_ptr<Channel> channel, Printer print)
      : channel_(std::move(channel)), listener_(*channel_, std::move(print)) {}
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;

  ~Peer() {
    static_cast<void>(channel_->close("the platform was closed"));
    is_stopping_ = true;
    posted_.wake_all();
    if (posting_.joinable()) posting_.join();
    if (listening_.joinable()) listening_.join();
  }

  [[nodiscard]] const std::string& name() const { return channel_->peer(); }
  [[nodiscard]] Listener& listener() { return listener_; }
  [[nodiscard]] Status status() const { return listener_.status(); }
  [[nodiscard]] Id new_id() { return ++last_id_; }

  /// It leaves in a moment, with whatever follows it meanwhile. It waits only with large data.
  void post(Bytes letter, Bytes data = {}) {
    hand_over([&] { outbox_.post(letter, data); });
    posted_.wake_one();
  }

  template <class Note>
  void tell(const Note& note) {
    post(letter_of(note));
  }

  void flush() {
    hand_over([this] { outbox_.flush(); });
  }

  /// For a condition that the server makes true. It also returns if the server is lost.
  template <class Condition>
  void wait_until(const Condition& condition) {
    if (condition()) return;
    flush();
    listener_.wait_until(condition);
  }

  template <class Request>
  Expected<typename Request::Reply> ask(const Request& request) {
    GPUX_TRY(const auto slot, send_request(letter_of(request)));
    return await_reply<typename Request::Reply>(*slot);
  }

  /// In one round trip.
  template <class Request>
  Expected<std::vector<typename Request::Reply>> ask_all(const std::vector<Request>& requests) {
    std::vector<std::shared_ptr<Listener::Slot>> slots(requests.size());
    for (std::size_t i = 0; i < requests.size(); ++i) {
      GPUX_TRY(slots[i], send_request(letter_of(requests[i])));
    }
    std::vector<typename Request::Reply> replies(requests.size());
    for (std::size_t i = 0; i < requests.size(); ++i) {
      GPUX_TRY(replies[i], await_reply<typename Request::Reply>(*slots[i]));
    }
    return replies;
  }

 private:
  /// How long a letter waits for others to go with it.
  static constexpr std::chrono::microseconds linger{30};

  /// A letter that is lost would be waited for without end, so the connection goes with it.
  void hand_over(const auto& use_outbox) {
    const Status done = guard(Errc::out_of_memory, "no host memory for a message", use_outbox);
    if (!done) static_cast<void>(channel_->close(done.error().message()));
  }

  Expected<std::shared_ptr<Listener::Slot>> send_request(const Letter& letter) {
    GPUX_TRY(status());
    if (letter.size() > largest_message) {
      return failure(Errc::unsupported, "it has ", letter.size(), " bytes, and a server takes ", largest_message);
    }
    auto slot = std::make_shared<Listener::Slot>();
    const std::scoped_lock lock(request_mutex_);
    listener_.expect(slot);
    hand_over([&] { outbox_.send(letter); });
    return slot;
  }

  template <class Reply>
  Expected<Reply> await_reply(const Listener::Slot& slot) {
    listener_.wait_until([&] { return slot.is_filled.load(); });
    if (!slot.is_filled) return status().error();
    GPUX_TRY(auto answer, decode<message::Answer<Reply>>(slot.record));
    if (answer.failure) return answer.failure->error();
    return std::move(answer.reply);
  }

  void deliver_mail() {
    while (true) {
      posted_.wait_until([this] { return outbox_.has_mail() || is_stopping_; }, linger);
      if (is_stopping_) return;
      std::this_thread::sleep_for(linger);
      flush();
    }
  }

  std::unique_ptr<Channel> channel_;
  Outbox outbox_{*channel_};
  Listener listener_;
  std::atomic<Id> last_id_ = 0;
  std::mutex request_mutex_;
  Signal posted_;
  std::atomic<bool> is_stopping_ = false;
  std::thread listening_;
  std::thread posting_;
};

/// Owns a new id, and has the server release whatever it comes to name.
class Lease {
 public:
  Lease() = default;
  explicit Lease(const std::shared_ptr<Peer>& peer) : peer_(peer.get()), id_(peer->new_id(), Release{peer}) {}

  [[nodiscard]] Id id() const { return id_.get(); }
  [[nodiscard]] Peer& peer() const { return *peer_; }

 private:
  struct Release {
    std::shared_ptr<Peer> peer;
    void operator()(Id id) const { peer->tell(message::Release{id}); }
  };

  Peer* peer_ = nullptr;
  Handle<Id, Release> id_;
};

}  // namespace gpux::detail::remote::client
