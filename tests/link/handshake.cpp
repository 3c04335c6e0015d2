// Who gets in, and what those who watch, repeat or stand in the middle get.
#include <random>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <gpux/remote/link/handshake.hpp>

#include "echo.hpp"
#include "tools/scratch.hpp"

namespace gpux::detail::remote::network {
namespace {

using ::bytes_of;
using ::Scratch;
using test::echo_token;
using test::echoes;
using test::EchoServer;
using test::fails;
using test::PlainSocket;
using test::Relay;
using namespace std::chrono_literals;

Status connect_to_fake(const PlainSocket& door, ConnectionOptions connection = {}) {
  connection.servers = door.address();
  connection.token = echo_token;
  GPUX_TRY(open_channels(connection));
  return {};
}

std::string hello_of(const Terms& terms) { return bytes_of({make_hello(terms).value()}); }

/// Saves a new certificate that vouches for itself under `name`, as `FILE.pem` and `FILE.key`.
void save_certificate(const Scratch& folder, const std::string& file, const char* name) {
  const TlsContext context = server_tls_context({}, {}).value();
  X509* const certificate = SSL_CTX_get0_certificate(context.get());
  EVP_PKEY* const key = SSL_CTX_get0_privatekey(context.get());
  X509_EXTENSION* const extension = X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, name);
  X509_add_ext(certificate, extension, -1);
  X509_EXTENSION_free(extension);
  X509_set_version(certificate, X509_VERSION_3);
  REQUIRE(X509_sign(certificate, key, EVP_sha256()) > 0);
  const OpenSsl<BIO> certificate_file(BIO_new_file(folder.path(file + ".pem").c_str(), "w"));
  const OpenSsl<BIO> key_file(BIO_new_file(folder.path(file + ".key").c_str(), "w"));
  REQUIRE(PEM_write_bio_X509(certificate_file.get(), certificate) == 1);
  REQUIRE(PEM_write_bio_PrivateKey(key_file.get(), key, nullptr, nullptr, 0, nullptr, nullptr) == 1);
}

TEST_CASE("a wrong token gets nothing, and no token is logged") {
  for (const bool tls : {false, true}) {
    const EchoServer server({.tls = tls});
    for (const std::string& token : {std::string("wrong-horse"), echo_token + "s", echo_token.substr(0, 27)}) {
      const auto channel = server.connect({.token = token});
      REQUIRE(fails(channel, Errc::access_denied, "refused the token"));
      CHECK(!mentions(channel.error().message(), "horse"));
    }
    CHECK(server.logs("its token is wrong"));
    CHECK(server.comes_to_have_clients(0));
    CHECK(!mentions(server.log(), "serving"));
    CHECK(echoes(*server.connect().value()));
    CHECK(!mentions(server.output() + server.log(), "horse"));
  }
}

TEST_CASE("a stranger is sent nothing that depends on the token, whatever it goes on to send") {
  const EchoServer server;
  const PlainSocket stranger = PlainSocket::to(server.port());
  stranger.send(hello_of({}) + std::string(sizeof(Digest), 'x') + bytes_of({1}) + "x");
  CHECK(stranger.receive_all().substr(sizeof(Hello)) == bytes_of({Answer{}}));
}

TEST_CASE("the token is never on the wire, and under TLS nor is the data, whichever side asks for it") {
  for (const auto& [by_server, by_client] : {std::pair(false, false), {true, false}, {false, true}}) {
    const EchoServer server({.tls = by_server});
    Relay relay(server.port());
    CHECK(echoes(*server.connect({.servers = relay.address(), .tls = by_client}).value(), "some data"));
    const auto [up, down] = relay.finish();
    CHECK(!mentions(up + down, "horse"));
    CHECK(mentions(up + down, "some data") == !(by_server || by_client));
  }
}

TEST_CASE("a recorded connection is of no use again, to either side") {
  const EchoServer server;
  Relay relay(server.port());
  CHECK(echoes(*server.connect({.servers = relay.address()}).value()));
  const Relay::Traffic recorded = relay.finish();

  const PlainSocket as_client = PlainSocket::to(server.port());
  as_client.send(recorded.up);
  CHECK(as_client.receive_all().substr(sizeof(Hello)) == bytes_of({Answer{}}));

  const PlainSocket door = PlainSocket::listening();
  const std::jthread as_server([&] {
    const PlainSocket client = door.accept();
    client.send(recorded.down);
    static_cast<void>(client.receive_all());
  });
  CHECK(fails(connect_to_fake(door), Errc::access_denied, "does not know the token"));
}

TEST_CASE("a client's own words, sent back, do not make a server") {
  for (const Claim claim : {Claim::client, Claim::admitted}) {
    const PlainSocket door = PlainSocket::listening();
    const std::jthread mirror([&] {
      const PlainSocket client = door.accept();
      client.send(client.receive(sizeof(Hello)));
      client.send(bytes_of({claim}) + client.receive(sizeof(Digest)));
    });
    CHECK(fails(connect_to_fake(door), Errc::access_denied, "does not know the token"));
  }
}

TEST_CASE("someone in the middle, with a TLS session to each side, cannot pass the proof on") {
  const EchoServer server({.tls = true});
  const PlainSocket door = PlainSocket::listening();
  const auto pass = [](Transport& from, Transport& to, auto value) {
    from.get(value).value();
    to.put(value).value();
  };
  const std::jthread middle([&] {
    Transport near;
    Transport far;
    near.socket.adopt(door.accept().release(), Tcp::v4()).value();
    far.socket.adopt(PlainSocket::to(server.port()).release(), Tcp::v4()).value();
    pass(near, far, Hello{});
    pass(far, near, Hello{});
    near.tls.emplace(near.socket).start_as_server(server_tls_context({}, {}).value()).value();
    far.tls.emplace(far.socket).start_as_client(client_tls_context({}).value(), "127.0.0.1").value();
    pass(near, far, Digest{});
    pass(far, near, Answer{});
  });
  CHECK(fails(connect_to_fake(door), Errc::access_denied));
  CHECK(server.logs("its token is wrong"));
}

TEST_CASE("terms that are changed on the way void the proof") {
  const EchoServer server;
  const PlainSocket door = PlainSocket::listening();
  const std::jthread middle([&] {
    const PlainSocket near = door.accept();
    const PlainSocket far = PlainSocket::to(server.port());
    std::string hello = near.receive(sizeof(Hello));
    hello[sizeof(Banner) + offsetof(Offer, silence_milliseconds)] ^= 1;
    far.send(hello);
    near.send(far.receive(sizeof(Hello)));
    far.send(near.receive(sizeof(Digest)));
    near.send(far.receive(sizeof(Answer)));
  });
  CHECK(fails(connect_to_fake(door), Errc::access_denied));
}

TEST_CASE("a flag of a later release asks for nothing") {
  Offer offer = make_hello({}).value().offer;
  offer.flags = ~Offer::wants_tls;
  CHECK_FALSE(agree({}, offer)->tls);
  offer.flags |= Offer::wants_tls;
  CHECK(agree({}, offer)->tls);
}

TEST_CASE("a side that wants TLS never goes without") {
  const EchoServer server({.tls = true});
  const PlainSocket client = PlainSocket::to(server.port());
  client.send(hello_of({.tls = false}) + std::string(sizeof(Digest), 'x'));
  CHECK(server.logs("TLS failed"));

  const PlainSocket door = PlainSocket::listening();
  std::string record_type;
  std::jthread plain_server([&] {
    const PlainSocket peer = door.accept();
    peer.send(hello_of({.tls = false}));
    record_type = peer.receive(sizeof(Hello) + 2).substr(sizeof(Hello));
  });
  CHECK(fails(connect_to_fake(door, {.tls = true}), Errc::disconnected));
  plain_server.join();
  CHECK(record_type == "\x16\x03");
}

TEST_CASE_FIXTURE(Scratch, "a client can also insist on a certificate for the server's name") {
  save_certificate(*this, "right", "IP:127.0.0.1");
  save_certificate(*this, "misnamed", "DNS:gpu.example");
  const EchoServer server({.tls_certificate = path("right.pem"), .tls_key = path("right.key")});
  write("both", "\xEF\xBB\xBF" + read("misnamed.pem") + read("misnamed.key"));
  const EchoServer misnamed({.tls_certificate = path("both")});

  CHECK(echoes(*server.connect({.tls_ca = path("right.pem")}).value()));
  CHECK(echoes(*misnamed.connect().value()));
  CHECK(misnamed.logs("with TLS"));
  CHECK(fails(server.connect({.token = "wrong", .tls_ca = path("right.pem")}), Errc::access_denied, "token"));
  CHECK(fails(server.connect({.tls_ca = path("misnamed.pem")}), Errc::access_denied, "not trusted"));
  CHECK(fails(misnamed.connect({.tls_ca = path("misnamed.pem")}), Errc::access_denied, "mismatch"));
  CHECK(fails(server.connect({.tls_ca = path("absent")}), Errc::invalid_argument, "No such file"));
  CHECK(fails(server_tls_context(path("right.pem"), path("misnamed.key")), Errc::invalid_argument, "misnamed.key"));
  CHECK(fails(server_tls_context(path("right.key"), {}), Errc::invalid_argument, "as a certificate"));
}

TEST_CASE("a client says what it met instead of a server") {
  const auto meeting = [](const std::string& greeting) {
    const PlainSocket door = PlainSocket::listening();
    const std::jthread other([&] {
      const PlainSocket client = door.accept();
      static_cast<void>(client.receive(sizeof(Hello)));
      client.send(greeting);
    });
    return connect_to_fake(door);
  };
  CHECK(fails(meeting("SSH-2.0-OpenSSH\r\n"), Errc::disconnected, "does not speak gpux"));
  CHECK(fails(meeting(bytes_of({Banner{.version = 999}})), Errc::unsupported, "version 999"));
  CHECK(fails(meeting(hello_of({.frame_limit = 0})), Errc::disconnected, "terms are wrong"));
  CHECK(fails(meeting(""), Errc::disconnected, "closed the connection"));
  CHECK(fails(connect_to_fake(PlainSocket::bound()), Errc::disconnected, "start `gpux serve`"));
  CHECK(fails(connect_to_fake(PlainSocket::listening(), {.connect_timeout = 50ms}), Errc::disconnected, "in time"));
}

TEST_CASE("truncated and random handshakes harm no one") {
  const EchoServer server;
  const auto bystander = server.connect().value();
  std::mt19937 random(3);
  for (std::size_t round = 0; round < 100; round += 3) {
    std::string bytes = hello_of({.tls = round % 2 == 0}).substr(0, round);
    if (round > sizeof(Hello)) bytes.resize(bytes.size() + (random() % 300));
    for (std::size_t index = random() % 200; index < bytes.size(); ++index) bytes[index] = static_cast<char>(random());
    const PlainSocket stranger = PlainSocket::to(server.port());
    stranger.send(bytes);
    stranger.finish_sending();
    CHECK(stranger.receive_all().size() <= sizeof(Hello) + sizeof(Answer));
  }
  CHECK(server.comes_to_have_clients(1));
  CHECK(echoes(*bystander));
  CHECK(!mentions(server.log(), "signal"));
}

TEST_CASE("after the handshake, a frame that is too large or cut short ends that client alone") {
  const EchoServer server({.max_frame = smallest_frame_limit});
  const auto bystander = server.connect().value();
  CHECK(bystander->frame_limit() == smallest_frame_limit);
  for (const std::uint32_t size : {0xFFFFFFFFU, 100U}) {
    Transport client;
    client.socket.adopt(PlainSocket::to(server.port()).release(), Tcp::v4()).value();
    REQUIRE(greet_server(client, {}, echo_token, {}));
    REQUIRE(client.put(std::array{size, 0U}));
    CHECK((size == 100 || server.logs("4294967295 bytes, over the limit")));
  }
  CHECK(server.comes_to_have_clients(1));
  CHECK(echoes(*bystander, std::string(smallest_frame_limit, 'x')));
}

}  // namespace
}  // namespace gpux::detail::remote::network
