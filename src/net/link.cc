#include "net/link.h"

#include "weft/base/text.h"

namespace weft::net {

class Link::Handle final : public Channel {
 public:
  explicit Handle(std::shared_ptr<Link> link) : link_(std::move(link)) {}

  ~Handle() override {
    link_->stream_->Close();
    link_->outbox_.clear();
    link_->handlers_ = nullptr;
  }

  void Start(Handlers handlers) override {
    link_->handlers_ = std::make_shared<const Handlers>(std::move(handlers));
    link_->DeliverSoon();
  }

  void Send(std::string message) override {
    if (link_->closing_ || link_->broken_ || link_->why_ended_) return;
    link_->outbox_.push_back(std::move(message));
    link_->Flush();
  }

  void SetPaused(bool paused) override {
    if (std::exchange(link_->paused_, paused) && !paused) link_->DeliverSoon();
  }

  void Close() override {
    if (std::exchange(link_->closing_, true)) return;
    link_->Flush();
    link_->DeliverSoon();
  }

 private:
  const std::shared_ptr<Link> link_;
};

std::unique_ptr<Channel> Link::MakeChannel() { return std::make_unique<Handle>(shared_from_this()); }

void Link::Flush() {
  if (writing_ || stream_->closed() || (outbox_.empty() && !closing_)) return;
  writing_ = true;
  if (outbox_.empty()) return SayGoodbye();
  Write(std::move(outbox_.front()));
  outbox_.pop_front();
}

void Link::OnWritten(ErrorCode error) {
  writing_ = false;
  if (error) {
    // The reader reports the end, after the messages that the other side sent before it left.
    broken_ = true;
    outbox_.clear();
  }
  Flush();
}

void Link::OnRead(std::string message) {
  reading_ = false;
  arrived_ = std::move(message);
  DeliverSoon();
}

void Link::Fail(ErrorCode error) {
  if (closing_) return End();
  if (error == asio::error::message_size) {
    return EndBecause("a message was larger than the limit of " + FormatBytes(kMaxMessageBytes));
  }
  EndBecause(error == asio::error::eof ? "the other end closed the connection" : error.message());
}

void Link::End() { EndBecause("the connection was closed at this end"); }

void Link::EndBecause(std::string why) {
  if (!why_ended_) why_ended_ = std::move(why);
  stream_->Close();
  outbox_.clear();
  Deliver();
}

void Link::Deliver() {
  const auto handlers = handlers_;
  if (!handlers) return;
  if (arrived_ && !paused_) {
    std::string message = std::move(*arrived_);
    arrived_.reset();
    if (handlers->on_message) handlers->on_message(std::move(message));
    if (!handlers_) return;
  }
  if (why_ended_) {
    if (arrived_ && !closing_) return;
    handlers_ = nullptr;
    if (handlers->on_close) handlers->on_close(*why_ended_);
  } else if (!arrived_ && !reading_) {
    reading_ = true;
    Read();
  }
}

void Link::DeliverSoon() {
  stream_->loop().PostBehind([self = shared_from_this()] { self->Deliver(); });
}

}  // namespace weft::net
