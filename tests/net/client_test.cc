#include "harness.h"
#include "support/scratch.h"
#include "weft/base/environment.h"

namespace weft::net {
namespace {

std::function<void(RawPeer)> Answers(const std::string& reply) {
  return [reply](RawPeer peer) {
    peer.ReadUntil("\r\n\r\n");
    peer.Send(reply);
  };
}

void AnswersOnceThenDies(RawPeer peer) {
  peer.ReadUntil("\r\n\r\n");
  peer.Send("HTTP/1.1 204 No Content\r\n\r\n");
  peer.ReadUntil("\r\n\r\n");
}

void NeverAnswers(RawPeer peer) { peer.ReadAll(); }

TEST(Client, RefusesUnusableEndpoints) {
  for (const char* url : {"", "localhost:80", "ftp://localhost", "http://", "http://localhost:99999", "http://a b"}) {
    EXPECT_EQ(ErrorFrom([&] { const Client client({url}); }).kind(), Error::kInvalid) << url;
  }
  EXPECT_THAT(ErrorFrom([] { const Client client({"http://me:hush@localhost"}); }).what(), Not(HasSubstr("hush")));
  EXPECT_EQ(ErrorFrom([] { const Client client({"http://localhost", "a\nb"}); }).kind(), Error::kInvalid);
}

TEST(Client, WritesAHeadThatNothingCanSplit) {
  std::promise<std::string> head;
  const ScriptedServer server({[&](RawPeer peer) {
    head.set_value(peer.ReadUntil("\r\n\r\n"));
    peer.Send("HTTP/1.1 204 No Content\r\n\r\n");
  }});
  Client client({server.url() + "/ci/", "secret"});
  EXPECT_EQ(ErrorFrom([&] { client.Send({.method = "GET /\r\n"}); }).kind(), Error::kInvalid);
  client.Send({.method = "POST", .target = "/a b\r\n?c=%20", .headers = {{"X", "1\r\nY: 2"}}});
  EXPECT_EQ(head.get_future().get(),
            fmt::format("POST /ci/a%20b%0D%0A?c=%20 HTTP/1.1\r\nHost: {}\r\nUser-Agent: weft/{}\r\n"
                        "Authorization: Bearer secret\r\nX: 1  Y: 2\r\nContent-Length: 0\r\n\r\n",
                        server.url().substr(7), Version()));
}

TEST(Client, ReadsEveryFramingAndOnlyWholeReplies) {
  const ScriptedServer server({Answers("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.0 200 OK\r\n\r\nto the end"),
                               Answers("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut"), Answers("SSH-2.0-x\r\n")});
  Client client({server.url()});
  EXPECT_EQ(client.Send({}).body, "to the end");
  EXPECT_EQ(ErrorFrom([&] { client.Send({}); }).what(),
            "cannot reach " + server.url() + ": the connection closed before the whole reply came");
  EXPECT_THAT(ErrorFrom([&] { client.Send({}); }).what(), HasSubstr("its reply is not HTTP"));
}

TEST(Client, RepeatsAGetButNotAPost) {
  for (const std::string method : {"GET", "POST"}) {
    const ScriptedServer server({AnswersOnceThenDies, Answers("HTTP/1.0 200 OK\r\n\r\nagain")});
    Client client({server.url()});
    EXPECT_EQ(client.Send({}).status, 204);
    if (method == "GET") {
      EXPECT_EQ(client.Send({}).body, "again");
    } else {
      EXPECT_EQ(ErrorFrom([&] { client.Send({method}); }).kind(), Error::kUnavailable);
    }
  }
}

TEST(Client, ReturnsARefusalFromAServerThatHangsUpMidUpload) {
  const ScriptedServer server({Answers("HTTP/1.1 413 Payload Too Large\r\nContent-Length: 2\r\n\r\nno")});
  EXPECT_EQ(Client({server.url()}).Send({.method = "PUT", .body = std::string(20 << 20, 'x')}).status, 413);
}

TEST(Client, GivesUpWhenOutOfPatienceOrInterrupted) {
  const ScriptedServer server({NeverAnswers, NeverAnswers});
  Client client({server.url()});
  EXPECT_THAT(ErrorFrom([&] { client.Send({.patience = Duration(20)}); }).what(), EndsWith("no answer within 20ms"));
  int asked = 0;
  EXPECT_EQ(ErrorFrom([&] { client.Send({.interrupted = [&] { return ++asked == 2; }}); }).kind(), Error::kConflict);
}

TEST(Client, NamesAServerThatIsGone) {
  const std::string url = TestServer(Echo).url();
  const Error error = ErrorFrom([&] { Client({url}).Send({}); });
  EXPECT_EQ(error.kind(), Error::kUnavailable);
  EXPECT_EQ(error.what(), "cannot reach " + url + ": Connection refused");
}

TEST(Client, RecoversFromItsCallersFaults) {
  const testing::Scratch scratch;
  const TestServer server(Echo);
  Client client({fmt::format("http://localhost:{}", server.port())});
  const auto full = [](std::string_view) { throw Error(Error::kSystem, "the disk is full"); };
  EXPECT_STREQ(ErrorFrom([&] { client.Send({.method = "PUT", .body = Noise(1 << 20), .sink = full}); }).what(),
               "the disk is full");
  EXPECT_EQ(ErrorFrom([&] { client.Send({.method = "PUT", .body_file = scratch / "none"}); }).kind(), Error::kNotFound);
  EXPECT_EQ(ErrorFrom([&] { client.Send({.method = "PUT", .body_file = scratch.path()}); }).kind(), Error::kInvalid);
  EXPECT_EQ(client.Send({.target = "/next"}).body, "/next");
}

}  // namespace
}  // namespace weft::net
