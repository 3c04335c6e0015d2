// The CUDA backend's streams: each command as the driver's calls.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include <cuda.h>

#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/scratch.hpp>
#include <gpux/core/unique_function.hpp>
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
    constexpr std::size_t usual_count = 512;
    Scratch<void*, usual_count> scratch(launch.kernel->parameters.size());
    void** addresses = scratch.span().data();
    for (std::size_t i = 0; const ParameterInfo& parameter : launch.kernel->parameters) {
      addresses[i++] = const_cast<std::byte*>(launch.parameters.data() + parameter.offset);
    }
    CUfunction function = launch.function->native_handle();
    const auto& [grid, block] = std::pair(launch.grid, launch.block);
    if (launch.cooperative) {
      return context_->call(&Driver::launch_cooperative, function, grid[0], grid[1], grid[2], block[0], block[1],
                            block[2], launch.shared_bytes, native_handle(), addresses);
    }
    // This one call needs no current context.
    return context_->driver().launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                     launch.shared_bytes, native_handle(), addresses, nullptr);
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

  /// Not `cuLaunchHostFunc`, which skips its function after a fault.
  Status submit(command::Callback callback) {
    auto pending =
        std::make_unique<PendingCallback>(PendingCallback{std::move(callback), context_->driver().translator});
    GPUX_TRY(context_->call(&Driver::stream_add_callback, native_handle(), &PendingCallback::run, pending.get(), 0U));
    static_cast<void>(pending.release());  // NOLINT(bugprone-unused-return-value): `run` owns it now
    return {};
  }

  Status external(UniqueFunction<>& work) const {
    return context_->with([&] { return call_for_status(work); });
  }

  [[nodiscard]] Status sync() const { return context_->call(&Driver::stream_synchronize, native_handle()); }
  [[nodiscard]] Expected<bool> is_done() const { return context_->query(&Driver::stream_query, native_handle()); }
  [[nodiscard]] CUstream native_handle() const { return handle_.get(); }

 private:
  struct PendingCallback {
    command::Callback callback;
    Translator translator;

    static void run(CUstream, CUresult result, void* address) {
      const std::unique_ptr<PendingCallback> self(static_cast<PendingCallback*>(address));
      self->callback.function(self->translator.status(result, "a stream"));
    }
  };

  Stream(const Context& context, CUstream stream) : context_(&context), handle_(stream, {&context}) {}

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
};

}  // namespace gpux::detail::cuda
