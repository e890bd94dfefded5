#include "net/connection.h"

#include <spdlog/spdlog.h>

#include "net/content.h"
#include "net/exchange.h"
#include "net/url.h"
#include "net/websocket.h"
#include "weft/base/json.h"
#include "weft/base/text.h"

namespace weft::net {
namespace {

constexpr size_t kHeadReadBytes = 8 << 10;
constexpr Duration kLongestDrain = std::chrono::seconds(30);

}  // namespace

Response Refusal(int status, std::string_view message) {
  return {status, {{"Content-Type", "application/json"}}, DumpJson({{"message", message}})};
}

template <typename Call>
void Connection::CallHandler(const Call& call) {
  const auto exchange = exchange_.lock();
  std::string cause = "an unknown exception";
  try {
    return call();
  } catch (const std::exception& error) {
    cause = error.what();
  } catch (...) {
  }
  spdlog::error("a request's handler failed: {}", cause);
  if (exchange) exchange->Respond(Refusal(500, "the server failed to handle the request; its log has the cause"));
}

void Connection::Start(Site::Connections& list) {
  list_ = &list;
  place_ = list.insert(list.end(), shared_from_this());
  if (!site_.tls) return Welcome();
  // The first byte tells TLS from plain HTTP, and until it comes the connection costs none of TLS's buffers.
  stream_->socket().async_receive(asio::buffer(&first_byte_, 1), Socket::message_peek,
                                  [self = shared_from_this()](ErrorCode error, size_t) {
                                    error || self->closed() ? self->Close() : self->ShakeHands();
                                  });
}

void Connection::ShakeHands() {
  if (first_byte_ != SSL3_RT_HANDSHAKE) return Refuse(400, "this server speaks TLS; use https:// in place of http://");
  Stream::Done done = [self = shared_from_this()](ErrorCode error) {
    error || self->closed() ? self->Close() : self->Welcome();
  };
  stream_->Secure(*site_.tls).async_handshake(asio::ssl::stream_base::server, std::move(done));
}

void Connection::Welcome() {
  if (list_ == &site_.surplus) {
    return Refuse(503, fmt::format("the server is at its limit of {} ('max_connections'); try again later",
                                   Count(site_.options.max_connections, "connection")));
  }
  phase_ = Phase::kHead;  // Not by Enter, since the handshake counts against the first head's time.
  TakeHead();
}

void Connection::AwaitRequest() {
  Enter(Phase::kResting);
  parser_ = std::make_unique<RequestParser>();
  exchange_.reset();
  Advance();
}

void Connection::Enter(Phase phase) {
  phase_ = phase;
  stalled_ = {};
  if (list_ == &site_.surplus) return;
  const bool idle = phase == Phase::kResting || phase == Phase::kHead || phase == Phase::kDraining;
  Site::Connections& list = idle ? site_.idle : site_.busy;
  list.splice(list.end(), *std::exchange(list_, &list), place_);
}

void Connection::Advance() {
  switch (phase_) {
    case Phase::kResting:
      if (stream_->buffered().empty()) return ReadMore(kHeadReadBytes);
      Enter(Phase::kHead);
      return TakeHead();
    case Phase::kHead:
      return TakeHead();
    case Phase::kBody:
      return TakeBody();
    case Phase::kWaiting:
      // Only a read shows that the client has left. What it brings instead waits in the buffer, up to a bound.
      if (callbacks_.on_abandoned && stream_->buffered().size() < kBulkBytes) ReadMore(kHeadReadBytes);
      return;
    case Phase::kDraining:
      stream_->Consume(stream_->buffered().size());
      return ReadMore(kBulkBytes);
    case Phase::kOpening:
    case Phase::kAnswering:
    case Phase::kClosed:
      return;
  }
}

void Connection::ReadMore(size_t most) {
  if (std::exchange(reading_, true)) return;
  stream_->Fill(most, [self = shared_from_this()](ErrorCode error) {
    self->reading_ = false;
    // A client that has only finished sending still gets the answer that is on its way.
    error && self->phase_ != Phase::kAnswering ? self->Lose() : self->Advance();
  });
}

void Connection::TakeHead() {
  const ErrorCode error = parser_->TakeHead(*stream_);
  if (error == http::error::header_limit) {
    return Refuse(431, fmt::format("the request's URL and headers are longer than {} bytes", kMaxHeadBytes));
  }
  if (error) return Refuse(400, "the request is not valid HTTP: " + error.message());
  if (!parser_->is_header_done()) return ReadMore(kHeadReadBytes);

  Head& head = parser_->head();
  Request request{.method = head.method, .headers = std::move(head.fields), .peer = peer_};
  if (!ParseTarget(head.target, request)) {
    return Refuse(400, "the request's URL must start with '/', and have two hex digits after each '%'");
  }
  Enter(Phase::kWaiting);
  const auto exchange = MakeExchange(stream_->loop(), weak_from_this(), std::move(request));
  exchange_ = exchange;
  CallHandler([&exchange, handler = site_.handler] { (*handler)(exchange); });
}

std::optional<uint64_t> Connection::DeclaredLength() {
  const auto length = parser_->content_length();
  return length ? std::optional(*length) : std::nullopt;
}

void Connection::ReadBody(bool send_continue, RequestParser::Sink sink, std::function<void()> done) {
  Enter(Phase::kBody);
  callbacks_.sink = std::move(sink);
  callbacks_.on_body = std::move(done);
  if (send_continue && parser_->head().http11 && !parser_->is_done()) {
    stream_->Write("HTTP/1.1 100 Continue\r\n\r\n", "", [](ErrorCode) {});
  }
  stream_->loop().Post([self = shared_from_this()] { self->Advance(); });
}

void Connection::TakeBody() {
  ErrorCode error;
  try {
    error = parser_->TakeBody(*stream_, callbacks_.sink);
  } catch (const Error& refusal) {
    return Refuse(StatusOf(refusal.kind()), refusal.what());
  }
  if (error) return Refuse(400, "the request's body is not valid HTTP: " + error.message());
  if (!parser_->is_done()) return ReadMore(kBulkBytes);
  Enter(Phase::kWaiting);
  const auto exchange = exchange_.lock();  // The sink may be all that holds it.
  callbacks_.sink = nullptr;
  CallHandler(std::exchange(callbacks_.on_body, nullptr));
  if (phase_ == Phase::kWaiting) Advance();
}

void Connection::WatchForLeaving(std::function<void()> callback) {
  callbacks_.on_abandoned = std::move(callback);
  if (phase_ == Phase::kWaiting) Advance();
}

void Connection::Refuse(int status, std::string_view message) {
  if (const auto exchange = exchange_.lock()) return exchange->Respond(Refusal(status, message));
  Send(Refusal(status, message), false);
}

void Connection::Answer(Response response) {
  // A body that nobody asked for need not cost the connection, if all of it is here already.
  if (phase_ == Phase::kWaiting && !parser_->is_done()) parser_->TakeBody(*stream_, [](std::string_view) {});
  Send(std::move(response), parser_->is_done() && parser_->keep_alive());
}

void Connection::Send(Response response, bool keep_alive) {
  int64_t size = response.body.size();
  try {
    if (response.file) size = SizeOfFile(response.file, "the response");
  } catch (const Error& error) {
    return Send(Refusal(500, error.what()), keep_alive);
  }
  Enter(Phase::kAnswering);
  const Callbacks dropped = std::exchange(callbacks_, {});
  const bool http11 = parser_->head().http11;
  const bool contentless = response.status == 204 || response.status == 304;
  const bool in_pieces = !contentless && !response.file && response.pieces;
  if (in_pieces && !http11) keep_alive = false;  // HTTP/1.0 has no other way to mark the end.

  std::string head;
  head.reserve(256);
  head.append("HTTP/1.1 ").append(StatusText(response.status)).append("\r\n");
  AppendFields(head, response.headers);
  if (in_pieces && http11) head += "Transfer-Encoding: chunked\r\n";
  if (!in_pieces && !contentless) head.append("Content-Length: ").append(std::to_string(size)).append("\r\n");
  if (!keep_alive || !http11) head += keep_alive ? "Connection: keep-alive\r\n" : "Connection: close\r\n";
  head += "\r\n";

  Stream::Done done = [self = shared_from_this(), keep_alive](ErrorCode error) {
    if (error || self->closed()) return self->Close();
    keep_alive ? self->AwaitRequest() : self->Drain();
  };
  if (contentless || parser_->head().method == "HEAD") {
    stream_->Write(std::move(head), "", std::move(done));
  } else if (response.file) {
    SendFile(stream_, std::move(head), std::move(response.file), size, std::move(done));
  } else if (in_pieces) {
    SendPieces(stream_, std::move(head), std::move(response.pieces), http11, site_.workers, std::move(done));
  } else {
    stream_->Write(std::move(head), std::move(response.body), std::move(done));
  }
}

// Closing with bytes unread resets the connection, and a client that is still sending would never see its answer.
void Connection::Drain() {
  Enter(Phase::kDraining);
  stream_->FinishSending();
  Advance();
}

void Connection::Upgrade(const Request& request, std::function<void(std::unique_ptr<Channel>)> done) {
  Enter(Phase::kAnswering);
  const Callbacks dropped = std::exchange(callbacks_, {});
  ErrorCode ignored;
  if (reading_) stream_->socket().cancel(ignored);
  AcceptWebSocket(stream_, request, [self = shared_from_this(), done = std::move(done)](auto channel) {
    if (self->closed() || !channel) return self->Close();
    self->stream_ = nullptr;
    self->Close();
    self->CallHandler([&] { done(std::move(channel)); });
  });
}

void Connection::Sweep(Duration interval) {
  const bool moved = stream_->TakeActivity();
  // A request under way has only to keep moving when it is the client's turn. All else has a fixed time.
  if (list_ == &site_.busy && (moved || (phase_ != Phase::kBody && !stream_->writing()))) stalled_ = {};
  const Duration timeout = site_.options.idle_timeout;
  if (stalled_ >= (phase_ == Phase::kDraining ? std::min(timeout, kLongestDrain) : timeout)) return Lose();
  stalled_ += interval;
}

void Connection::Lose() {
  const auto on_abandoned = std::exchange(callbacks_.on_abandoned, nullptr);
  const auto exchange = exchange_.lock();  // For the callback's sake.
  Close();
  if (on_abandoned) CallHandler(on_abandoned);
}

void Connection::Close() {
  if (std::exchange(phase_, Phase::kClosed) == Phase::kClosed) return;
  const auto self = shared_from_this();
  if (stream_) stream_->Close();
  list_->erase(place_);
  const Callbacks dropped = std::exchange(callbacks_, {});
}

}  // namespace weft::net
