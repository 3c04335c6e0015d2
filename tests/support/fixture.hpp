// A device with a stream and the test kernels, and what tests need to look at results.
#pragma once

#include <cstddef>
#include <mutex>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/gpux.hpp>

#include "support/fails.hpp"

namespace gpux::test {

using Ints = std::vector<int>;

inline constexpr const char* kernels_path = "tests/api/kernels.ptx";
inline constexpr Launch one_thread{.grid = 1, .block = 1};
inline constexpr Launch one_warp{.grid = 1, .block = 32};

inline Ints counting(std::size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// Collects what a platform's `on_unobserved_error` is given.
class Unobserved {
 public:
  ErrorHandler handler() {
    return [this](const Error& error) {
      const std::scoped_lock lock(mutex_);
      errors_.push_back(error);
    };
  }

  std::vector<Error> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(errors_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Error> errors_;
};

/// Fails its test if, once the device is gone, an unobserved error is left that the test did not take.
struct Watchful {
  Watchful() = default;
  Watchful(const Watchful&) = delete;
  Watchful& operator=(const Watchful&) = delete;
  ~Watchful() {
    for (const Error& error : unobserved.take()) FAIL_CHECK("unobserved: ", error.message());
  }

  Unobserved unobserved;
};

struct Fixture : Watchful {
  explicit Fixture(DefaultBackend::Options options = {}) : device(open(std::move(options))) {}

  [[nodiscard]] Kernel<> kernel(std::string_view name) const { return program.kernel(name).value(); }

  Device<> device;
  Stream<> stream = device.create_stream().value();
  Program<> program = device.load(Source::file(kernels_path)).value();

 private:
  Device<> open(DefaultBackend::Options options) {
    // Spares each test the making of a CUDA context, and has a device outlive main.
    static const Device<> lasting = Platform<>::open().value().device(0).value();
    options.on_unobserved_error = unobserved.handler();
    return Platform<>::open(options).value().device(0).value();
  }
};

}  // namespace gpux::test
