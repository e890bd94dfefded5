#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "weft/base/files.h"
#include "weft/net/http.h"
#include "weft/net/loop.h"

namespace weft::net {

constexpr size_t kMaxMessageBytes = 64 << 20;

/// Whole binary messages in both directions and in order, over a WebSocket or a local socket. Destroying it drops
/// the connection at once, which is safe inside its own callbacks.
class Channel {
 public:
  struct Handlers {
    std::function<void(std::string message)> on_message;
    std::function<void(const std::string& why)> on_close;  ///< Once, after the last message that arrived.
  };

  virtual ~Channel() = default;

  /// Begins to read.
  virtual void Start(Handlers handlers) = 0;

  /// Queues a message. Does nothing once the channel has closed. One past kMaxMessageBytes makes the other end close.
  virtual void Send(std::string message) = 0;

  /// While paused, no message is delivered or read ahead without bound, so that the sender feels it.
  virtual void SetPaused(bool paused) = 0;

  /// Sends what is queued, then closes; `on_close` follows, even while paused. It waits for a peer that is not reading.
  virtual void Close() = 0;
};

/// A channel on one end of a stream socket pair. A message is its length, four bytes little-endian, then its bytes.
std::unique_ptr<Channel> OpenLocalChannel(Loop& loop, Descriptor socket);

/// The other end of a local channel, for a process without a loop. One thread may receive while others send.
class BlockingChannel {
 public:
  explicit BlockingChannel(Descriptor socket);
  ~BlockingChannel();

  /// For poll(2): Receive never reads ahead, so a readable descriptor means a message or the end.
  int descriptor() const;

  /// Nothing once the other end has closed. Throws kTooLarge on a message past kMaxMessageBytes.
  std::optional<std::string> Receive();

  /// False once the other end has closed. Raises no SIGPIPE.
  bool Send(std::string_view message);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// Opens WebSockets to one endpoint.
class Dialer {
 public:
  /// A server's refusal is ErrorOf its reply; no answer within ten seconds is kUnavailable.
  using Outcome = std::variant<std::unique_ptr<Channel>, Error>;

  /// Throws kInvalid for an endpoint that Client would refuse.
  Dialer(Loop& loop, Endpoint endpoint);
  ~Dialer();

  /// REQUIRES: no other dial is under way.
  void Dial(const std::string& path, std::function<void(Outcome)> done);

 private:
  struct Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace weft::net
