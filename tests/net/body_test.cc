#include <fcntl.h>

#include "harness.h"
#include "support/scratch.h"

namespace weft::net {
namespace {

TEST(Body, FilesTravelBothWays) {
  const testing::Scratch scratch;
  TestServer server([&](auto exchange) {
    exchange->ReadBodyToFile(scratch / "stored", {1 << 30},
                             [&, exchange] { exchange->Respond({.file = OpenFile(scratch / "stored", O_RDONLY)}); });
  });
  Client client({server.url()});
  for (const size_t size : {9'000'001, 0, 1, 256 << 10}) {
    const std::string content = Noise(size);
    std::string received;
    const Reply reply =
        client.Send({.method = "PUT", .body_file = scratch.Write("sent", content), .sink = [&](std::string_view piece) {
                       received += piece;
                     }});
    EXPECT_EQ(FindField(reply.headers, "Content-Length"), std::to_string(size));
    EXPECT_EQ(reply.body, "");
    EXPECT_TRUE(received == content) << size;
  }
}

TEST(Body, AFileThatCannotBeWrittenIs507OrElse500) {
  const testing::Scratch scratch;
  for (const Path& file : {scratch / "missing/file", Path("/dev/full")}) {
    TestServer server([&](auto exchange) { exchange->ReadBodyToFile(file, {100}, [] { ADD_FAILURE(); }); });
    const Reply reply = Client({server.url()}).Send({.method = "PUT", .body = "x"});
    EXPECT_EQ(reply.status, file == "/dev/full" ? 507 : 500);
    EXPECT_THAT(reply.body, HasSubstr("cannot write " + file.string()));
  }
}

TEST(Body, LimitsAreExact) {
  TestServer server([](auto exchange) { exchange->ReadBody({4}, [exchange] { exchange->Respond({}); }); });
  const auto put = [&](const std::string& rest) {
    return RawExchange(server, "PUT / HTTP/1.1\r\nConnection: close\r\n" + rest);
  };
  EXPECT_THAT(put("Content-Length: 4\r\n\r\nabcd"), StartsWith("HTTP/1.1 200 "));
  EXPECT_THAT(put("Expect: 100-continue\r\nContent-Length: 5\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 413 "), HasSubstr("limit of 4 B\"")));
  const std::string chunked = "Transfer-Encoding: chunked\r\n\r\n";
  EXPECT_THAT(put(chunked + "3\r\nabc\r\n2\r\nde\r\n"), StartsWith("HTTP/1.1 413 "));
  EXPECT_THAT(put(chunked + "zz\r\n"), StartsWith("HTTP/1.1 400 "));
  EXPECT_THAT(put(chunked + "1;" + std::string(40'000, 'x')), StartsWith("HTTP/1.1 400 "));
}

TEST(Body, ARefusalNamesTheSetting) {
  const testing::Scratch scratch;
  TestServer server([&](auto exchange) {
    const std::string setting = "max_kilobytes_of_anything";  // Gone before the body is read.
    if (exchange->request().path == "/text") return exchange->ReadBody({1536, setting}, [] { ADD_FAILURE(); });
    exchange->ReadBodyToFile(scratch / "file", {1536, setting}, [] { ADD_FAILURE(); });
  });
  for (const char* path : {"/text", "/file"}) {
    for (const char* framing : {"Content-Length: 2048\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\n800\r\n"}) {
      EXPECT_THAT(RawExchange(server, fmt::format("PUT {} HTTP/1.1\r\n{}{}", path, framing, std::string(2000, 'x'))),
                  HasSubstr("the request is larger than the limit of 1.5 KB ('max_kilobytes_of_anything')"));
    }
  }
}

TEST(Body, ADeclaredLengthReservesNothing) {
  std::promise<size_t> capacity;
  TestServer server([&](auto exchange) {
    exchange->OnAbandoned([&, exchange] { capacity.set_value(exchange->request().body.capacity()); });
    exchange->ReadBody({1 << 30}, [] { ADD_FAILURE(); });
  });
  RawPeer(server.port()).Send("PUT / HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\nx");
  EXPECT_LT(capacity.get_future().get(), 1 << 20);
}

TEST(Body, IsAskedForWhenTheClientWaits) {
  TestServer server(Echo);
  RawPeer peer(server.port());
  peer.Send("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\nConnection: close\r\n\r\n");
  EXPECT_EQ(peer.ReadUntil("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  peer.Send("hi");
  EXPECT_THAT(peer.ReadAll(), EndsWith("\r\n\r\nhi"));
}

TEST(Body, AnEarlyRefusalReachesAClientThatIsStillSending) {
  TestServer server([](auto exchange) { exchange->Respond({.status = 401, .body = "who?"}); });
  const std::string body = Noise(20'000'000);
  EXPECT_THAT(RawExchange(server, "PUT / HTTP/1.1\r\nContent-Length: 20000000\r\n\r\n" + body), EndsWith("who?"));
  Client client({server.url()});
  EXPECT_EQ(client.Send({.method = "PUT", .body = body, .sink = [](auto) { ADD_FAILURE(); }}).body, "who?");
  EXPECT_EQ(client.Send({}).status, 401);
}

TEST(Body, PiecesAreChunkedUnlessTheClientIsOld) {
  TestServer server([](auto exchange) {
    const bool fails = exchange->request().path == "/fails";
    exchange->Respond({.pieces = [fails, count = 0]() mutable {
      if (fails && count == 2) throw Error(Error::kSystem, "the disk failed");
      return ++count <= 3 ? std::to_string(count) : "";
    }});
  });
  EXPECT_EQ(RawExchange(server, "GET / HTTP/1.0\r\n\r\n"), "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n123");
  Client client({server.url()});
  EXPECT_EQ(client.Send({}).body, "123");
  EXPECT_EQ(client.Send({.method = "HEAD"}).body, "");
  EXPECT_EQ(ErrorFrom([&] { client.Send({.target = "/fails"}); }).kind(), Error::kUnavailable);
}

std::string InRandomChunks(std::string_view body, std::mt19937& random) {
  std::string framed = "Transfer-Encoding: chunked\r\n\r\n";
  while (!body.empty()) {
    const std::string_view chunk = body.substr(0, 1 + random() % 100);
    framed += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
    body.remove_prefix(chunk.size());
  }
  return framed + (random() % 2 ? "0\r\n\r\n" : "0\r\nTrailer-Field: 1\r\n\r\n");
}

TEST(Body, AnyRequestSurvivesAnyFramingAndSplitting) {
  Request seen;
  TestServer server([&](auto exchange) {
    exchange->ReadBody({1000}, [&, exchange] {
      seen = exchange->request();
      exchange->Respond({204});
    });
  });
  std::mt19937 random(20250106);
  const auto bytes = [&](size_t most) {
    const size_t size = 1 + random() % most;
    return Noise(size, random());
  };
  RawPeer peer(server.port());
  for (int round = 0; round < 200; ++round) {
    const std::string segment = "s" + bytes(12);
    const Fields query{{bytes(8), bytes(20)}, {bytes(8), ""}};
    const std::string body = bytes(300);
    const std::string request =
        "POST " + WithQuery("/" + EncodeComponent(segment), query) + " HTTP/1.1\r\n" +
        (random() % 2 ? InRandomChunks(body, random) : fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
    for (std::string_view rest = request; !rest.empty();) {
      const std::string_view part = rest.substr(0, 1 + random() % 40);
      peer.Send(part);
      rest.remove_prefix(part.size());
      server.OnLoop([] {});  // Lets the server see this part alone.
    }
    ASSERT_EQ(peer.ReadUntil("\r\n\r\n"), "HTTP/1.1 204 No Content\r\n\r\n") << round;
    ASSERT_THAT(seen.segments, ElementsAre(segment)) << round;
    ASSERT_EQ(seen.query, query) << round;
    ASSERT_EQ(seen.headers.size(), 1) << round;
    ASSERT_EQ(seen.body, body) << round;
  }
}

}  // namespace
}  // namespace weft::net
