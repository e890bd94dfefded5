#include "weft/net/server.h"

#include <algorithm>
#include <vector>

#include "net/connection.h"
#include "net/listener.h"
#include "net/tls.h"

namespace weft::net {
namespace {

// A refusal arrives reliably only if its connection stays open until the client has read it.
constexpr size_t kMaxSurplus = 64;

Duration SweepInterval(Duration idle_timeout) {
  return std::clamp<Duration>(idle_timeout / 8, Duration(5), std::chrono::seconds(2));
}

bool CloseOldest(Site::Connections& connections) {
  if (connections.empty()) return false;
  connections.front()->Close();
  return true;
}

}  // namespace

struct Server::Impl : std::enable_shared_from_this<Impl> {
  Impl(Loop& its_loop, ServerOptions options, Handler handler) : loop(its_loop), sweeper(loop) {
    if (!options.certificate.empty() || !options.key.empty()) {
      site.tls.emplace(ServingContext(options.certificate, options.key));
    }
    site.options = std::move(options);
    site.handler = std::make_shared<const Handler>(std::move(handler));
    listener = std::make_shared<Listener>(loop, site.options.address);
    listener->Start({.on_client = std::bind_front(&Impl::Serve, this),
                     .make_room = [this] { return CloseOldest(site.surplus) || CloseOldest(site.idle); }});
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory can throw here.
  ~Impl() {
    for (const auto& connection : Connections()) connection->Close();
  }

  // A copy, since closing one changes the lists.
  std::vector<std::shared_ptr<Connection>> Connections() const {
    std::vector<std::shared_ptr<Connection>> all;
    for (const auto* list : {&site.idle, &site.busy, &site.surplus}) all.insert(all.end(), list->begin(), list->end());
    return all;
  }

  bool Full() const { return static_cast<size_t>(seat.use_count() - 1) >= site.options.max_connections; }

  bool Serve(Descriptor socket, std::string peer) {
    auto stream = std::make_shared<Stream>(loop);
    if (stream->Adopt(std::move(socket))) return true;
    const bool admitted = !Full() || CloseOldest(site.idle);
    if (admitted) {
      stream->HoldWhileOpen(seat);
    } else if (site.surplus.size() >= kMaxSurplus) {
      CloseOldest(site.surplus);
    }
    std::make_shared<Connection>(site, std::move(stream), std::move(peer))->Start(admitted ? site.idle : site.surplus);
    ScheduleSweep();
    // Requests that have arrived get read before the next client can take their connections for idle.
    return !Full();
  }

  // One timer for all connections, and none while there are none.
  void ScheduleSweep() {
    if ((site.idle.empty() && site.busy.empty() && site.surplus.empty()) || std::exchange(sweeping, true)) return;
    const Duration interval = SweepInterval(site.options.idle_timeout);
    sweeper.Start(interval, [this, interval] {
      const auto weak = weak_from_this();
      for (const auto& connection : Connections()) {
        if (!connection->closed()) connection->Sweep(interval);
      }
      if (weak.expired()) return;  // A callback destroyed the server.
      sweeping = false;
      ScheduleSweep();
    });
  }

  std::string Url(const Address& address) const { return (site.tls ? "https://" : "http://") + address.ToString(); }

  Loop& loop;
  Site site;
  std::shared_ptr<Listener> listener;
  // Each admitted stream holds a copy while it is open, even as a WebSocket that outlives the server.
  const std::shared_ptr<const void> seat = std::make_shared<char>();
  Timer sweeper;
  bool sweeping = false;
};

Server::Server(Loop& loop, ServerOptions options, Handler handler)
    : impl_(std::make_shared<Impl>(loop, std::move(options), std::move(handler))) {}

Server::~Server() = default;

std::string Server::url() const { return impl_->Url(impl_->listener->address()); }

std::string Server::local_url() const { return impl_->Url(impl_->listener->local_address()); }

}  // namespace weft::net
