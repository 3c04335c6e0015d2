// A device that a client has opened.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include <gpux/core/backend.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/remote/server/common.hpp>
#include <gpux/remote/server/dock.hpp>
#include <gpux/remote/server/ledger.hpp>
#include <gpux/runtime/device_state.hpp>

namespace gpux::detail::remote::server {

/// It lasts as long as its session.
template <class B>
struct Device {
  static constexpr std::string_view noun = "device";

  Device(Common& its_common, Id its_id, DeviceOwner<B> owner)
      : common(its_common), id(its_id), state(std::move(owner)) {}

  /// A backend that never reuses memory does so because it checks.
  [[nodiscard]] bool checks() const { return pooling.reuse == Reuse::never; }

  /// To a checker, pinned memory is the user's, whose reuse must be ordered by the user's waits.
  [[nodiscard]] MemoryKind dock_kind() const { return checks() ? MemoryKind::ordinary : MemoryKind::pinned; }

  [[nodiscard]] Expected<MemoryInfo> memory() const {
    state->reaper.collect();
    GPUX_TRY(const MemoryInfo info, state->backend.memory());
    const Reserve::Figures allowed = common.allowances.memory.figures();
    return MemoryInfo{std::min(info.free, allowed.room()), std::min(info.total, allowed.limit)};
  }

  /// The client counts what it has released as gone. So where that may be what is missing, `make` is called again.
  template <class Make>
  [[nodiscard]] auto with_room(Make make) const -> decltype(make()) {
    const bool may_help = state->reaper.pending_bytes() != 0;
    auto made = make();
    if (!made.has_error() || made.error().code() != Errc::out_of_memory || !may_help) return made;
    state->reaper.flush();
    return make();
  }

  Common& common;
  const Id id;
  const DeviceOwner<B> state;
  const Pooling pooling = state->backend.pooling();
  Ledger ledger{.keeps_bounds = pooling.reuse != Reuse::in_order};
  Dock<B> dock{state->backend, common.burden};
};

}  // namespace gpux::detail::remote::server
