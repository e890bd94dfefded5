#include "net/tls.h"

#include <map>
#include <mutex>

#include <openssl/pem.h>

#include "weft/base/environment.h"
#include "weft/base/error.h"

namespace weft::net {
namespace {

constexpr size_t kMaxPemBytes = 1 << 20;

asio::ssl::context NewContext(asio::ssl::context::method method) {
  asio::ssl::context context(method);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  return context;
}

// Left to itself, OpenSSL would ask on the terminal.
int NoPassphrase(char*, int, int, void*) { return -1; }

Owned<BIO, BIO_free> OpenPem(const Path& file, std::string_view what) {
  std::string text;
  try {
    text = ReadFile(file, kMaxPemBytes);
  } catch (const Error& error) {
    throw Error(Error::kInvalid, "cannot load the TLS {}: {}", what, error.what());
  }
  Owned<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  BIO_write(memory.get(), text.data(), text.size());
  BIO_set_mem_eof_return(memory.get(), 0);
  return memory;
}

Owned<EVP_PKEY, EVP_PKEY_free> ReadKey(const Path& file) {
  Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(OpenPem(file, "key").get(), nullptr, NoPassphrase, nullptr));
  ERR_clear_error();
  if (!key) throw Error(Error::kInvalid, "{} holds no private key in PEM form without a passphrase", file.string());
  return key;
}

}  // namespace

std::vector<Owned<X509, X509_free>> ReadChain(const Path& file) {
  const auto pem = OpenPem(file, "certificate");
  std::vector<Owned<X509, X509_free>> chain;
  while (X509* next = PEM_read_bio_X509(pem.get(), nullptr, NoPassphrase, nullptr)) chain.emplace_back(next);
  const bool at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  const std::string cause = TakeOpenSslError();
  if (!at_end) throw Error(Error::kInvalid, "{} holds a damaged certificate: {}", file.string(), cause);
  if (chain.empty()) throw Error(Error::kInvalid, "{} holds no certificate in PEM form", file.string());
  return chain;
}

asio::ssl::context ServingContext(const Path& certificate, const Path& key) {
  if (certificate.empty()) throw Error(Error::kInvalid, "the TLS key {} needs its certificate", key.string());
  if (key.empty()) throw Error(Error::kInvalid, "the TLS certificate {} needs its key", certificate.string());
  const auto chain = ReadChain(certificate);
  const auto secret = ReadKey(key);
  if (!X509_check_private_key(chain.front().get(), secret.get())) {
    ERR_clear_error();
    throw Error(Error::kInvalid, "{} is not the key of the first certificate in {}", key.string(),
                certificate.string());
  }

  asio::ssl::context context = NewContext(asio::ssl::context::tls_server);
  SSL_CTX* native = context.native_handle();
  bool usable = SSL_CTX_use_certificate(native, chain.front().get()) && SSL_CTX_use_PrivateKey(native, secret.get());
  for (size_t i = 1; usable && i < chain.size(); ++i) usable = SSL_CTX_add1_chain_cert(native, chain[i].get());
  if (!usable) throw Error(Error::kInvalid, "cannot serve TLS with {}: {}", certificate.string(), TakeOpenSslError());
  // Either would let a client spend the server's time or memory. Sessions still resume from tickets.
  SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  return context;
}

// Loading the authorities takes tens of milliseconds, so it happens once, and only when they are first needed.
asio::ssl::context& TrustingContext() {
  static std::mutex mutex;
  static std::map<std::string, asio::ssl::context> by_authorities;
  const std::lock_guard lock(mutex);
  const std::string authorities = Getenv("SSL_CERT_FILE") + ':' + Getenv("SSL_CERT_DIR");
  if (const auto found = by_authorities.find(authorities); found != by_authorities.end()) return found->second;
  asio::ssl::context context = NewContext(asio::ssl::context::tls_client);
  context.set_verify_mode(asio::ssl::verify_peer);
  SSL_CTX_set_default_verify_paths(context.native_handle());
  return by_authorities.emplace(authorities, std::move(context)).first->second;
}

asio::ssl::context& PinningContext() {
  static asio::ssl::context context = [] {
    asio::ssl::context made = NewContext(asio::ssl::context::tls_client);
    // A second handshake could bring another certificate.
    SSL_CTX_set_options(made.native_handle(), SSL_OP_NO_RENEGOTIATION);
    return made;
  }();
  return context;
}

}  // namespace weft::net
