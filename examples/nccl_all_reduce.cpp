// One step of data-parallel training on every GPU of this machine: NCCL sums their gradients, in the order of a gpux
// stream, and a kernel then applies the sum. Run it in the source root.
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <nccl.h>

#include <gpux/cuda.hpp>

namespace {

using gpux::Cuda;

constexpr std::size_t parameters = 1'000'000;
constexpr float rate = 0.25F;

gpux::Status checked(ncclResult_t result) {
  if (result == ncclSuccess) return {};
  return gpux::Error(gpux::Errc::backend_failed,
                     std::string("NCCL: ") + ncclGetErrorString(result) + ". " + ncclGetLastError(nullptr));
}

/// One GPU's copy of the model.
struct Replica {
  gpux::Stream<Cuda> stream;
  gpux::Kernel<Cuda> saxpy;
  gpux::Buffer<float, Cuda> weights;
  gpux::Buffer<float, Cuda> gradient;
  gpux::Buffer<float, Cuda> sum;
  std::unique_ptr<ncclComm, decltype(&ncclCommDestroy)> communicator{nullptr, ncclCommDestroy};

  static gpux::Expected<Replica> create(const gpux::Device<Cuda>& device) {
    GPUX_TRY(auto stream, device.create_stream());
    GPUX_TRY(const auto program, device.load(gpux::Source::file("examples/saxpy.ptx")));
    GPUX_TRY(auto saxpy, program.kernel("saxpy"));
    GPUX_TRY(auto weights, gpux::allocate<float>(stream, parameters));
    // NCCL may let another GPU reach these two, and pooled memory is mapped for its own GPU alone.
    GPUX_TRY(auto gradient, gpux::allocate<float>(stream, parameters, {.placement = gpux::Placement::exact}));
    GPUX_TRY(auto sum, gpux::allocate<float>(stream, parameters, {.placement = gpux::Placement::exact}));
    GPUX_TRY(stream.fill(weights, 100.0F));
    GPUX_TRY(stream.fill(gradient, static_cast<float>(device.ordinal() + 1)));
    return Replica{std::move(stream), std::move(saxpy), std::move(weights), std::move(gradient), std::move(sum)};
  }

  /// Waits for nothing: the stream orders the all-reduce after what made the gradient, and the kernel after that.
  gpux::Status step() {
    GPUX_TRY(stream.external([&](CUstream native) {
      return checked(
          ncclAllReduce(gradient.address(), sum.address(), sum.size(), ncclFloat, ncclSum, communicator.get(), native));
    }));
    return stream.launch(saxpy, gpux::cover(parameters, 256), -rate, sum, weights, static_cast<int>(parameters));
  }
};

/// With a process for each GPU, call `ncclCommInitRank` inside `external` instead.
gpux::Status connect(std::vector<Replica>& replicas) {
  std::vector<ncclComm_t> communicators(replicas.size());
  GPUX_TRY(checked(ncclCommInitAll(communicators.data(), static_cast<int>(replicas.size()), nullptr)));
  for (std::size_t rank = 0; rank < replicas.size(); ++rank) replicas[rank].communicator.reset(communicators[rank]);
  return {};
}

/// A collective may wait for every rank to call it, so each has a thread.
void step_all(std::vector<Replica>& replicas) {
  std::vector<std::jthread> threads;
  threads.reserve(replicas.size());
  for (Replica& replica : replicas) {
    threads.emplace_back([&replica] {
      if (const gpux::Status status = replica.step(); !status) {
        std::cerr << status.error() << '\n';
        std::_Exit(1);  // The others would wait for this rank for ever.
      }
    });
  }
}

gpux::Status train(const gpux::Platform<Cuda>& platform) {
  // Loading and allocating may wait for a GPU, so they come before any collective.
  const int ranks = platform.device_count();
  std::vector<Replica> replicas;
  for (int rank = 0; rank < ranks; ++rank) {
    GPUX_TRY(const auto device, platform.device(rank));
    GPUX_TRY(auto replica, Replica::create(device));
    replicas.push_back(std::move(replica));
  }
  GPUX_TRY(connect(replicas));
  step_all(replicas);

  const float expected = 100 - (rate * static_cast<float>(ranks * (ranks + 1)) / 2);
  for (Replica& replica : replicas) {
    GPUX_TRY(const auto weights, replica.stream.download(replica.weights));
    if (std::ranges::any_of(weights, [&](float weight) { return weight != expected; })) {
      return gpux::Error(gpux::Errc::backend_failed, "a GPU has the wrong weights");
    }
  }
  std::cout << "GPUs: " << ranks << "; every weight on each is " << expected << '\n';
  return {};
}

}  // namespace

int main() {
  const auto platform = gpux::Platform<Cuda>::open();
  if (!platform) {
    constexpr int skipped = 77;
    std::cerr << platform.error() << '\n';
    return skipped;
  }
  const gpux::Status status = train(*platform);
  if (!status) std::cerr << status.error() << '\n';
  return status ? 0 : 1;
}
