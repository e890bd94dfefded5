#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <atomic>

#include "harness.h"
#include "support/child.h"

namespace weft::net {
namespace {

constexpr Duration kShortTimeout{200};
constexpr std::string_view kUpgradeRequest =
    "GET /channel HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

// Its server keeps /poll waiting and /channel open, answers /endless without end, and echoes the rest.
class LimitsTest : public ::testing::Test {
 protected:
  void Serve(ServerOptions options) {
    server.emplace([this](auto exchange) { Handle(exchange); }, options);
  }

  void TearDown() override {
    server->OnLoop([&] {
      channel.reset();
      poll.reset();
    });
  }

  void Handle(std::shared_ptr<Exchange> exchange) {
    const std::string& path = exchange->request().path;
    if (path == "/poll") {
      poll = exchange;
      exchange->OnAbandoned([] {});
      ++held;
    } else if (path == "/channel") {
      exchange->Upgrade([this](auto opened) {
        channel = std::move(opened);
        channel->Start({.on_close = [this](auto) { --held; }});
        ++held;
      });
    } else if (path == "/endless") {
      const std::shared_ptr<void> until_dropped(nullptr, [this](void*) { dropped = true; });
      exchange->Respond({.pieces = [until_dropped] { return std::string(1 << 20, 'x'); }});
    } else {
      Echo(exchange);
    }
  }

  RawPeer Sending(std::string_view bytes) {
    RawPeer peer(server->port());
    peer.Send(bytes);
    return peer;
  }

  bool Holds(int count) {
    return testing::Eventually([&] { return held == count; });
  }

  // Returns once a connection newer than all others has timed out.
  void OutwaitTheTimeout() { EXPECT_EQ(RawPeer(server->port()).ReadAll(), ""); }

  static bool IsServed(RawPeer& peer) {
    peer.Send("GET /served HTTP/1.1\r\n\r\n");
    return peer.ReadUntil("/served").ends_with("/served");
  }

  std::shared_ptr<Exchange> poll;
  std::unique_ptr<Channel> channel;
  std::atomic<int> held = 0;
  std::atomic<bool> dropped = false;
  std::optional<TestServer> server;
};

TEST_F(LimitsTest, ANewConnectionReplacesTheLongestIdle) {
  Serve({.max_connections = 2});
  RawPeer regular(server->port());
  RawPeer halting = Sending("GET / HT");
  ASSERT_TRUE(IsServed(regular));
  ASSERT_TRUE(IsServed(regular));  // By now the other has been accepted.
  RawPeer third(server->port());
  EXPECT_EQ(halting.ReadAll(), "");
  EXPECT_TRUE(IsServed(regular));
  EXPECT_TRUE(IsServed(third));
  EXPECT_EQ(Client({server->url()}).Send({}).status, 200);
  EXPECT_EQ(regular.ReadAll(), "");
}

TEST_F(LimitsTest, PollsAndWebSocketsCountAndAreNotReplaced) {
  Serve({.max_connections = 2});
  const RawPeer polling = Sending("GET /poll HTTP/1.1\r\n\r\n");
  std::optional<RawPeer> upgraded = Sending(kUpgradeRequest);
  ASSERT_TRUE(Holds(2));
  std::vector<RawPeer> crowd;
  for (int i = 0; i < 100; ++i) {
    EXPECT_THAT(crowd.emplace_back(server->port()).ReadAll(),
                AllOf(StartsWith("HTTP/1.1 503 "), HasSubstr("limit of 2 connections ('max_connections')")));
  }
  EXPECT_EQ(DialError({server->url()}).kind(), Error::kUnavailable);
  upgraded.reset();
  ASSERT_TRUE(Holds(1));
  EXPECT_EQ(Client({server->url()}).Send({}).status, 200);
}

TEST_F(LimitsTest, TheRefusalPassesThroughTls) {
  const Identity identity;
  Serve({.certificate = identity.certificate, .key = identity.key, .max_connections = 1});
  const Endpoint endpoint{server->url(), "", identity.pin()};
  RawPeer silent(server->port());
  auto polled = std::async(std::launch::async, [&] { return Client(endpoint).Send({.target = "/poll"}).status; });
  ASSERT_TRUE(Holds(1));
  EXPECT_EQ(silent.ReadAll(), "");
  EXPECT_EQ(Client(endpoint).Send({}).status, 503);
  EXPECT_THAT(DialError(endpoint).what(), HasSubstr("'max_connections'"));
  poll->Respond({});
  EXPECT_EQ(polled.get(), 200);
}

TEST_F(LimitsTest, WithoutDescriptorsItWaitsOrClosesAnIdleConnection) {
  Serve({});
  RawPeer polling = Sending("GET /poll HTTP/1.1\r\n\r\n");
  ASSERT_TRUE(Holds(1));
  Descriptor late(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none_left{static_cast<rlim_t>(late.get() + 1), usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none_left), 0);

  const sockaddr_in address{AF_INET, htons(server->port()), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(late.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  for (int turn = 0; turn < 3; ++turn) server->OnLoop([] {});
  poll->Respond({.body = "news"});
  RawPeer waiting(std::move(late));
  EXPECT_TRUE(IsServed(waiting));
  EXPECT_THAT(polling.ReadAll(), EndsWith("news"));
  setrlimit(RLIMIT_NOFILE, &usual);
}

TEST_F(LimitsTest, SilenceEndsAConnectionAtEachStage) {
  Serve({.idle_timeout = kShortTimeout});
  RawPeer in_head = Sending("GET / HT");
  RawPeer in_body = Sending("PUT / HTTP/1.1\r\nContent-Length: 2\r\n\r\nx");
  RawPeer resting = Sending("GET /once HTTP/1.1\r\n\r\n");
  const RawPeer not_reading = Sending("GET /endless HTTP/1.1\r\n\r\n");
  EXPECT_EQ(in_head.ReadAll(), "");
  EXPECT_EQ(in_body.ReadAll(), "");
  EXPECT_THAT(resting.ReadAll(), EndsWith("/once"));
  EXPECT_TRUE(testing::Eventually([&] { return dropped.load(); }));
}

TEST_F(LimitsTest, DrippingDoesNotProlongAHead) {
  Serve({.idle_timeout = kShortTimeout});
  RawPeer peer = Sending("GET /");
  EXPECT_TRUE(testing::Eventually([&] { return !peer.Send("x"); }));
}

TEST_F(LimitsTest, DrippingDoesNotProlongAHandshake) {
  const Identity identity;
  Serve({.certificate = identity.certificate, .key = identity.key, .idle_timeout = kShortTimeout});
  OutwaitTheTimeout();
  RawPeer peer = Sending("\x16\x03\x01\x3f\xff");  // The header of a long record.
  EXPECT_TRUE(testing::Eventually([&] { return !peer.Send("x"); }));
}

TEST_F(LimitsTest, ABodyMayTakeLongIfItMoves) {
  Serve({.idle_timeout = kShortTimeout});
  RawPeer peer = Sending("PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");
  const auto waiting = std::async(std::launch::async, [&] {
    OutwaitTheTimeout();
    OutwaitTheTimeout();
  });
  while (waiting.wait_for(Duration(2)) != std::future_status::ready) peer.Send("1\r\nx\r\n");
  peer.Send("0\r\n\r\n");
  EXPECT_THAT(peer.ReadAll(), StartsWith("HTTP/1.1 200 "));
}

TEST_F(LimitsTest, PollsAndWebSocketsHaveNoTimeout) {
  Serve({.idle_timeout = kShortTimeout});
  RawPeer polling = Sending("GET /poll HTTP/1.1\r\n\r\n");
  RawPeer upgraded = Sending(kUpgradeRequest);
  ASSERT_TRUE(Holds(2));
  OutwaitTheTimeout();
  OutwaitTheTimeout();
  server->OnLoop([&] {
    poll->Respond({.body = "news"});
    channel->Send("news");
  });
  EXPECT_THAT(polling.ReadUntil("news"), EndsWith("news"));
  EXPECT_THAT(upgraded.ReadUntil("news"), EndsWith("news"));
}

TEST_F(LimitsTest, AClientReconnectsAfterATimeout) {
  const Identity identity;
  for (ServerOptions options : {ServerOptions(), identity.options()}) {
    options.idle_timeout = kShortTimeout;
    Serve(options);
    Client client({server->url(), "", options.key.empty() ? "" : identity.pin()});
    EXPECT_EQ(client.Send({.method = "POST", .body = "1"}).body, "1");
    OutwaitTheTimeout();
    OutwaitTheTimeout();
    EXPECT_EQ(client.Send({.method = "POST", .body = "2"}).body, "2");
  }
}

}  // namespace
}  // namespace weft::net
