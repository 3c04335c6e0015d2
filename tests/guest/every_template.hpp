// Uses each public template, so that a compiler sees all their code for a backend. It is compiled, and never run.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <gpux/adopt.hpp>
#include <gpux/batch.hpp>
#include <gpux/compile.hpp>
#include <gpux/copy_between.hpp>
#include <gpux/dlpack.hpp>
#include <gpux/platform.hpp>
#include <gpux/tensor.hpp>
#include <gpux/texture.hpp>

namespace guest {

template <class B>
struct EveryTemplate {
  gpux::Device<B> device;
  gpux::Stream<B> stream;
  gpux::Event<B> event;
  gpux::Kernel<B> kernel;
  gpux::Buffer<float, B> buffer;
  gpux::Buffer<std::uint32_t, B> flag;
  std::vector<float> values;

  gpux::Status open() {
    GPUX_TRY(auto platform, gpux::Platform<B>::open());
    GPUX_TRY(device, platform.device(0));
    GPUX_TRY(stream, device.create_stream());
    GPUX_TRY(event, device.create_event());
    GPUX_TRY(device.adopt_stream(stream.native_handle()));
    GPUX_TRY(device.adopt_event(event.native_handle()));
    GPUX_TRY(stream.add_callback([](const gpux::Status&) {}));
    return stream.external([] {});
  }

  gpux::Status launch() {
    GPUX_TRY(auto program, device.load(gpux::Source::file("kernels.ptx")));
    GPUX_TRY(auto typed, gpux::kernel<void(const float*, int)>(program, "typed"));
    GPUX_TRY(auto variable, gpux::global<int>(program, "variable"));
    GPUX_TRY(stream.launch(typed, gpux::cover(buffer.size(), 256), buffer, buffer.size()));
    GPUX_TRY(stream.launch(kernel, {.grid = {2, 2}}, variable, 1.0, nullptr, buffer.address()));
    GPUX_TRY(stream.launch(kernel, {}, std::vector<gpux::Argument>{1, buffer}));
    return stream.launch_indirect(kernel, {.grid = flag, .block = 32}, buffer);
  }

  gpux::Status allocate() {
    GPUX_TRY(buffer, gpux::allocate<float>(stream, 1));
    GPUX_TRY(gpux::allocate<double>(device, 1));
    GPUX_TRY((gpux::allocate_together<int, char>(stream, 1, 2)));
    GPUX_TRY(gpux::allocate_pinned<float>(device, 1));
    GPUX_TRY(gpux::allocate_managed<float>(device, 1));
    GPUX_TRY(gpux::register_memory(device, values));
    GPUX_TRY(gpux::adopt(device, buffer.address(), 1, std::make_unique<int>()));
    GPUX_TRY(device.advise(buffer, gpux::Advice::read_mostly));
    return stream.prefetch(buffer);
  }

  gpux::Status copy() {
    GPUX_TRY(auto other, stream.upload(values));
    GPUX_TRY(values, stream.download(other));
    GPUX_TRY(stream.copy(values, buffer));
    GPUX_TRY(stream.copy(buffer, other));
    GPUX_TRY(stream.copy(buffer, values));
    GPUX_TRY(stream.fill(buffer, 1));
    GPUX_TRY(stream.fill_bytes(gpux::reinterpret<char>(buffer), 0));
    GPUX_TRY(stream.read(buffer));
    GPUX_TRY(auto future, stream.download_async(buffer));
    GPUX_TRY(future.get());
    gpux::Batch<B> batch;
    batch.copy(values, buffer);
    GPUX_TRY(stream.submit(batch));
    return gpux::copy_between(stream, buffer, stream, other);
  }

  gpux::Status tensors() {
    const auto image = gpux::as_tensor(values, gpux::Extents{4, 4});
    GPUX_TRY(auto tensor, stream.upload(image, {.pitched = true}));
    GPUX_TRY(stream.fill(tensor.select(1, 0), 0));
    GPUX_TRY(stream.copy(tensor.transpose().reverse(0).window({0, 0}, {4, 4}), image));
    GPUX_TRY(gpux::allocate_tensor<int>(stream, gpux::Extents{2, 2, 2}));
    GPUX_TRY(auto exported, gpux::to_dlpack(stream, tensor));
    GPUX_TRY((gpux::from_dlpack<float, 2>(device, exported.release())));
    GPUX_TRY(auto array, gpux::allocate_texels<float>(device, gpux::Extents{4, 4}));
    GPUX_TRY(stream.copy(image, array));
    GPUX_TRY(stream.copy(array, tensor));
    GPUX_TRY(auto texture, gpux::create_texture(device, array));
    GPUX_TRY(auto surface, gpux::create_surface(device, array));
    GPUX_TRY(gpux::create_texture(device, buffer));
    return stream.launch(kernel, {}, tensor, texture, surface);
  }

  gpux::Status graphs() {
    GPUX_TRY(auto body, stream.capture([&] { return stream.fill(flag, 0); }));
    GPUX_TRY(auto graph, device.create_graph());
    GPUX_TRY(auto scratch, gpux::add_allocation<float>(graph, {}, 1));
    GPUX_TRY(auto node, graph.add_launch({}, kernel, {}, buffer));
    GPUX_TRY(graph.add_launch_indirect({node}, kernel, {.grid = flag}, buffer));
    GPUX_TRY(graph.add_copy({node}, buffer, scratch.buffer));
    GPUX_TRY(graph.add_fill({node}, buffer, 0));
    GPUX_TRY(graph.add_callback({node}, [](const gpux::Status&) {}));
    GPUX_TRY(graph.add_if({node}, flag, body));
    GPUX_TRY(graph.add_while({node}, flag, body));
    GPUX_TRY(graph.add_free({node}, std::move(scratch.buffer)));
    GPUX_TRY(stream.capture(graph, {node}, [] {}));
    GPUX_TRY(auto runnable, graph.instantiate());
    GPUX_TRY(runnable.set_launch(node, kernel, {}, buffer));
    GPUX_TRY(runnable.set_arguments(node, buffer));
    return stream.launch(runnable);
  }
};

}  // namespace guest

// NOLINTBEGIN(bugprone-macro-parentheses): a type
#define GUEST_INSTANTIATE(B)               \
  template struct guest::EveryTemplate<B>; \
  template class gpux::Platform<B>;        \
  template class gpux::Device<B>;          \
  template class gpux::Stream<B>;          \
  template class gpux::Event<B>;           \
  template class gpux::Scope<B>;           \
  template class gpux::Program<B>;         \
  template class gpux::Kernel<B>;          \
  template class gpux::Pool<B>;            \
  template class gpux::DriverPool<B>;      \
  template class gpux::Graph<B>;           \
  template class gpux::RunnableGraph<B>;   \
  template class gpux::Batch<B>;           \
  template class gpux::Future<float, B>;   \
  template class gpux::HostBuffer<float, B>
// NOLINTEND(bugprone-macro-parentheses)
