// The CUDA backend's streams: each command as the driver's calls.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <cuda.h>

#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/cuda/addresses.hpp>
#include <gpux/cuda/callbacks.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/copy.hpp>
#include <gpux/cuda/event.hpp>
#include <gpux/cuda/fill.hpp>
#include <gpux/cuda/foreign_work.hpp>
#include <gpux/cuda/graph.hpp>
#include <gpux/cuda/memory.hpp>
#include <gpux/cuda/module.hpp>
#include <gpux/cuda/texture.hpp>

namespace gpux::detail::cuda {

class Stream {
 public:
  static constexpr bool shares_host_memory = false;
  static constexpr bool wants_staging = true;

  static Expected<Stream> create(const Context& context, StreamOptions options) {
    CUstream stream{};
    GPUX_TRY(context.call(&Driver::stream_create, &stream, CU_STREAM_NON_BLOCKING, options.priority));
    return Stream(context, stream, true);
  }

  /// A stream that others made. It is destroyed with this only if `owns`.
  static Stream adopt(const Context& context, CUstream stream, bool owns) { return {context, stream, owns}; }

  /// The driver is given each parameter's address, and so lays them out itself, padding and all.
  Status submit(const command::Launch<Function>& launch) {
    if (launch.cooperative) [[unlikely]]
      return launch_cooperative(launch);
    // This one call needs no current context, as a rule.
    const CUresult result = launch_(launch.function->native_handle(), launch.grid[0], launch.grid[1], launch.grid[2],
                                    launch.block[0], launch.block[1], launch.block[2], launch.shared_bytes,
                                    native_handle(), const_cast<void**>(launch.arguments.data()), nullptr);
    if (result == CUDA_SUCCESS) [[likely]]
      return {};
    return launch_failed(launch, result);
  }

  Status submit(const command::Copy& command) {
    if (is_on_host(command)) return copy_on_host(command);
    GPUX_TRY(context_->with([&] { return copy(context_->driver(), native_handle(), command); }));
    return finish_reading(command);
  }

  Status submit(const command::ArrayCopy& command) {
    const CUDA_MEMCPY3D box = describe(command);
    GPUX_TRY(context_->call(&Driver::copy_rows, &box, native_handle()));
    return finish_reading(command.box);
  }

  Status submit(const command::PeerCopy<Stream>& peer) {
    return context_->call(&Driver::copy_peer, device_pointer(peer.to), context_->handle(), device_pointer(peer.from),
                          peer.source->context_->handle(), peer.bytes, native_handle());
  }

  Status submit(command::CopyBatch batch) {
    if (std::ranges::none_of(batch.copies, is_on_host)) {
      return context_->with([&] { return copy_all(context_->driver(), native_handle(), batch.copies); });
    }
    for (const command::Copy& each : batch.copies) GPUX_TRY(submit(each));
    return {};
  }

  Status submit(const command::Prefetch& prefetch) {
    return context_->call(&Driver::prefetch, device_pointer(prefetch.address), prefetch.bytes,
                          prefetch.to_host ? CU_DEVICE_CPU : context_->device(), native_handle());
  }

  Status submit(const command::Fill& command) {
    if (is_host_side(command.kind) && needs_copies(command)) return fill_on_host(command);
    const StreamSink sink{context_->driver(), native_handle()};
    return context_->with([&] { return fill(sink, command); });
  }

  Status submit(command::Record<Event> record) {
    return context_->call(&Driver::event_record, record.event->native_handle(), native_handle());
  }

  Status submit(command::Wait<Event> wait) {
    return context_->call(&Driver::stream_wait_event, native_handle(), wait.event->native_handle(), 0U);
  }

  Status submit(command::Callback callback) { return callbacks_.add(*context_, native_handle(), std::move(callback)); }

  [[nodiscard]] Status submit(command::Replay<Graph> replay) const { return replay.graph->launch(native_handle()); }

  Expected<step::Foreign> capture(UniqueFunction<>& work) const {
    return context_->with([&] { return cuda::capture(*context_, native_handle(), work); });
  }

  Status external(UniqueFunction<>& work) const {
    return context_->with([&] { return call_for_status(work); });
  }

  [[nodiscard]] Status sync() const {
    // Making the context current would add 1% to a small copy. If the driver wants it, it says so.
    if (!is_default(native_) && context_->driver().stream_synchronize.raw(native_) == CUDA_SUCCESS) return {};
    Status status = context_->call(&Driver::stream_synchronize, native_handle());
    if (is_fault(status)) callbacks_.wait();
    return status;
  }

  [[nodiscard]] Expected<bool> is_done() const {
    Expected<bool> done = context_->query(&Driver::stream_query, native_handle());
    if (is_fault(done) && !callbacks_.have_run()) return false;
    return done;
  }

  /// Also the legacy stream, while one that synchronises with it is.
  [[nodiscard]] bool is_captured() const {
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    const Status asked = context_->call(&Driver::stream_is_capturing, native_, &state);
    if (!asked) return asked.error().native_code() == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    return state != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  /// The driver goes through the host where it must.
  [[nodiscard]] static bool reaches(const Stream&) { return true; }

  [[nodiscard]] CUstream native_handle() const { return native_; }

 private:
  template <class T>
  static bool is_fault(const Expected<T>& result) {
    return result.has_error() && result.error().code() == Errc::kernel_fault;
  }

  Stream(const Context& context, CUstream stream, bool owns)
      : context_(&context),
        launch_(context.driver().launch.raw),
        native_(stream),
        owned_(owns ? stream : nullptr, {&context}) {}

  /// The default stream is that of whichever context is current, and no driver promises to do without one.
  [[gnu::cold, gnu::noinline]] Status launch_failed(const command::Launch<Function>& launch, CUresult result) {
    const bool wants_context = is_default(native_) || result == CUDA_ERROR_INVALID_CONTEXT ||
                               result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_HANDLE;
    if (!wants_context) return context_->driver().translator.error(result, context_->driver().launch.name);
    return context_->call(&Driver::launch, launch.function->native_handle(), launch.grid[0], launch.grid[1],
                          launch.grid[2], launch.block[0], launch.block[1], launch.block[2], launch.shared_bytes,
                          native_handle(), const_cast<void**>(launch.arguments.data()), nullptr);
  }

  [[gnu::noinline]] Status launch_cooperative(const command::Launch<Function>& launch) {
    return context_->call(&Driver::launch_cooperative, launch.function->native_handle(), launch.grid[0], launch.grid[1],
                          launch.grid[2], launch.block[0], launch.block[1], launch.block[2], launch.shared_bytes,
                          native_handle(), const_cast<void**>(launch.arguments.data()));
  }

  /// The driver has read pageable memory by now. But an ordinary range may lie in pinned memory, which it reads later.
  [[nodiscard]] Status finish_reading(const command::Copy& copy) const {
    const bool is_unread =
        copy.from_kind == MemoryKind::ordinary && is_known_to_driver(*context_, device_pointer(copy.from));
    return is_unread ? sync() : Status();
  }

  /// The driver would make the caller wait for such a copy.
  Status copy_on_host(command::Copy copy) {
    std::vector<std::byte> staged;
    if (copy.from_kind == MemoryKind::ordinary) GPUX_TRY(set_source_aside(copy, staged));
    return submit(command::Callback{[copy, staged = std::move(staged)](const Status& status) {
      if (status) copy_rows(copy);
    }});
  }

  /// For the same reason.
  Status fill_on_host(command::Fill command) {
    GPUX_TRY(command.to, host_address(*context_, command.to));
    const step::Fill kept{command, {command.pattern.begin(), command.pattern.end()}};
    return submit(command::Callback{[kept](const Status& status) {
      if (status) fill_rows(kept.command());
    }});
  }

  const Context* context_;
  PFN_cuLaunchKernel_v4000 launch_;  // Here, it costs a launch no look at the context.
  CUstream native_;
  Owned<CUstream, &Driver::stream_destroy> owned_;
  Callbacks callbacks_;
};

}  // namespace gpux::detail::cuda
