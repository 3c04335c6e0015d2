// The precompiled library: the network's side of clients and servers, with Asio and OpenSSL, compiled once.
#define GPUX_DETAIL_BUILDING_LIBRARY
#include <gpux/remote/link/connect.hpp>
#include <gpux/remote/link/run_server.hpp>
