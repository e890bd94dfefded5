#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "net/parser.h"
#include "net/site.h"
#include "net/stream.h"
#include "weft/net/server.h"

namespace weft::net {

/// {"message": "..."}
Response Refusal(int status, std::string_view message);

/// A server's side of one HTTP connection, which carries one exchange at a time. It belongs to the loop's thread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Site& site, std::shared_ptr<Stream> stream, std::string peer)
      : site_(site), stream_(std::move(stream)), peer_(std::move(peer)) {}

  /// Joins `list`, the site's idle or surplus connections, and begins to serve or to refuse.
  void Start(Site::Connections& list);

  /// Closes the connection if its client has stalled. The next call must not come before `interval` has passed.
  void Sweep(Duration interval);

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
  enum class Phase { kOpening, kResting, kHead, kWaiting, kBody, kAnswering, kDraining, kClosed };

  struct Callbacks {
    RequestParser::Sink sink;
    std::function<void()> on_body;
    std::function<void()> on_abandoned;
  };

  void ShakeHands();
  void Welcome();
  void AwaitRequest();
  void Enter(Phase phase);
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
  const std::string peer_;
  Site::Connections* list_ = nullptr;
  Site::Connections::iterator place_;
  Phase phase_ = Phase::kOpening;
  char first_byte_ = 0;
  std::unique_ptr<RequestParser> parser_ = std::make_unique<RequestParser>();
  std::weak_ptr<Exchange> exchange_;
  Callbacks callbacks_;
  bool reading_ = false;
  Duration stalled_{0};  // In whole sweeps, so that no request has to read the clock.
};

}  // namespace weft::net
