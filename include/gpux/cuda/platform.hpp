// The CUDA backend's platform: the driver and its GPUs.
#pragma once

#include <memory>
#include <utility>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/device.hpp>
#include <gpux/cuda/device_info.hpp>
#include <gpux/cuda/driver.hpp>
#include <gpux/cuda/options.hpp>

namespace gpux::detail::cuda {

class Platform {
 public:
  static Expected<Platform> open(const CudaOptions&) {
    GPUX_TRY(const Driver driver, Driver::load());
    int count = 0;
    GPUX_TRY(driver.device_get_count(&count));
    return Platform(driver, count);
  }

  [[nodiscard]] int device_count() const { return device_count_; }

  [[nodiscard]] Expected<Device> open_device(int ordinal, std::shared_ptr<ErrorLog> errors) const {
    GPUX_TRY(auto context, Context::retain(driver_, ordinal, std::move(errors)));
    GPUX_TRY(auto info, read_device_info(*context));
    return Device(std::move(context), std::move(info));
  }

 private:
  Platform(const Driver& driver, int device_count) : driver_(driver), device_count_(device_count) {}

  Driver driver_;
  int device_count_;
};

}  // namespace gpux::detail::cuda
