#include <cstdlib>
#include <map>
#include <sstream>

#include "harness.h"
#include "net/url.h"
#include "support/child.h"
#include "weft/base/environment.h"

namespace weft::net {
namespace {

// Starts with no proxy settings, and puts back the variables that it changed.
class ProxyTest : public ::testing::Test {
 protected:
  ProxyTest() {
    for (const char* name : {"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"}) Set(name, "");
  }
  ~ProxyTest() override {
    for (const auto& [name, value] : before_) Set(name.c_str(), value);
  }

  void Set(const char* name, const std::string& value) {
    before_.try_emplace(name, Getenv(name));
    value.empty() ? unsetenv(name) : setenv(name, value.c_str(), 1);
  }

 private:
  std::map<std::string, std::string> before_;
};

TEST_F(ProxyTest, ServesOnlyHttpsHostsThatAreNotExempt) {
  Set("https_proxy", "proxy.test:3128");
  Set("NO_PROXY", "Inner.test, .lab.test,port.test:8443");
  const auto way_to = [](const char* url) {
    const Route route({url});
    return route.proxy ? route.proxy->address.ToString() : "direct";
  };
  for (const char* url : {"https://winner.test", "https://port.test"}) EXPECT_EQ(way_to(url), "proxy.test:3128") << url;
  for (const char* url : {"http://a.test", "https://inner.test", "https://a.inner.test", "https://a.lab.test",
                          "https://port.test:8443", "https://localhost", "https://127.0.0.2", "https://[::1]:1"}) {
    EXPECT_EQ(way_to(url), "direct") << url;
  }
  Set("HTTPS_PROXY", "socks5://proxy.test");
  EXPECT_EQ(ErrorFrom([&] { way_to("https://a.test"); }).kind(), Error::kInvalid);
  Set("NO_PROXY", "*");
  EXPECT_EQ(way_to("https://a.test"), "direct");
}

class TlsTest : public ProxyTest {
 protected:
  void SetUp() override {
    testing::Shell(scratch.path(),
                   "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=weft -keyout key.pem"
                   " -out cert.pem -addext subjectAltName=DNS:weft.test,IP:127.0.0.1");
    Set("SSL_CERT_FILE", scratch / "cert.pem");
    front = std::make_unique<testing::Child>(testing::Command{
        {"node", WEFT_SOURCE_DIR "/tests/net/tls_front.js", std::to_string(server.port())}, scratch.path()});
    ASSERT_TRUE(testing::Eventually([&] { return front->out().ends_with('\n'); })) << front->err();
    std::istringstream(front->out()) >> tls_port >> proxy_port;
  }

  void TearDown() override {
    server.OnLoop([&] { accepted.reset(); });
  }

  void Serve(std::shared_ptr<Exchange> exchange) {
    if (exchange->request().path != "/channel") return Echo(exchange);
    exchange->Upgrade([&](std::unique_ptr<Channel> channel) {
      accepted = std::move(channel);
      accepted->Start({[&](std::string message) { accepted->Send(std::move(message)); }});
    });
  }

  testing::Scratch scratch;
  std::unique_ptr<Channel> accepted;
  TestServer server{[this](auto exchange) { Serve(exchange); }};
  std::unique_ptr<testing::Child> front;
  std::string tls_port;
  std::string proxy_port;
};

TEST_F(TlsTest, TrustsOnlyAKnownCertificateForTheRightHost) {
  Client client({"https://127.0.0.1:" + tls_port});
  const std::string body = Noise(1'000'000);
  EXPECT_TRUE(client.Send({.method = "PUT", .body = body}).body == body);
  EXPECT_EQ(client.Send({.target = "/again"}).body, "/again");

  const Error misnamed = ErrorFrom([&] { Client({"https://localhost:" + tls_port}).Send({}); });
  EXPECT_EQ(misnamed.kind(), Error::kDenied);
  EXPECT_THAT(misnamed.what(), HasSubstr("hostname mismatch"));
  Set("SSL_CERT_FILE", scratch.Write("none.pem", ""));
  EXPECT_EQ(ErrorFrom([&] { Client(client.endpoint()).Send({}); }).kind(), Error::kDenied);
  EXPECT_EQ(ErrorFrom([&] { Client({"https://127.0.0.1:" + proxy_port}).Send({}); }).kind(), Error::kUnavailable);
}

TEST_F(TlsTest, ClientAndDialerTunnelThroughAProxy) {
  Set("HTTPS_PROXY", "http://me:wrong@127.0.0.1:" + proxy_port);
  EXPECT_EQ(ErrorFrom([] { Client({"https://weft.test"}).Send({}); }).what(),
            "cannot reach https://weft.test through the proxy 127.0.0.1:" + proxy_port +
                ": the proxy answered 407 Proxy Authentication Required");

  Set("HTTPS_PROXY", "http://me:p%40ss@127.0.0.1:" + proxy_port);
  EXPECT_EQ(Client({"https://weft.test"}).Send({.target = "/hello"}).body, "/hello");
  EXPECT_THAT(front->out(), EndsWith("tunnel weft.test:443\nname weft.test\n"));

  Loop loop;
  Dialer dialer(loop, {"https://weft.test"});
  std::unique_ptr<Channel> channel;
  std::string echoed;
  dialer.Dial("/channel", [&](Dialer::Outcome outcome) {
    channel = std::move(std::get<0>(outcome));
    channel->Start({[&](std::string message) {
                      echoed = std::move(message);
                      channel->Close();
                    },
                    [&](const std::string&) { loop.Stop(); }});
    channel->Send(Noise(300'000));
  });
  loop.Run();
  EXPECT_TRUE(echoed == Noise(300'000));
}

}  // namespace
}  // namespace weft::net
