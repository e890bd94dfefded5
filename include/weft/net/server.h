#pragma once

#include <functional>
#include <memory>
#include <string>

#include "weft/base/files.h"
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
  /// themselves, with 413 and a message that names it, as they do a file that cannot be written (507). Then,
  /// or if the client leaves, `done` is not called, and any partial file is the caller's to remove.
  virtual void ReadBody(size_t limit, std::function<void()> done) = 0;
  virtual void ReadBodyToFile(const Path& file, int64_t limit, std::function<void()> done) = 0;

  /// Answers once. It is thread-safe, and harmless after the client has left. HEAD and 304 get no content.
  virtual void Respond(Response response) = 0;

  /// Calls back if the client leaves before it has its answer, as from a long poll.
  virtual void OnAbandoned(std::function<void()> callback) = 0;

  /// Answers by becoming a WebSocket. A request that does not ask for one gets 400, and `done` is not called.
  virtual void Upgrade(std::function<void(std::unique_ptr<Channel>)> done) = 0;
};

/// HTTP/1.1 with keep-alive. Its own refusals (a malformed or oversized head) are JSON: {"message": "..."}.
class Server {
 public:
  using Handler = std::function<void(std::shared_ptr<Exchange>)>;

  /// Listens on "HOST:PORT" or "[V6]:PORT"; port 0 picks a free one. Throws a sentence that says what to do if the
  /// address is malformed (kInvalid), in use (kConflict) or otherwise not to be had (kSystem).
  Server(Loop& loop, const std::string& address, Handler handler);

  /// Closes every connection that has not become a Channel.
  ~Server();

  /// "http://HOST:PORT" with the real port, and the host as it was given.
  std::string url() const;

  /// Like url(), but one that this machine can dial even if the host was a wildcard.
  std::string local_url() const;

  bool loopback_only() const;

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace weft::net
