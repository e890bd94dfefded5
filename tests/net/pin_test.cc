#include "harness.h"
#include "support/child.h"
#include "weft/base/text.h"

namespace weft::net {
namespace {

TEST(Pin, IsTakenAsPeoplePasteIt) {
  const Identity identity;
  const TestServer server(Echo, identity.options());
  const std::string pin = identity.pin();
  const std::string line =
      testing::Shell(identity.folder.path(), "openssl x509 -in cert.pem -noout -fingerprint -sha256");
  // The certificate does not name localhost.
  const std::string url = fmt::format("https://localhost:{}", server.port());
  for (const std::string& form :
       {pin, pin.substr(7), ToUpper(pin), " " + pin + "\n", line, ToUpper(line), line.substr(line.find('=') + 1)}) {
    EXPECT_EQ(Client({url, "", form}).Send({.target = "/hi"}).body, "/hi") << form;
  }
}

TEST(Pin, MustBeWellFormedAndGoWithHttps) {
  const std::string hex(64, 'a');
  const auto expect_invalid = [](const Endpoint& endpoint) {
    Loop loop;
    EXPECT_EQ(ErrorFrom([&] { const Client client(endpoint); }).kind(), Error::kInvalid) << endpoint.pin;
    EXPECT_EQ(ErrorFrom([&] { const Dialer dialer(loop, endpoint); }).kind(), Error::kInvalid) << endpoint.pin;
  };
  for (const std::string& pin :
       std::vector<std::string>{" ", "sha256:", hex.substr(1), hex + "a", "sha1:" + hex, hex.substr(1) + "g"}) {
    expect_invalid({"https://localhost", "", pin});
  }
  expect_invalid({"http://localhost", "", hex});
}

TEST(Pin, AnotherCertificateIsRefusedBeforeAnyRequest) {
  const Identity shown;
  const Identity expected;
  const TestServer server([](auto) { ADD_FAILURE(); }, shown.options());
  const Endpoint endpoint{server.url(), "secret", expected.pin()};
  for (const Error& error : {ErrorFrom([&] { Client(endpoint).Send({}); }), DialError(endpoint)}) {
    EXPECT_EQ(error.kind(), Error::kDenied);
    EXPECT_THAT(error.what(), AllOf(HasSubstr(shown.pin()), HasSubstr(expected.pin()), HasSubstr("WEFT_PIN")));
  }
}

TEST(Pin, IsSuggestedForASelfSignedCertificate) {
  const Identity identity;
  const TestServer server([](auto) { ADD_FAILURE(); }, identity.options());
  for (const Error& error : {ErrorFrom([&] { Client({server.url()}).Send({}); }), DialError({server.url()})}) {
    EXPECT_EQ(error.kind(), Error::kDenied);
    EXPECT_THAT(error.what(), EndsWith("set WEFT_PIN to the fingerprint that `weft serve` printed"));
  }
}

}  // namespace
}  // namespace weft::net
