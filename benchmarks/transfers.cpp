// Copies between the host and the GPU, from 4 bytes to 512 MiB, beside the raw driver. With --sweep, it instead times
// staging with each count of threads and size of piece, which is where the numbers in memory/staging.hpp come from.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <iomanip>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cuda.h>
#include <cudaTypedefs.h>

#include <gpux/cuda.hpp>

namespace {

using gpux::Cuda;
using gpux::detail::MemoryKind;
using gpux::detail::cuda::device_pointer;
using gpux::detail::cuda::Driver;
using Work = std::function<void()>;

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = 1024 * kibibyte;
constexpr std::size_t largest = 512 * mebibyte;

double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::string in_words(std::size_t bytes) {
  if (bytes >= mebibyte) return std::to_string(bytes / mebibyte) + " MiB";
  return bytes >= kibibyte ? std::to_string(bytes / kibibyte) + " KiB" : std::to_string(bytes) + " B";
}

class Bench {
 public:
  explicit Bench(gpux::Device<Cuda> device) : device_(std::move(device)) { std::ranges::fill(pinned_, std::byte{1}); }

  void first_copies() {
    std::cout << "the first three uploads of 512 MiB, in ms:" << std::setprecision(1);
    for (int i = 0; i < 3; ++i) std::cout << ' ' << 1e3 * seconds_of([&] { copy_and_wait(ordinary_, buffer_); });
    std::cout << "\n512 MiB into new memory, in ms: download "
              << 1e3 * seconds_of([&] { stream_.download(buffer_).value(); }) << ", read "
              << 1e3 * seconds_of([&] { stream_.read(buffer_).value(); }) << "\n\n";
  }

  void sizes() {
    std::cout << "microseconds with cuMemcpy, with gpux, and their ratio\n"
                 "    size | upload, wait            | 16 uploads, wait; each   | download                 | pinned "
                 "upload, wait      | pinned download\n";
    for (std::size_t bytes = 4; bytes <= largest; bytes *= bytes < 16 * kibibyte ? 4 : 2) {
      const auto host = std::span(ordinary_).first(bytes);
      const auto there = buffer_.first(bytes);
      const auto pinned = pinned_.first(bytes);
      const int calls = bytes <= 16 * mebibyte ? 16 : 1;
      std::cout << std::setw(8) << in_words(bytes);
      compare([&] { raw_upload(host.data(), bytes, 1); }, [&] { copy_and_wait(host, there); });
      compare([&] { raw_upload(host.data(), bytes, calls); }, [&] { copy_and_wait(host, there, calls); }, calls);
      compare([&] { raw_copy(host.data(), there.address(), bytes); }, [&] { stream_.copy(there, host).value(); });
      compare([&] { raw_copy(there.address(), pinned.address(), bytes); }, [&] { copy_and_wait(pinned, there); });
      compare([&] { raw_copy(pinned.address(), there.address(), bytes); }, [&] { copy_and_wait(there, pinned); });
      std::cout << '\n';
    }
  }

  void batches() {
    constexpr std::size_t count = 256;
    std::cout << "\n256 copies: microseconds with cuMemcpy, with a batch, and their ratio\n    each | uploads, wait    "
                 "        | downloads\n";
    for (const std::size_t bytes : {std::size_t{64}, 4 * kibibyte, 64 * kibibyte}) {
      gpux::Batch<Cuda> up;
      gpux::Batch<Cuda> down;
      const auto for_each = [&](const auto& visit) {
        for (std::size_t at = 0; at < 2 * count * bytes; at += 2 * bytes)
          visit(std::span(ordinary_).subspan(at, bytes), buffer_.subspan(at, bytes));
      };
      for_each([&](auto host, const auto& there) {
        up.copy(host, there);
        down.copy(there, host);
      });
      std::cout << std::setw(8) << in_words(bytes);
      compare(
          [&] {
            for_each([&](auto host, const auto& there) { raw_copy(there.address(), host.data(), bytes); });
            driver_.stream_synchronize(nullptr).value();
          },
          [&] {
            stream_.submit(up).value();
            stream_.sync().value();
          });
      compare([&] { for_each([&](auto host, const auto& there) { raw_copy(host.data(), there.address(), bytes); }); },
              [&] { stream_.submit(down).value(); });
      std::cout << '\n';
    }
  }

  void tensors() {
    constexpr std::size_t side = 8000;
    constexpr std::size_t row_bytes = side * sizeof(float);
    const auto host =
        gpux::as_tensor(std::span(reinterpret_cast<float*>(ordinary_.data()), side * side), gpux::Extents{side, side});
    const auto pitched = gpux::as_tensor(gpux::reinterpret<float>(buffer_), host.extents(), gpux::Strides{8192, 1});
    const auto raw = [&](const gpux::detail::command::Copy& copy) {
      gpux::detail::cuda::copy(driver_, nullptr, copy).value();
      driver_.stream_synchronize(nullptr).value();
    };
    std::cout << "\n8000 x 8000 floats, pitched: microseconds with cuMemcpy3DAsync, with gpux, and their ratio\n       "
                 "  | upload, wait             | download\n        ";
    compare(
        [&] {
          raw({ordinary_.data(),
               buffer_.address(),
               row_bytes,
               MemoryKind::ordinary,
               MemoryKind::device,
               {side, row_bytes, 32768}});
        },
        [&] { copy_and_wait(host, pitched); });
    compare(
        [&] {
          raw({buffer_.address(),
               ordinary_.data(),
               row_bytes,
               MemoryKind::device,
               MemoryKind::ordinary,
               {side, 32768, row_bytes}});
        },
        [&] { stream_.copy(pitched, host).value(); });
    std::cout << '\n';
  }

  void sweep() {
    gpux::detail::Staging<Cuda> staging(gpux::detail::Access::state(device_)->backend,
                                        {.threads = 16, .chunk_bytes = 4 * mebibyte, .bytes_per_lane = 1});
    std::cout << "times as fast as cuMemcpy, with 1, 2, 4, 6, 8, 12 and 16 threads\n    size    piece | upload, wait   "
                 "                           | download\n";
    for (std::size_t bytes = 32 * kibibyte; bytes <= largest; bytes *= bytes < 8 * mebibyte ? 2 : 4) {
      for (std::size_t piece = std::clamp(bytes / 64, 32 * kibibyte, 512 * kibibyte);
           piece <= std::min(bytes, 4 * mebibyte); piece *= 2) {
        std::cout << std::setw(8) << in_words(bytes) << std::setw(9) << in_words(piece);
        sweep_threads(staging, {ordinary_.data(), buffer_.address(), bytes, MemoryKind::ordinary, MemoryKind::device},
                      piece);
        sweep_threads(staging, {buffer_.address(), ordinary_.data(), bytes, MemoryKind::device, MemoryKind::ordinary},
                      piece);
        std::cout << '\n';
      }
    }
  }

 private:
  /// The median seconds of each. They take turns, and each timed call follows one of its own kind. The first is the raw
  /// driver, and only it has the context current, as in a plain program of either kind.
  [[nodiscard]] std::vector<double> race(const std::vector<Work>& contenders, double seconds_each) const {
    constexpr std::size_t fewest_rounds = 5;
    std::vector<std::vector<double>> times(contenders.size());
    double spent = 0;
    while (times[0].size() < fewest_rounds || spent < seconds_each * static_cast<double>(times.size())) {
      for (std::size_t i = 0; i < contenders.size(); ++i) {
        CUcontext context = device_.native_handle();
        if (i == 0) driver_.context_push(context).value();
        spent += seconds_of(contenders[i]);
        spent += times[i].emplace_back(seconds_of(contenders[i]));
        if (i == 0) driver_.context_pop(&context).value();
      }
    }
    std::vector<double> medians(times.size());
    std::ranges::transform(times, medians.begin(), median);
    return medians;
  }

  /// Prints the driver's microseconds, those of gpux, and how many times as fast gpux is.
  void compare(const Work& raw, const Work& ours, int calls = 1) const {
    // Other users of the machine's memory make long copies vary, so those get more time.
    const std::vector<double> times = race({raw, ours}, seconds_of(ours) < 1e-3 ? 0.02 : 0.25);
    std::cout << " |" << std::setprecision(1) << std::setw(9) << times[0] * 1e6 / calls << std::setw(9)
              << times[1] * 1e6 / calls << std::setprecision(3) << std::setw(7) << times[0] / times[1];
  }

  void raw_copy(void* to, const void* from, std::size_t bytes) const {
    driver_.translator.status(copy_(device_pointer(to), device_pointer(from), bytes), "cuMemcpy").value();
  }

  /// From ordinary memory, cuMemcpy returns before the data has arrived.
  void raw_upload(const void* from, std::size_t bytes, int calls) const {
    for (int i = 0; i < calls; ++i) raw_copy(buffer_.address(), from, bytes);
    driver_.stream_synchronize(nullptr).value();
  }

  void copy_and_wait(const auto& from, const auto& to, int calls = 1) {
    for (int i = 0; i < calls; ++i) stream_.copy(from, to).value();
    stream_.sync().value();
  }

  void sweep_threads(gpux::detail::Staging<Cuda>& staging, const gpux::detail::command::Copy& copy, std::size_t piece) {
    std::vector<Work> contenders{[&] {
      if (copy.from_kind == MemoryKind::ordinary) {
        raw_upload(copy.from, copy.bytes, 1);
      } else {
        raw_copy(copy.to, copy.from, copy.bytes);
      }
    }};
    for (const unsigned threads : {1U, 2U, 4U, 6U, 8U, 12U, 16U}) {
      contenders.emplace_back([&, threads] {
        staging.copy(*gpux::detail::Access::state(stream_)->timeline, copy, {threads, piece}).value();
        stream_.sync().value();
      });
    }
    const std::vector<double> times = race(contenders, 0.004);
    std::cout << " |" << std::setprecision(2);
    for (const double time : std::span(times).subspan(1)) std::cout << std::setw(6) << times[0] / time;
  }

  gpux::Device<Cuda> device_;
  Driver driver_ = Driver::load().value();
  PFN_cuMemcpy_v4000 copy_ =
      gpux::detail::SharedLibrary::open(Driver::library_name)->function<PFN_cuMemcpy_v4000>("cuMemcpy").value();
  gpux::Stream<Cuda> stream_ = device_.create_stream().value();
  std::vector<std::byte> ordinary_ = std::vector<std::byte>(largest, std::byte{1});
  gpux::Buffer<std::byte, Cuda> buffer_ = gpux::allocate<std::byte>(device_, largest).value();
  gpux::HostBuffer<std::byte, Cuda> pinned_ = gpux::allocate_pinned<std::byte>(device_, largest).value();
};

}  // namespace

int main(int argc, char** argv) {
  const bool is_sweep = argc == 2 && std::string_view(argv[1]) == "--sweep";
  if (argc > 1 && !is_sweep) {
    std::cerr << "usage: bench-transfers [--sweep]\n";
    return 2;
  }
  const auto platform = gpux::Platform<Cuda>::open();
  if (!platform) {
    std::cerr << platform.error() << '\n';
    return 1;
  }
  const auto device = platform->device(0).value();
  std::cout << std::fixed << std::unitbuf << device.name() << ", " << gpux::detail::usable_processors() << " cores\n";
  Bench bench(device);
  if (is_sweep) {
    bench.sweep();
    return 0;
  }
  bench.first_copies();
  bench.sizes();
  bench.batches();
  bench.tensors();
}
