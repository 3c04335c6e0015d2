// A side that runs kernels on the first device of a backend.
#pragma once

#include <iterator>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <gpux/platform.hpp>

#include "side.hpp"

namespace difftest {

template <class Backend>
gpux::Expected<gpux::Device<Backend>> open_device(const typename Backend::Options& options) {
  GPUX_TRY(auto platform, gpux::Platform<Backend>::open(options));
  return platform.device(0);
}

/// Runs all the kernels from one module, or fails as a whole.
template <class Backend>
gpux::Expected<std::vector<Output>> run_module(const typename Backend::Options& options,
                                               std::span<const TestKernel> kernels) {
  GPUX_TRY(auto device, open_device<Backend>(options));
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(auto program, device.load(gpux::Source::ptx(module_of(kernels))));
  std::vector<Output> outputs;
  for (const TestKernel& test : kernels) {
    GPUX_TRY(auto kernel, program.kernel(test.name));
    GPUX_TRY(auto input, stream.upload(test.input));
    GPUX_TRY(auto output, gpux::allocate<std::uint32_t>(stream, test.output_words));
    GPUX_TRY(stream.fill(output, 0U));
    const auto& [grid, block] = std::tie(test.grid, test.block);
    GPUX_TRY(stream.launch(kernel, {.grid = {grid[0], grid[1], grid[2]}, .block = {block[0], block[1], block[2]}},
                           input, output));
    GPUX_TRY(Words words, stream.download(output));
    outputs.push_back({digest_of(words), std::move(words)});
  }
  return outputs;
}

/// When a module fails, its kernels run one by one to show which is at fault.
template <class Backend>
std::vector<gpux::Expected<Output>> run_each(const typename Backend::Options& options,
                                             std::span<const TestKernel> kernels) {
  auto together = run_module<Backend>(options, kernels);
  if (together) return {std::move_iterator(together->begin()), std::move_iterator(together->end())};
  if (kernels.size() == 1) return {together.error()};
  std::vector<gpux::Expected<Output>> outputs;
  for (const TestKernel& kernel : kernels)
    outputs.push_back(std::move(run_each<Backend>(options, {&kernel, 1}).front()));
  return outputs;
}

/// Each module gets a platform of its own, since a fault is sticky. The side keeps one more open, so that a driver
/// does not start anew each time.
template <class Backend>
gpux::Expected<Side> device_side(const typename Backend::Options& options = {}) {
  GPUX_TRY(auto kept_open, open_device<Backend>(options));
  return Side(
      [options, kept_open](std::span<const TestKernel> kernels) { return run_each<Backend>(options, kernels); });
}

}  // namespace difftest
