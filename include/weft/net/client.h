#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "weft/base/files.h"
#include "weft/base/time.h"
#include "weft/net/http.h"

namespace weft::net {

struct Call {
  std::string method = "GET";
  std::string target;  ///< Path and query, encoded, below the endpoint's URL.
  Fields headers;
  std::string body;
  Path body_file;  ///< If set, streamed in place of `body`.

  /// If set, takes the content of a 2xx reply piece by piece, in place of Reply::body.
  std::function<void(std::string_view)> sink;

  /// The longest silence to bear.
  Duration patience = std::chrono::seconds(60);

  /// If set, asked about twenty times a second; true ends the call with a kConflict error.
  std::function<bool()> interrupted;
};

struct Reply {
  int status = 0;
  Fields headers;
  std::string body;

  bool ok() const { return status / 100 == 2; }
};

/// A blocking HTTP client for one endpoint and one thread, which keeps its connection between calls.
///
/// Like Dialer, it verifies an https server before it sends anything: against the endpoint's pin, or else the system's
/// authorities (OpenSSL's SSL_CERT_FILE names others). It reaches it through the proxy in HTTPS_PROXY unless NO_PROXY
/// names the host or the host is loopback.
class Client {
 public:
  /// Throws kInvalid if the URL is not an http or https one, the token could not stand in a header, or the pin is
  /// malformed or comes with an http URL.
  explicit Client(Endpoint endpoint);
  ~Client();

  /// Returns any reply, refusals too. Throws kUnavailable, naming the URL and the cause, if none came whole; and
  /// kDenied if the server's certificate cannot be trusted.
  Reply Send(const Call& call);

  const Endpoint& endpoint() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace weft::net
