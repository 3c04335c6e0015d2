// What all the client's objects of one device share.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/queue.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/remote/client/health.hpp>
#include <gpux/remote/client/peer.hpp>
#include <gpux/remote/client/ranges.hpp>

namespace gpux::detail::remote::client {

/// A stream's work that cannot be sent yet, and the thread that does it.
using Backlog = Queue<UniqueFunction<>>;

/// Any thread may use it.
class Site {
 public:
  Site(std::shared_ptr<Peer> its_peer, Id its_id, std::shared_ptr<Health> its_health, bool does_check)
      : peer(std::move(its_peer)), id(its_id), health(std::move(its_health)), checks(does_check) {}

  /// What a wait gives. A fault comes first, as it may be what ended the server.
  [[nodiscard]] Status status() const {
    GPUX_TRY(health->fault());
    return peer->status();
  }

  /// The user has waited for an object's work, and is now told of the commands that failed.
  [[nodiscard]] Status seen_done(Id object, Failures* of_stream = nullptr, Position position = last_position) const {
    if (checks) peer->tell(message::Seen{object});
    return health->take_late(of_stream, position);
  }

  /// Whether the server itself can order and copy between the two.
  [[nodiscard]] bool is_near(const Site& other) const {
    return this == &other || (peer == other.peer && !checks && !other.checks);
  }

  /// Whether an address that a kernel is to use is in fact one of pinned memory.
  [[nodiscard]] bool is_clients(const void* address) const {
    return pinned_ranges.has(address) && !device_ranges.has(address);
  }

  void add(Backlog& backlog) {
    const std::scoped_lock lock(mutex_);
    backlogs_.insert(&backlog);
  }

  void remove(Backlog& backlog) {
    const std::scoped_lock lock(mutex_);
    backlogs_.erase(&backlog);
  }

  /// Posts it once all that the streams were given so far has been sent. Never waits.
  void post_after_backlogs(Letter letter) {
    const std::shared_ptr<void> last_use(nullptr, [to = peer, held = std::move(letter)](void*) { to->post(held); });
    const std::scoped_lock lock(mutex_);
    for (Backlog* backlog : backlogs_) {
      // One that cannot take more has no memory to spare, and the note only serves the checks.
      if (!backlog->is_idle()) static_cast<void>(backlog->push([last_use] {}, true));
    }
  }

  const std::shared_ptr<Peer> peer;
  const Id id;
  const std::shared_ptr<Health> health;
  const bool checks;
  Ranges device_ranges{AddressKind::device};
  Ranges pinned_ranges{AddressKind::pinned};

 private:
  std::mutex mutex_;
  std::set<Backlog*> backlogs_;
};

}  // namespace gpux::detail::remote::client
