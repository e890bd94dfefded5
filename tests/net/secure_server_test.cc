#include <fcntl.h>

#include <atomic>

#include "harness.h"
#include "support/child.h"

namespace weft::net {
namespace {

class SecureServerTest : public ::testing::Test {
 protected:
  Client ClientOf(const TestServer& server) const { return Client({server.url(), "", identity.pin()}); }

  // Fails if the server closes without TLS's goodbye.
  testing::Finished OpenSslExchange(const TestServer& server, const std::string& request, const char* version) const {
    return testing::Execute({.words = {"openssl", "s_client", "-quiet", version, "-cipher", "DEFAULT@SECLEVEL=0",
                                       "-connect", fmt::format("127.0.0.1:{}", server.port())},
                             .input = request});
  }

  const Identity identity;
  const testing::Scratch& folder = identity.folder;
};

TEST_F(SecureServerTest, CarriesBodiesAndFiles) {
  const TestServer server(
      [&](auto exchange) {
        if (exchange->request().path != "/file") return Echo(exchange);
        exchange->ReadBodyToFile(folder / "stored", {1 << 30},
                                 [&, exchange] { exchange->Respond({.file = OpenFile(folder / "stored", O_RDONLY)}); });
      },
      identity.options());
  EXPECT_THAT(server.url(), StartsWith("https://127.0.0.1:"));
  Client client = ClientOf(server);
  for (const size_t size : {3'000'001, 1, 16 << 10}) {
    const std::string content = Noise(size);
    EXPECT_TRUE(client.Send({.method = "PUT", .body = content}).body == content);
    EXPECT_TRUE(client.Send({.method = "PUT", .target = "/file", .body_file = folder.Write("sent", content)}).body ==
                content);
  }
}

TEST_F(SecureServerTest, SendsPiecesAndMarksTheirEndInEachVersion) {
  const TestServer server(
      [](auto exchange) {
        exchange->OnAbandoned([] {});  // Leaves a read pending beside the writes.
        exchange->Respond({.pieces = [count = 0]() mutable { return ++count <= 3 ? std::to_string(count) : ""; }});
      },
      identity.options());
  EXPECT_EQ(ClientOf(server).Send({}).body, "123");
  for (const char* version : {"-tls1_2", "-tls1_3"}) {
    const testing::Finished finished = OpenSslExchange(server, "GET / HTTP/1.0\r\n\r\n", version);
    EXPECT_THAT(finished.out, EndsWith("\r\n\r\n123"));
    EXPECT_EQ(finished.status, 0) << finished.err;
  }
  EXPECT_EQ(OpenSslExchange(server, "GET / HTTP/1.0\r\n\r\n", "-tls1_1").out, "");
}

TEST_F(SecureServerTest, AnEarlyRefusalReachesAClientThatIsStillSending) {
  const TestServer server([](auto exchange) { exchange->Respond({.status = 401, .body = "who?"}); },
                          identity.options());
  Client client = ClientOf(server);
  EXPECT_EQ(client.Send({.method = "PUT", .body = Noise(20'000'000)}).body, "who?");
  EXPECT_EQ(client.Send({}).status, 401);
}

TEST_F(SecureServerTest, HoldsALongPollAndNoticesWhoLeft) {
  std::atomic<bool> waiting = false;
  std::promise<void> abandoned;
  TestServer server(
      [&](auto exchange) {
        exchange->OnAbandoned([&, exchange] { abandoned.set_value(); });
        if (exchange->request().path == "/stays") return exchange->Respond({.body = "news"});
        waiting = true;
      },
      identity.options());
  Client client = ClientOf(server);
  EXPECT_EQ(client.Send({.target = "/stays"}).body, "news");
  ErrorFrom([&] { client.Send({.target = "/leaves", .interrupted = [&] { return waiting.load(); }}); });
  abandoned.get_future().get();
}

TEST_F(SecureServerTest, EachSideIsToldOfTheWrongScheme) {
  const TestServer secure(Echo, identity.options());
  const Endpoint as_plain{fmt::format("http://127.0.0.1:{}", secure.port())};
  const Reply reply = Client(as_plain).Send({});
  EXPECT_EQ(reply.status, 400);
  EXPECT_EQ(reply.body, R"({"message":"this server speaks TLS; use https:// in place of http://"})");
  EXPECT_THAT(DialError(as_plain).what(), HasSubstr("use https://"));

  const TestServer plain(Echo);
  const Endpoint as_secure{fmt::format("https://127.0.0.1:{}", plain.port()), "", identity.pin()};
  EXPECT_THAT(ErrorFrom([&] { Client(as_secure).Send({}); }).what(), HasSubstr("use http://"));
  EXPECT_THAT(DialError({as_secure.url}).what(), HasSubstr("use http://"));
}

TEST_F(SecureServerTest, ServesAChain) {
  testing::Shell(folder.path(), R"(
    make() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$1 -keyout $1.key \
      -out $1.pem "${@:2}"; }
    make root
    make middle -CA root.pem -CAkey root.key
    make leaf -CA middle.pem -CAkey middle.key -addext subjectAltName=IP:127.0.0.1
    cat leaf.pem middle.pem > chain.pem)");
  const TestServer server(Echo, {.certificate = folder / "chain.pem", .key = folder / "leaf.key"});
  EXPECT_EQ(testing::Shell(folder.path(), "curl -sS --noproxy '*' --cacert root.pem " + server.url() + "/hi"), "/hi");
  EXPECT_EQ(Client({server.url(), "", Fingerprint(folder / "chain.pem")}).Send({}).status, 200);
  const Endpoint not_the_leaf{server.url(), "", Fingerprint(folder / "middle.pem")};
  EXPECT_EQ(DialError(not_the_leaf).kind(), Error::kDenied);
  EXPECT_THAT(DialError({server.url()}).what(), HasSubstr("SSL_CERT_FILE"));
}

TEST_F(SecureServerTest, NamesAFileThatItCannotUse) {
  const Identity other;
  testing::Shell(folder.path(), "openssl pkey -in key.pem -aes128 -passout pass:hush -out locked.pem");
  const Path cut = folder.Write("cut.pem", ReadFile(identity.certificate) + ReadFile(other.certificate).substr(0, 200));
  const auto expect_blamed = [](const Path& file, const ServerOptions& options) {
    const Error error = ErrorFrom([&] { const TestServer server(Echo, options); });
    EXPECT_EQ(error.kind(), Error::kInvalid);
    EXPECT_THAT(error.what(), HasSubstr(file.string()));
  };
  for (const Path& file : {folder / "none", folder.path(), identity.key, cut}) {
    expect_blamed(file, {.certificate = file, .key = identity.key});
  }
  for (const Path& file : {folder / "none", folder / "locked.pem", identity.certificate, other.key}) {
    expect_blamed(file, {.certificate = identity.certificate, .key = file});
  }
  expect_blamed(identity.certificate, {.certificate = identity.certificate});
  expect_blamed(identity.key, {.key = identity.key});
}

}  // namespace
}  // namespace weft::net
