// Unit tests of a kernel and of the code that launches it, with doctest and no GPU. Run them in this folder.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <cstddef>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/host.hpp>

namespace {

using Ints = std::vector<int>;

/// The code under test. It works on any backend.
template <class B>
gpux::Expected<Ints> block_sums(gpux::Stream<B>& stream, const gpux::Kernel<B>& kernel, const Ints& values) {
  const gpux::Launch shape = gpux::cover(values.size(), 64);
  GPUX_TRY(const auto input, stream.upload(values));
  GPUX_TRY(const auto sums, gpux::allocate<int>(stream, static_cast<std::size_t>(shape.grid.x)));
  GPUX_TRY(stream.launch(kernel, shape, input, static_cast<int>(values.size()), sums));
  return stream.download(sums);
}

/// Each test gets a platform of its own, so one test's fault leaves the next alone.
struct Simulator {
  explicit Simulator(const gpux::Host::Options& options = {.check = true})
      : device(gpux::Platform<gpux::Host>::open(options)->device(0).value()) {}

  gpux::Expected<Ints> run(const char* name, const Ints& values) {
    return block_sums(stream, program.kernel(name).value(), values);
  }

  gpux::Device<gpux::Host> device;
  gpux::Stream<gpux::Host> stream = device.create_stream().value();
  gpux::Program<gpux::Host> program = device.load(gpux::Source::file("block_sum.ptx")).value();
};

TEST_CASE_FIXTURE(Simulator, "each block sums its part, the last one's too") {
  CHECK(run("block_sum", Ints(150, 1)).value() == Ints{64, 64, 22});
  CHECK(run("block_sum", {}).value().empty());
}

TEST_CASE_FIXTURE(Simulator, "the checker sees a missing barrier") {
  const gpux::Error error = run("block_sum_without_barrier", Ints(64, 1)).error();
  REQUIRE(error.finding() != nullptr);
  CHECK(error.finding()->kind == gpux::FaultKind::race);
  CHECK(error.finding()->parties.front().source_file == "block_sum.cu");
}

TEST_CASE("running out of memory is passed on, and leaks nothing") {
  Simulator simulator({.memory_limit = 1 << 20, .fail_at = {.allocation = 2}});
  CHECK(simulator.run("block_sum", Ints(64, 1)).error().code() == gpux::Errc::out_of_memory);
  simulator.device.sync().value();
  CHECK(simulator.device.memory()->free == 1 << 20);
}

}  // namespace
