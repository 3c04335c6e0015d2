// A device's primary context, made current only for the length of a call, and the owner of a handle in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <cuda.h>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/cuda/driver.hpp>

namespace gpux::detail::cuda {

inline CUdeviceptr device_pointer(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

inline std::byte* address_of(CUdeviceptr pointer) {
  return reinterpret_cast<std::byte*>(pointer);  // NOLINT(performance-no-int-to-ptr)
}

class Context {
 public:
  static Expected<std::unique_ptr<Context>> retain(const Driver& driver, int ordinal,
                                                   std::shared_ptr<ErrorLog> errors) {
    CUdevice device{};
    CUcontext handle{};
    GPUX_TRY(driver.device_get(&device, ordinal));
    GPUX_TRY(driver.context_retain(&handle, device));
    return std::unique_ptr<Context>(new Context(driver, device, handle, std::move(errors)));
  }

  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { errors_->unobserved(driver_.context_release(device_)); }

  [[nodiscard]] const Driver& driver() const { return driver_; }
  [[nodiscard]] CUdevice device() const { return device_; }
  [[nodiscard]] CUcontext handle() const { return handle_; }
  [[nodiscard]] ErrorLog& errors() const { return *errors_; }

  /// Calls `work` with this context current. The caller's is current again afterwards, whatever `work` did to this one.
  template <class Work>
  [[nodiscard]] auto with(Work work) const -> decltype(work()) {
    GPUX_TRY(driver_.context_push(handle_));
    const Handle<CUcontext, Pop> pushed(handle_, Pop{this});
    return work();
  }

  /// Calls one of the driver's functions so.
  template <class Entry, class... Arguments>
  [[nodiscard]] Status call(Entry Driver::* function, Arguments... arguments) const {
    return with([&] { return (driver_.*function)(arguments...); });
  }

  /// For the functions that answer "not ready".
  template <class Entry, class Native>
  [[nodiscard]] Expected<bool> query(Entry Driver::* function, Native native) const {
    return with([&]() -> Expected<bool> {
      const CUresult result = (driver_.*function).raw(native);
      if (result == CUDA_ERROR_NOT_READY) return false;
      GPUX_TRY(driver_.translator.status(result, (driver_.*function).name));
      return true;
    });
  }

 private:
  struct Pop {
    const Context* context;
    void operator()(CUcontext popped) const { context->errors().unobserved(context->driver().context_pop(&popped)); }
  };

  Context(const Driver& driver, CUdevice device, CUcontext handle, std::shared_ptr<ErrorLog> errors)
      : driver_(driver), device_(device), handle_(handle), errors_(std::move(errors)) {}

  Driver driver_;
  CUdevice device_;
  CUcontext handle_;
  std::shared_ptr<ErrorLog> errors_;
};

template <auto Function>
struct Destroy {
  const Context* context = nullptr;

  template <class Native>
  void operator()(Native native) const {
    context->errors().unobserved(context->call(Function, native));
  }
};

/// A handle that the driver's `Function` destroys.
template <class Native, auto Function>
using Owned = Handle<Native, Destroy<Function>>;

}  // namespace gpux::detail::cuda
