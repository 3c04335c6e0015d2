// The precompiled library: the host's platforms, streams, programs and pools, compiled once.
#include <gpux/host.hpp>
#include <gpux/runtime/instances.hpp>

namespace gpux::detail {
GPUX_DETAIL_RUNTIME_INSTANCES(template, Host);
}
