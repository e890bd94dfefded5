#pragma once

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>

#include "net/asio.h"
#include "weft/base/files.h"

namespace weft::net {

/// How much of a large body is moved at a time.
constexpr size_t kBulkBytes = 256 << 10;

/// A stream socket, closed on exec from its birth. Check it, and `errno`, as for socket(2).
Descriptor NewSocket(int family);

/// Consumes, and gives back the memory that one huge message made the buffer take.
void ConsumeAndTrim(boost::beast::flat_buffer& buffer, size_t count);

/// Bytes over a socket, with or without TLS. Its handlers are type-erased, so that what is built on it compiles once.
/// An operation keeps its stream alive and never calls back from within the call. One read may be pending at a time.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  using Done = std::function<void(ErrorCode)>;
  using Moved = std::function<void(ErrorCode, size_t bytes)>;
  using Buffers = std::array<asio::const_buffer, 2>;
  using Tls = asio::ssl::stream<Socket&>;

  explicit Stream(Loop& loop) : loop_(loop.impl()), socket_(loop_.io) {}

  Loop::Impl& loop() { return loop_; }
  Socket& socket() { return socket_; }

  /// Replaces the socket.
  ErrorCode Adopt(Descriptor socket);

  /// All later bytes pass through the returned layer, on which the caller shakes hands.
  Tls& Secure(asio::ssl::context& context);

  void ReadSome(asio::mutable_buffer buffer, Moved done);
  void WriteSome(const Buffers& buffers, Moved done);

  /// Adds up to `most` bytes to buffered().
  void Fill(size_t most, Done done);
  std::string_view buffered() const;
  void Consume(size_t count) { consumed_ += count; }

  /// Sends both parts, in one system call if they fit, after those of earlier calls.
  void Write(std::string head, std::string body, Done done);

  bool writing() const { return !output_.empty(); }

  /// Whether any bytes moved since the last call. Watching this costs less than a timer for each operation.
  bool TakeActivity() { return std::exchange(active_, false); }

  /// Tells the peer that no more bytes follow, and lets reading go on. REQUIRES: no write is pending.
  void FinishSending();

  /// Keeps `token` until the stream is closed, so that its owner can count open streams whoever holds them.
  void HoldWhileOpen(std::shared_ptr<const void> token) { token_ = std::move(token); }

  /// Fails what is pending.
  void Close();
  bool closed() const { return closed_; }

 private:
  struct Outgoing {
    std::string head;
    std::string body;
    Done done;
    size_t sent = 0;
  };

  template <typename Handler>
  void StartRead(asio::mutable_buffer buffer, Handler handler);
  template <typename Handler>
  void StartWrite(const Buffers& buffers, Handler handler);
  void WriteFront();

  Loop::Impl& loop_;
  Socket socket_;
  std::unique_ptr<Tls> tls_;
  boost::beast::flat_buffer input_;
  size_t consumed_ = 0;  // Left in `input_` until the next Fill, since a pending read may point into it.
  std::deque<Outgoing> output_;
  std::shared_ptr<const void> token_;
  bool active_ = false;
  bool closed_ = false;
};

}  // namespace weft::net
