// One GPU, or one set of CPU threads and memory that stands in for a GPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/adopt.hpp>
#include <gpux/core/build.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/profile.hpp>
#include <gpux/core/source.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/event.hpp>
#include <gpux/fwd.hpp>
#include <gpux/graph.hpp>
#include <gpux/pool.hpp>
#include <gpux/program.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/managed.hpp>
#include <gpux/stream.hpp>

namespace gpux {

/// A cheap handle that any thread may use. Everything made from it owns the device too, and dropping the last owner
/// waits for the device's work.
template <class B>
class Device {
 public:
  Device() = default;

  /// Its number in its platform.
  [[nodiscard]] int ordinal() const noexcept { return state_ ? state_->ordinal : -1; }
  [[nodiscard]] std::string name() const { return state_ ? state_->info.name : ""; }
  [[nodiscard]] Limits limits() const noexcept { return state_ ? state_->info.limits : Limits{}; }
  [[nodiscard]] Version compute_capability() const noexcept {
    return state_ ? state_->info.compute_capability : Version{};
  }

  /// The newest CUDA version that the driver supports; 0.0 on the host, which has no driver.
  [[nodiscard]] Version driver_version() const noexcept { return state_ ? state_->info.driver_version : Version{}; }

  [[nodiscard]] bool supports(Feature feature) const noexcept { return state_ && state_->info.supports(feature); }

  /// A dropped buffer counts as free once the device has finished its work.
  [[nodiscard]] Expected<MemoryInfo> memory() const {
    GPUX_TRY(admit("memory"));
    state_->reaper.collect();
    state_->device_pool.poll();
    GPUX_TRY(MemoryInfo info, state_->answer("memory", state_->backend.memory()));
    info.cached = std::min(state_->device_pool.cached(), info.total - info.free);
    info.free += info.cached;
    return info;
  }

  /// What `allocate` draws on, and what `allocate_pinned` does.
  [[nodiscard]] Pool<B> pool() const { return detail::Access::make<Pool<B>>(state_, detail::MemoryKind::device); }
  [[nodiscard]] Pool<B> pinned_pool() const {
    return detail::Access::make<Pool<B>>(state_, detail::MemoryKind::pinned);
  }

  /// What the temporaries of its graphs take of `pool`.
  [[nodiscard]] GraphMemoryInfo graph_memory() const noexcept {
    return state_ ? GraphMemoryInfo{state_->graph_bytes.now(), state_->graph_bytes.peak()} : GraphMemoryInfo{};
  }

  [[nodiscard]] DriverPool<B> driver_pool() const { return detail::Access::make<DriverPool<B>>(state_); }

  /// What the byte at `address` is to this device. Any address may be asked about.
  [[nodiscard]] Expected<AddressInfo> locate(const void* address) const {
    GPUX_TRY(admit("locate"));
    return state_->answer("locate", state_->locate(static_cast<const std::byte*>(address)));
  }

  /// Says how a range of managed memory will be used. It holds for whole pages, from now on.
  template <class T>
  [[nodiscard]] Status advise(const detail::View<T, B>& range, Advice advice) const {
    GPUX_TRY(admit("advise"));
    return detail::give_advice(*state_, detail::use_of(range), advice);
  }

  /// Waits for all work on the device, that of dropped streams too.
  [[nodiscard]] Status sync() const {
    if (!state_) return detail::empty_object("sync", "device");
    GPUX_TRY(state_->admit_wait("sync"));
    GPUX_TRY(state_->answer("sync", state_->finish_work()));
    return state_->answer("sync", state_->backend.sync());
  }

  /// Waits for the device's work, and gives the time that each kernel has taken. The platform must have been opened
  /// with `profile` or a trace.
  [[nodiscard]] Expected<Profile> profile() const {
    GPUX_TRY(finish_profile("profile"));
    return state_->profiler->totals();
  }

  /// Waits likewise, and starts the totals afresh, as after a warm-up. The trace is not affected.
  [[nodiscard]] Status reset_profile() const {
    GPUX_TRY(finish_profile("reset_profile"));
    state_->profiler->reset_totals();
    return {};
  }

  [[nodiscard]] Expected<Stream<B>> create_stream(StreamOptions options = {}) const {
    GPUX_TRY(auto stream, detail::make_stream(state_, options));
    return detail::Access::make<Stream<B>>(std::move(stream));
  }

  [[nodiscard]] Expected<Event<B>> create_event(EventOptions options = {}) const {
    GPUX_TRY(auto event, detail::make_event(state_, options));
    return detail::Access::make<Event<B>>(std::move(event));
  }

  /// A graph without nodes.
  [[nodiscard]] Expected<Graph<B>> create_graph() const {
    GPUX_TRY(admit("create_graph"));
    return detail::Access::make<Graph<B>>(std::make_shared<detail::GraphState<B>>(state_));
  }

  /// A stream over a `CUstream` of this device's primary context; null is the legacy default stream. Others may go on
  /// giving it work, which dropped buffers wait for too. It must outlive the result, and one that is dropped in a
  /// callback until the next `sync`. The host backend has no foreign streams or events: `Errc::unsupported`.
  template <class Native>
  [[nodiscard]] Expected<Stream<B>> adopt_stream(Native native, AdoptOptions options = {}) const {
    GPUX_TRY(admit("adopt_stream"));
    GPUX_TRY(auto adopted, state_->answer("adopt_stream", state_->backend.adopt_stream(native, options)));
    auto stream = std::make_shared<detail::StreamState<B>>(state_, std::move(adopted.stream), adopted.priority);
    stream->timeline->set_foreign();
    return detail::Access::make<Stream<B>>(std::move(stream));
  }

  /// An event over a `CUevent` of this device's primary context, which must outlive the result.
  template <class Native>
  [[nodiscard]] Expected<Event<B>> adopt_event(Native native, AdoptOptions options = {}) const {
    GPUX_TRY(admit("adopt_event"));
    GPUX_TRY(auto event, state_->answer("adopt_event", state_->backend.adopt_event(native, options)));
    // Whether it is timed, and was recorded, is for the driver to say.
    auto state = std::make_shared<detail::EventState<B>>(state_, std::move(event), true);
    state->was_recorded = true;
    return detail::Access::make<Event<B>>(std::move(state));
  }

  /// Compiles the source if it needs that. On the GPU the driver then waits for the device's work.
  [[nodiscard]] Expected<Program<B>> load(const Source& source, const BuildOptions& options = {}) const {
    GPUX_TRY(admit("load"));
    GPUX_TRY(auto program, detail::ProgramState<B>::load(state_, "load", {&source, 1}, options));
    return detail::Access::make<Program<B>>(std::move(program));
  }

  /// As `load`, for sources that use one another's functions and variables. They may be of different formats.
  [[nodiscard]] Expected<Program<B>> link(const std::vector<Source>& sources, BuildOptions options = {}) const {
    GPUX_TRY(admit("link"));
    options.relocatable = true;
    GPUX_TRY(auto program, detail::ProgramState<B>::load(state_, "link", sources, options));
    return detail::Access::make<Program<B>>(std::move(program));
  }

  /// The primary `CUcontext` on the GPU.
  [[nodiscard]] auto native_handle() const { return state_ ? state_->backend.native_handle() : nullptr; }

  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend detail::Access;
  explicit Device(detail::DeviceOwner<B> owner) : state_(std::move(owner)) {}

  [[nodiscard]] Status admit(std::string_view operation) const { return detail::admit_on(state_, operation); }

  /// To a checker this is the library's own wait, so that it hides no missing one of the user's.
  [[nodiscard]] Status finish_profile(std::string_view operation) const {
    GPUX_TRY(admit(operation));
    if (!state_->profiler) {
      return detail::failure(Errc::not_permitted, operation,
                             ": profiling is off; open the platform with .profile = true, or set GPUX_TRACE");
    }
    GPUX_TRY(state_->answer(operation, state_->timelines.frontier().wait()));
    state_->profiler->finish();
    return {};
  }

  detail::DeviceOwner<B> state_;
};

}  // namespace gpux
