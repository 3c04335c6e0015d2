// The CUDA backend's streams: each command as the driver's calls.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

#include <cuda.h>

#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/cuda/callbacks.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/event.hpp>
#include <gpux/cuda/fill.hpp>
#include <gpux/cuda/memory.hpp>
#include <gpux/cuda/module.hpp>

namespace gpux::detail::cuda {

class Stream {
 public:
  static Expected<Stream> create(const Context& context, StreamOptions options) {
    CUstream stream{};
    GPUX_TRY(context.call(&Driver::stream_create, &stream, CU_STREAM_NON_BLOCKING, options.priority));
    return Stream(context, stream);
  }

  /// The driver is given each parameter's address, and so lays them out itself, padding and all.
  Status submit(const command::Launch<Function>& launch) {
    if (launch.cooperative) [[unlikely]]
      return launch_cooperative(launch);
    // This one call needs no current context.
    return context_->driver().launch(launch.function->native_handle(), launch.grid[0], launch.grid[1], launch.grid[2],
                                     launch.block[0], launch.block[1], launch.block[2], launch.shared_bytes,
                                     native_handle(), const_cast<void**>(launch.arguments.data()), nullptr);
  }

  Status submit(const command::Copy& copy) {
    if (copy.from_kind != MemoryKind::device && copy.to_kind != MemoryKind::device) return copy_on_host(copy);
    const CUdeviceptr from = device_pointer(copy.from);
    GPUX_TRY(context_->call(&Driver::copy, device_pointer(copy.to), from, copy.bytes, native_handle()));
    // The driver has read pageable memory by now. But an ordinary range may lie in pinned memory, which it reads later.
    const bool is_unread = copy.from_kind == MemoryKind::ordinary && is_known_to_driver(context_->driver(), from);
    return is_unread ? sync() : Status();
  }

  Status submit(const command::Fill& command) {
    return context_->with([&] { return fill(context_->driver(), native_handle(), command); });
  }

  Status submit(command::Record<Event> record) {
    return context_->call(&Driver::event_record, record.event->native_handle(), native_handle());
  }

  Status submit(command::Wait<Event> wait) {
    return context_->call(&Driver::stream_wait_event, native_handle(), wait.event->native_handle(), 0U);
  }

  Status submit(command::Callback callback) { return callbacks_.add(*context_, native_handle(), std::move(callback)); }

  Status external(UniqueFunction<>& work) const {
    return context_->with([&] { return call_for_status(work); });
  }

  [[nodiscard]] Status sync() const {
    Status status = context_->call(&Driver::stream_synchronize, native_handle());
    if (is_fault(status)) callbacks_.wait();
    return status;
  }

  [[nodiscard]] Expected<bool> is_done() const {
    Expected<bool> done = context_->query(&Driver::stream_query, native_handle());
    if (is_fault(done) && !callbacks_.have_run()) return false;
    return done;
  }

  [[nodiscard]] CUstream native_handle() const { return handle_.get(); }

 private:
  template <class T>
  static bool is_fault(const Expected<T>& result) {
    return result.has_error() && result.error().code() == Errc::kernel_fault;
  }

  Stream(const Context& context, CUstream stream) : context_(&context), handle_(stream, {&context}) {}

  [[gnu::noinline]] Status launch_cooperative(const command::Launch<Function>& launch) {
    return context_->call(&Driver::launch_cooperative, launch.function->native_handle(), launch.grid[0], launch.grid[1],
                          launch.grid[2], launch.block[0], launch.block[1], launch.block[2], launch.shared_bytes,
                          native_handle(), const_cast<void**>(launch.arguments.data()));
  }

  /// The driver would make the caller wait for such a copy.
  Status copy_on_host(command::Copy copy) {
    std::vector<std::byte> staged;
    if (copy.from_kind == MemoryKind::ordinary) {
      GPUX_TRY(guard(Errc::out_of_memory, "staging", [&] { staged.assign(copy.from, copy.from + copy.bytes); }));
      copy.from = staged.data();
    }
    return submit(command::Callback{[copy, staged = std::move(staged)](const Status& status) {
      if (status) std::memcpy(copy.to, copy.from, copy.bytes);
    }});
  }

  const Context* context_;
  Owned<CUstream, &Driver::stream_destroy> handle_;
  Callbacks callbacks_;
};

}  // namespace gpux::detail::cuda
