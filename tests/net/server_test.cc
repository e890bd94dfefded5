#include <fcntl.h>

#include <atomic>
#include <set>

#include "harness.h"
#include "support/child.h"

namespace weft::net {
namespace {

std::string ClosingGet(const std::string& target) { return "GET " + target + " HTTP/1.1\r\nConnection: close\r\n\r\n"; }

TEST(Server, DecodesTheTarget) {
  Request seen;
  TestServer server([&](auto exchange) {
    seen = exchange->request();
    exchange->Respond({});
  });
  RawExchange(server, ClosingGet("/a/b%2Fc/d+é?x=1+2%2B3&m[0]={a|é}&&flag&e=a=b"));
  EXPECT_EQ(seen.path, "/a/b%2Fc/d+é");
  EXPECT_THAT(seen.segments, ElementsAre("a", "b/c", "d+é"));
  EXPECT_EQ(seen.query, (Fields{{"x", "1 2+3"}, {"m[0]", "{a|é}"}, {"flag", ""}, {"e", "a=b"}}));
  RawExchange(server, ClosingGet("/?"));
  EXPECT_THAT(seen.segments, ElementsAre());
  EXPECT_THAT(seen.query, ElementsAre());
}

TEST(Server, RefusesMalformedHeads) {
  TestServer server(Echo);
  for (const char* target : {"/%", "/%4", "/%zz", "/?a=%", "/?a=%g1", "a"}) {
    EXPECT_THAT(RawExchange(server, ClosingGet(target)), StartsWith("HTTP/1.1 400 ")) << target;
  }
  EXPECT_THAT(RawExchange(server, "hello\r\n\r\n"), HasSubstr(R"({"message":"the request is not valid HTTP)"));
  EXPECT_THAT(RawExchange(server, "PUT / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n"), StartsWith("HTTP/1.1 400 "));
}

TEST(Server, LimitsTheHead) {
  TestServer server(Echo);
  const auto with_fields = [&](int count) {
    std::string head = "GET / HTTP/1.0\r\n";
    for (int i = 0; i < count; ++i) head += "X: " + std::string(995, 'x') + "\r\n";
    return RawExchange(server, head + "\r\n");
  };
  EXPECT_THAT(with_fields(32), StartsWith("HTTP/1.1 200 "));
  EXPECT_THAT(with_fields(33), StartsWith("HTTP/1.1 431 "));
  EXPECT_THAT(RawExchange(server, ClosingGet("/" + std::string(40'000, 'x'))), StartsWith("HTTP/1.1 431 "));
}

TEST(Server, AnswersPipelinedRequestsInOrder) {
  TestServer server(Echo);
  EXPECT_EQ(RawExchange(server,
                        "HEAD /a HTTP/1.1\r\n\r\nGET /bb HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"
                        "GET /c HTTP/1.0\r\n\r\n"),
            "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n"
            "HTTP/1.1 200 OK\r\nContent-Length: 3\r\nConnection: keep-alive\r\n\r\n/bb"
            "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n/c");
}

TEST(Server, FieldsCannotSplitOrReframeAResponse) {
  TestServer server([](auto exchange) {
    exchange->Respond({304, {{"ETag", "a\r\nEvil: 1"}, {"B\r\nEvil", "1"}, {"content-length", "9"}}, "unsent"});
    exchange->Respond({500});
  });
  EXPECT_EQ(RawExchange(server, ClosingGet("/")),
            "HTTP/1.1 304 Not Modified\r\nETag: a  Evil: 1\r\nConnection: close\r\n\r\n");
}

TEST(Server, AnExceptionBecomesA500) {
  TestServer server([](auto exchange) {
    if (exchange->request().path == "/early") throw std::runtime_error("early");
    if (exchange->request().path == "/late")
      return exchange->ReadBody({9}, [] { throw Error(Error::kInvalid, "late"); });
    Echo(exchange);
  });
  Client client({server.url()});
  EXPECT_EQ(client.Send({.target = "/early"}).status, 500);
  EXPECT_EQ(client.Send({.method = "PUT", .target = "/late", .body = "x"}).status, 500);
  EXPECT_EQ(client.Send({.target = "/fine"}).body, "/fine");
}

TEST(Server, DroppingAnExchangeClosesItsConnection) {
  TestServer server([](auto) {});
  EXPECT_EQ(RawExchange(server, "GET / HTTP/1.1\r\n\r\n"), "");
}

TEST(Server, AnswersFromAnotherThreadAndNoticesWhoLeft) {
  std::array<std::promise<std::shared_ptr<Exchange>>, 2> polls;
  std::atomic<int> abandoned = 0;
  TestServer server([&](auto exchange) {
    if (exchange->request().path == "/next") return Echo(exchange);
    exchange->OnAbandoned([&] { ++abandoned; });
    polls.at(exchange->request().path == "/leaves").set_value(exchange);
  });

  RawPeer patient(server.port());
  patient.Send("GET /stays HTTP/1.1\r\n\r\n");
  polls[0].get_future().get()->Respond({.body = "news"});
  EXPECT_THAT(patient.ReadUntil("news"), StartsWith("HTTP/1.1 200 "));
  patient.Send(ClosingGet("/next"));
  EXPECT_THAT(patient.ReadAll(), EndsWith("/next"));

  RawPeer(server.port()).Send("GET /leaves HTTP/1.1\r\n\r\n");
  const auto left = polls[1].get_future().get();
  EXPECT_TRUE(testing::Eventually([&] { return abandoned == 1; }));
  left->Respond({.body = "too late"});
}

TEST(Server, DescribesItsAddress) {
  Loop loop;
  const Server named(loop, {"localhost:0"}, Echo);
  EXPECT_THAT(named.url(), StartsWith("http://localhost:"));
  const Server open(loop, {"0.0.0.0:0"}, Echo);
  EXPECT_THAT(open.url(), StartsWith("http://0.0.0.0:"));
  EXPECT_THAT(open.local_url(), StartsWith("http://127.0.0.1:"));
  for (const char* address : {"", "8080", ":8080", "localhost", "localhost:", "localhost:65536", "::1:80", "a:b"}) {
    EXPECT_EQ(ErrorFrom([&] { const Server bad(loop, {address}, Echo); }).kind(), Error::kInvalid) << address;
    EXPECT_EQ(ErrorFrom([&] { IsLoopbackAddress(address); }).kind(), Error::kInvalid) << address;
  }
}

TEST(Server, KnowsWhichAddressesAreLoopback) {
  for (const char* address : {"localhost:80", "127.0.0.1:0", "127.9.9.9:1", "[::1]:1", "[::ffff:127.0.0.1]:1"}) {
    EXPECT_TRUE(IsLoopbackAddress(address)) << address;
  }
  for (const char* address : {"0.0.0.0:80", "[::]:80", "192.0.2.1:80", "[::ffff:192.0.2.1]:80"}) {
    EXPECT_FALSE(IsLoopbackAddress(address)) << address;
  }
}

TEST(Server, NamesThePeer) {
  const auto tell = [](auto exchange) { exchange->Respond({.body = exchange->request().peer}); };
  const TestServer server(tell);
  EXPECT_EQ(Client({server.url()}).Send({}).body, "127.0.0.1");
  std::optional<TestServer> mapped;
  try {
    mapped.emplace(tell, ServerOptions{"[::ffff:127.0.0.1]:0"});
  } catch (const Error& error) {
    GTEST_SKIP() << "no IPv6: " << error.what();
  }
  EXPECT_THAT(RawExchange(*mapped, ClosingGet("/")), EndsWith("\n127.0.0.1"));
}

TEST(Server, HoldsItsPortAloneAndGetsItBack) {
  auto first = std::make_unique<TestServer>(Echo);
  const std::string address = fmt::format("127.0.0.1:{}", first->port());
  Client client({first->url()});
  EXPECT_EQ(client.Send({.target = "/1"}).body, "/1");
  const Error error = ErrorFrom([&] { const TestServer rival(Echo, {address}); });
  EXPECT_EQ(error.kind(), Error::kConflict);
  EXPECT_THAT(error.what(), StartsWith(address + " is already in use"));

  first.reset();
  const TestServer second(Echo, {address});
  EXPECT_EQ(client.Send({.method = "POST", .target = "/2"}).body, "/2");
}

TEST(Server, NoDescriptorSurvivesExec) {
  const auto inheritable = [] {
    std::set<int> found;
    for (int fd = 0; fd < 256; ++fd) {
      if (fcntl(fd, F_GETFD) == 0) found.insert(fd);
    }
    return found;
  };
  const std::set<int> before = inheritable();
  TestServer server(Echo);
  Client client({server.url()});
  client.Send({});
  EXPECT_EQ(inheritable(), before);
}

}  // namespace
}  // namespace weft::net
