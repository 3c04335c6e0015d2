// Writes what a real client sends in a few short programs, as seeds for fuzz-frames. usage: seed-frames FOLDER
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <gpux/remote.hpp>
#include <gpux/remote/server/session.hpp>

#include "../tests/support/channel_pair.hpp"
#include "frames.hpp"

namespace gpux::detail::remote::fuzz {
namespace {

/// The remote backend, over a channel that it is given.
struct Paired : Remote, Parts<Remote> {
  struct Options : Remote::Options {
    std::unique_ptr<test::PairedChannel>* channel = nullptr;
  };

  struct Platform : client::Platform {
    static Expected<Platform> open(const Options& options) {
      std::vector<std::unique_ptr<Channel>> channels;
      channels.push_back(std::move(*options.channel));
      GPUX_TRY(auto opened, over(std::move(channels), options));
      return Platform{std::move(opened)};
    }
  };
};

using Ints = std::vector<int>;

constexpr const char* module = R"(.version 7.0
.target sm_75
.address_size 64
.global .u32 total;
.entry add(.param .u64 at, .param .u32 by) {
.reg .b64 a; .reg .b32 r;
ld.param.u64 a, [at]; ld.param.u32 r, [by]; red.add.u32 [a], r; st.u32 [total], r; ret; })";

constexpr Launch few{.grid = 2, .block = 3};

struct Scene {
  gpux::Platform<Paired> platform;
  Device<Paired> device = platform.device(0).value();
  Stream<Paired> stream = device.create_stream().value();
  Buffer<int, Paired> values = stream.upload(Ints(12, 1)).value();

  void launches() {
    const auto program = device.load(Source::ptx(module)).value();
    const auto add = program.kernel("add").value();
    stream.launch(add, few, values, 1).value();
    stream.launch(add, {.grid = 1, .block = 1, .cooperative = true}, values.address() + 1, 1).value();
    static_cast<void>(stream.launch(add, few, reinterpret_cast<const int*>(this), 1));
    stream.download(global<int>(program, "total").value()).value();
  }

  void copies() {
    const auto exact = allocate<int>(stream, 12, {.placement = gpux::Placement::exact}).value();
    stream.fill(exact, 7).value();
    stream.copy(values.first(4), exact.last(4)).value();
    const auto box = as_tensor(values, Extents{2, 3, 2}).slice(1, 0, 2).slice(2, 0, 1);
    stream.fill(box, 3).value();
    stream.copy(box, as_tensor(exact, Extents{2, 3, 2}).slice(1, 1, 2).slice(2, 1, 1)).value();
    stream.download(box).value();
    device.memory().value();
  }

  void events() {
    auto other = device.create_stream({.priority = -1}).value();
    auto start = device.create_event().value();
    auto end = device.create_event().value();
    stream.record(start).value();
    other.wait(start).value();
    other.add_callback([](const Status&) {}).value();
    other.fill(values, 2).value();
    other.record(end).value();
    end.sync().value();
    end.elapsed_since(start).value();
    auto far = platform.device(1)->create_stream().value();
    copy_between(other, values, far, allocate<int>(far, 12).value()).value();
  }

  void graphs() {
    const auto add = device.load(Source::ptx(module))->kernel("add").value();
    const auto words = stream.upload(std::vector<std::uint32_t>{1, 1}).value();
    auto body = device.create_graph().value();
    body.add_fill({}, words.first(1), 0U).value();
    auto graph = device.create_graph().value();
    const auto temporary = add_allocation<int>(graph, {}, 4).value();
    const GraphNode copy = graph.add_copy({temporary.node}, values.first(4), temporary.buffer).value();
    const GraphNode launch = graph.add_launch({copy}, add, few, values, 1).value();
    const GraphNode indirect = graph.add_launch_indirect({launch}, add, {.grid = words, .block = 1}, values, 1).value();
    graph.add_while({indirect, copy}, words.first(1), body).value();
    auto runnable = graph.instantiate().value();
    stream.launch(runnable).value();
    runnable.set_launch(launch, add, few, values.last(1), 5).value();
    stream.launch(runnable).value();
  }

  void textures() {
    const auto array = allocate_texels<int>(device, Extents{2, 3, 2}).value();
    stream.copy(Ints(12, 4), array).value();
    stream.copy(array[0], array[1]).value();
    stream.copy(array, values).value();
    stream.download(array).value();
    create_texture(device, array).value();
    create_surface(device, array).value();
    create_texture(device, values).value();
  }
};

std::vector<std::byte> traffic(void (Scene::*play)(), bool check) {
  auto [near, far] = test::PairedChannel::make_pair();
  Relocator relocator;
  std::vector<std::byte> input{static_cast<std::byte>(check)};
  far->tap = [&](Bytes piece) { relocator.watch(piece); };
  near->tap = [&](Bytes piece) {
    input.insert(input.end(), piece.begin(), piece.end());
    relocator.hide_addresses(std::span(input).last(piece.size()));
  };
  std::thread serving([&channel = *far, check] {
    static_cast<void>(server::Session<Host>(channel, host_options(check), session_limits).run());
  });
  {
    Paired::Options options;
    options.channel = &near;
    Scene scene{gpux::Platform<Paired>::open(options).value()};
    (scene.*play)();
    scene.device.sync().value();
  }
  serving.join();
  return input;
}

bool write_seeds(const char* folder) {
  int number = 0;
  for (const auto play : {&Scene::launches, &Scene::copies, &Scene::events, &Scene::graphs, &Scene::textures}) {
    for (const bool check : {false, true}) {
      const std::vector<std::byte> input = traffic(play, check);
      std::ofstream file(concat(folder, "/seed-", ++number), std::ios::binary);
      file.write(reinterpret_cast<const char*>(input.data()), static_cast<std::streamsize>(input.size()));
      if (!file.flush()) return false;
    }
  }
  return true;
}

}  // namespace
}  // namespace gpux::detail::remote::fuzz

int main(int count, char** arguments) {
  if (count != 2) return 2;
  return gpux::detail::remote::fuzz::write_seeds(arguments[1]) ? 0 : 1;
}
