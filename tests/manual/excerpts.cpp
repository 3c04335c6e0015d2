// The manual's excerpts that work on any backend, each with what it needs around it. tools/scripts/manual.py holds the
// manual to them.
#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <span>
#include <vector>

#include "compile/found.hpp"
#include "manual/run_excerpt.hpp"
#include "support/fixture.hpp"

namespace gpux::test {
namespace {

using Floats = std::vector<float>;

struct Excerpts : Fixture {
  Excerpts() { program = device.load(Source::file("tests/manual/kernels.ptx")).value(); }

  Buffer<float> floats(std::size_t count, float value) { return stream.upload(Floats(count, value)).value(); }
  float first_of(const Span<float>& values) { return stream.download(values.first(1))->front(); }

  Launch shape{.grid = 1, .block = 32};
};

TEST_CASE_FIXTURE(Excerpts, "the manual: launches") {
  run_excerpt([&]() -> Status {
    const Kernel<> scale = kernel("scale");
    const auto input = floats(128, 3);
    const auto output = floats(128, 0);
    const int width = 30;
    const int height = 20;
    GPUX_TRY(stream.launch(scale, {.grid = {8, 8}, .block = {16, 16}, .shared_bytes = 100'000}, input, output, 2.0F));
    GPUX_TRY(stream.launch(scale, gpux::cover({width, height}, {16, 16}), input, output, 2.0F));
    CHECK(first_of(output) == 6);

    const auto raw = std::bit_cast<std::array<std::byte, 4>>(5.0F);
    std::vector<gpux::Argument> arguments{input, output, gpux::Argument::bytes(raw, gpux::ValueKind::floating)};
    GPUX_TRY(stream.launch(scale, shape, arguments));
    CHECK(first_of(output) == 15);
    return {};
  });
  run_excerpt([&]() -> Status {
    const auto input = stream.upload(Ints(500, 2)).value();
    const auto total = stream.upload(Ints{0}).value();
    GPUX_TRY(auto sum, gpux::kernel<void(const int*, int, int*)>(program, "sum"));
    GPUX_TRY(stream.launch(sum, {.grid = 4, .block = 128}, input, input.size(), total));
    CHECK(stream.download(total).value() == Ints{1000});
    return {};
  });
}

TEST_CASE_FIXTURE(Excerpts, "the manual: copies") {
  run_excerpt([&]() -> Status {
    const auto device_loss = floats(1, 0.5F);
    const auto weights = floats(32, 0);
    const Kernel<> next_step = kernel("increment");
    GPUX_TRY(auto loss, stream.download_async(device_loss));
    GPUX_TRY(stream.launch(next_step, shape, weights));
    GPUX_TRY(std::span<const float> values, loss.view());
    CHECK(values.front() == 0.5F);
    return {};
  });
  run_excerpt([&]() -> Status {
    struct Layer {
      Floats bias;
      Buffer<float> device_bias;
    };
    const std::array layers{Layer{{1}, floats(1, 0)}, Layer{{2}, floats(1, 0)}};
    gpux::Batch batch;
    for (const auto& layer : layers) batch.copy(layer.bias, layer.device_bias);
    GPUX_TRY(stream.submit(batch));
    CHECK(first_of(layers[1].device_bias) == 2);
    return {};
  });
  run_excerpt([&]() -> Status {
    Excerpts far;
    Stream<>& stream_a = stream;
    Stream<>& stream_b = far.stream;
    const auto on_a = floats(4, 7);
    const auto on_b = far.floats(4, 0);
    GPUX_TRY(gpux::copy_between(stream_a, on_a, stream_b, on_b));
    CHECK(far.first_of(on_b) == 7);
    return {};
  });
}

TEST_CASE_FIXTURE(Excerpts, "the manual: graphs") {
  run_excerpt([&]() -> Status {
    const Kernel<> blur = kernel("twice");
    const Kernel<> sharpen = kernel("scale");
    const auto image = floats(32, 1);
    const auto scratch = floats(32, 0);
    const auto frame = [&]() -> gpux::Status {
      GPUX_TRY(stream.launch(blur, shape, image, scratch));
      return stream.launch(sharpen, shape, scratch, image, 0.5F);
    };
    GPUX_TRY(auto graph, stream.capture(frame));
    GPUX_TRY(auto runnable, graph.instantiate());
    for (int i = 0; i < 100; ++i) GPUX_TRY(stream.launch(runnable));
    CHECK(first_of(scratch) == 2);
    return {};
  });
  run_excerpt([&]() -> Status {
    Graph<> graph = device.create_graph().value();
    const Kernel<> reduce = kernel("reduce");
    const std::size_t half = 32;
    const auto values = stream.upload(counting(2 * half)).value();
    const auto sums = allocate<int>(stream, 2).value();
    const auto pinned = allocate_pinned<int>(device, 2).value();
    GPUX_TRY(auto clear, graph.add_fill({}, sums, 0));
    GPUX_TRY(auto left, graph.add_launch({clear}, reduce, shape, values.first(half), sums.first(1)));
    GPUX_TRY(auto right, graph.add_launch({clear}, reduce, shape, values.last(half), sums.last(1)));
    GPUX_TRY(graph.add_copy({left, right}, sums, pinned));
    GPUX_TRY(stream.launch(graph.instantiate().value()));
    GPUX_TRY(stream.sync());
    CHECK(Ints(pinned.begin(), pinned.end()) == Ints{496, 1520});
    return {};
  });
  run_excerpt([&]() -> Status {
    const Kernel<> count_work = kernel("count_work");
    const Kernel<> do_work = kernel("increment");
    const auto items = floats(768, 2);
    const auto blocks = allocate<std::uint32_t>(stream, 1).value();
    GPUX_TRY(stream.launch(count_work, shape, items, blocks));
    GPUX_TRY(stream.launch_indirect(do_work, {.grid = blocks, .block = 256}, items));
    CHECK(stream.download(items.subspan(511, 2)).value() == Floats{3, 2});
    return {};
  });
}

TEST_CASE_FIXTURE(Excerpts, "the manual: managed memory") {
  if (!device.supports(Feature::managed_memory)) return;
  run_excerpt([&]() -> Status {
    const std::size_t n = 32;
    const Kernel<> increment = kernel("increment");
    GPUX_TRY(auto values, gpux::allocate_managed<float>(device, n));
    std::ranges::fill(values, 1.0F);
    GPUX_TRY(device.advise(values, gpux::Advice::read_mostly));
    GPUX_TRY(stream.prefetch(values));
    GPUX_TRY(stream.launch(increment, shape, values));
    GPUX_TRY(stream.prefetch(values, gpux::Side::host));
    GPUX_TRY(stream.sync());
    CHECK(values[31] == 2);
    return {};
  });
}

TEST_CASE_FIXTURE(Excerpts, "the manual: tensors") {
  run_excerpt([&]() -> Status {
    const std::size_t height = 80;
    const std::size_t width = 90;
    const Kernel<> blur = kernel("mark_rows");
    std::vector<float> pixels(height * width);
    const auto image = gpux::as_tensor(pixels, gpux::Extents{height, width});
    GPUX_TRY(auto tensor, stream.upload(image, {.pitched = true}));
    GPUX_TRY(stream.fill(tensor.select(1, 0), 0.0F));
    GPUX_TRY(stream.launch(blur, shape, tensor, tensor.stride(0)));
    GPUX_TRY(stream.copy(tensor.window({8, 8}, {64, 64}), image.window({0, 0}, {64, 64})));
    CHECK(pixels[width] == 9);
    return {};
  });
}

TEST_CASE_FIXTURE(Excerpts, "the manual: scopes") {
  run_excerpt([&]() -> Status {
    const Kernel<> relax = kernel("increment");
    const Kernel<> residual = kernel("twice");
    const auto grid = floats(32, 0);
    const auto error = floats(32, 0);
    GPUX_TRY(auto solve, stream.scope("solve"));
    GPUX_TRY(stream.launch(relax, shape, grid));
    GPUX_TRY(stream.launch(residual, shape, grid, error));
    GPUX_TRY(std::chrono::nanoseconds time, solve.elapsed());
    CHECK(time.count() > 0);
    return {};
  });
}

TEST_CASE("the manual: totals") {
  run_excerpt([]() -> Status {
    GPUX_TRY(auto platform, gpux::Platform<>::open({.profile = true}));
    GPUX_TRY(auto device, platform.device(0));
    const Kernel<> nothing = device.load(Source::file(kernels_path))->kernel("nothing").value();
    GPUX_TRY(device.create_stream()->launch(nothing, one_warp));
    GPUX_TRY(device.reset_profile());
    GPUX_TRY(device.create_stream()->launch(nothing, one_warp));
    GPUX_TRY(gpux::Profile profile, device.profile());
    std::cout << profile;
    CHECK(profile.kernel("nothing").count == 1);
    return {};
  });
}

TEST_CASE("the manual: programs" * needs_toolkit()) {
  const Fixture fixture;
  const Device<>& device = fixture.device;
  run_excerpt([&]() -> Status {
    auto source = gpux::Source::cuda(R"(
      #include "step.h"
      template <class T> __global__ void ramp(T* out) { out[threadIdx.x] = FIRST + step * threadIdx.x; }
    )");
    GPUX_TRY(auto program, device.load(source, {.defines = {{"FIRST", "100"}},
                                                .headers = {{"step.h", "constexpr int step = 3;"}},
                                                .instantiate = {"ramp<int>"}}));
    GPUX_TRY(auto ramp, program.kernel("ramp<int>"));
    GPUX_TRY(auto stream, device.create_stream());
    GPUX_TRY(const auto out, allocate<int>(stream, 2));
    GPUX_TRY(stream.launch(ramp, {.block = 2}, out));
    CHECK(stream.download(out).value() == Ints{100, 103});
    return {};
  });
  run_excerpt([&]() -> Status {
    const char* kernels = "tests/ptx/link_main.cu";
    const char* library = "tests/ptx/link_library.ptx";
    GPUX_TRY(auto program, device.link({gpux::Source::file(kernels), gpux::Source::file(library)}));
    CHECK_FALSE(program.kernels().empty());
    return {};
  });
}

}  // namespace
}  // namespace gpux::test
