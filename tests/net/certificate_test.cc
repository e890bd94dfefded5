#include "harness.h"
#include "support/child.h"

namespace weft::net {
namespace {

testing::Finished CurlTrusting(const Identity& identity, const std::string& host, int port) {
  return testing::Execute({{"curl", "-sS", "--noproxy", "*", "--cacert", identity.certificate, "--resolve",
                            fmt::format("{}:{}:127.0.0.1", host, port), fmt::format("https://{}:{}/hi", host, port)}});
}

testing::Finished NodeTrusting(const Identity& identity, const std::string& host, int port) {
  const std::string script = fmt::format(
      "require('https').get({{host: '127.0.0.1', port: {}, servername: '{}', path: '/hi'}},"
      " (reply) => reply.pipe(process.stdout))",
      port, host);
  return testing::Execute(
      {.words = {"node", "-e", script}, .environment = {{"NODE_EXTRA_CA_CERTS", identity.certificate}}});
}

TEST(Certificate, HasTheStatedForm) {
  const testing::Scratch scratch;
  MakeCertificate(scratch / "c", scratch / "k", {"ci.test", "10.1.2.3", "::1"});
  EXPECT_THAT(testing::Shell(scratch.path(), "openssl x509 -in c -noout -text"),
              AllOf(HasSubstr("P-256"), HasSubstr("CA:FALSE"),
                    HasSubstr("DNS:ci.test, IP Address:10.1.2.3, IP Address:0:0:0:0:0:0:0:1")));
  const auto holds_in = [&](int hours) {
    const std::string script = fmt::format("openssl verify -CAfile c -attime $(($(date +%s) + {} * 3600)) c", hours);
    return testing::Execute({{"bash", "-c", script}, scratch.path()}).status == 0;
  };
  EXPECT_FALSE(holds_in(-25));
  EXPECT_TRUE(holds_in(-23));
  EXPECT_TRUE(holds_in(20 * 365 * 24));
  EXPECT_FALSE(holds_in(21 * 365 * 24));
  EXPECT_EQ(testing::Shell(scratch.path(), "stat -c %a k"), "600");
  EXPECT_EQ(Fingerprint(scratch / "c"),
            "sha256:" + testing::Shell(scratch.path(), "openssl x509 -in c -outform der | sha256sum | cut -c-64"));
}

TEST(Certificate, RefusesBadInput) {
  const testing::Scratch scratch;
  for (const char* name : {"", "a b", "é.test"}) {
    EXPECT_EQ(ErrorFrom([&] { MakeCertificate(scratch / "c", scratch / "k", {name}); }).kind(), Error::kInvalid);
  }
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
  for (const Path& file : {scratch / "none", scratch.Write("empty", ""), scratch.Write("text", "hello")}) {
    const Error error = ErrorFrom([&] { Fingerprint(file); });
    EXPECT_EQ(error.kind(), Error::kInvalid);
    EXPECT_THAT(error.what(), HasSubstr(file.string()));
  }
}

TEST(Certificate, IsATrustAnchorForItsOwnNames) {
  const Identity identity;
  const TestServer server(Echo, identity.options());
  EXPECT_EQ(CurlTrusting(identity, "127.0.0.1", server.port()).out, "/hi");
  EXPECT_EQ(NodeTrusting(identity, "", server.port()).out, "/hi");
  for (const auto& fetch : {CurlTrusting, NodeTrusting}) {
    EXPECT_EQ(fetch(identity, "weft.test", server.port()).out, "/hi");
    EXPECT_NE(fetch(identity, "other.test", server.port()).status, 0);
  }
}

TEST(Certificate, CannotVouchForAnotherHost) {
  const Identity identity;
  testing::Shell(identity.folder.path(),
                 "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=other.test"
                 " -addext subjectAltName=DNS:other.test -CA cert.pem -CAkey key.pem -keyout other.key -out other.pem");
  const TestServer server(Echo, {.certificate = identity.folder / "other.pem", .key = identity.folder / "other.key"});
  EXPECT_THAT(CurlTrusting(identity, "other.test", server.port()).err, HasSubstr("invalid CA certificate"));
  EXPECT_THAT(NodeTrusting(identity, "other.test", server.port()).err, HasSubstr("INVALID_"));
}

}  // namespace
}  // namespace weft::net
