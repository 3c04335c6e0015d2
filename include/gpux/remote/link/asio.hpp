// The parts of Boost.Asio that gpux uses, also without exceptions.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <utility>  // Asio 1.74 forgets it.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

// Without exceptions, Boost leaves these to the program. Asio calls them only if the process runs out of descriptors or
// memory while it sets itself up. They are weak, so a program's own take their place.
#if defined(BOOST_NO_EXCEPTIONS) && !defined(GPUX_NO_BOOST_THROW_EXCEPTION)
namespace boost {

[[gnu::weak]] void throw_exception(const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "gpux: %s\n", error.what()));
  std::abort();
}

[[gnu::weak]] void throw_exception(const std::exception& error, const source_location&) { throw_exception(error); }

}  // namespace boost
#endif

namespace gpux::detail::remote::network {

namespace asio = boost::asio;

using AsioError = boost::system::error_code;
using Tcp = asio::ip::tcp;

}  // namespace gpux::detail::remote::network
