// gpux serve, with the command's other halves as its clients.
#include <csignal>
#include <deque>
#include <string>
#include <vector>

#include <sys/stat.h>

#include "command.hpp"
#include "support/eventually.hpp"
#include "support/loopback.hpp"
#include "support/server_process.hpp"

namespace gpux::test {
namespace {

constexpr const char* spin_ptx = R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry spin(.param .u64 flag) {
  .reg .pred %p; .reg .b32 %r; .reg .b64 %a;
  ld.param.u64 %a, [flag];
again:
  ld.volatile.u32 %r, [%a];
  setp.eq.u32 %p, %r, 0;
  @%p bra again;
}
)";

const std::string add = "gpux run k.ptx add --grid 1 --block 2 out:a:i32:2 out:b:i32:2 i32:7 ";

/// No test sees the user's token or servers: the scratch folder is the home of both sides.
struct Served : Command {
  Served() { std::filesystem::create_directory(path("gpux")); }

  /// For a `Process`: becomes a line of shell.
  [[nodiscard]] auto become(const std::string& line) const {
    return [script = "cd '" + path("").string() + "' && " + settings() + "exec " GPUX_COMMAND_FOLDER "/" + line] {
      return Process::execute({"/bin/sh", "-c", script});
    };
  }

  ServerProcess& serve(const std::string& flags = "") {
    return servers.emplace_back(become("gpux serve --listen 127.0.0.1:0 --threads 1 " + flags));
  }

  /// To go before a line of shell.
  [[nodiscard]] std::string settings() const {
    std::string list;
    for (const ServerProcess& server : servers) list += server.output().empty() ? "" : server.address() + ',';
    return "export GPUX_TOKEN= GPUX_TOKEN_FILE= XDG_CONFIG_HOME=$PWD GPUX_SERVER=" + list + "; ";
  }

  void adds(const std::string& flags = "") {
    succeeds(settings() + add + "--backend remote " + flags);
    CHECK(read("b") == bytes_of({7, 7}));
  }

  std::deque<ServerProcess> servers;
};

/// Waits until a process of the server, other than `bystander`, has taken in 96 MiB, and gives it.
pid_t process_in_transfer(const ServerProcess& server, pid_t bystander) {
  pid_t found = 0;
  REQUIRE(eventually([&] {
    for (const pid_t child : server.process.children()) {
      const long kibibytes = std::strtol(process_fact(child, "RssAnon").c_str(), nullptr, 10);
      if (child != bystander && kibibytes >= 96L * 1024) found = child;
    }
    return found != 0;
  }));
  return found;
}

TEST_CASE_FIXTURE(Served, "with no set-up, serve makes a token that the user's clients find, and prints it nowhere") {
  ServerProcess& server = serve();
  CHECK(server.output() == "listening on 127.0.0.1:" + std::to_string(server.port()) + '\n');
  adds();
  succeeds(settings() +
           "gpux run k.ptx echo --grid 1 --block 1 i8:1 bf16:1 i64:2 f32:3 f64:4 bytes:05000600 --server " +
           server.address());
  CHECK(out == "1 3f80 2 3 4 5 6\n");
  CHECK(server.process.stop(SIGTERM) == 0);
  CHECK(mentions(server.log(), path("gpux/token")));
  CHECK(!mentions(server.output() + server.log(), read("gpux/token").substr(0, 16)));
}

TEST_CASE_FIXTURE(Served, "serve takes a token from a file, and refuses any other") {
  write("token", "\xEF\xBB\xBFsesame\r\n");
  const ServerProcess& server = serve("--token-file token --tls");
  adds("--token-file token");
  CHECK(server.logs("with TLS"));
  CHECK(server.logs("done with the client at 127.0.0.1"));
  succeeds(settings() + "GPUX_TOKEN=sesame gpux inspect --backend remote k.ptx");
  CHECK(mentions(out, "remote: runs it"));
  CHECK(shell(settings() + "GPUX_TOKEN=barley " + add + "--backend remote") == 1);
  CHECK(mentions(err, "refused the token"));
  CHECK(shell(settings() + add + "--backend remote") == 1);
  CHECK(mentions(err, "there is no token"));
}

TEST_CASE_FIXTURE(Served, "info lists the devices of all the servers") {
  serve();
  serve();
  succeeds(settings() + "gpux info --backend remote");
  CHECK(mentions(out, "remote:\n  device 0"));
  CHECK(mentions(out, "device 1"));
  CHECK(!mentions(out, "host:\n"));

  const PlainSocket closed = PlainSocket::bound();
  succeeds(settings() + "GPUX_SERVER=" + closed.address() + " gpux info");
  CHECK(mentions(out, "remote: not available: "));
  CHECK(shell(settings() + "gpux info --server " + closed.address()) == 1);
  CHECK(mentions(err, closed.address()));
}

TEST_CASE_FIXTURE(Served, "a client's fault and its limits touch no other client") {
  serve("--max-memory 8M --max-frame 64K --check");
  CHECK(shell(settings() + "gpux run k.ptx pair --grid 1 --block 1 u64:0 u64:0 --backend remote") == 3);
  CHECK(mentions(err, "[out-of-bounds]"));
  const std::string pair = settings() + "gpux run k.ptx pair --grid 1 --block 1 out:a:i32:1 --backend remote ";
  CHECK(shell(pair + "out:b:u8:9000000") == 1);
  CHECK(mentions(err, "limit"));
  succeeds(pair + "out:b:u8:1000000");
  CHECK(read("b") == '\1' + std::string(999999, '\0'));
}

TEST_CASE_FIXTURE(Served, "on a server that checks, an out buffer is uninitialised") {
  serve("--check");
  fails(settings() + add + "--backend remote", 3, "[uninitialized]");
}

TEST_CASE_FIXTURE(Served, "killing either side in mid-transfer leaks nothing, and leaves other clients running") {
  const ServerProcess& server = serve();
  const pid_t parent = server.process.id();
  const auto descriptors = process_entries(parent, "fd");
  write("spin.ptx", spin_ptx);
  Process spinner(become("gpux run spin.ptx spin --grid 1 --block 1 out:flag:u32:1 --backend remote"));
  REQUIRE(server.logs("serving"));
  const pid_t spinning = server.process.children().at(0);

  write("large", "");
  std::filesystem::resize_file(path("large"), 128 << 20);
  const auto uploads = become(
      "gpux run k.ptx pair --grid 1 --block 1 in:large out:c:i32:1 --backend remote "
      "--repeat 1000000 2>errors");
  Process killed(uploads);
  process_in_transfer(server, spinning);
  killed.stop(SIGKILL);
  CHECK(server.comes_to_have_clients(1));

  Process bereft(uploads);
  kill(process_in_transfer(server, spinning), SIGKILL);
  CHECK(bereft.stop(0) == W_EXITCODE(1, 0));
  CHECK(mentions(read("errors"), "lost the server at " + server.address()));

  adds();
  CHECK(server.comes_to_have_clients(1));
  CHECK(spinner.stop(SIGKILL) == SIGKILL);
  CHECK(server.comes_to_have_clients(0));
  CHECK(eventually([&] { return process_entries(parent, "fd") == descriptors; }));
}

TEST_CASE_FIXTURE(Served, "SIGTERM stops a server whose kernel never ends, and its client is told") {
  ServerProcess& server = serve();
  write("spin.ptx", spin_ptx);
  Process spinner(become("gpux run spin.ptx spin --grid 1 --block 1 out:flag:u32:1 --backend remote 2>errors"));
  REQUIRE(server.logs("serving"));
  const std::vector<pid_t> children = server.process.children();
  CHECK(server.process.stop(SIGTERM) == 0);
  CHECK(!is_running(children.at(0)));
  CHECK(spinner.stop(0) == W_EXITCODE(1, 0));
  CHECK(mentions(read("errors"), "lost the server"));
}

TEST_CASE_FIXTURE(Served, "a log that no one reads does not stop a server") {
  REQUIRE(mkfifo(path("log").c_str(), 0600) == 0);
  const int unread = open(path("log").c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK);
  while (::write(unread, "full", 4) > 0) continue;
  serve("2>log");
  adds();
  close(unread);
  adds();
}

TEST_CASE_FIXTURE(Served, "a server whose standard streams are closed gives their numbers to no socket") {
  const pid_t server = serve("<&- 2>&-").process.id();
  adds();
  for (const char* stream : {"/fd/0", "/fd/2"}) {
    CHECK(std::filesystem::read_symlink("/proc/" + std::to_string(server) + stream) == "/dev/null");
  }
}

TEST_CASE_FIXTURE(Command, "serve and its clients refuse what they cannot do, and say why") {
  const std::string serve = "GPUX_TOKEN=sesame timeout 60 gpux serve --listen :0 ";
  fails("gpux serve --listen 7470", 2, "HOST:PORT");
  fails(serve + "--max-memory 1.5G", 2, "--max-memory");
  fails(serve + "--silence 0", 2, "--silence");
  fails(serve + "--backend remote", 2, "--backend");
  fails(serve + "--max-frame 1K", 2, "65536");
  for (const char* count : {"0", "4097"}) fails(serve + "--max-clients " + count, 2, "4096");
  fails(serve + "--tls-key k.ptx", 2, "needs its certificate");
  fails(serve + "--token-file absent", 1, "absent");
  fails(serve + "--tls-certificate k.ptx", 1, "k.ptx");
  fails(serve + "--backend cuda --check", 2, "--backend host");
  fails("CUDA_VISIBLE_DEVICES= " + serve + "--backend cuda", 1, "gpux: ");
  fails("GPUX_ENGINE=steam " + serve, 1, "GPUX_ENGINE");
  fails(add + "--backend host --server :1", 2, "--server needs --backend remote");
  fails(add + "--server a:b", 2, "no address");
  fails(add + "--token-file token", 2, "--token-file needs --backend remote");
}

}  // namespace
}  // namespace gpux::test
