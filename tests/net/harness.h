#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/scratch.h"
#include "weft/net/certificate.h"
#include "weft/net/client.h"
#include "weft/net/server.h"

namespace weft::net {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// A server whose loop has its own thread, so that the test can block. With no address, it takes a free local port.
class TestServer {
 public:
  explicit TestServer(Server::Handler handler, ServerOptions options = {});
  ~TestServer();

  const std::string& url() const { return url_; }
  int port() const;

  /// Runs `task` on the loop's thread and waits for it.
  void OnLoop(const std::function<void()>& task);

 private:
  Loop loop_;
  std::optional<Server> server_;
  std::string url_;
  std::thread thread_;
};

/// A self-signed certificate for 127.0.0.1 and weft.test, in a folder of its own.
struct Identity {
  Identity() { MakeCertificate(certificate, key, {"127.0.0.1", "weft.test"}); }

  ServerOptions options() const { return {.certificate = certificate, .key = key}; }
  std::string pin() const { return Fingerprint(certificate); }

  testing::Scratch folder;
  Path certificate = folder / "cert.pem";
  Path key = folder / "key.pem";
};

/// Answers with the request's body, or its path if it has none.
void Echo(std::shared_ptr<Exchange> exchange);

/// A blocking connection, for bytes that Client would never send.
class RawPeer {
 public:
  explicit RawPeer(int port);
  explicit RawPeer(Descriptor socket) : socket_(std::move(socket)) {}

  /// False if the other end did not take it all.
  bool Send(std::string_view bytes);

  /// Reads through the first `end`, or else until the connection closes.
  std::string ReadUntil(std::string_view end);
  std::string ReadAll() { return ReadUntil(""); }

 private:
  Descriptor socket_;
};

/// Sends `request` on a new connection and returns all that comes back.
std::string RawExchange(const TestServer& server, std::string_view request);

/// Plays the server's part by hand: each script gets the next connection.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::vector<std::function<void(RawPeer)>> scripts);
  ~ScriptedServer();

  const std::string& url() const { return url_; }

 private:
  Descriptor listener_;
  std::string url_;
  std::thread thread_;
};

std::string Noise(size_t size, unsigned seed = 1);

/// The Error that a dial has to end with.
Error DialError(const Endpoint& endpoint);

/// The Error that `action` has to throw.
Error ErrorFrom(const std::function<void()>& action);

}  // namespace weft::net
