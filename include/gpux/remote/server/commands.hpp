// Checks each command that a client sends, and gives it to its stream.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/scratch.hpp>
#include <gpux/remote/server/graph.hpp>
#include <gpux/remote/server/objects.hpp>
#include <gpux/remote/server/program.hpp>
#include <gpux/remote/server/stream.hpp>
#include <gpux/remote/server/texel_transfers.hpp>
#include <gpux/remote/server/texture.hpp>
#include <gpux/remote/server/transfers.hpp>
#include <gpux/remote/wire/mail.hpp>
#include <gpux/runtime/hooks.hpp>
#include <gpux/runtime/peer_transfer.hpp>

namespace gpux::detail::remote::server {

/// For one message.
template <class B>
class Commands {
 public:
  Commands(Stream<B>& stream, Objects& objects, Inbox& inbox)
      : stream_(stream), device_(stream.device()), objects_(objects), inbox_(inbox) {}

  Status run(const message::Launch& given) {
    GPUX_TRY(const auto kernel, objects_.find<Kernel<B>>(given.kernel, device_));
    constexpr std::size_t usual_count = 256;
    Scratch<const void*, usual_count> addresses(kernel->parameter_count());
    GPUX_TRY(const auto launch, kernel->checked(given, addresses.span()));
    if (launch.is_empty()) return {};
    return stream_.submit("launch", launch);
  }

  Status run(const message::Copy& given) {
    if (!has_array(given)) {
      GPUX_TRY(const command::Copy copy, checked(device_.ledger, given));
      return stream_.submit("copy", copy);
    }
    GPUX_TRY(const command::ArrayCopy copy, checked_texels(device_, objects_, device_.ledger, given));
    return stream_.submit("copy", copy);
  }

  Status run(const message::Fill& given) {
    GPUX_TRY(const command::Fill fill, checked(device_.ledger, given));
    return stream_.submit("fill", fill);
  }

  Status run(const message::Upload& given) {
    GPUX_TRY(const command::ArrayCopy corners, check_piece({given.box, {}, given.to}, given.to));
    GPUX_TRY(const Berth berth, receive(given.box));
    const message::Copy copy{given.box, packed_place(berth.bytes.data(), given.box), given.to};
    return submit(copy_of(copy, device_.dock_kind(), MemoryKind::device), corners);
  }

  Status run(const message::Download& given) {
    GPUX_TRY(const command::ArrayCopy corners, check_piece({given.box, given.from, {}}, given.from));
    GPUX_TRY(const Berth berth, take_berth(given.box));
    const message::Copy copy{given.box, given.from, packed_place(berth.bytes.data(), given.box)};
    GPUX_TRY(submit(copy_of(copy, MemoryKind::device, device_.dock_kind()), corners));
    stream_.deliver(berth);
    return {};
  }

  /// In the order of both streams, which keeps the source's device from releasing its side.
  Status run(const message::PeerCopy& given) {
    GPUX_TRY(const auto other, objects_.find<Stream<B>>(given.source));
    GPUX_TRY(check_near(other->device()));
    GPUX_TRY(other->device().ledger.check({given.from, given.to.bytes}));
    GPUX_TRY(device_.ledger.check(given.to));
    GPUX_TRY(StreamState<B>* const source, other->state());
    GPUX_TRY(StreamState<B>* const target, stream_.state());
    const command::Copy copy{pointer_to(given.from), pointer_to(given.to.address), given.to.bytes, MemoryKind::device,
                             MemoryKind::device};
    if (sides_overlap(copy)) return failure(Errc::invalid_argument, "the source and the target overlap");
    return copy_directly(*source, *target, copy);
  }

  Status run(const message::Record& given) {
    const auto mark = std::make_shared<Mark<B>>(device_, given.is_timed);
    GPUX_TRY(objects_.add(given.mark, mark));
    stream_.report_at(mark);
    return {};
  }

  Status run(const message::Wait& given) {
    GPUX_TRY(const auto mark, objects_.find<Mark<B>>(given.mark));
    GPUX_TRY(check_near(mark->device()));
    return stream_.wait(mark);
  }

  Status run(const message::Ready& given) {
    GPUX_TRY(const StreamState<B>* const state, stream_.state());
    const RangeSet::Entry* const buffer = device_.ledger.buffers.at(given.address);
    if (buffer != nullptr) range_ready(state->timeline->stream(), span_of(buffer->range));
    return {};
  }

  Status run(const message::Replay& given) {
    GPUX_TRY(const auto graph, objects_.find<Graph<B>>(given.graph, device_));
    return graph->replay(stream_);
  }

  Status run(const message::Update& given) {
    GPUX_TRY(const auto graph, objects_.find<Graph<B>>(given.graph, device_));
    return graph->update(objects_, given);
  }

 private:
  [[nodiscard]] Status check_near(const Device<B>& other) const {
    if (&other == &device_ || !(other.checks() || device_.checks())) return {};
    return failure(Errc::unsupported, "a checked device knows of no other");
  }

  /// Of an upload or a download, whose one side on the device is `place`.
  [[nodiscard]] Expected<command::ArrayCopy> check_piece(const message::Copy& copy, const message::Place& place) const {
    if (place.array != 0) return place_in_arrays(device_, objects_, copy);
    GPUX_TRY(check_place(device_.ledger, copy.box, place));
    return command::ArrayCopy{};
  }

  /// `corners` tells which sides are in arrays, if any.
  Status submit(const command::Copy& copy, const command::ArrayCopy& corners) {
    if (corners.from.array == 0 && corners.to.array == 0) return stream_.submit("copy", copy);
    return stream_.submit("copy", with_box(corners, copy));
  }

  /// The box has been checked.
  Expected<Berth> take_berth(const message::Box& box) {
    if (box.volume() > largest_piece) {
      return failure(Errc::invalid_argument, "a message carries at most ", largest_piece, " bytes, not ", box.volume());
    }
    GPUX_TRY(Berth berth, device_.dock.take(box.volume()));
    stream_.keep(berth);
    return berth;
  }

  Expected<Berth> receive(const message::Box& box) {
    if (inbox_.data_bytes() != box.volume()) {
      return failure(Errc::size_mismatch, "an upload of ", box.volume(), " bytes came with ", inbox_.data_bytes());
    }
    GPUX_TRY(Berth berth, take_berth(box));
    GPUX_TRY(inbox_.take_data(berth.bytes));
    return berth;
  }

  Stream<B>& stream_;
  Device<B>& device_;
  Objects& objects_;
  Inbox& inbox_;
};

}  // namespace gpux::detail::remote::server
