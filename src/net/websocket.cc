#include "net/websocket.h"

#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "net/link.h"
#include "net/parser.h"

namespace weft::net {
namespace {

namespace websocket = boost::beast::websocket;

// How long the other end has to return a goodbye.
constexpr auto kGoodbyeTime = std::chrono::seconds(5);

// A Stream in the shape that Beast asks for, and the only type that its WebSocket is compiled for.
class BeastStream {
 public:
  using executor_type = Executor;

  explicit BeastStream(Stream& stream) : stream_(stream) {}

  Executor get_executor() noexcept { return stream_.socket().get_executor(); }

  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    stream_.ReadSome(FirstOf<asio::mutable_buffer, 1>(buffers)[0], Erase(std::forward<Handler>(handler)));
  }

  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    Write(FirstOf<asio::const_buffer, 2>(buffers), Erase(std::forward<Handler>(handler)));
  }

  template <typename Handler>
  friend void async_teardown(boost::beast::role_type, BeastStream& self, Handler&& handler) {
    self.stream_.Close();
    self.stream_.loop().Post([held = Hold(std::forward<Handler>(handler))] { (*held)(ErrorCode()); });
  }

  friend void beast_close_socket(BeastStream& self) { self.stream_.Close(); }

 private:
  template <typename Buffer, size_t kCount, typename Buffers>
  static std::array<Buffer, kCount> FirstOf(const Buffers& buffers) {
    std::array<Buffer, kCount> first;
    size_t count = 0;
    const auto end = asio::buffer_sequence_end(buffers);
    for (auto next = asio::buffer_sequence_begin(buffers); next != end && count < kCount; ++next) {
      if (const Buffer buffer = *next; buffer.size() > 0) first[count++] = buffer;
    }
    return first;
  }

  // Beast's handlers can only be moved, and std::function wants to copy.
  template <typename Handler>
  static auto Hold(Handler&& handler) {
    return std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler));
  }

  template <typename Handler>
  static Stream::Moved Erase(Handler&& handler) {
    return [held = Hold(std::forward<Handler>(handler))](ErrorCode error, size_t count) { (*held)(error, count); };
  }

  // Told of a failed write, Beast would drop messages that have already arrived. The read finds the end after them.
  void Write(const Stream::Buffers& buffers, Stream::Moved done) {
    stream_.WriteSome(buffers, [all = asio::buffer_size(buffers), done = std::move(done)](
                                   ErrorCode error, size_t count) { done({}, error ? all : count); });
  }

  Stream& stream_;
};

class WebSocketLink final : public Link {
 public:
  explicit WebSocketLink(const std::shared_ptr<Stream>& stream)
      : Link(stream), socket_(*stream), goodbye_timer_(stream->loop().io) {
    socket_.binary(true);
    socket_.auto_fragment(false);
    socket_.read_message_max(kMaxMessageBytes);
    socket_.write_buffer_bytes(kBulkBytes);  // A client masks through this buffer, with a system call each time.
  }

  void Accept(const Request& request, std::function<void(std::unique_ptr<Channel>)> done) {
    http::request<http::empty_body> handshake(http::verb::get, "/", 11);
    for (const auto& [name, value] : request.headers) handshake.insert(name, value);
    socket_.set_option(websocket::stream_base::decorator(
        [](websocket::response_type& response) { response.set(http::field::server, "weft"); }));
    socket_.async_accept(handshake, Stream::Done([self = shared_from_this(), done = std::move(done)](ErrorCode error) {
                           done(error ? nullptr : self->MakeChannel());
                         }));
  }

  void Ask(const Route& route, const std::string& path, std::function<void(Dialer::Outcome)> done) {
    socket_.set_option(websocket::stream_base::decorator([headers = route.headers](websocket::request_type& request) {
      for (const auto& [name, value] : headers) request.set(name, value);
    }));
    const auto reply = std::make_shared<websocket::response_type>();
    Stream::Done finish = [self = shared_from_this(), reply, route, done = std::move(done)](ErrorCode error) {
      if (!error) return done(self->MakeChannel());
      const bool refused = error == websocket::error::upgrade_declined && reply->result_int() >= 300;
      if (refused) return done(ErrorOf(reply->result_int(), reply->body()));
      done(route.Unreachable(error.message()));
    };
    socket_.async_handshake(*reply, route.address.ToString(), route.Target(path), std::move(finish));
  }

 private:
  void Read() override {
    socket_.async_read(input_, Stream::Moved([this, self = shared_from_this()](ErrorCode error, size_t) {
                         error ? Fail(Translate(error)) : OnRead(TakeInput());
                       }));
  }

  void Write(std::string message) override {
    output_ = std::move(message);
    socket_.async_write(asio::const_buffer(output_.data(), output_.size()),
                        Stream::Moved([this, self = shared_from_this()](ErrorCode error, size_t) {
                          std::string().swap(output_);
                          OnWritten(error);
                        }));
  }

  void SayGoodbye() override {
    goodbye_timer_.expires_after(kGoodbyeTime);
    goodbye_timer_.async_wait([this, weak = weak_from_this()](ErrorCode) {
      if (const auto self = weak.lock()) End();
    });
    socket_.async_close(websocket::close_code::normal,
                        Stream::Done([this, self = shared_from_this()](ErrorCode) { End(); }));
  }

  std::string TakeInput() {
    std::string message(static_cast<const char*>(input_.data().data()), input_.size());
    ConsumeAndTrim(input_, input_.size());
    return message;
  }

  static ErrorCode Translate(ErrorCode error) {
    if (error == websocket::error::closed) return asio::error::eof;
    return error == websocket::error::message_too_big ? asio::error::message_size : error;
  }

  websocket::stream<BeastStream, /*deflateSupported=*/false> socket_;
  asio::steady_timer goodbye_timer_;
  boost::beast::flat_buffer input_;
  std::string output_;
};

}  // namespace

bool AsksForWebSocket(const Request& request) {
  const auto lists = [&](std::string_view name, std::string_view token) {
    return http::token_list(FindField(request.headers, name).value_or("")).exists(token);
  };
  return request.method == "GET" && lists("Connection", "upgrade") && lists("Upgrade", "websocket") &&
         lists("Sec-WebSocket-Version", "13") && FindField(request.headers, "Sec-WebSocket-Key");
}

void AcceptWebSocket(std::shared_ptr<Stream> stream, const Request& request,
                     std::function<void(std::unique_ptr<Channel>)> done) {
  std::make_shared<WebSocketLink>(stream)->Accept(request, std::move(done));
}

void RequestWebSocket(std::shared_ptr<Stream> stream, const Route& route, const std::string& path,
                      std::function<void(Dialer::Outcome)> done) {
  std::make_shared<WebSocketLink>(stream)->Ask(route, path, std::move(done));
}

}  // namespace weft::net
