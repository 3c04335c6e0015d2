// Sets OpenSSL up for either side: TLS 1.3, with the user's certificates or one made on the spot.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::remote::network {

static_assert(OPENSSL_VERSION_NUMBER >= 0x30000000, "gpux needs OpenSSL 3.0 or later");

struct FreeOpenSsl {
  void operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
  void operator()(SSL* session) const { SSL_free(session); }
  void operator()(BIO* pipe) const { BIO_free(pipe); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(X509* certificate) const { X509_free(certificate); }
};

template <class T>
using OpenSsl = Handle<T*, FreeOpenSsl>;

using TlsContext = OpenSsl<SSL_CTX>;

/// Comes before any other use. A connection may outlive `main`, so OpenSSL must not clean up at exit.
inline void start_openssl() { OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr); }

/// Takes this thread's errors from OpenSSL, and gives the first.
inline std::string openssl_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* text = ERR_reason_error_string(code);
  return text != nullptr ? text : "OpenSSL gave no reason";
}

inline Error unusable_file(std::string_view what, const std::filesystem::path& file) {
  return failure(Errc::invalid_argument, "cannot use ", file.native(), " as ", what, ": ", openssl_reason());
}

inline Expected<TlsContext> make_tls_context(const SSL_METHOD* method) {
  TlsContext context(SSL_CTX_new(method));
  if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION) != 1 ||
      SSL_CTX_set_num_tickets(context.get(), 0) != 1 ||
      SSL_CTX_set_ciphersuites(context.get(), "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256") != 1) {
    return failure(Errc::backend_failed, "cannot set up TLS: ", openssl_reason());
  }
  return context;
}

/// With no `authorities`, any certificate will do: the proof of the token, bound to the session, tells who is there.
inline Expected<TlsContext> client_tls_context(const std::filesystem::path& authorities) {
  GPUX_TRY(TlsContext context, make_tls_context(TLS_client_method()));
  if (authorities.empty()) return context;
  if (SSL_CTX_load_verify_file(context.get(), authorities.c_str()) != 1) {
    return unusable_file("trusted certificates in PEM", authorities);
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_PARTIAL_CHAIN);  // Not only roots.
  return context;
}

inline Status use_new_certificate(SSL_CTX* context) {
  const OpenSsl<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const OpenSsl<X509> owner(X509_new());
  X509* const certificate = owner.get();
  constexpr long lifetime = 10L * 365 * 24 * 60 * 60;
  const auto* const name = reinterpret_cast<const unsigned char*>("gpux");
  if (key && owner &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC, name, -1, -1, 0) == 1 &&
      X509_set_issuer_name(certificate, X509_get_subject_name(certificate)) == 1 &&
      ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
      X509_gmtime_adj(X509_getm_notBefore(certificate), 0) != nullptr &&
      X509_gmtime_adj(X509_getm_notAfter(certificate), lifetime) != nullptr &&
      X509_set_pubkey(certificate, key.get()) == 1 && X509_sign(certificate, key.get(), EVP_sha256()) > 0 &&
      SSL_CTX_use_cert_and_key(context, certificate, key.get(), nullptr, /*override=*/1) == 1) {
    return {};
  }
  return failure(Errc::backend_failed, "cannot make a certificate: ", openssl_reason());
}

/// With no `certificate`, makes one. With no `key`, the certificate's file holds it.
inline Expected<TlsContext> server_tls_context(const std::filesystem::path& certificate,
                                               const std::filesystem::path& key) {
  GPUX_TRY(TlsContext context, make_tls_context(TLS_server_method()));
  if (certificate.empty()) {
    GPUX_TRY(use_new_certificate(context.get()));
    return context;
  }
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });  // Never prompt.
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) != 1) {
    return unusable_file("a certificate in PEM", certificate);
  }
  const std::filesystem::path& key_file = key.empty() ? certificate : key;
  if (SSL_CTX_use_PrivateKey_file(context.get(), key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return unusable_file("the certificate's key, in PEM with no passphrase", key_file);
  }
  return context;
}

}  // namespace gpux::detail::remote::network
