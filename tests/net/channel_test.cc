#include <sys/socket.h>

#include "harness.h"

namespace weft::net {
namespace {

std::pair<Descriptor, Descriptor> SocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw ErrnoError("cannot make sockets");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// Two joined channels, over a local socket or a WebSocket, with or without TLS.
class ChannelTest : public ::testing::TestWithParam<std::string> {
 protected:
  struct Side {
    std::unique_ptr<Channel> channel;
    std::vector<std::string> messages;
    std::vector<std::string> closes;
  };

  void SetUp() override {
    if (GetParam() == "Local") {
      auto [one, other] = SocketPair();
      near.channel = OpenLocalChannel(loop, std::move(one));
      far.channel = OpenLocalChannel(loop, std::move(other));
      return;
    }
    const Identity identity;
    const bool secure = GetParam() == "SecureWebSocket";
    ServerOptions options = secure ? identity.options() : ServerOptions();
    options.address = "127.0.0.1:0";
    const Server server(loop, options, [&](auto exchange) {
      exchange->OnAbandoned([] { ADD_FAILURE(); });
      exchange->Upgrade([&](auto channel) { far.channel = std::move(channel); });
    });
    Dialer dialer(loop, {server.url(), "", secure ? identity.pin() : ""});
    dialer.Dial("/", [&](Dialer::Outcome outcome) { near.channel = std::move(std::get<0>(outcome)); });
    RunUntil([&] { return near.channel && far.channel; });
  }

  static void Record(Side& side) {
    side.channel->Start({[&](std::string message) { side.messages.push_back(std::move(message)); },
                         [&](const std::string& why) { side.closes.push_back(why); }});
  }

  void RunUntil(const std::function<bool()>& condition) {
    while (!condition()) RunTurns(1);
  }

  void RunTurns(int count) {
    for (int i = 0; i < count; ++i) {
      loop.Post([&] { loop.Stop(); });
      loop.Run();
    }
  }

  Loop loop;
  Side near;
  Side far;
};

INSTANTIATE_TEST_SUITE_P(Net, ChannelTest, ::testing::Values("Local", "WebSocket", "SecureWebSocket"),
                         [](const auto& test) { return test.param; });

TEST_P(ChannelTest, CarriesWholeMessagesInOrderThenCloses) {
  std::vector<std::string> messages;
  for (const size_t size : {5, 0, 125, 126, 65'535, 65'536, 3'000'000, 1}) messages.push_back(Noise(size, size));
  Record(near);
  Record(far);
  for (const std::string& message : messages) far.channel->Send(message);
  RunUntil([&] { return near.messages.size() == messages.size(); });
  for (const std::string& message : messages) near.channel->Send(message);
  near.channel->Close();
  near.channel->Send("too late");
  RunUntil([&] { return !near.closes.empty() && !far.closes.empty(); });
  RunTurns(20);
  EXPECT_TRUE(near.messages == messages);
  EXPECT_TRUE(far.messages == messages);
  EXPECT_THAT(near.closes, ElementsAre("the connection was closed at this end"));
  EXPECT_THAT(far.closes, ElementsAre("the other end closed the connection"));
}

TEST_P(ChannelTest, APauseHoldsBackMessagesAndTheEnd) {
  Record(far);
  far.channel->SetPaused(true);
  near.channel->Send("one");
  RunTurns(20);
  near.channel->Send("two");
  RunTurns(20);
  near.channel.reset();
  for (int i = 0; i < 3; ++i) far.channel->Send("unheard");
  RunTurns(20);
  far.channel->SetPaused(false);
  EXPECT_THAT(far.messages, ElementsAre());
  EXPECT_THAT(far.closes, ElementsAre());
  RunUntil([&] { return !far.closes.empty(); });
  EXPECT_THAT(far.messages, ElementsAre("one", "two"));
}

TEST_P(ChannelTest, MayBeDestroyedInItsOwnCallback) {
  Record(near);
  far.channel->Start({[&](std::string message) {
                        far.channel.reset();
                        far.messages.push_back(std::move(message));
                      },
                      [](const std::string&) { ADD_FAILURE(); }});
  near.channel->Send("one");
  near.channel->Send("two");
  RunUntil([&] { return !near.closes.empty(); });
  EXPECT_THAT(far.messages, ElementsAre("one"));
}

TEST_P(ChannelTest, AnOversizedMessageEndsIt) {
  Record(near);
  far.channel->Send(std::string(kMaxMessageBytes + 1, 'x'));
  RunUntil([&] { return !near.closes.empty(); });
  EXPECT_THAT(near.closes, ElementsAre(StartsWith("a message was larger than the limit of ")));
}

TEST(BlockingChannel, TalksToALocalChannel) {
  auto ends = SocketPair();
  Loop loop;
  auto echo = OpenLocalChannel(loop, std::move(ends.first));
  echo->Start({[&](std::string message) { message == "bye" ? echo->Close() : echo->Send(std::move(message)); },
               [&](const std::string&) { loop.Stop(); }});
  const std::jthread thread([&] { loop.Run(); });
  BlockingChannel channel(std::move(ends.second));
  for (const std::string& message : {std::string(), Noise(2'000'000)}) {
    EXPECT_TRUE(channel.Send(message));
    EXPECT_TRUE(channel.Receive() == message);
  }
  channel.Send("bye");
  EXPECT_EQ(channel.Receive(), std::nullopt);
  EXPECT_FALSE(channel.Send("anyone?"));
}

TEST(BlockingChannel, PrefixesALittleEndianLength) {
  auto ends = SocketPair();
  BlockingChannel(std::move(ends.first)).Send("abc");
  EXPECT_EQ(RawPeer(std::move(ends.second)).ReadAll(), std::string("\3\0\0\0abc", 7));
}

TEST(Dialer, ReportsARefusal) {
  const TestServer server([](auto exchange) {
    const Request& request = exchange->request();
    exchange->Respond({.status = 401,
                       .body = fmt::format(R"({{"message": "{} {}"}})", request.path,
                                           FindField(request.headers, "Authorization").value_or(""))});
  });
  const Error error = DialError({server.url() + "/ci", "stale"});
  EXPECT_EQ(error.kind(), Error::kDenied);
  EXPECT_STREQ(error.what(), "/ci/runner Bearer stale");
}

TEST(Dialer, ReportsAServerThatIsGoneOrDropsIt) {
  EXPECT_EQ(DialError({TestServer([](auto) {}).url()}).kind(), Error::kUnavailable);
  const std::string url = TestServer(Echo).url();
  EXPECT_THAT(DialError({url}).what(), EndsWith("Connection refused"));
}

TEST(Dialer, DestroyingItCancelsTheDial) {
  Loop loop;
  std::optional<Dialer> dialer;
  const Server server(loop, {"127.0.0.1:0"}, [&](auto exchange) {
    dialer.reset();
    exchange->OnAbandoned([&, exchange] { loop.Stop(); });
  });
  dialer.emplace(loop, Endpoint{server.url()}).Dial("/", [](Dialer::Outcome) { ADD_FAILURE(); });
  loop.Run();
}

TEST(Upgrade, APlainRequestGets400) {
  const TestServer server([](auto exchange) { exchange->Upgrade([](auto) { ADD_FAILURE(); }); });
  EXPECT_EQ(Client({server.url()}).Send({}).status, 400);
}

}  // namespace
}  // namespace weft::net
