#include "weft/net/client.h"

#include <fcntl.h>
#include <poll.h>

#include "net/connect.h"
#include "net/content.h"
#include "net/parser.h"

namespace weft::net {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kInterruptionInterval = std::chrono::milliseconds(50);

// Well under the minute after which servers close idle connections, so that a request does not race the closing.
constexpr auto kLongestReuse = std::chrono::seconds(30);

std::string RequestHead(const Route& route, const Call& call, int64_t size) {
  if (!IsToken(call.method)) throw Error(Error::kInvalid, "'{}' is not an HTTP method", call.method);
  std::string head = fmt::format("{} {} HTTP/1.1\r\n", call.method, route.Target(call.target));
  Fields usual = route.headers;
  std::erase_if(usual, [&](const auto& field) { return FindField(call.headers, field.first).has_value(); });
  AppendFields(head, usual);
  AppendFields(head, call.headers);
  if (size > 0 || (call.method != "GET" && call.method != "HEAD")) head += fmt::format("Content-Length: {}\r\n", size);
  return head + "\r\n";
}

// One try at a call on one stream. It turns the client's private loop until each step is done.
class Attempt {
 public:
  Attempt(const Route& route, const Call& call, std::shared_ptr<Stream> stream)
      : route_(route), call_(call), stream_(std::move(stream)) {}

  // What is still pending points at this object, so it has to finish first.
  // NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory can throw here.
  ~Attempt() {
    if (reusable_) return;
    stream_->Close();
    while (reading_ || writing_) stream_->loop().io.run_one();
  }

  // Nothing if the connection ended before the first byte of a reply.
  std::optional<Reply> Run() {
    CheckInterruption();
    Descriptor file = call_.body_file.empty() ? Descriptor() : OpenFile(call_.body_file, O_RDONLY);
    const int64_t size = file ? SizeOfFile(file, call_.body_file) : call_.body.size();
    std::string head = RequestHead(route_, call_, size);
    if (!stream_->socket().is_open()) Open();

    // The reply is read meanwhile, since a server may refuse without taking the body.
    const auto sent = [this](ErrorCode error) {
      writing_ = false;
      write_error_ = error;
    };
    writing_ = true;
    if (file) {
      SendFile(stream_, std::move(head), std::move(file), size, sent);
    } else {
      stream_->Write(std::move(head), call_.body, sent);
    }
    if (!ReadMore()) return std::nullopt;
    return ReadReply();
  }

  Error Broken() const {
    const bool closed = read_error_ == asio::error::eof;
    return route_.Unreachable(closed ? "the connection closed before the whole reply came" : read_error_.message());
  }

 private:
  void Open() {
    bool connecting = true;
    std::optional<Error> failure;
    Connect(stream_, route_, [&](std::optional<Error> error) {
      connecting = false;
      failure = std::move(error);
    });
    AwaitEndOf(connecting);
    if (failure) throw Error(*failure);
  }

  Reply ReadReply() {
    std::optional<ResponseParser> parser;
    do {
      ReadHead(parser.emplace());
    } while (parser->head().status / 100 == 1);

    Reply reply{parser->head().status, std::move(parser->head().fields)};
    const ResponseParser::Sink keep = [&](std::string_view bytes) { reply.body += bytes; };
    while (true) {
      CheckSyntax(parser->TakeBody(*stream_, call_.sink && reply.ok() ? call_.sink : keep));
      if (parser->is_done()) break;
      if (ReadMore()) continue;
      if (read_error_ != asio::error::eof || !parser->need_eof()) throw Broken();
      break;
    }
    reusable_ = parser->keep_alive() && !writing_ && !write_error_ && stream_->buffered().empty();
    return reply;
  }

  void ReadHead(ResponseParser& parser) {
    parser.skip(call_.method == "HEAD");
    while (true) {
      CheckSyntax(parser.TakeHead(*stream_));
      if (parser.is_header_done()) return;
      if (!ReadMore()) throw Broken();
    }
  }

  bool ReadMore() {
    reading_ = true;
    stream_->Fill(kBulkBytes, [this](ErrorCode error) {
      reading_ = false;
      read_error_ = error;
    });
    AwaitEndOf(reading_);
    // Only a failed upload closes the stream under a read.
    if (stream_->closed()) throw Error(Error::kSystem, "cannot read {} to its end", call_.body_file.string());
    return !read_error_;
  }

  void AwaitEndOf(const bool& pending) {
    Clock::time_point heard = Clock::now();
    while (pending) {
      stream_->loop().io.run_one_for(kInterruptionInterval);
      CheckInterruption();
      if (stream_->TakeActivity()) heard = Clock::now();
      if (pending && std::chrono::duration_cast<Duration>(Clock::now() - heard) > call_.patience) {
        throw route_.Unreachable("no answer within " + FormatDuration(call_.patience));
      }
    }
  }

  void CheckInterruption() {
    if (!call_.interrupted || Clock::now() < next_check_) return;
    next_check_ = Clock::now() + kInterruptionInterval;
    if (call_.interrupted()) throw Error(Error::kConflict, "the request to {} was interrupted", route_.url);
  }

  void CheckSyntax(ErrorCode error) const {
    if (error) throw route_.Unreachable(fmt::format("its reply is not HTTP ({})", error.message()));
  }

  const Route& route_;
  const Call& call_;
  const std::shared_ptr<Stream> stream_;
  bool reading_ = false;
  bool writing_ = false;
  bool reusable_ = false;
  ErrorCode read_error_;
  ErrorCode write_error_;
  Clock::time_point next_check_;
};

}  // namespace

struct Client::Impl {
  explicit Impl(Endpoint where) : endpoint(std::move(where)), route(endpoint) {}

  // Between calls a server has nothing to say but that it is closing.
  bool CanReuse() const {
    if (!stream || stream->closed() || Clock::now() - last_used > kLongestReuse) return false;
    pollfd watched{stream->socket().native_handle(), POLLIN};
    return poll(&watched, 1, 0) == 0;
  }

  const Endpoint endpoint;
  const Route route;
  Loop loop;
  std::shared_ptr<Stream> stream;
  Clock::time_point last_used;
};

Client::Client(Endpoint endpoint) : impl_(std::make_unique<Impl>(std::move(endpoint))) {}

Client::~Client() = default;

const Endpoint& Client::endpoint() const { return impl_->endpoint; }

Reply Client::Send(const Call& call) {
  while (true) {
    const bool reused = impl_->CanReuse();
    if (!reused) impl_->stream = std::make_shared<Stream>(impl_->loop);
    Attempt attempt(impl_->route, call, impl_->stream);
    if (std::optional<Reply> reply = attempt.Run()) {
      impl_->last_used = Clock::now();
      return std::move(*reply);
    }
    // The server may have closed just as the request left, or have acted on it and died. Only a read is safe to repeat.
    if (!reused || (call.method != "GET" && call.method != "HEAD")) throw attempt.Broken();
  }
}

}  // namespace weft::net
