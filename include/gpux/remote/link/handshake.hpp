// The start of a connection: the two sides agree on terms, and prove the token to each other without sending it.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/link/channel.hpp>
#include <gpux/remote/link/terms.hpp>
#include <gpux/remote/link/transport.hpp>

namespace gpux::detail::remote::network {

/// The first bytes either way, in every version.
struct Banner {
  std::array<char, 4> magic{'g', 'p', 'u', 'x'};
  std::uint32_t version = protocol_version;
};

struct Offer {
  static constexpr std::uint32_t wants_tls = 1;

  std::uint32_t flags = 0;  ///< Those that a side does not know are ignored, so the handshake can grow.
  std::uint32_t frame_limit = 0;
  std::uint32_t silence_milliseconds = 0;
  Digest nonce{};
};

struct Hello {
  Banner banner{};
  Offer offer{};
};

/// What a proof says. No client's proof can be sent back as a server's.
enum class Claim : std::uint32_t { client = 1, admitted, full, wrong_token };

struct Answer {
  Claim claim = Claim::wrong_token;
  Digest proof{};
};

/// All that a proof vouches for. The nonces make it good for one connection, and the binding for one TLS session.
struct Transcript {
  Hello client{};
  Hello server{};
  Digest binding{};
};

inline Expected<Digest> prove(std::string_view token, Claim claim, const Transcript& transcript) {
  struct Statement {
    Claim claim;
    Transcript transcript;
  };
  static_assert(std::has_unique_object_representations_v<Statement>);
  const Statement statement{claim, transcript};
  Digest proof{};
  if (HMAC(EVP_sha256(), token.data(), static_cast<int>(token.size()),
           reinterpret_cast<const unsigned char*>(&statement), sizeof statement, proof.data(), nullptr) == nullptr) {
    return failure(Errc::backend_failed, "cannot prove the token: ", openssl_reason());
  }
  return proof;
}

inline bool is_proof(const Digest& proof, std::string_view token, Claim claim, const Transcript& transcript) {
  const Expected<Digest> right = prove(token, claim, transcript);
  return right && CRYPTO_memcmp(proof.data(), right->data(), proof.size()) == 0;
}

inline Expected<Hello> make_hello(const Terms& terms) {
  Hello hello{.offer = {.flags = terms.tls ? Offer::wants_tls : 0U,
                        .frame_limit = static_cast<std::uint32_t>(terms.frame_limit),
                        .silence_milliseconds = static_cast<std::uint32_t>(terms.silence.count())}};
  if (RAND_bytes(hello.offer.nonce.data(), static_cast<int>(hello.offer.nonce.size())) == 1) return hello;
  return failure(Errc::backend_failed, "there are no random numbers: ", openssl_reason());
}

inline Expected<Hello> read_hello(Transport& transport) {
  Hello hello;
  GPUX_TRY(transport.get(hello.banner));
  if (hello.banner.magic != Banner{}.magic) return failure(Errc::disconnected, "it does not speak gpux's protocol");
  if (hello.banner.version != protocol_version) {
    return failure(Errc::unsupported, "it speaks version ", hello.banner.version, " of the protocol, and this gpux ",
                   protocol_version, "; use the same release on both sides");
  }
  GPUX_TRY(transport.get(hello.offer));
  return hello;
}

/// The stricter of both sides' terms.
inline Expected<Terms> agree(const Terms& own, const Offer& offer) {
  const Terms other{(offer.flags & Offer::wants_tls) != 0, offer.frame_limit,
                    std::chrono::milliseconds(offer.silence_milliseconds)};
  if (const Status valid = check(other); !valid) {
    return failure(Errc::disconnected, "its terms are wrong: ", valid.error().message());
  }
  return Terms{own.tls || other.tls, std::min(own.frame_limit, other.frame_limit),
               std::min(own.silence, other.silence)};
}

/// The client's side; gives the agreed terms. `start_tls` is called if they include TLS.
inline Expected<Terms> greet_server(Transport& transport, const Terms& own, std::string_view token,
                                    const std::function<Status(Tls&)>& start_tls) {
  Transcript transcript;
  GPUX_TRY(transcript.client, make_hello(own));
  GPUX_TRY(transport.put(transcript.client));
  GPUX_TRY(transcript.server, read_hello(transport));
  GPUX_TRY(const Terms terms, agree(own, transcript.server.offer));
  if (terms.tls) {
    GPUX_TRY(start_tls(transport.tls.emplace(transport.socket)));
    GPUX_TRY(transcript.binding, transport.tls->binding());
  }

  GPUX_TRY(const Digest proof, prove(token, Claim::client, transcript));
  GPUX_TRY(transport.put(proof));
  Answer answer;
  GPUX_TRY(transport.get(answer));
  if (answer.claim == Claim::wrong_token) {
    return failure(Errc::access_denied, "it refused the token; set GPUX_TOKEN to the server's");
  }
  if ((answer.claim != Claim::admitted && answer.claim != Claim::full) ||
      !is_proof(answer.proof, token, answer.claim, transcript)) {
    return failure(Errc::access_denied, "it does not know the token, so it is not the server that you meant");
  }
  if (answer.claim == Claim::full) {
    return failure(Errc::disconnected, "it is at its limit of clients; try later, or raise its --max-clients");
  }
  return terms;
}

/// The server's side. The client proves itself first, so a stranger gets nothing to test guesses against. Only then is
/// `admit` asked whether there is room.
inline Expected<Terms> greet_client(Transport& transport, const Terms& own, std::string_view token,
                                    const TlsContext& context, const std::function<bool()>& admit) {
  Transcript transcript;
  GPUX_TRY(transcript.server, make_hello(own));
  GPUX_TRY(transport.put(transcript.server));
  GPUX_TRY(transcript.client, read_hello(transport));
  GPUX_TRY(const Terms terms, agree(own, transcript.client.offer));
  if (terms.tls) {
    GPUX_TRY(transport.tls.emplace(transport.socket).start_as_server(context));
    GPUX_TRY(transcript.binding, transport.tls->binding());
  }

  Digest proof{};
  GPUX_TRY(transport.get(proof));
  if (!is_proof(proof, token, Claim::client, transcript)) {
    static_cast<void>(transport.put(Answer{}));
    return failure(Errc::access_denied, "its token is wrong");
  }
  Answer answer{admit() ? Claim::admitted : Claim::full};
  GPUX_TRY(answer.proof, prove(token, answer.claim, transcript));
  GPUX_TRY(transport.put(answer));
  if (answer.claim == Claim::full) return failure(Errc::disconnected, "the server is at its limit of clients");
  return terms;
}

}  // namespace gpux::detail::remote::network
