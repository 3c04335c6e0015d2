// The life of connections and of a server's processes: back-pressure, silence, limits, deaths and signals.
#include <atomic>
#include <random>

#include "echo.hpp"
#include "support/eventually.hpp"
#include "tools/scratch.hpp"

namespace gpux::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

Status send_for_ever(Channel& channel) {
  const std::string block(mebibyte, 'x');
  while (true) GPUX_TRY(say(channel, block));
}

TEST_CASE("full buffers, a busy session and a client that does not receive are no silence and no deadlock") {
  const EchoServer server({.silence = brief_silence});
  std::string data(mebibyte, '\0');
  std::ranges::generate(data, [random = std::mt19937(4)]() mutable { return static_cast<char>(random()); });
  const auto part = [&](std::size_t index) { return std::string_view(data).substr(index * 997); };
  constexpr std::size_t count = 32;

  const auto idle = server.connect({.silence = brief_silence}).value();
  const auto exchange = [&](bool tls, std::string_view first) {
    const auto channel = server.connect({.tls = tls, .silence = brief_silence}).value();
    const std::jthread sender([&] {
      CHECK(say(*channel, first));
      for (std::size_t index = 0; index < count; ++index) CHECK(say(*channel, part(index)));
    });
    if (first != "!rest") std::this_thread::sleep_for(brief_silence * 3 / 2);
    CHECK(hear(*channel).value() == first);
    for (std::size_t index = 0; index < count; ++index) CHECK((hear(*channel).value() == part(index)));
  };
  {
    const std::array all{std::jthread(exchange, false, "!rest"), std::jthread(exchange, true, "!rest"),
                         std::jthread(exchange, false, "go"), std::jthread(exchange, true, "go")};
  }
  CHECK(echoes(*idle));
}

TEST_CASE("a server that falls silent is lost, to a client that receives, sends or does neither") {
  const EchoServer server;
  const auto silenced = [&](bool tls) {
    auto channel = server.connect({.tls = tls, .silence = brief_silence}).value();
    kill(process_serving(*channel), SIGSTOP);
    return channel;
  };
  const auto receiving = silenced(true);
  const auto sending = silenced(true);
  const auto idle = silenced(false);
  const std::jthread sender([&] { CHECK(fails(send_for_ever(*sending), Errc::disconnected, "silent for 1500 ms")); });
  CHECK(fails(hear(*receiving), Errc::disconnected, "lost the server at " + server.address()));
  CHECK(eventually([&] { return idle->is_closed(); }));
}

TEST_CASE("a client that falls silent or is killed frees its process, even one that is stuck, and no other") {
  const EchoServer server({.silence = brief_silence});
  const auto descriptors = process_entries(server.process.id(), "fd");
  const auto stuck_client = [&](bool tls, bool is_sending) {
    return [&, tls, is_sending] {
      const auto channel = server.connect({.tls = tls}).value();
      if (echoes(*channel, "!hang") && is_sending) {
        const std::jthread sender([&] { static_cast<void>(send_for_ever(*channel)); });
        std::this_thread::sleep_for(100ms);
        return std::raise(SIGKILL);
      }
      return std::raise(SIGSTOP);
    };
  };
  Process killed(stuck_client(false, true));
  Process killed_with_tls(stuck_client(true, true));
  const Process stopped(stuck_client(false, false));
  const auto bystander = server.connect().value();

  CHECK(killed.stop(0) == SIGKILL);
  CHECK(killed_with_tls.stop(0) == SIGKILL);
  CHECK(server.logs("silent for 1500 ms; its work is cut short"));
  CHECK(server.comes_to_have_clients(1));
  CHECK(echoes(*bystander));
  bystander->close("done");
  CHECK(server.comes_to_have_clients(0));
  CHECK(eventually([&] { return process_entries(server.process.id(), "fd") == descriptors; }));
  CHECK(process_entries(server.process.id(), "task") == 1);
}

TEST_CASE("a session that crashes in mid-transfer is an error for its client alone, which leaks nothing") {
  const EchoServer server;
  const auto bystander = server.connect().value();
  const auto descriptors = process_entries(getpid(), "fd");
  const auto threads = process_entries(getpid(), "task");
  for (const bool tls : {false, true}) {
    const auto channel = server.connect({.tls = tls}).value();
    CHECK(say(*channel, "!crash"));
    CHECK(fails(send_for_ever(*channel), Errc::disconnected, "closed the connection"));
    CHECK(fails(hear(*channel), Errc::disconnected, "closed the connection"));
  }
  CHECK(server.logs("its process ended on signal 9"));
  CHECK(echoes(*bystander));
  CHECK(process_entries(getpid(), "fd") == descriptors);
  CHECK(eventually([&] { return process_entries(getpid(), "task") <= threads; }));
}

TEST_CASE("SIGTERM and SIGINT stop a server cleanly, and no way of ending leaves a process behind") {
  for (const int signal : {SIGTERM, SIGINT, SIGKILL}) {
    EchoServer server;
    const PlainSocket stranger = PlainSocket::to(server.port());
    stranger.send("g");
    REQUIRE(stranger.receive(4) == "gpux");
    const auto channel = server.connect().value();
    CHECK(echoes(*channel, "!hang"));
    const std::vector<pid_t> children = server.process.children();
    CHECK(children.size() == 2);

    CHECK(server.process.stop(signal) == (signal == SIGKILL ? SIGKILL : 0));
    const auto are_gone = [&] { return std::ranges::none_of(children, is_running); };
    CHECK((signal == SIGKILL ? eventually(are_gone) : are_gone()));
    CHECK(fails(hear(*channel), Errc::disconnected));
  }
}

TEST_CASE("a full server says so, and a place is free as soon as its client has left") {
  const EchoServer server({.max_clients = 1});
  auto first = server.connect().value();
  CHECK(fails(server.connect({.token = "wrong"}), Errc::access_denied));
  CHECK(fails(server.connect(), Errc::disconnected, "limit of clients"));
  CHECK(echoes(*first));
  first.reset();
  for (int round = 0; round < 10; ++round) CHECK(echoes(*server.connect().value()));
}

TEST_CASE("connections that say nothing get no process, are few, and keep no client out") {
  const EchoServer server({.max_clients = 1, .handshake_timeout = 1h});
  std::vector<PlainSocket> strangers;
  while (strangers.size() < 300) strangers.push_back(PlainSocket::to(server.port()));
  const auto channel = server.connect().value();
  CHECK(echoes(*channel));
  CHECK(server.process.children().size() == 1);
  CHECK(strangers.front().receive_all().empty());
  CHECK(process_entries(server.process.children().at(0), "fd") < process_entries(server.process.id(), "fd"));
}

TEST_CASE("connections that never finish the handshake are few, and keep no client out") {
  const EchoServer server({.max_clients = 1, .handshake_timeout = 1h});
  std::vector<PlainSocket> strangers;
  while (strangers.size() < 70) {
    strangers.push_back(PlainSocket::to(server.port()));
    strangers.back().send("g");
    REQUIRE(strangers.back().receive(4) == "gpux");
  }
  const auto channel = server.connect().value();
  CHECK(echoes(*channel));
  CHECK(server.comes_to_have_clients(64));
  static_cast<void>(strangers.front().receive_all());
}

TEST_CASE("a handshake has a time limit") {
  const EchoServer server({.handshake_timeout = 200ms});
  const PlainSocket mute = PlainSocket::to(server.port());
  const PlainSocket slow = PlainSocket::to(server.port());
  slow.send("gpu");
  for (const PlainSocket* stranger : {&mute, &slow}) {
    static_cast<void>(stranger->receive_all());
    CHECK(server.logs(stranger->address() + ": it did not answer in time"));
  }
}

TEST_CASE("a list gives a channel for each server, in order, or names the one that failed") {
  const EchoServer first;
  const EchoServer second({.listen = "localhost:0"});
  const std::string list = detail::concat(first.address(), ",localhost:", second.port());
  const auto channels = detail::remote::open_channels({.servers = list, .token = echo_token}).value();
  REQUIRE(channels.size() == 2);
  CHECK(first.process.children() == std::vector{process_serving(*channels[0])});
  CHECK(second.process.children() == std::vector{process_serving(*channels[1])});

  const PlainSocket closed = PlainSocket::bound();
  CHECK(fails(first.connect({.servers = list + ',' + closed.address()}), Errc::disconnected, closed.address()));
}

TEST_CASE("IPv6 works where the machine has it") {
  const EchoServer server({.listen = "[::1]:0", .tls = true});
  if (mentions(server.log(), "cannot listen")) return;
  CHECK(server.address().starts_with("[::1]:"));
  CHECK(echoes(*server.connect().value()));
}

TEST_CASE("a connection leaves no descriptor to programs that its process starts") {
  const EchoServer server;
  const auto inherited = [] {
    int count = 0;
    for (int descriptor = 0; descriptor < 256; ++descriptor) count += fcntl(descriptor, F_GETFD) == 0 ? 1 : 0;
    return count;
  };
  const int before = inherited();
  const auto channel = server.connect({.tls = true}).value();
  CHECK(inherited() == before);
}

TEST_CASE("a server that cannot start says why") {
  const auto fails_to_start = [](EchoServer&& server, const std::string& words) {
    return server.process.stop(0) == W_EXITCODE(1, 0) && server.output().empty() && mentions(server.log(), words);
  };
  const PlainSocket taken = PlainSocket::listening();
  CHECK(fails_to_start(EchoServer({.listen = taken.address()}), "cannot listen on " + taken.address()));
  CHECK(fails_to_start(EchoServer({}, []() -> Status { return Error(Errc::no_driver, "no driver"); }), "no driver"));
  CHECK(fails_to_start(EchoServer({}, []() -> Status { std::_Exit(0); }), "crashed"));

  std::atomic<bool> is_done = false;
  const std::jthread other([&] { is_done.wait(false); });
  CHECK(fails(detail::remote::run_server({.listen = "no address"}, {}), Errc::not_permitted, "threads"));
  is_done = true;
  is_done.notify_one();
}

}  // namespace
}  // namespace gpux::test
