// Records the GPU's results for the conformance suite. Run it in the source root, on a Hopper GPU.
#include <iostream>

#include <gpux/cuda.hpp>

#include "device_side.hpp"
#include "generate.hpp"
#include "programs.hpp"
#include "suite.hpp"

namespace conformance {
namespace {

using namespace difftest;  // NOLINT(google-build-using-namespace)

gpux::Status record_module(const std::vector<TestKernel>& kernels, Recording& recording) {
  GPUX_TRY(const auto outputs, run_module<gpux::Cuda>({}, kernels));
  for (std::size_t i = 0; i < kernels.size(); ++i) recording.add(kernels[i], {outputs[i].digest});
  return {};
}

gpux::Status record() {
  GPUX_TRY(const auto device, open_device<gpux::Cuda>({}));
  Recording recording;
  for (const Program& program : programs()) {
    GPUX_TRY(const Output output, run(device, program));
    recording.add(as_test_kernel(program), output);
  }
  GPUX_TRY(record_module(generate_many(sweep_kernel, 0, sweeps_per_round()), recording));
  GPUX_TRY(record_module(generate_many(random_kernel, 0, random_kernel_count), recording));
  return recording.write(recorded_folder);
}

}  // namespace
}  // namespace conformance

int main() {
  const gpux::Status status = conformance::record();
  if (!status) std::cerr << "nothing was recorded: " << status.error() << '\n';
  return status ? 0 : 1;
}
