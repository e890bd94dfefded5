#include <future>

#include "fixture.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

class NetworkTest : public GitTest {
 protected:
  enum Port { kGit, kSilent, kProxy };

  void StartServers(const char* kind) {
    servers_.emplace(
        testing::Command{.words = {"node", WEFT_SOURCE_DIR "/tests/git/servers.js", kind, scratch_.path()}});
    ASSERT_TRUE(testing::Eventually([&] { return servers_->out().ends_with('\n') || !servers_->err().empty(); }));
    ports_ = SplitList(servers_->out(), " ");
    ASSERT_THAT(ports_, Not(IsEmpty())) << servers_->err();
  }

  Mirror& Using(const std::string& url, Credentials credentials) {
    mirror_.SetRemote(MakeRemote(url, std::move(credentials)));
    return mirror_;
  }

  void ExpectToGiveUpOnSilence(const char* scheme) {
    const std::string url = fmt::format("{}://127.0.0.1:{}/origin", scheme, ports_[kSilent]);
    mirror_.SetRemote({.url = url, .silence_limit = Duration(100)});
    EXPECT_THAT(ErrorOf(Error::kUnavailable, [&] { mirror_.Resolve("main"); }), HasSubstr(url + " said nothing"));
  }

  const Variable home_{"HOME", scratch_ / "home"};
  const Variable agent_{"SSH_AUTH_SOCK", ""};
  std::string sha_ = CommitAfter("echo 1 > a");
  std::optional<testing::Child> servers_;
  std::vector<std::string> ports_;
};

class HttpsTest : public NetworkTest {
 protected:
  void SetUp() override {
    Shell(scratch_.path(), R"(for name in tls stranger; do
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=$name \
          -addext subjectAltName=DNS:localhost,DNS:git.example.invalid -keyout $name.key -out $name.crt
        done)");
    StartServers("https");
  }

  std::string UrlIn(const char* area) const {
    return fmt::format("https://localhost:{}/{}/origin", ports_[kGit], area);
  }

  /// The server's log since the last call.
  std::string Requests() const { return Shell(scratch_.path(), "cat requests; rm requests"); }

  const Variable authority_{"SSL_CERT_FILE", scratch_ / "tls.crt"};
  const Credentials token_{.password = "secret"};
};

TEST_F(HttpsTest, FetchesWithATokenAndOnlyListsWhenNothingChanged) {
  InOrigin("git tag -a v1 -m one");
  EXPECT_EQ(Using(UrlIn("private"), token_).Resolve("").ref, "refs/heads/main");
  Requests();
  EXPECT_EQ(mirror_.Resolve("v1").sha, sha_);
  EXPECT_EQ(Requests(), "GET localhost\nGET localhost x-access-token:secret");
  CommitAfter("echo 2 > a");
  Get("main", {.depth = 0});
  EXPECT_EQ(InTree("git fsck; cat a; git tag; grep -rl secret .git ../mirror || true"), "2\nv1");
}

TEST_F(HttpsTest, FetchesOtherRefsAndCommitsOnDemand) {
  const auto loose = [&](const char* name) {
    return InOrigin(fmt::format("git commit-tree -p HEAD -m {} 'HEAD^{{tree}}'", name));
  };
  const std::string pull = loose("pull");
  const std::string tip = loose("tip");
  const std::string unnamed = loose("unnamed");
  InOrigin(fmt::format("git update-ref refs/pull/1/head {}; git update-ref refs/pull/2/head {}", pull, tip));
  EXPECT_EQ(Using(UrlIn("public"), {}).Resolve("refs/pull/1/head").sha, pull);
  EXPECT_EQ(mirror_.Resolve(tip).sha, tip);
  ErrorOf(Error::kNotFound, [&] { mirror_.Resolve(unnamed); });
  InOrigin("git config uploadpack.allowAnySHA1InWant true");
  EXPECT_EQ(mirror_.Resolve(unnamed).sha, unnamed);
  ErrorOf(Error::kNotFound, [&] { mirror_.Resolve(std::string(40, 'a')); });
}

TEST_F(HttpsTest, TriesAWrongPasswordOnce) {
  const std::string message = ErrorOf(
      Error::kDenied, [&] { Using(UrlIn("private"), {.username = "ann", .password = "wrong"}).ListRemoteRefs(); });
  EXPECT_EQ(message, UrlIn("private") + " refused the credentials; give a token that may read it");
  EXPECT_EQ(Requests(), "GET localhost\nGET localhost ann:wrong");
  EXPECT_THAT(ErrorOf(Error::kDenied, [&] { Using(UrlIn("private"), {}).ListRemoteRefs(); }),
              HasSubstr("needs credentials"));
}

TEST_F(HttpsTest, TellsMissingFromEmptyFromUnreachable) {
  ErrorOf(Error::kNotFound, [&] { Using(UrlIn("private") + "-none", token_).ListRemoteRefs(); });
  Shell(scratch_.path(), "git init -q --bare origin-empty");
  Using(UrlIn("private") + "-empty", token_).ListRemoteRefs();
  ErrorOf(Error::kNotFound, [&] { mirror_.Resolve(""); });
  ExpectToGiveUpOnSilence("http");
  ExpectToGiveUpOnSilence("https");
  servers_.reset();
  ErrorOf(Error::kUnavailable, [&] { Using(UrlIn("private"), token_).ListRemoteRefs(); });
}

TEST_F(HttpsTest, RefusesAnUnknownAuthority) {
  const Variable authority("SSL_CERT_FILE", scratch_ / "stranger.crt");
  EXPECT_THAT(ErrorOf(Error::kDenied, [&] { Using(UrlIn("private"), token_).ListRemoteRefs(); }),
              HasSubstr("SSL_CERT_FILE"));
}

TEST_F(HttpsTest, CredentialsFollowARedirectOnlyWithinTheHost) {
  EXPECT_EQ(Using(UrlIn("renamed"), token_).Resolve("").sha, sha_);
  EXPECT_THAT(ErrorOf(Error::kDenied, [&] { Using(UrlIn("away"), token_).ListRemoteRefs(); }), HasSubstr("has moved"));
  EXPECT_THAT(Requests(), Not(HasSubstr("127.0.0.1")));
}

TEST_F(HttpsTest, UsesTheProxyExceptForLoopback) {
  const Variable lower("https_proxy", "");
  const Variable upper("HTTPS_PROXY", "http://127.0.0.1:" + ports_[kProxy]);
  const Variable exempt("no_proxy", "other.invalid");
  EXPECT_EQ(Using("https://git.example.invalid/private/origin", token_).Resolve("").sha, sha_);
  EXPECT_THAT(Requests(), HasSubstr("CONNECT git.example.invalid:443"));
  Using(UrlIn("private"), token_).ListRemoteRefs();
  EXPECT_THAT(Requests(), Not(HasSubstr("CONNECT")));
}

TEST_F(HttpsTest, QuestionsAskedTogetherShareFetches) {
  Using(UrlIn("slow"), token_);
  std::vector<std::future<Revision>> answers(8);
  for (auto& answer : answers) answer = std::async(std::launch::async, [&] { return mirror_.Resolve("main"); });
  for (auto& answer : answers) EXPECT_EQ(answer.get().sha, sha_);
  EXPECT_LT(std::stoi(Shell(scratch_.path(), "grep -c '^GET.*secret' requests")), 8);
}

class SshTest : public NetworkTest {
 protected:
  void SetUp() override {
    Shell(scratch_.path(), R"(mkdir -m 700 server server/.ssh home home/.ssh
        echo "git:x:$(id -u):$(id -g)::$PWD/server:/bin/sh" > passwd; echo "git:x:$(id -g):" > group
        dropbearkey -t ed25519 -f host_key
        ssh-keygen -qt ed25519 -N '' -f right; ssh-keygen -qt ed25519 -N '' -f wrong
        ssh-keygen -qt ecdsa -a 1 -N phrase -f locked
        (umask 077; cat right.pub locked.pub > server/.ssh/authorized_keys))");
    ASSERT_NO_FATAL_FAILURE(StartServers("ssh"));
    url_ = fmt::format("ssh://127.0.0.1:{}{}", ports_[kGit], origin_.string());
    host_ = fmt::format("[127.0.0.1]:{} ", ports_[kGit]);
    known_hosts_ = host_ + Shell(scratch_.path(), "dropbearkey -y -f host_key | grep ^ssh-") + "\n";
  }

  Credentials Key(const char* name, const char* passphrase = "") const {
    return {
        .password = passphrase, .ssh_key = std::string(Trim(ReadFile(scratch_ / name))), .known_hosts = known_hosts_};
  }

  std::string url_;
  std::string host_;
  std::string known_hosts_;
};

TEST_F(SshTest, FetchesWithAKey) {
  EXPECT_EQ(Using(url_, Key("right")).Resolve("").sha, sha_);
  const std::string next = CommitAfter("echo 2 > a");
  EXPECT_EQ(Using(ReplaceAll(url_, "ssh://", "ssh://git@"), Key("locked", "phrase")).Resolve("main").sha, next);
  EXPECT_EQ(mirror_.ReadFile(next, "a", 10), "2\n");
}

TEST_F(SshTest, RefusesAWrongKeyOrPassphrase) {
  EXPECT_THAT(ErrorOf(Error::kDenied, [&] { Using(url_, Key("wrong")).ListRemoteRefs(); }),
              HasSubstr("refused the credentials"));
  EXPECT_THAT(ErrorOf(Error::kDenied, [&] { Using(url_, Key("locked", "guess")).ListRemoteRefs(); }), HasSubstr(url_));
}

TEST_F(SshTest, RefusesAnUnknownOrChangedHost) {
  const std::string fingerprint = Shell(scratch_.path(), "dropbearkey -y -f host_key | grep -o 'SHA256:.*'");
  for (const std::string& lines : {std::string(), host_ + ReadFile(scratch_ / "wrong.pub")}) {
    known_hosts_ = lines;
    EXPECT_THAT(ErrorOf(Error::kDenied, [&] { Using(url_, Key("right")).ListRemoteRefs(); }),
                HasSubstr("(ssh-ed25519 " + fingerprint + ")"));
  }
}

TEST_F(SshTest, FallsBackOnTheUsersFilesPastADeadAgent) {
  const Variable agent("SSH_AUTH_SOCK", scratch_ / "no-agent");
  scratch_.Write("home/.ssh/known_hosts", known_hosts_);
  Shell(scratch_ / "home/.ssh", "ssh-keygen -H -f known_hosts; cp ../../wrong id_ed25519; cp ../../locked id_ecdsa");
  EXPECT_EQ(Using(url_, {.password = "phrase"}).Resolve("").sha, sha_);
}

TEST_F(SshTest, TellsMissingFromSilent) {
  ErrorOf(Error::kNotFound, [&] { Using(url_ + "-none", Key("right")).ListRemoteRefs(); });
  ExpectToGiveUpOnSilence("ssh");
}

}  // namespace
}  // namespace weft::git
