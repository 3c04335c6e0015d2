// TLS over a socket, such that one thread may read while another writes.
#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include <openssl/bio.h>
#include <openssl/ssl.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/link/socket.hpp>
#include <gpux/remote/link/tls_context.hpp>

namespace gpux::detail::remote::network {

using Digest = std::array<unsigned char, 32>;

/// An OpenSSL session takes one thread at a time, and Asio's stream would block inside it. Here it only works on two
/// rings in memory, under a lock that is never held while the socket blocks. The reader never writes to the socket, so
/// two full directions cannot stop each other.
class Tls {
 public:
  explicit Tls(Socket& socket) : socket_(socket) {}

  /// `host` is the name that the certificate must have, if the context checks certificates.
  Status start_as_client(const TlsContext& context, const std::string& host) {
    GPUX_TRY(prepare(context));
    SSL_set_connect_state(session_.get());
    if (SSL_set1_host(session_.get(), host.c_str()) != 1) return tls_failure();
    return shake_hands();
  }

  Status start_as_server(const TlsContext& context) {
    GPUX_TRY(prepare(context));
    SSL_set_accept_state(session_.get());
    return shake_hands();
  }

  /// A secret of this session alone, as in RFC 9266. Someone in the middle has two sessions, whose secrets differ.
  Expected<Digest> binding() {
    constexpr std::string_view label = "EXPORTER-Channel-Binding";
    Digest secret{};
    const int result = SSL_export_keying_material(session_.get(), secret.data(), secret.size(), label.data(),
                                                  label.size(), nullptr, 0, /*use_context=*/0);
    if (result != 1) return tls_failure();
    return secret;
  }

  Status write(std::span<const Bytes> pieces) {
    for (const Bytes piece : pieces) {
      std::size_t count = 0;
      while (count != piece.size()) {
        const int need = step([&](SSL* session) { return SSL_write_ex(session, piece.data(), piece.size(), &count); });
        if (need == SSL_ERROR_NONE) break;
        if (need != SSL_ERROR_WANT_WRITE) return tls_failure();
        GPUX_TRY(drain());
      }
    }
    return drain();
  }

  Expected<std::size_t> read_some(std::span<std::byte> into) {
    while (true) {
      std::size_t count = 0;
      const int need = step([&](SSL* session) { return SSL_read_ex(session, into.data(), into.size(), &count); });
      if (need == SSL_ERROR_NONE) return count;
      if (need != SSL_ERROR_WANT_READ) return tls_failure();
      GPUX_TRY(fill());
    }
  }

 private:
  static constexpr std::size_t ring_bytes = std::size_t{256} << 10U;

  static Error tls_failure() { return failure(Errc::disconnected, "TLS failed: ", openssl_reason()); }

  Status prepare(const TlsContext& context) {
    session_ = OpenSsl<SSL>(SSL_new(context.get()));
    BIO* inner = nullptr;
    BIO* outer = nullptr;
    if (!session_ || BIO_new_bio_pair(&inner, ring_bytes, &outer, ring_bytes) != 1) return tls_failure();
    SSL_set_bio(session_.get(), inner, inner);
    rings_ = OpenSsl<BIO>(outer);
    return {};
  }

  Status shake_hands() {
    while (true) {
      const int need = step(SSL_do_handshake);
      if (need != SSL_ERROR_NONE && need != SSL_ERROR_WANT_READ && need != SSL_ERROR_WANT_WRITE) {
        static_cast<void>(drain());  // The alert tells the peer why.
        return handshake_failure();
      }
      GPUX_TRY(drain());
      if (need == SSL_ERROR_NONE) return {};
      if (need == SSL_ERROR_WANT_READ) GPUX_TRY(fill());
    }
  }

  Error handshake_failure() {
    const long verdict = SSL_get_verify_result(session_.get());
    if (SSL_get_verify_mode(session_.get()) == SSL_VERIFY_NONE || verdict == X509_V_OK) return tls_failure();
    ERR_clear_error();
    return failure(Errc::access_denied, "its certificate is not trusted: ", X509_verify_cert_error_string(verdict));
  }

  /// Gives what the session needs before `call` can succeed, as `SSL_get_error` does.
  int step(const auto& call) {
    const std::scoped_lock lock(mutex_);
    ERR_clear_error();
    return SSL_get_error(session_.get(), call(session_.get()));
  }

  /// Sends what is in the outgoing ring. Only the writer takes from it, so its bytes stay put without the lock.
  Status drain() {
    std::unique_lock lock(mutex_);
    char* bytes = nullptr;
    for (int count = 0; (count = BIO_nread0(rings_.get(), &bytes)) > 0; BIO_nread(rings_.get(), &bytes, count)) {
      lock.unlock();
      GPUX_TRY(socket_.write(std::array{std::as_bytes(std::span(bytes, static_cast<std::size_t>(count)))}));
      lock.lock();
    }
    return {};
  }

  /// Receives into the incoming ring, which only the reader touches.
  Status fill() {
    std::unique_lock lock(mutex_);
    char* bytes = nullptr;
    const int room = BIO_nwrite0(rings_.get(), &bytes);
    if (room <= 0) return tls_failure();
    lock.unlock();
    GPUX_TRY(const std::size_t count,
             socket_.read_some(std::as_writable_bytes(std::span(bytes, static_cast<std::size_t>(room)))));
    lock.lock();
    BIO_nwrite(rings_.get(), &bytes, static_cast<int>(count));
    return {};
  }

  Socket& socket_;
  std::mutex mutex_;
  OpenSsl<SSL> session_;
  OpenSsl<BIO> rings_;
};

}  // namespace gpux::detail::remote::network
