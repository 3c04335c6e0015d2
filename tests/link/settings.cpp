// Addresses, tokens, times and the rules for other networks. Nothing here opens a connection.
#include <cstdlib>
#include <random>

#include <doctest/doctest.h>

#include <gpux/remote/link/client.hpp>
#include <gpux/remote/link/listener.hpp>

#include "support/fails.hpp"
#include "support/scoped_variable.hpp"
#include "tools/scratch.hpp"

namespace gpux::detail::remote::network {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using ::Scratch;
using test::fails;

Tcp::endpoint endpoint(const char* ip) { return {asio::ip::make_address(ip), 1}; }

TEST_CASE("an address may leave out its host or its port") {
  CHECK(parse_address("gpu.example:80").value() == Address{"gpu.example", 80});
  CHECK(parse_address(" gpu_1\n").value() == Address{"gpu_1", default_port});
  CHECK(parse_address(":0").value() == Address{"127.0.0.1", 0});
  CHECK(parse_address("[::1]:65535").value() == Address{"::1", 65535});
  CHECK(parse_address("[fe80::1%eth0]").value() == Address{"fe80::1%eth0", default_port});
  CHECK(parse_address("::1").value() == Address{"::1", default_port});
  CHECK(parse_addresses("a:1, [::1]:2,").value() == std::vector<Address>{{"a", 1}, {"::1", 2}});
}

TEST_CASE("what is no address is refused") {
  for (const char* text :
       {"", "a:", "a:65536", "a:-1", "a:1x", "[::1", "[]:1", "[::1]80", "a b:1", "tcp://a:1", "a/b", "7470"}) {
    CAPTURE(text);
    CHECK(fails(parse_address(text), Errc::invalid_argument, "HOST:PORT"));
  }
  CHECK(fails(parse_addresses(" , "), Errc::invalid_argument, "names no server"));
  CHECK(fails(parse_addresses("a:1,b:c"), Errc::invalid_argument, "'b:c'"));
}

TEST_CASE("any text is refused, or is an address that prints as itself") {
  std::mt19937 random(1);
  constexpr std::string_view alphabet = "[]::.019af ,";
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 10, ' ');
    for (char& character : text) character = alphabet[random() % alphabet.size()];
    const Expected<Address> address = parse_address(text);
    if (!address) continue;
    ++accepted;
    REQUIRE_MESSAGE(parse_address(to_string(*address)).value() == *address, text);
  }
  CHECK(accepted > 100);
}

TEST_CASE("beyond loopback there is always TLS, and a long token") {
  for (const char* ip : {"127.0.0.1", "127.9.8.7", "::1", "::ffff:127.0.0.1"}) CHECK(is_loopback(endpoint(ip)));
  for (const char* ip : {"0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1"}) {
    CHECK(!is_loopback(endpoint(ip)));
  }
  CHECK(!needs_tls(true, false, "x").value());
  CHECK(needs_tls(true, true, "x").value());
  CHECK(needs_tls(false, false, "0123456789abcdef").value());
  CHECK(fails(needs_tls(false, true, "0123456789abcde"), Errc::invalid_argument, "16 characters"));
}

TEST_CASE("a flood of connections pushes out its own oldest, and is served last") {
  const Endpoints peers{endpoint("2001:db8::1"), endpoint("192.0.2.1"),   endpoint("2001:db8::2"),
                        endpoint("192.0.2.2"),   endpoint("2001:db8::3"), endpoint("::ffff:192.0.2.1")};
  CHECK(crowding(peers) == std::vector{3, 2, 3, 1, 3, 2});
  CHECK(first_to_drop(peers) == 0);
  CHECK(first_to_serve(peers) == 3);
  CHECK(first_to_drop(std::span(peers).subspan(1, 4)) == 1);
  CHECK(first_to_serve(std::span(peers).subspan(1, 4)) == 0);
}

TEST_CASE("times are seconds, with any fraction") {
  CHECK(parse_seconds("it", "10").value() == 10s);
  CHECK(parse_seconds("it", "0.25").value() == 250ms);
  CHECK(parse_seconds("it", ".5009").value() == 500ms);
  for (const char* text : {"", ".", "-1", "1s", "1e3", "1.2.3", "0", "86401", "99999999999999999999"}) {
    CHECK(fails(parse_seconds("it", text), Errc::invalid_argument, "it is "));
  }
}

TEST_CASE_FIXTURE(Scratch, "a token's file may be saved in any way") {
  for (const std::string& text : {"a b"s, "a b\n"s,
                                  "\xEF\xBB\xBF"
                                  "a b\r\n"s,
                                  "\n  a b\t\n\n"s,
                                  "\xFF\xFE"
                                  "a\0 \0b\0\r\0\n\0"s,
                                  "\xFE\xFF\0a\0 \0b"s}) {
    write("token", text);
    CHECK(read_token(path("token")).value() == "a b");
  }
}

TEST_CASE_FIXTURE(Scratch, "a file that holds no token is refused, and not quoted") {
  for (const std::string& text : {""s, " \r\n"s, "secret\nmore"s, "secret" + std::string(longest_token, 'x')}) {
    write("token", text);
    const Expected<std::string> token = read_token(path("token"));
    REQUIRE(fails(token, Errc::invalid_argument, path("token").native()));
    CHECK(!mentions(token.error().message(), "secret"));
  }
  CHECK(fails(read_token(path("absent")), Errc::not_found));
  CHECK(fails(read_token("/dev/zero"), Errc::invalid_argument, "limit"));
}

TEST_CASE_FIXTURE(Scratch, "a token that is made is private, random and kept") {
  namespace fs = std::filesystem;
  const std::string token = read_or_make_token(path("a/b/token")).value();
  CHECK(token.size() == 64);
  CHECK(fs::status(path("a/b/token")).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(read_or_make_token(path("a/b/token")).value() == token);
  CHECK(write_new_token(path("a/b/token")));
  CHECK(read_token(path("a/b/token")).value() == token);
  CHECK(std::distance(fs::directory_iterator(path("a/b")), {}) == 1);
  CHECK(read_or_make_token(path("other")).value() != token);

  fs::permissions(path("other"), fs::perms::others_read, fs::perm_options::add);
  CHECK(fails(read_or_make_token(path("other")), Errc::access_denied, "mode 600"));
  CHECK(fails(read_or_make_token(path("other/token")), Errc::io_failed, "set GPUX_TOKEN"));
}

TEST_CASE_FIXTURE(Scratch, "options come before the environment, and that before the user's own token") {
  const test::ScopedVariable home("XDG_CONFIG_HOME", path(""));
  const test::ScopedVariable no_token("GPUX_TOKEN", "");
  const test::ScopedVariable no_file("GPUX_TOKEN_FILE", "");
  CHECK(fails(client_settings({}), Errc::access_denied, "there is no token"));
  const std::string own = server_settings({})->token;
  CHECK(client_settings({})->token == own);

  write("named", "from a file\n");
  const test::ScopedVariable file("GPUX_TOKEN_FILE", path("named"));
  CHECK(client_settings({})->token == "from a file");
  const test::ScopedVariable token("GPUX_TOKEN", "from the environment\r");
  CHECK(client_settings({})->token == "from the environment");
  CHECK(client_settings({.token_file = path("named")})->token == "from a file");
  CHECK(client_settings({.token = "given", .token_file = path("named")})->token == "given");

  const test::ScopedVariable servers("GPUX_SERVER", "a:1,b:2");
  const test::ScopedVariable silence("GPUX_SILENCE", "0.5");
  const test::ScopedVariable tls("GPUX_TLS", "1");
  const ClientSettings settings = client_settings({}).value();
  CHECK(settings.servers == std::vector<Address>{{"a", 1}, {"b", 2}});
  CHECK(settings.terms.silence == 500ms);
  CHECK(settings.terms.tls);
  CHECK(client_settings({.servers = "c:3"})->servers == std::vector<Address>{{"c", 3}});
  CHECK(!client_settings({.tls = false})->terms.tls);
  CHECK(client_settings({.tls = false, .tls_ca = "ca.pem"})->terms.tls);
  const test::ScopedVariable wrong_tls("GPUX_TLS", "yes");
  CHECK(fails(client_settings({}), Errc::invalid_argument, "GPUX_TLS"));
}

TEST_CASE("a server's limits have limits") {
  CHECK(check(ServerOptions{}));
  CHECK(fails(check(ServerOptions{.max_clients = 0}), Errc::invalid_argument, "clients"));
  CHECK(fails(check(ServerOptions{.max_frame = smallest_frame_limit - 1}), Errc::invalid_argument, "frames"));
  CHECK(fails(check(ServerOptions{.max_frame = largest_frame_limit + 1}), Errc::invalid_argument, "frames"));
  CHECK(fails(check(ServerOptions{.handshake_timeout = 0s}), Errc::invalid_argument, "handshake"));
  CHECK(fails(check(ServerOptions{.silence = 25h}), Errc::invalid_argument, "silence"));
  CHECK(fails(check(ServerOptions{.tls_key = "key.pem"}), Errc::invalid_argument, "certificate"));
}

}  // namespace
}  // namespace gpux::detail::remote::network
