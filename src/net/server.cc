#include "weft/net/server.h"

#include <sys/socket.h>

#include <algorithm>
#include <vector>

#include <boost/asio/ip/tcp.hpp>
#include <spdlog/spdlog.h>

#include "net/connection.h"
#include "net/url.h"

namespace weft::net {
namespace {

using asio::ip::tcp;

constexpr Duration kAcceptBackoff = std::chrono::milliseconds(100);
constexpr int kAcceptsPerTurn = 64;

Address ListeningAddress(const std::string& text) {
  if (const auto address = ParseAddress(text)) return *address;
  throw Error(Error::kInvalid, "cannot listen on '{}': write HOST:PORT, such as 127.0.0.1:8080 or [::]:8080", text);
}

tcp::endpoint ResolveForListening(Loop& loop, const Address& address) {
  ErrorCode error;
  const auto numeric = asio::ip::make_address(address.host, error);
  if (!error) return {numeric, address.port};
  const auto found = tcp::resolver(loop.impl().io).resolve(address.host, std::to_string(address.port), error);
  if (error) {
    throw Error(Error::kSystem, "cannot listen on {}: {}; name one of this machine's addresses", address.ToString(),
                error.message());
  }
  // Every client can dial IPv4.
  const auto v4 = std::find_if(found.begin(), found.end(), [](auto& one) { return one.endpoint().address().is_v4(); });
  return v4 == found.end() ? *found.begin() : *v4;
}

// Also puts the real port in `where`.
Descriptor Listen(tcp::endpoint& where, const Address& address) {
  Descriptor socket = NewSocket(where.protocol().family());
  const int on = 1;
  socklen_t size = where.size();
  if (socket && setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
      bind(socket.get(), where.data(), size) == 0 && listen(socket.get(), SOMAXCONN) == 0 &&
      getsockname(socket.get(), where.data(), &size) == 0) {
    return socket;
  }
  const int code = errno;
  if (code == EADDRINUSE) {
    throw Error(Error::kConflict, "{} is already in use; stop what listens there, or choose another port",
                address.ToString());
  }
  throw Error(Error::kSystem, "cannot listen on {}: {}; {}", address.ToString(), std::generic_category().message(code),
              code == EACCES ? "choose a port above 1023" : "name one of this machine's addresses");
}

}  // namespace

struct Server::Impl : std::enable_shared_from_this<Impl> {
  Impl(Loop& its_loop, const std::string& text, Handler handler)
      : loop(its_loop),
        address(ListeningAddress(text)),
        bound(ResolveForListening(loop, address)),
        listener(loop),
        backoff(loop),
        sweeper(loop) {
    if (const ErrorCode error = listener.Adopt(Listen(bound, address))) {
      throw Error(Error::kSystem, "cannot listen on {}: {}", text, error.message());
    }
    address.port = bound.port();
    site.handler = std::make_shared<const Handler>(std::move(handler));
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory can throw here.
  ~Impl() {
    for (const auto& connection : Connections()) connection->Close();
  }

  // A copy, since closing one changes the set.
  std::vector<std::shared_ptr<Connection>> Connections() const {
    return {site.connections.begin(), site.connections.end()};
  }

  // Asio's own accept would leave the new descriptor open across exec.
  void AwaitClients() {
    listener.socket().async_wait(Socket::wait_read, [weak = weak_from_this()](ErrorCode) {
      if (const auto self = weak.lock()) self->AcceptClients();
    });
  }

  void AcceptClients() {
    for (int i = 0; i < kAcceptsPerTurn; ++i) {
      Descriptor socket(accept4(listener.socket().native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (socket) {
        Serve(std::move(socket));
      } else if (errno == EAGAIN) {
        failing = false;
        break;
      } else if (errno != ECONNABORTED && errno != EINTR) {
        if (!std::exchange(failing, true)) spdlog::warn("{}", ErrnoError("cannot accept connections for now").what());
        return backoff.Start(kAcceptBackoff, [this] { AwaitClients(); });
      }
    }
    AwaitClients();
  }

  void Serve(Descriptor socket) {
    auto stream = std::make_shared<Stream>(loop);
    if (stream->Adopt(std::move(socket))) return;
    const auto connection = std::make_shared<Connection>(site, std::move(stream));
    site.connections.insert(connection);
    connection->AwaitRequest();
    ScheduleSweep();
  }

  // One timer for all connections, and none while there are none.
  void ScheduleSweep() {
    if (site.connections.empty() || std::exchange(sweeping, true)) return;
    sweeper.Start(kSweepInterval, [this] {
      const auto weak = weak_from_this();
      for (const auto& connection : Connections()) {
        if (!connection->closed()) connection->Sweep();
      }
      if (weak.expired()) return;  // A callback destroyed the server.
      sweeping = false;
      ScheduleSweep();
    });
  }

  Loop& loop;
  Address address;
  tcp::endpoint bound;
  Site site;
  Stream listener;
  Timer backoff;
  Timer sweeper;
  bool failing = false;
  bool sweeping = false;
};

Server::Server(Loop& loop, const std::string& address, Handler handler)
    : impl_(std::make_shared<Impl>(loop, address, std::move(handler))) {
  impl_->AwaitClients();
}

Server::~Server() = default;

std::string Server::url() const { return "http://" + impl_->address.ToString(); }

std::string Server::local_url() const {
  const auto host = impl_->bound.address();
  if (!host.is_unspecified()) return url();
  return "http://" + Address{host.is_v4() ? "127.0.0.1" : "::1", impl_->address.port}.ToString();
}

bool Server::loopback_only() const { return impl_->bound.address().is_loopback(); }

}  // namespace weft::net
