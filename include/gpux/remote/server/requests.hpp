// Does what a client's requests and notes ask for, and keeps the objects that they make.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/platform.hpp>
#include <gpux/remote/server/common.hpp>
#include <gpux/remote/server/device.hpp>
#include <gpux/remote/server/graph.hpp>
#include <gpux/remote/server/memory.hpp>
#include <gpux/remote/server/objects.hpp>
#include <gpux/remote/server/program.hpp>
#include <gpux/remote/server/stream.hpp>
#include <gpux/remote/server/texture.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/hooks.hpp>

namespace gpux::detail::remote::server {

template <class B>
class Requests {
 public:
  Requests(Common& common, typename B::Options options) : common_(common), options_(std::move(options)) {
    options_.on_unobserved_error = [&common](const Error& error) {
      if (error.code() != Errc::kernel_fault) common.tell_failure(error);  // Each stream tells of a fault.
    };
  }

  [[nodiscard]] Objects& objects() { return objects_; }

  Expected<message::Hello::Reply> answer(const message::Hello&) {
    if (platform_ == gpux::Platform<B>()) {
      GPUX_TRY(platform_, gpux::Platform<B>::open(options_));
    }
    const int count = std::min<int>(platform_.device_count(), std::numeric_limits<std::uint16_t>::max());
    return message::Hello::Reply{protocol_revision, static_cast<std::uint16_t>(count)};
  }

  Expected<message::OpenDevice::Reply> answer(const message::OpenDevice& request) {
    GPUX_TRY(const auto opened, platform_.device(request.ordinal));
    const DeviceOwner<B>& state = Access::state(opened);
    if (std::ranges::any_of(devices_, [&](const auto& each) { return each->state == state; })) {
      return failure(Errc::invalid_argument, "device ", request.ordinal, " is open already");
    }
    const auto device = std::make_shared<Device<B>>(common_, request.device, state);
    GPUX_TRY(objects_.add(request.device, device));
    devices_.push_back(device);
    return message::OpenDevice::Reply{state->info, device->pooling, device->checks()};
  }

  Expected<MemoryInfo> answer(const message::AskMemory& request) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(request.device));
    return device->memory();
  }

  Expected<message::Range> answer(const message::Allocate& request) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(request.device));
    return keep(request.memory, Memory<B>::allocate(*device, request.bytes));
  }

  Expected<message::Range> answer(const message::ReserveAddresses& request) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(request.device));
    return keep(request.memory, Memory<B>::reserve(*device, request.bytes));
  }

  Expected<message::Range> answer(const message::BackAddresses& request) {
    GPUX_TRY(const auto addresses, objects_.find<Memory<B>>(request.addresses));
    return keep(request.memory, addresses->back(request.range));
  }

  Expected<bool> answer(const message::MayReach& request) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(request.device));
    return device->state->backend.may_reach(pointer_to(request.address));
  }

  Expected<std::string> answer(const message::Load& request) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(request.device));
    GPUX_TRY(const auto module, Module<B>::load(*device, request));
    GPUX_TRY(objects_.add(request.module, module));
    return module->log();
  }

  Expected<KernelResources> answer(const message::FindKernel& request) {
    GPUX_TRY(const auto module, objects_.find<Module<B>>(request.module));
    GPUX_TRY(const KernelState<B>* const state, module->kernel(request.name));
    GPUX_TRY(objects_.add(request.kernel, std::make_shared<Kernel<B>>(Kernel<B>{module, state})));
    return state->resources;
  }

  Expected<message::Range> answer(const message::FindVariable& request) {
    GPUX_TRY(const auto module, objects_.find<Module<B>>(request.module));
    return module->variable(request.name);
  }

  Expected<int> answer(const message::AskOccupancy& request) {
    GPUX_TRY(const auto kernel, objects_.find<Kernel<B>>(request.kernel));
    return kernel->occupancy(request.threads, request.shared_bytes);
  }

  Expected<std::int64_t> answer(const message::AskElapsed& request) {
    GPUX_TRY(const auto start, objects_.find<Mark<B>>(request.start));
    GPUX_TRY(const auto end, objects_.find<Mark<B>>(request.end, start->device()));
    GPUX_TRY(start->check_has_time());
    GPUX_TRY(end->check_has_time());
    GPUX_TRY(const auto time, end->event->elapsed_since(*start->event));
    return std::int64_t{time.count()};
  }

  Expected<message::Nothing> answer(const message::Instantiate& request) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(request.device));
    GPUX_TRY(auto graph, device->with_room([&] { return Graph<B>::instantiate(*device, objects_, request); }));
    GPUX_TRY(objects_.add(request.graph, std::move(graph)));
    return message::Nothing{};
  }

  Expected<message::Nothing> answer(const message::CreateArray& request) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(request.device));
    GPUX_TRY(auto array, Array<B>::create(*device, request.layout));
    GPUX_TRY(objects_.add(request.array, std::move(array)));
    return message::Nothing{};
  }

  Expected<std::uint64_t> answer(const message::CreateTexture& request) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(request.device));
    GPUX_TRY(const auto texture, Texture<B>::create(*device, objects_, request));
    GPUX_TRY(objects_.add(request.texture, texture));
    return texture->handle();
  }

  // No client that keeps to the protocol makes these fail, unless it is past a limit.

  Status take(const message::CreateStream& note) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(note.device));
    return objects_.add(note.stream, std::make_shared<Stream<B>>(*device, note.stream, note.priority));
  }

  Status take(const message::Release& note) {
    objects_.release(note.object);
    return {};
  }

  Status take(const message::Born& note) {
    GPUX_TRY(const auto memory, objects_.find<Memory<B>>(note.memory));
    return memory->born(note.range);
  }

  Status take(const message::Died& note) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(note.device));
    Memory<B>::died(*device, note.address);
    return {};
  }

  Status take(const message::Dropped& note) {
    GPUX_TRY(const auto device, objects_.find<Device<B>>(note.device));
    const RangeSet::Entry* const buffer = device->ledger.buffers.at(note.address);
    if (buffer != nullptr) range_dropped(device->state->backend, span_of(buffer->range));
    return {};
  }

  /// A checker would find a fault here only in pinned memory, and a client has none on the server.
  Status take(const message::Seen& note) {
    if (const auto device = objects_.look_up<Device<B>>(note.object)) {
      static_cast<void>(seen_done(device->state->backend));
    } else if (const auto stream = objects_.look_up<Stream<B>>(note.object)) {
      if (const auto state = stream->state()) static_cast<void>(seen_done(state.value()->timeline->stream()));
    } else if (const auto mark = objects_.look_up<Mark<B>>(note.object); mark && mark->event) {
      static_cast<void>(seen_done(*mark->event));
    }
    return {};
  }

 private:
  Expected<message::Range> keep(Id id, Expected<std::shared_ptr<Memory<B>>> made) {
    GPUX_TRY(const auto memory, std::move(made));
    GPUX_TRY(objects_.add(id, memory));
    return memory->range();
  }

  Common& common_;
  typename B::Options options_;
  gpux::Platform<B> platform_;
  std::vector<std::shared_ptr<Device<B>>> devices_;
  Objects objects_;  // Last, since they use their devices.
};

}  // namespace gpux::detail::remote::server
