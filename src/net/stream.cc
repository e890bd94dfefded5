#include "net/stream.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace weft::net {

Descriptor NewSocket(int family) { return Descriptor(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); }

void ConsumeAndTrim(boost::beast::flat_buffer& buffer, size_t count) {
  buffer.consume(count);
  if (buffer.size() == 0 && buffer.capacity() > 16 * kBulkBytes) buffer.shrink_to_fit();
}

ErrorCode Stream::Adopt(Descriptor socket) {
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // A local socket refuses, which is fine.
  ErrorCode error;
  socket_.close(error);
  socket_.assign({AF_UNSPEC, 0}, socket.get(), error);
  if (!error) socket.Release();
  return error;
}

Stream::Tls& Stream::Secure(asio::ssl::context& context) {
  tls_ = std::make_unique<Tls>(socket_, context);
  return *tls_;
}

template <typename Handler>
void Stream::StartRead(asio::mutable_buffer buffer, Handler handler) {
  auto finish = [self = shared_from_this(), handler = std::move(handler)](ErrorCode error, size_t count) {
    self->active_ |= count > 0;
    // Many servers skip TLS's goodbye, and what runs on top knows where its messages end.
    handler(error == asio::ssl::error::stream_truncated ? asio::error::eof : error, count);
  };
  if (tls_) return tls_->async_read_some(buffer, Moved(std::move(finish)));
  socket_.async_read_some(buffer, std::move(finish));
}

template <typename Handler>
void Stream::StartWrite(const Buffers& buffers, Handler handler) {
  auto finish = [self = shared_from_this(), handler = std::move(handler)](ErrorCode error, size_t count) {
    self->active_ |= count > 0;
    handler(error, count);
  };
  if (tls_) return tls_->async_write_some(buffers, Moved(std::move(finish)));
  socket_.async_write_some(buffers, std::move(finish));
}

void Stream::ReadSome(asio::mutable_buffer buffer, Moved done) { StartRead(buffer, std::move(done)); }

void Stream::WriteSome(const Buffers& buffers, Moved done) { StartWrite(buffers, std::move(done)); }

void Stream::Fill(size_t most, Done done) {
  ConsumeAndTrim(input_, std::exchange(consumed_, 0));
  StartRead(input_.prepare(most), [this, done = std::move(done)](ErrorCode error, size_t count) {
    input_.commit(count);
    done(error);
  });
}

std::string_view Stream::buffered() const {
  return {static_cast<const char*>(input_.data().data()) + consumed_, input_.size() - consumed_};
}

void Stream::Write(std::string head, std::string body, Done done) {
  output_.push_back({std::move(head), std::move(body), std::move(done)});
  if (output_.size() == 1) WriteFront();
}

void Stream::WriteFront() {
  const Outgoing& next = output_.front();
  const size_t of_head = std::min(next.sent, next.head.size());
  const Buffers rest{asio::buffer(next.head) + of_head, asio::buffer(next.body) + (next.sent - of_head)};
  // The operation owns the callback, which often owns this stream: a loop that ends first then frees both.
  StartWrite(rest, [this, done = std::move(output_.front().done)](ErrorCode error, size_t count) {
    Outgoing& front = output_.front();
    front.sent += count;
    if (!error && front.sent < front.head.size() + front.body.size()) {
      front.done = done;
      return WriteFront();
    }
    output_.pop_front();
    if (!output_.empty()) WriteFront();
    done(error);
  });
}

void Stream::FinishSending() {
  const Done shut = [self = shared_from_this()](ErrorCode error) {
    self->socket_.shutdown(Socket::shutdown_send, error);
  };
  if (!tls_) return shut({});
  // Asio would wait for the peer's goodbye too, and fail on any data before it, unless that seems to have come.
  SSL* session = tls_->native_handle();
  const int before = SSL_get_shutdown(session);
  SSL_set_shutdown(session, before | SSL_RECEIVED_SHUTDOWN);
  tls_->async_shutdown(shut);
  SSL_set_shutdown(session, before | SSL_SENT_SHUTDOWN);
}

void Stream::Close() {
  closed_ = true;
  token_ = nullptr;
  ErrorCode ignored;
  socket_.close(ignored);
}

}  // namespace weft::net
