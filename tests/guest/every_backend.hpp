// All three backends and the server, with the public templates instantiated.
#include <gpux/cuda.hpp>
#include <gpux/host.hpp>
#include <gpux/remote.hpp>
#include <gpux/server.hpp>

#include "every_template.hpp"

GUEST_INSTANTIATE(gpux::Cuda);
GUEST_INSTANTIATE(gpux::Host);
GUEST_INSTANTIATE(gpux::Remote);

template gpux::Status gpux::serve<gpux::Cuda>(const gpux::ServerOptions&, const gpux::Cuda::Options&);
template gpux::Status gpux::serve<gpux::Host>(const gpux::ServerOptions&, const gpux::Host::Options&);
