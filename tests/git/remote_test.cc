#include "weft/git/remote.h"

#include "fixture.h"
#include "git/known_hosts.h"
#include "git/url.h"

namespace weft::git {
namespace {

TEST(RemoteTest, MovesSecretsOutOfTheUrl) {
  const Remote remote = MakeRemote("https://ann:p%40ss@example.invalid:8443/a/b.git");
  EXPECT_EQ(remote.url, "https://example.invalid:8443/a/b.git");
  EXPECT_EQ(remote.credentials.username, "ann");
  EXPECT_EQ(remote.credentials.password, "p@ss");
  EXPECT_EQ(MakeRemote("https://ann:old@example.invalid/a", {.password = "new"}).credentials.password, "new");
  EXPECT_EQ(MakeRemote("ssh://git:secret@example.invalid/a").url, "ssh://git@example.invalid/a");
  EXPECT_EQ(MakeRemote("git@example.invalid:a/b@c").url, "git@example.invalid:a/b@c");
  EXPECT_EQ(MakeRemote("/srv/a@b:c").url, "/srv/a@b:c");
}

TEST(RemoteTest, TellsFoldersFromServers) {
  for (const char* url : {"/srv/a.git", "file:///srv/a", "a/b:c", "/srv/x://y"}) EXPECT_TRUE(IsLocalUrl(url)) << url;
  for (const char* url : {"host:a", "git@host:/a", "https://host/a", "ssh://[::1]:22/a"}) {
    EXPECT_FALSE(IsLocalUrl(url)) << url;
  }
}

TEST(RemoteTest, KnowsOneRepositoryByManyUrls) {
  EXPECT_TRUE(SameRepository("https://Host/Own/name.git/", "git@host:own/name"));
  EXPECT_TRUE(SameRepository("ssh://git@host:2222/own/name", "http://host:3000/own/name.git"));
  EXPECT_TRUE(SameRepository("file:///srv/a%20b/.git", "/srv/a b/"));
  EXPECT_FALSE(SameRepository("https://host/own/name", "https://other/own/name"));
  EXPECT_FALSE(SameRepository("/srv/a", "/srv/A"));
  EXPECT_EQ(RepositoryName("https://host/group/own/name.git"), "own/name");
  EXPECT_EQ(RepositoryName("git@host:own/name"), "own/name");
  EXPECT_EQ(RepositoryName("https://host/name"), "");
  EXPECT_EQ(RepositoryName("/srv/own/name"), "");
}

TEST(RemoteTest, GivesSubmodulesCredentialsOnlyOnTheParentsServer) {
  const Remote parent = MakeRemote("https://host/own/app.git", {.password = "token"});
  const auto described = [&](const char* url) {
    const Remote remote = SubmoduleRemote(parent, url);
    return remote.url + " " + remote.credentials.password;
  };
  EXPECT_EQ(described("../lib.git"), "https://host/own/lib.git token");
  EXPECT_EQ(described("../../../../x/lib"), "https://host/x/lib token");
  EXPECT_EQ(described("git@host:own/lib.git"), "https://host/own/lib.git token");
  EXPECT_EQ(described("https://other/own/lib"), "https://other/own/lib ");
  EXPECT_EQ(described("https://host@other/lib"), "https://other/lib ");
  EXPECT_EQ(described("http://host/own/lib"), "http://host/own/lib ");
  EXPECT_EQ(described("https://host:8443/lib"), "https://host:8443/lib ");
  EXPECT_EQ(SubmoduleRemote(MakeRemote("git@host:own/app"), "../lib").url, "git@host:own/lib");
  EXPECT_EQ(SubmoduleRemote(MakeRemote("/srv/app/"), "../lib").url, "/srv/lib");
  for (const char* url : {"/srv/private", "file:///srv/private", "private"}) {
    EXPECT_THAT(ErrorOf(Error::kDenied, [&] { SubmoduleRemote(parent, url); }), HasSubstr("private"));
  }
}

TEST(RemoteTest, ChoosesTheProxy) {
  const Variable proxy("https_proxy", "proxy.invalid:3128");
  const Variable exempt("no_proxy", ".inside.invalid, plain.invalid,port.invalid:8443");
  for (const char* url : {"https://out.invalid/a", "https://notplain.invalid/a", "https://port.invalid/a"}) {
    EXPECT_EQ(ProxyFor(ParseUrl(url)), "http://proxy.invalid:3128") << url;
  }
  for (const char* url : {"https://a.inside.invalid/a", "https://plain.invalid/a", "https://port.invalid:8443/a",
                          "https://localhost/a", "https://127.0.0.2/a", "https://[::1]:8/a", "git@out.invalid:a"}) {
    EXPECT_EQ(ProxyFor(ParseUrl(url)), "") << url;
  }
}

TEST(RemoteTest, ReadsKnownHosts) {
  const auto known = [](const char* lines, const char* url) { return IsKnownHost(lines, ParseUrl(url), "key"); };
  EXPECT_TRUE(known("# note\nother,Host ssh-ed25519 a2V5 comment\r\n", "git@host:a"));
  EXPECT_TRUE(known("[host]:2222 ssh-ed25519 a2V5", "ssh://host:2222/a"));
  EXPECT_TRUE(known("*.lan,!bad.lan ssh-ed25519 a2V5", "ssh://good.lan:22/a"));
  EXPECT_FALSE(known("*.lan,!bad.lan ssh-ed25519 a2V5", "ssh://bad.lan/a"));
  EXPECT_FALSE(known("host ssh-ed25519 a2V5", "ssh://host:2222/a"));
  EXPECT_FALSE(known("host ssh-ed25519 b3RoZXI=", "git@host:a"));
  EXPECT_FALSE(known("host ssh-ed25519 a2V5\n@revoked * ssh-ed25519 a2V5", "git@host:a"));
}

}  // namespace
}  // namespace weft::git
