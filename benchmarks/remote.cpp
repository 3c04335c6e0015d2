// The remote backend on loopback: what a launch costs, copies beside a plain TCP stream, and launches through a delay.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <ctime>
#include <functional>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/host.hpp>
#include <gpux/remote.hpp>
#include <gpux/remote/link/token.hpp>
#include <gpux/server.hpp>

#ifdef GPUX_WITH_CUDA
#include <gpux/cuda.hpp>
#endif

#include "support/loopback.hpp"
#include "support/server_process.hpp"

namespace {

using gpux::Remote;
using gpux::test::PlainSocket;
using Work = std::function<void()>;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::size_t largest = 256 * mebibyte;
constexpr int launches = 1000;
constexpr std::chrono::milliseconds delay{20};

double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median seconds of each, over rounds in which they take turns, after one to warm up.
std::vector<double> race(const std::vector<Work>& contenders, std::size_t rounds) {
  std::vector<std::vector<double>> times(contenders.size());
  for (const Work& work : contenders) work();
  for (std::size_t turn = 0; turn < rounds * times.size(); ++turn) {
    times[turn % times.size()].push_back(seconds_of(contenders[turn % times.size()]));
  }
  std::vector<double> medians(times.size());
  std::ranges::transform(times, medians.begin(), [](std::vector<double>& each) {
    std::ranges::sort(each);
    return each[each.size() / 2];
  });
  return medians;
}

/// The yardstick: another process that moves bytes between a socket and its memory, and does nothing else.
class PlainStream {
 public:
  struct Request {
    std::size_t up;
    std::size_t down;
  };

  static int serve(const PlainSocket& door) {
    std::string memory(largest, 1);
    while (true) {
      const PlainSocket client = door.accept();
      for (Request request{}; client.receive(reinterpret_cast<char*>(&request), sizeof request) == sizeof request;) {
        if (request.up != 0) client.receive(memory.data(), request.up);
        client.send({memory.data(), request.down});
      }
    }
  }

  explicit PlainStream(std::uint16_t port) : socket_(PlainSocket::to(port)) {}

  void exchange(char* memory, Request request) const {
    socket_.send({reinterpret_cast<const char*>(&request), sizeof request});
    if (request.up != 0) socket_.send({memory, request.up});
    socket_.receive(memory, request.down);
  }

  void round_trip() const {
    char byte = 0;
    exchange(&byte, {0, 1});
  }

 private:
  PlainSocket socket_;
};

struct Client {
  explicit Client(const gpux::ConnectionOptions& connection)
      : device(gpux::Platform<Remote>::open({.connection = connection})->device(0).value()) {}

  void launch(int count = launches) {
    for (int i = 0; i < count; ++i) stream.launch(kernel, {.grid = 1, .block = 32}, 1.0F, x, y, 32).value();
  }

  void sync() const { stream.sync().value(); }

  void launch_and_sync(int count = launches) {
    launch(count);
    sync();
  }

  gpux::Device<Remote> device;
  gpux::Stream<Remote> stream = device.create_stream().value();
  gpux::Kernel<Remote> kernel = device.load(gpux::Source::file("tests/api/kernels.ptx"))->kernel("saxpy").value();
  gpux::Buffer<float, Remote> x = stream.upload(std::vector<float>(32, 1)).value();
  gpux::Buffer<float, Remote> y = stream.upload(std::vector<float>(32, 0)).value();
};

void time_launches(Client& client, const PlainStream& plain) {
  constexpr std::size_t rounds = 200;
  const std::clock_t start = std::clock();
  const std::vector<double> times = race({[&] { client.launch(); }, [&] { client.sync(); }}, rounds);
  const double processor = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / (rounds + 1);
  std::cout << "  a launch, in us: " << 1e6 * times[0] / launches << " in the call, " << 1e6 * processor / launches
            << " of processor time in all the client's threads, " << 1e6 * (times[0] + times[1]) / launches
            << " until done\n";

  const std::vector<double> trips =
      race({[&] { plain.round_trip(); }, [&] { client.launch_and_sync(1); }}, 10 * rounds);
  std::cout << "  one launch and a sync: " << 1e6 * trips[1] << " us; a plain round trip: " << 1e6 * trips[0]
            << " us\n";
}

void time_copies(Client& client, const PlainStream& plain) {
  std::vector<char> ordinary(largest, 1);
  auto pinned = gpux::allocate_pinned<char>(client.device, largest).value();
  std::ranges::fill(pinned, 1);
  const auto buffer = gpux::allocate<char>(client.device, largest).value();
  const auto copy = [&](const auto& from, const auto& to) -> Work {
    return [&client, from, to] {
      client.stream.copy(from, to).value();
      client.sync();
    };
  };
  std::cout << "  copies: GB/s of a plain stream, then gpux's share of that with ordinary and with pinned memory\n";
  for (const std::size_t bytes : {mebibyte, 16 * mebibyte, largest}) {
    const auto here = std::span(ordinary).first(bytes);
    const auto there = buffer.first(bytes);
    const auto compare = [&](const char* way, const std::vector<Work>& contenders) {
      const std::vector<double> times = race(contenders, std::clamp<std::size_t>(2 * largest / bytes, 9, 101));
      std::cout << way << std::setw(6) << static_cast<double>(bytes) / times[0] / 1e9 << std::setw(6)
                << times[0] / times[1] << std::setw(6) << times[0] / times[2];
    };
    std::cout << std::setw(7) << bytes / mebibyte << " MiB";
    compare(" | up",
            {[&] { plain.exchange(here.data(), {bytes, 1}); }, copy(here, there), copy(pinned.first(bytes), there)});
    compare(" | down",
            {[&] { plain.exchange(here.data(), {0, bytes}); }, copy(there, here), copy(there, pinned.first(bytes))});
    std::cout << '\n';
  }
}

void time_delay(Client& near, gpux::ConnectionOptions connection, std::uint16_t server_port, std::uint16_t plain_port) {
  const gpux::test::Relay to_server(server_port, delay);
  const gpux::test::Relay to_plain(plain_port, delay);
  connection.servers = to_server.address();
  Client far(connection);
  const PlainStream plain(to_plain.port());
  const std::vector<double> times =
      race({[&] { plain.round_trip(); }, [&] { near.launch_and_sync(); }, [&] { far.launch_and_sync(); }}, 11);
  std::cout << "  " << launches << " launches and a sync, " << delay.count() << " ms away: " << 1e3 * times[2]
            << " ms, which is their " << 1e3 * times[1] << " ms on loopback and " << (times[2] - times[1]) / times[0]
            << " round trips of " << 1e3 * times[0] << " ms\n";
}

gpux::Status serve([[maybe_unused]] bool on_gpu, const std::string& token) {
  gpux::ServerOptions options{.listen = "127.0.0.1:0", .token = token};
  options.on_listening = [](std::string_view address) { std::cout << "listening on " << address << '\n'; };
  if (!on_gpu) return gpux::serve<gpux::Host>(options);
#ifdef GPUX_WITH_CUDA
  return gpux::serve<gpux::Cuda>(options);
#else
  return gpux::Error(gpux::Errc::unsupported, "this benchmark was built without cuda.h");
#endif
}

}  // namespace

int main(int argc, char** argv) {
  const bool on_gpu = argc == 2 && std::string_view(argv[1]) == "--cuda";
  if (argc > 1 && !on_gpu) {
    std::cerr << "usage: bench-remote [--cuda]\n";
    return 2;
  }
  std::cout << std::fixed << std::setprecision(2) << std::unitbuf;
  const std::string token = gpux::detail::remote::network::random_token_line();
  const gpux::test::ServerProcess server([&] {
    const gpux::Status served = serve(on_gpu, token);
    if (!served) std::cerr << served.error();
    return 0;
  });
  if (server.output().empty()) {
    std::cerr << server.log() << '\n';
    return 1;
  }
  const PlainSocket door = PlainSocket::listening();
  const gpux::test::Process plain_server([&] { return PlainStream::serve(door); });

  for (const bool tls : {false, true}) {
    const gpux::ConnectionOptions connection{.servers = server.address(), .token = token, .tls = tls};
    Client client(connection);
    std::cout << client.device.name() << (tls ? ", with TLS\n" : ", without TLS\n");
    time_delay(client, connection, server.port(), door.port());
    const PlainStream plain(door.port());
    time_launches(client, plain);
    time_copies(client, plain);
  }
}
