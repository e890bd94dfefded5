#include "net/listener.h"

#include <sys/socket.h>

#include <algorithm>
#include <vector>

#include <spdlog/spdlog.h>

namespace weft::net {
namespace {

using asio::ip::tcp;

constexpr Duration kAcceptBackoff = std::chrono::milliseconds(100);
constexpr int kAcceptsPerTurn = 64;

Address ListeningAddress(const std::string& text) {
  if (const auto address = ParseAddress(text)) return *address;
  throw Error(Error::kInvalid, "cannot listen on '{}': write HOST:PORT, such as 127.0.0.1:8080 or [::]:8080", text);
}

// At least one, and the best first.
std::vector<tcp::endpoint> ResolveForListening(const Address& address) {
  ErrorCode error;
  const auto numeric = asio::ip::make_address(address.host, error);
  if (!error) return {tcp::endpoint(numeric, address.port)};
  asio::io_context io;
  const auto found = tcp::resolver(io).resolve(address.host, std::to_string(address.port), error);
  if (error) {
    throw Error(Error::kSystem, "cannot listen on {}: {}; name one of this machine's addresses", address.ToString(),
                error.message());
  }
  std::vector<tcp::endpoint> places(found.begin(), found.end());
  // Every client can dial IPv4.
  std::stable_partition(places.begin(), places.end(), [](const auto& place) { return place.address().is_v4(); });
  return places;
}

// An IPv6 socket shows an IPv4 address as ::ffff:A.B.C.D.
asio::ip::address Unmapped(const asio::ip::address& address) {
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address;
  return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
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

bool IsLoopbackAddress(const std::string& address) {
  return std::ranges::all_of(ResolveForListening(ListeningAddress(address)),
                             [](const tcp::endpoint& place) { return Unmapped(place.address()).is_loopback(); });
}

Listener::Listener(Loop& loop, const std::string& address)
    : address_(ListeningAddress(address)),
      bound_(ResolveForListening(address_).front()),
      socket_(loop),
      backoff_(loop) {
  if (const ErrorCode error = socket_.Adopt(Listen(bound_, address_))) {
    throw Error(Error::kSystem, "cannot listen on {}: {}", address, error.message());
  }
  address_.port = bound_.port();
}

void Listener::Start(Handlers handlers) {
  handlers_ = std::move(handlers);
  AwaitClients();
}

Address Listener::local_address() const {
  const auto host = bound_.address();
  return host.is_unspecified() ? Address{host.is_v4() ? "127.0.0.1" : "::1", address_.port} : address_;
}

// Asio's own accept would leave the new descriptor open across exec.
void Listener::AwaitClients() {
  socket_.socket().async_wait(Socket::wait_read, [weak = weak_from_this()](ErrorCode) {
    if (const auto self = weak.lock()) self->AcceptClients();
  });
}

void Listener::AcceptClients() {
  for (int i = 0; i < kAcceptsPerTurn; ++i) {
    tcp::endpoint peer;
    socklen_t size = peer.capacity();
    Descriptor socket(accept4(socket_.socket().native_handle(), peer.data(), &size, SOCK_CLOEXEC | SOCK_NONBLOCK));
    const int code = errno;
    if (socket) {
      if (!handlers_.on_client(std::move(socket), Unmapped(peer.address()).to_string())) break;
    } else if (code == EAGAIN) {
      failing_ = false;
      break;
    } else if (code != ECONNABORTED && code != EINTR) {
      // The lack of a descriptor is reported even if nobody waits, and only a turn's first try knows that one does.
      if ((code == EMFILE || code == ENFILE) && (i > 0 || handlers_.make_room())) break;
      if (!std::exchange(failing_, true)) {
        spdlog::warn("cannot accept connections for now: {}", std::generic_category().message(code));
      }
      return backoff_.Start(kAcceptBackoff, [this] { AwaitClients(); });
    }
  }
  AwaitClients();
}

}  // namespace weft::net
