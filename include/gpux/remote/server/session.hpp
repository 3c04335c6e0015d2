// Serves one client: reads its messages in order, and trusts none of them.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/link/channel.hpp>
#include <gpux/remote/server/commands.hpp>
#include <gpux/remote/server/common.hpp>
#include <gpux/remote/server/limits.hpp>
#include <gpux/remote/server/requests.hpp>
#include <gpux/remote/wire/graph_messages.hpp>
#include <gpux/remote/wire/mail.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote {
namespace server {

template <class... Messages>
struct List {};

using Questions = List<message::Hello, message::OpenDevice, message::AskMemory, message::Allocate,
                       message::ReserveAddresses, message::BackAddresses, message::MayReach, message::Load,
                       message::FindKernel, message::FindVariable, message::AskOccupancy, message::AskElapsed,
                       message::Instantiate, message::CreateArray, message::CreateTexture>;
using Notes =
    List<message::CreateStream, message::Release, message::Born, message::Died, message::Dropped, message::Seen>;
using Works = List<message::Launch, message::Copy, message::Upload, message::Download, message::PeerCopy, message::Fill,
                   message::Record, message::Wait, message::Ready, message::Replay, message::Update>;

/// Destroying it waits for the work that it was given.
template <class B>
class Session {
 public:
  Session(Channel& channel, typename B::Options options, const SessionLimits& limits)
      : channel_(channel), inbox_(channel), common_(channel, limits), requests_(common_, std::move(options)) {}

  /// From now on the process's standard output goes to the client. So does standard error, where a driver prints by
  /// itself: it tells only there which `assert` failed.
  Status capture_output() {
    constexpr bool is_driver = !requires(typename B::Options options) { options.on_print; };
    if (is_driver) GPUX_TRY(common_.error_output.capture());
    return common_.output.capture();
  }

  /// Returns when the connection is over, with the reason.
  Error run() {
    Status status;
    while (status) status = take_next();
    return end(status.error());
  }

  Status take_next() {
    return guard(Errc::out_of_memory, "the server has no memory for a message", [this]() -> Status {
      GPUX_TRY(const message::Kind kind, inbox_.next());
      GPUX_TRY(dispatch(kind));
      if (inbox_.is_at_pause() || unreported_ >= reported_weight || common_.burden.is_heavy()) report();
      common_.burden.wait_until_light();
      return {};
    });
  }

  Error end(const Error& reason) {
    common_.outbox.send(letter_of(message::Farewell{reason.message()}));
    return channel_.close(reason.message());
  }

 private:
  /// An error ends the session.
  Status dispatch(message::Kind kind) {
    Status status;
    const auto among = [&]<class... Messages>(List<Messages...>, auto handle) {
      return ((kind == Messages::kind && (status = handle(static_cast<Messages*>(nullptr)), true)) || ...);
    };
    const bool is_known =
        among(Works{}, [this]<class Work>(Work*) { return this->template perform<Work>(); }) ||
        among(Notes{}, [this]<class Note>(Note*) { return this->template take<Note>(); }) ||
        among(Questions{}, [this]<class Request>(Request*) { return this->template answer<Request>(); });
    if (!is_known) return failure(Errc::unsupported, "the server knows no message of kind ", kind);
    return status;
  }

  template <class Work>
  Status perform() {
    GPUX_TRY(const auto command, decode<message::Command<Work>>(inbox_.record()));
    GPUX_TRY(const auto stream, requests_.objects().template find<Stream<B>>(command.stream));
    const Position weight = message::weight_of(command.work);
    if (weight < command_weight || weight > largest_message) {
      return failure(Errc::invalid_argument, "no command weighs ", weight);
    }
    if (!stream->has_news()) busy_.push_back(stream);
    stream->advance(weight);
    unreported_ += weight;
    const Status done = Commands<B>(*stream, requests_.objects(), inbox_).run(command.work);
    if (!done) stream->tell_failure(done.error());
    return {};
  }

  template <class Note>
  Status take() {
    GPUX_TRY(const Note note, decode<Note>(inbox_.record()));
    return requests_.take(note);
  }

  template <class Request>
  Status answer() {
    GPUX_TRY(const Request request, decode<Request>(inbox_.record()));
    report();  // It may take long.
    auto reply = requests_.answer(request);
    message::Answer<typename Request::Reply> answer;
    if (reply.has_error()) {
      answer.failure = Failure::of(reply.error());
    } else {
      answer.reply = std::move(reply).value();
    }
    common_.outbox.send(letter_of(answer));
    return {};
  }

  /// The client never asks how far a stream is: it is told of the end of each batch.
  void report() {
    for (const auto& stream : busy_) stream->report();
    busy_.clear();
    unreported_ = 0;
  }

  Channel& channel_;
  Inbox inbox_;
  Common common_;
  Requests<B> requests_;
  std::vector<std::shared_ptr<Stream<B>>> busy_;  // Those with commands since the last report.
  Position unreported_ = 0;
};

}  // namespace server

/// For a process that serves this client alone. Returns when the connection is over and the work has finished.
template <class B>
Status serve_session(Channel& channel, typename B::Options options, const SessionLimits& limits) {
  server::Session<B> session(channel, std::move(options), limits);
  const Status captured = session.capture_output();
  return captured ? session.run() : session.end(captured.error());
}

}  // namespace gpux::detail::remote
