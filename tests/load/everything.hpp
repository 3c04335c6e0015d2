// An object of every kind, with work and callbacks in flight.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <thread>
#include <utility>

#include "load/model.hpp"

namespace gpux::test::load {

struct Everything {
  static constexpr unsigned count = 1U << 14U;
  static constexpr unsigned rounds = 20;

  /// `callbacks_due` must outlive the work.
  explicit Everything(std::atomic<int>& callbacks_due, const DefaultBackend::Options& options = {})
      : platform(Platform<>::open(options).value()) {
    stream.fill(buffer, 0U).value();
    graph = stream
                .capture([&]() -> Status {
                  GPUX_TRY(temporary, allocate<unsigned>(stream, count));
                  return stream.launch(stir, cover(count, Part::block), buffer, count, 1U);
                })
                .value();
    runnable = graph.instantiate().value();
    stream.fill(grid, 1U).value();
    stream.launch_indirect(stir, {.grid = grid, .block = 1}, buffer, 0U, 0U).value();
    for (unsigned round = 0; round < rounds; ++round) {
      ++callbacks_due;
      const auto dawdle = [&callbacks_due](const Status&) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        --callbacks_due;
      };
      stream.launch(runnable).value();
      stream.add_callback(dawdle).value();
    }
    stream.record(event).value();
    other.wait(event).value();
    other.copy(buffer, pinned).value();
    other.copy(buffer, registered).value();
    other.copy(buffer, array).value();
    future = other.download_async(buffer).value();
    allocate<unsigned>(other, count, {.placement = Placement::exact}).value();  // For the reaper.
  }

  /// What its work leaves in `buffer`.
  static Words result() {
    unsigned word = 0;
    for (unsigned round = 0; round < rounds; ++round) word = (3 * word) + 1;
    Words words(count, word);
    return words;
  }

  std::array<unsigned, count> ordinary{};
  Platform<> platform;
  Device<> device = platform.device(0).value();
  Pool<> pool = device.pool();
  Program<> program = load_kernels(device);
  Kernel<> stir = program.kernel("stir").value();
  Stream<> stream = device.create_stream().value();
  Stream<> other = device.create_stream().value();
  Event<> event = device.create_event().value();
  Scope<> scope = stream.scope("everything").value();
  Buffer<unsigned> buffer = allocate<unsigned>(device, count).value();
  Buffer<unsigned> grid = allocate<unsigned>(device, 1, {.placement = Placement::exact}).value();
  Buffer<unsigned> adopted = adopt(device, buffer.address(), count, 0).value();
  HostBuffer<unsigned> pinned = allocate_pinned<unsigned>(device, count).value();
  HostBuffer<unsigned> registered = register_memory(device, ordinary).value();
  TexelArray<unsigned, 2> array = allocate_texels<unsigned>(device, Extents{128, 128}).value();
  Texture<> texture = create_texture(device, array).value();
  Buffer<unsigned> temporary;
  Graph<> graph;
  RunnableGraph<> runnable;
  Future<unsigned> future;
};

}  // namespace gpux::test::load
