#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_set>

#include "net/parser.h"
#include "net/stream.h"
#include "weft/base/workers.h"
#include "weft/net/server.h"

namespace weft::net {

class Connection;

/// How often each connection is asked whether it has stalled.
constexpr Duration kSweepInterval = std::chrono::seconds(2);

/// What a server's connections share. It closes them before it goes, and a closed one no longer looks at it.
struct Site {
  std::shared_ptr<const Server::Handler> handler;  ///< Shared with a running call, which may destroy the server.
  Workers workers{32};
  std::unordered_set<std::shared_ptr<Connection>> connections;
};

/// {"message": "..."}
Response Refusal(int status, std::string_view message);

/// A server's side of one HTTP connection, which carries one exchange at a time. It belongs to the loop's thread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Site& site, std::shared_ptr<Stream> stream) : site_(site), stream_(std::move(stream)) {}

  void AwaitRequest();
  void Sweep();

  /// Calls nobody back.
  void Close();

  /// The rest serve the present exchange, until it is answered.
  std::optional<uint64_t> DeclaredLength();

  /// An Error from `sink` refuses the request: with 413 if it is kTooLarge, or else 507.
  void ReadBody(bool send_continue, RequestParser::Sink sink, std::function<void()> done);
  void Answer(Response response);
  void WatchForLeaving(std::function<void()> callback);
  void Upgrade(const Request& request, std::function<void(std::unique_ptr<Channel>)> done);

  bool closed() const { return phase_ == Phase::kClosed; }

 private:
  enum class Phase { kHead, kWaiting, kBody, kAnswering, kDraining, kClosed };

  struct Callbacks {
    RequestParser::Sink sink;
    std::function<void()> on_body;
    std::function<void()> on_abandoned;
  };

  void Advance();
  void ReadMore(size_t most);
  void TakeHead();
  void TakeBody();
  void Refuse(int status, std::string_view message);
  void Send(Response response, bool keep_alive);
  void Drain();
  void Lose();

  template <typename Call>
  void CallHandler(const Call& call);

  Site& site_;
  std::shared_ptr<Stream> stream_;
  Phase phase_ = Phase::kHead;
  std::unique_ptr<RequestParser> parser_;
  std::weak_ptr<Exchange> exchange_;
  Callbacks callbacks_;
  bool reading_ = false;
  Duration stalled_{0};
};

}  // namespace weft::net
