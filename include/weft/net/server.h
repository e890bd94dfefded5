#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "weft/base/files.h"
#include "weft/base/time.h"
#include "weft/net/channel.h"
#include "weft/net/http.h"
#include "weft/net/loop.h"

namespace weft::net {

struct Request {
  std::string method;
  std::string path;                   ///< As sent, without the query.
  std::vector<std::string> segments;  ///< The path's parts, decoded: "/a/b%2Fc" is {"a", "b/c"}, and "/" is {}.
  Fields query;                       ///< Decoded, with '+' as a space.
  Fields headers;
  std::string body;  ///< Empty until Exchange::ReadBody.
  std::string peer;  ///< The client's IP address, without a port. An IPv4 one is dotted even on an IPv6 socket.
};

/// The longest body to take.
struct BodyLimit {
  int64_t bytes = 0;
  std::string_view setting;  ///< What raises it, if anything does. It need not outlast the call.
};

/// Its content is the whole of `file`, a regular one, if that is open, or else `pieces` if that is set, or else `body`.
/// The server writes Content-Length, Transfer-Encoding and Connection itself, and ignores them in `headers`.
struct Response {
  int status = 200;
  Fields headers;
  std::string body;
  Descriptor file;

  /// Yields the content a piece at a time, and an empty string at its end. It is called on the server's own worker
  /// threads, one call at a time, as the client takes the bytes. If it throws, the connection is dropped.
  std::function<std::string()> pieces;
};

/// One request and its answer. The handler gets it as soon as the head has arrived, so that it can refuse a request
/// without reading its body, and may keep it to answer later. Dropping it unanswered closes the connection. An
/// exception from the handler or from a callback here is logged, and answered with 500.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Other threads may read this while no body is being read.
  virtual const Request& request() const = 0;

  /// These answer `Expect: 100-continue`, read the body, and call `done`. They answer a body longer than `limit`
  /// themselves, with 413 and a message that names it, as they do a file that cannot be written (507 or 500). Then,
  /// or if the client leaves, `done` is not called, and any partial file is the caller's to remove.
  virtual void ReadBody(BodyLimit limit, std::function<void()> done) = 0;
  virtual void ReadBodyToFile(const Path& file, BodyLimit limit, std::function<void()> done) = 0;

  /// Answers once. It is thread-safe, and harmless after the client has left. HEAD and 304 get no content.
  virtual void Respond(Response response) = 0;

  /// Calls back if the client leaves before it has its answer, as from a long poll.
  virtual void OnAbandoned(std::function<void()> callback) = 0;

  /// Answers by becoming a WebSocket. A request that does not ask for one gets 400, and `done` is not called.
  virtual void Upgrade(std::function<void(std::unique_ptr<Channel>)> done) = 0;
};

struct ServerOptions {
  std::string address;  ///< "HOST:PORT" or "[V6]:PORT"; port 0 picks a free one.

  /// With these PEM files the server speaks only TLS, 1.2 or later. Its certificate may be followed by a chain.
  Path certificate;
  Path key;

  /// Counts WebSockets too. At the limit, a new connection replaces the one that has been longest without a request,
  /// or gets 503 if there is none. A few dozen more descriptors may be open for those answers.
  size_t max_connections = 16384;

  /// How long a client may take over the TLS handshake and a head together, rest between requests, or move no byte of
  /// a body or a response. It does not apply while the handler has the next move, nor to a WebSocket.
  Duration idle_timeout = std::chrono::seconds(60);
};

/// Whether only this machine could reach a server on `address`. Throws as Server does if it is malformed or unknown.
bool IsLoopbackAddress(const std::string& address);

/// HTTP/1.1 with keep-alive. Its own refusals (a malformed or oversized head, plain HTTP where it speaks TLS, too many
/// connections) are JSON: {"message": "..."}.
class Server {
 public:
  using Handler = std::function<void(std::shared_ptr<Exchange>)>;

  /// Listens. Throws a sentence that says what to do if the address is malformed (kInvalid), in use (kConflict) or
  /// otherwise not to be had (kSystem), or if the certificate or the key cannot be used (kInvalid).
  Server(Loop& loop, ServerOptions options, Handler handler);

  /// Closes every connection that has not become a Channel.
  ~Server();

  /// "http://HOST:PORT" or "https://HOST:PORT" with the real port, and the host as it was given.
  std::string url() const;

  /// Like url(), but one that this machine can dial even if the host was a wildcard.
  std::string local_url() const;

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace weft::net
