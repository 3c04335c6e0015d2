// Names a backend's raw objects, which are no members of its public tag.
#pragma once

namespace gpux::detail {

/// Has the types below, `release_waits`, and `is_distant` if it is. Each public backend specialises it; a test's
/// stand-in may have them as its own members.
template <class B>
struct Parts : B {};

namespace raw {

template <class B>
using Platform = typename Parts<B>::Platform;
template <class B>
using Device = typename Parts<B>::Device;
template <class B>
using Stream = typename Parts<B>::Stream;
template <class B>
using Event = typename Parts<B>::Event;
template <class B>
using Memory = typename Parts<B>::Memory;
template <class B>
using Array = typename Parts<B>::Array;
template <class B>
using Texture = typename Parts<B>::Texture;
template <class B>
using Module = typename Parts<B>::Module;
template <class B>
using Function = typename Parts<B>::Function;
template <class B>
using Graph = typename Parts<B>::Graph;

}  // namespace raw
}  // namespace gpux::detail
