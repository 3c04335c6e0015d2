// A stream on the server, and the steps by which the client's own memory and callbacks keep to its order.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/remote/client/peer.hpp>
#include <gpux/remote/client/site.hpp>
#include <gpux/remote/client/track.hpp>
#include <gpux/remote/wire/boxes.hpp>
#include <gpux/remote/wire/mail.hpp>

namespace gpux::detail::remote::client {

/// A command, ready for the wire.
struct Order {
  Letter letter;
  Position weight;
};

/// A copy whose sides on the server may be in arrays.
struct Transfer {
  [[nodiscard]] bool is_on_server() const {
    return copy.from_kind == MemoryKind::device && copy.to_kind == MemoryKind::device;
  }

  /// Only if it `is_on_server`.
  [[nodiscard]] message::Copy as_message() const {
    return {box_of(copy), source_of(copy, from_array), target_of(copy, to_array)};
  }

  command::Copy copy;
  Id from_array = 0;
  Id to_array = 0;
};

/// Each call does its step now, and waits for whatever that takes. So the server never waits for the client, and a
/// stream that waits for a callback costs it nothing. Any thread may use it.
class Lane {
 public:
  /// How much may be on its way. It keeps one busy stream from filling the server, which would hold up the others.
  static constexpr Position window = Position{32} << 20U;

  Lane(std::shared_ptr<Site> site, int priority) : site_(std::move(site)), lease_(site_->peer) {
    peer().listener().watch(id(), track_);
    peer().tell(message::CreateStream{site_->id, id(), priority});
  }
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  ~Lane() {
    peer().listener().forget(id());
    track_->end();
  }

  [[nodiscard]] Id id() const { return lease_.id(); }
  [[nodiscard]] const std::shared_ptr<Site>& site() const { return site_; }
  [[nodiscard]] const std::shared_ptr<Track>& track() const { return track_; }

  [[nodiscard]] bool is_settled() const { return track_->reached() >= track_->sent(); }

  /// Waits for all that was sent.
  void settle() const { wait_for(track_->sent()); }

  [[nodiscard]] bool has_room(Position weight) const { return track_->sent() + weight <= track_->reached() + window; }

  void make_room() const {
    if (!has_room(0)) [[unlikely]]
      wait_for(track_->sent() - (window / 4 * 3));
  }

  template <class Work>
  [[nodiscard]] Order order_of(const Work& work, std::size_t data_bytes = 0) const {
    return {letter_of(message::Command<Work>{id(), work}, data_bytes), message::weight_of(work)};
  }

  /// Gives the position after it, and does not wait for room.
  Position give(const Order& order, Bytes data = {}) {
    const std::scoped_lock lock(mutex_);
    return give_locked(order, data);
  }

  /// Whether a download that is under way may yet change the source.
  [[nodiscard]] bool is_unsettled(const command::Copy& copy) const {
    return peer().listener().will_write(address_of(copy.from), reach_of(box_of(copy), source_of(copy)));
  }

  /// Returns once the source has been read. Only callbacks and downloads write the client's memory in a stream's order,
  /// and earlier callbacks have run: so it need not wait for the stream unless a download is in the way.
  void upload(const command::Copy& copy, Id array = 0) {
    if (copy.from_kind != MemoryKind::ordinary && is_unsettled(copy)) settle();
    std::vector<std::byte> packed;
    for_each_piece(copy, [&](const command::Copy& piece) {
      Bytes data(piece.from, total_bytes(piece));
      if (reach_of(box_of(piece), source_of(piece)) != data.size()) {
        packed.resize(data.size());
        copy_rows(Detour(piece, packed.data(), MemoryKind::ordinary).in);
        data = packed;
      }
      give(order_of(message::Upload{box_of(piece), target_of(piece, array)}, data.size()), data);
    });
  }

  /// The data has arrived once the lane is settled.
  void download(const command::Copy& copy, Id array = 0) {
    for_each_piece(copy, [&](const command::Copy& piece) {
      const Order order = order_of(message::Download{box_of(piece), source_of(piece, array)});
      const std::scoped_lock lock(mutex_);
      track_->expect(track_->sent() + order.weight, piece);
      give_locked(order, {});
    });
  }

  /// Waits for all that was sent, and gives what a callback is told.
  [[nodiscard]] Status finish() const {
    settle();
    return site_->status();
  }

  /// For a step that fails after its call has returned. It counts as the next command.
  void fail(const Error& error) const { site_->health->note(error, &track_->failures(), track_->sent() + 1); }

 private:
  [[nodiscard]] Peer& peer() const { return lease_.peer(); }

  void wait_for(Position position) const {
    peer().wait_until([&] { return track_->reached() >= position; });
  }

  Position give_locked(const Order& order, Bytes data) {
    const Position position = track_->count(order.weight);
    peer().post(order.letter, data);
    return position;
  }

  template <class Visit>
  void for_each_piece(const command::Copy& copy, Visit visit) const {
    // The network and the device overlap only from the second piece on.
    constexpr std::size_t fewest_pieces = 8;
    const Pieces pieces(copy,
                        std::clamp(std::bit_floor(total_bytes(copy) / fewest_pieces), reported_weight, largest_piece));
    for (std::size_t i = 0; i < pieces.size() && peer().status(); ++i) {
      make_room();
      visit(pieces[i]);
    }
  }

  std::shared_ptr<Site> site_;
  Lease lease_;
  std::shared_ptr<Track> track_ = std::make_shared<Track>(id());
  std::mutex mutex_;  // Keeps the wire in the order of the positions.
};

}  // namespace gpux::detail::remote::client
