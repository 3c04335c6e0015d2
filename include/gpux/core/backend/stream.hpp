// What a backend supplies for streams and events.
#pragma once

#include <chrono>
#include <concepts>

#include <gpux/core/backend/gives.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>

namespace gpux::detail {

/// An error from either call means that none of the work is running any more.
template <class T>
concept Waitable = requires(T& work) {
  { work.sync() } -> Gives<void>;
  { work.is_done() } -> Gives<bool>;
  work.native_handle();
};

template <class B>
concept HasStream = Waitable<raw::Stream<B>> && Waitable<raw::Event<B>> &&
                    requires(raw::Stream<B>& stream, const raw::Event<B>& event, UniqueFunction<> work) {
                      { stream.submit(command::Launch<raw::Function<B>>{}) } -> Gives<void>;
                      { stream.submit(command::Copy{}) } -> Gives<void>;
                      { stream.submit(command::PeerCopy<raw::Stream<B>>{}) } -> Gives<void>;
                      { stream.submit(command::CopyBatch{}) } -> Gives<void>;
                      { stream.submit(command::Fill{}) } -> Gives<void>;
                      { stream.submit(command::Prefetch{}) } -> Gives<void>;
                      { stream.submit(command::Record<raw::Event<B>>{}) } -> Gives<void>;
                      { stream.submit(command::Wait<raw::Event<B>>{}) } -> Gives<void>;
                      { stream.submit(command::Callback{}) } -> Gives<void>;
                      // Calls `work` on this thread, such that what it does or enqueues is in the stream's order.
                      { stream.external(work) } -> Gives<void>;
                      // Whether it can copy from the other's device, and each can wait for the other's events.
                      { stream.reaches(stream) } -> std::same_as<bool>;
                      // Whether the addresses of device memory are the host's own.
                      { raw::Stream<B>::shares_host_memory } -> std::convertible_to<bool>;
                      // Whether large copies of ordinary memory are faster through pinned chunks.
                      { raw::Stream<B>::wants_staging } -> std::convertible_to<bool>;
                      // Both are timed, recorded and done.
                      { event.elapsed_since(event) } -> Gives<std::chrono::nanoseconds>;
                    };

}  // namespace gpux::detail
