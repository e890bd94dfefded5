#include "net/exchange.h"

#include <fcntl.h>

#include <atomic>

#include "net/websocket.h"
#include "weft/base/text.h"

namespace weft::net {
namespace {

uint64_t BytesAllowed(BodyLimit limit) { return std::max<int64_t>(limit.bytes, 0); }

Error BodyTooLarge(uint64_t most, std::string_view setting) {
  return {Error::kTooLarge, "the request is larger than the limit of {}{}", FormatBytes(most),
          setting.empty() ? "" : fmt::format(" ('{}')", setting)};
}

class ServerExchange final : public Exchange, public std::enable_shared_from_this<ServerExchange> {
 public:
  ServerExchange(Loop::Impl& loop, std::weak_ptr<Connection> connection, Request request)
      : loop_(loop), connection_(std::move(connection)), request_(std::move(request)) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory can throw here.
  ~ServerExchange() override {
    if (answered_ || connection_.expired()) return;
    loop_.Post([weak = connection_] {
      if (const auto connection = IfOpen(weak)) connection->Close();
    });
  }

  const Request& request() const override { return request_; }

  void ReadBody(BodyLimit limit, std::function<void()> done) override {
    if (const auto connection = Admit(limit)) {
      Read(
          *connection, limit, [this](std::string_view bytes) { request_.body += bytes; }, std::move(done));
    }
  }

  void ReadBodyToFile(const Path& file, BodyLimit limit, std::function<void()> done) override {
    const auto connection = Admit(limit);
    if (!connection) return;
    std::shared_ptr<Descriptor> output;
    try {
      output = std::make_shared<Descriptor>(OpenFile(file, O_WRONLY | O_CREAT | O_TRUNC));
    } catch (const Error& error) {
      return Respond(Refusal(error.kind() == Error::kFull ? 507 : 500, error.what()));
    }
    const auto write = [output, file](std::string_view bytes) { WriteAll(output->get(), bytes, file); };
    Read(*connection, limit, write, std::move(done));
  }

  void Respond(Response response) override {
    if (answered_.exchange(true) || connection_.expired()) return;
    if (loop_.OnThisThread()) return Deliver(connection_, std::move(response));
    loop_.Post([weak = connection_, held = std::make_shared<Response>(std::move(response))] {
      Deliver(weak, std::move(*held));
    });
  }

  void OnAbandoned(std::function<void()> callback) override {
    if (answered_) return;
    if (const auto connection = IfOpen(connection_)) return connection->WatchForLeaving(std::move(callback));
    loop_.Post([weak = weak_from_this(), callback = std::move(callback)] {
      if (const auto self = weak.lock(); self && !self->answered_) callback();
    });
  }

  void Upgrade(std::function<void(std::unique_ptr<Channel>)> done) override {
    if (!AsksForWebSocket(request_)) return Respond(Refusal(400, "this URL takes only WebSocket connections"));
    if (answered_.exchange(true)) return;
    if (const auto connection = IfOpen(connection_)) connection->Upgrade(request_, std::move(done));
  }

 private:
  static std::shared_ptr<Connection> IfOpen(const std::weak_ptr<Connection>& weak) {
    auto connection = weak.lock();
    return connection && !connection->closed() ? connection : nullptr;
  }

  static void Deliver(const std::weak_ptr<Connection>& weak, Response response) {
    if (const auto connection = IfOpen(weak)) connection->Answer(std::move(response));
  }

  // The connection, if its body is worth reading.
  std::shared_ptr<Connection> Admit(BodyLimit limit) {
    auto connection = answered_ ? nullptr : IfOpen(connection_);
    if (!connection || connection->DeclaredLength().value_or(0) <= BytesAllowed(limit)) return connection;
    Respond(Refusal(413, BodyTooLarge(BytesAllowed(limit), limit.setting).what()));
    return nullptr;
  }

  void Read(Connection& connection, BodyLimit limit, RequestParser::Sink keep, std::function<void()> done) {
    // The sink holds this exchange, so a handler need not while the body arrives.
    auto sink = [self = shared_from_this(), most = BytesAllowed(limit), setting = std::string(limit.setting),
                 keep = std::move(keep), size = uint64_t{0}](std::string_view bytes) mutable {
      size += bytes.size();
      if (size > most) throw BodyTooLarge(most, setting);
      keep(bytes);
    };
    const bool send_continue = EqualsIgnoreCase(FindField(request_.headers, "Expect").value_or(""), "100-continue");
    connection.ReadBody(send_continue, std::move(sink), std::move(done));
  }

  Loop::Impl& loop_;
  const std::weak_ptr<Connection> connection_;  // Locked only on the loop's thread, so that it is destroyed there.
  Request request_;
  std::atomic<bool> answered_ = false;  // From then on, the connection may be serving a later request.
};

}  // namespace

std::shared_ptr<Exchange> MakeExchange(Loop::Impl& loop, std::weak_ptr<Connection> connection, Request request) {
  return std::make_shared<ServerExchange>(loop, std::move(connection), std::move(request));
}

}  // namespace weft::net
