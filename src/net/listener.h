#pragma once

#include <functional>
#include <memory>
#include <string>

#include <boost/asio/ip/tcp.hpp>

#include "net/stream.h"
#include "net/url.h"

namespace weft::net {

/// A listening socket. It belongs to the loop's thread, and its callbacks must not destroy it.
class Listener : public std::enable_shared_from_this<Listener> {
 public:
  struct Handlers {
    /// Takes a new connection and its IP address. False lets the loop turn before the next is accepted.
    std::function<bool(Descriptor socket, std::string peer)> on_client;

    /// A client waits, but the process has no descriptor left. True if that closed one.
    std::function<bool()> make_room;
  };

  /// Throws as Server's constructor does.
  Listener(Loop& loop, const std::string& address);

  void Start(Handlers handlers);

  /// With the host as it was given, and the real port.
  const Address& address() const { return address_; }

  /// Like address(), with loopback in place of a wildcard.
  Address local_address() const;

 private:
  void AwaitClients();
  void AcceptClients();

  Address address_;
  asio::ip::tcp::endpoint bound_;
  Stream socket_;
  Timer backoff_;
  Handlers handlers_;
  bool failing_ = false;
};

}  // namespace weft::net
