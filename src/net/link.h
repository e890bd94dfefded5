#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "net/stream.h"
#include "weft/net/channel.h"

namespace weft::net {

/// The state behind a Channel, which lasts until its pending operations end. It queues, pauses and closes; a subclass
/// frames the messages.
class Link : public std::enable_shared_from_this<Link> {
 public:
  explicit Link(std::shared_ptr<Stream> stream) : stream_(std::move(stream)) {}
  virtual ~Link() = default;

  /// The channel that drops this link when it is destroyed. Call it once.
  std::unique_ptr<Channel> MakeChannel();

 protected:
  /// Each of these leads to a later call of OnRead, OnWritten and End in turn, or of Fail if a read does.
  virtual void Read() = 0;
  virtual void Write(std::string message) = 0;
  virtual void SayGoodbye() = 0;

  void OnRead(std::string message);
  void OnWritten(ErrorCode error);
  void Fail(ErrorCode error);
  void End();

  Stream& stream() { return *stream_; }

 private:
  class Handle;

  void Flush();
  void Deliver();
  void DeliverSoon();
  void EndBecause(std::string why);

  const std::shared_ptr<Stream> stream_;
  std::shared_ptr<const Channel::Handlers> handlers_;  // Shared with a running callback, which may drop the channel.
  std::deque<std::string> outbox_;
  std::optional<std::string> arrived_;
  std::optional<std::string> why_ended_;
  bool reading_ = false;
  bool writing_ = false;
  bool paused_ = false;
  bool closing_ = false;
  bool broken_ = false;
};

}  // namespace weft::net
