// Against a real Gitea, which each test starts on loopback.
#include <netinet/in.h>
#include <sys/socket.h>

#include "forge/hooked_site.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

int FreePort() {
  const Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

// The user `o` owns o/r, `bot` is Weft, and `guest` may only read.
class WithGitea : public HookedSite {
 protected:
  void SetUp() override {
    program = Shell(WEFT_SOURCE_DIR, "PATH=$PWD/build/tools/gitea/bin:$PATH command -v gitea || true");
    if (program.empty()) GTEST_SKIP() << "there is no gitea";
    const int port = FreePort();
    forge = fmt::format("http://127.0.0.1:{}", port);
    scratch.Write("gitea/app.ini", fmt::format(R"(RUN_USER = {}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {}
ROOT_URL = {}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = error
)",
                                               UserName(), port, forge));
    ASSERT_EQ(Execute(Gitea({"migrate"})).status, 0);
    for (const std::string user : {"o", "bot", "guest"}) {
      const Finished made =
          Execute(Gitea({"admin", "user", "create", "--username", user, "--email", user + "@example.org",
                         "--random-password", "--must-change-password=false", "--access-token"}));
      tokens[user] = SplitList(made.out, " \n").back();
    }
    gitea = std::make_unique<Child>(Gitea({"web"}));
    ASSERT_TRUE(Eventually([&] {
      return Execute({{"curl", "-sf", "--noproxy", "*", forge + "/api/v1/version"}}).status == 0;
    })) << gitea->out();
    Call("o", "POST", "/user/repos", {{"name", "r"}, {"default_branch", "main"}});
    Api("PUT", "/collaborators/bot", {{"permission", "admin"}});
    Commit(checkout, {{".github/workflows/ci.yml", On("{push: {branches: [main]}, pull_request: }",
                                                      "echo key is [${{ secrets.KEY }}]; . ./test.sh")},
                      {"test.sh", ""}});
    Git(fmt::format("git remote add origin {}/o/r.git; git push -q origin main",
                    ReplaceAll(forge, "//", "//o:" + tokens["o"] + "@")));
    StartDaemon();
    AddRunner("one");
  }

  Command Gitea(std::vector<std::string> words) const {
    words.insert(words.begin(), {program, "--work-path", scratch / "gitea", "--config", scratch / "gitea/app.ini"});
    return {words,
            scratch / "gitea",
            {{"HOME", scratch / "gitea"}, {"GIT_CONFIG_GLOBAL", scratch / "gitea/data/home/.gitconfig"}}};
  }

  void Connect(bool webhook) {
    const Finished added = Cli({"repo", "add", "o/r", forge + "/o/r.git", "--forge", "gitea", "--token-file",
                                scratch.Write("token", tokens["bot"]), webhook ? "--webhook-secret-file" : "--poll",
                                webhook ? secret_file.string() : "0.3"});
    ASSERT_EQ(added.err, "");
    if (!webhook) return;
    Api("POST", "/hooks",
        {{"type", "gitea"},
         {"active", true},
         {"events", {"push", "pull_request", "issue_comment", "issues"}},
         {"config", {{"url", url + "/webhooks/o/r"}, {"content_type", "json"}, {"secret", kHookSecret}}}});
  }

  Json Call(const std::string& user, const std::string& method, const std::string& route,
            const Json& body = nullptr) const {
    const net::Reply reply = net::Client({forge, tokens.at(user)})
                                 .Send({method,
                                        "/api/v1" + route,
                                        {{"Content-Type", "application/json"}},
                                        body.is_null() ? "" : DumpJson(body)});
    EXPECT_TRUE(reply.ok()) << route << ": " << reply.body;
    return reply.body.empty() ? Json() : ParseJson(reply.body);
  }
  Json Api(const std::string& method, const std::string& route, const Json& body = nullptr) const {
    return Call("o", method, "/repos/o/r" + route, body);
  }
  std::string Git(const std::string& script) const { return Shell(checkout, "{ " + script + "; } 2>/dev/null"); }

  // Gitea learns of a pushed branch a moment later.
  void OpenPull(const std::string& head, const std::string& base = "main") const {
    ASSERT_TRUE(
        Eventually([&] { return DumpJson(Api("GET", "/branches")).find('"' + head + '"') != std::string::npos; }));
    Api("POST", "/pulls", {{"head", head}, {"base", base}, {"title", "@o **look** at " + head}});
  }
  void Say(int pull, const std::string& text, const std::string& user = "o") const {
    Call(user, "POST", fmt::format("/repos/o/r/issues/{}/comments", pull), {{"body", text}});
  }

  std::vector<std::string> Comments(int pull) const {
    std::vector<std::string> bodies;
    for (const Json& comment : Api("GET", fmt::format("/issues/{}/comments", pull))) {
      if (comment["user"]["login"] == "bot") bodies.push_back(comment["body"]);
    }
    return bodies;
  }

  ::testing::AssertionResult Says(int pull, const std::string& text) const {
    const auto all = [&] { return fmt::format("{}", fmt::join(Comments(pull), "\n")); };
    if (Eventually([&] { return all().find(text) != std::string::npos; })) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "no '" << text << "' in:\n" << all() << daemon->err();
  }

  bool HasStatus(const std::string& sha, const std::string& context, const std::string& state) const {
    return Eventually([&] {
      return std::ranges::any_of(
          Api("GET", fmt::format("/commits/{}/status", sha))["statuses"],
          [&](const Json& status) { return status["context"] == context && status["status"] == state; });
    });
  }

  std::string program, forge;
  std::map<std::string, std::string> tokens;
  std::unique_ptr<Child> gitea;
};

TEST_F(WithGitea, AFailureIsReportedFixedAndMerged) {
  Connect(true);
  Api("POST", "/branch_protections",
      {{"rule_name", "main"},
       {"enable_push", true},
       {"enable_status_check", true},
       {"status_check_contexts", {"weft/gate"}}});
  Commit(checkout, {{"README", ""}});
  Git("git push -q origin main; git checkout -qb topic");
  EXPECT_EQ(Runs(1), "ci.yml push success");
  const std::string bad = Commit(checkout, {{"test.sh", "echo 'FAILED t.py::test_add - @o <b>no</b>'; exit 1"}});
  Git("git push -q origin topic");
  OpenPull("topic");
  ASSERT_TRUE(Says(1, "**New failures (1)**"));
  EXPECT_THAT(Comments(1)[0], HasSubstr("`FAILED t.py::test_add - @\u2060o <b>no</b>`"));
  EXPECT_TRUE(HasStatus(bad, "weft/gate", "failure"));
  EXPECT_TRUE(HasStatus(bad, "ci.yml / j (pull_request)", "failure"));
  Say(1, "@weft merge -f please", "guest");
  ASSERT_TRUE(Says(1, "Only people with write access"));
  Say(1, "@weft merge");
  ASSERT_TRUE(Says(1, "**Merge failed.** These block #1:\n\n- [`j`]"));

  const std::string good = Commit(checkout, {{"test.sh", "test $GITHUB_EVENT_NAME = push || " + WaitAt("tests")}});
  Git("git push -q origin topic");
  ASSERT_TRUE(Says(1, "Pending\n\nCommit " + good));
  Say(1, "Thanks!\r\n@weft merge\r\n");
  ASSERT_TRUE(Says(1, "The merge waits for the checks of #1"));
  StartDaemon();
  Open("tests");
  ASSERT_TRUE(Says(1, "**Merged.** " + good));
  EXPECT_EQ(Git("git fetch -q; git rev-parse origin/main^{tree}"), Git("git rev-parse topic^{tree}"));
  EXPECT_EQ(Api("GET", "/pulls/1")["merged"], true);
  EXPECT_TRUE(Says(1, "You may merge"));
  EXPECT_EQ(Comments(1).size(), 6);
  EXPECT_EQ(Runs(4),
            "ci.yml push success, ci.yml pull_request failure, ci.yml pull_request success, ci.yml push success");
}

TEST_F(WithGitea, AStackOfTwoLandsBottomFirst) {
  Connect(true);
  // As ghstack does: the author's commits are on `orig`, and a pull request shows each one's change.
  const auto submit = [&](int n, const std::string& change) {
    Git(fmt::format(R"(n={}; {}; git add -A; git commit -qm "Part $n" -m "Pull-Request: {}/o/r/pulls/$n"
        base=$(git commit-tree HEAD~^{{tree}} -p main -m '[ghstack-poisoned]'); head=$(git commit-tree HEAD^{{tree}} -p $base -m '[ghstack-poisoned]')
        git push -qf origin HEAD:refs/heads/gh/o/$n/orig $base:refs/heads/gh/o/$n/base $head:refs/heads/gh/o/$n/head)",
                    n, change, forge));
  };
  Git("git checkout -qb work");
  submit(1, "echo 'test ! -e bad' > test.sh; mkdir -p .github; echo 'unstable: [\"*\"]' > .github/weft.yml");
  OpenPull("gh/o/1/head", "gh/o/1/base");
  submit(2, "touch bad");
  OpenPull("gh/o/2/head", "gh/o/2/base");
  ASSERT_TRUE(Says(2, "Blocked"));  // the part below cannot excuse it
  Say(2, "@weft merge");
  ASSERT_TRUE(Says(2, "These block #2"));

  Git("git reset -q --hard HEAD~");
  submit(2, "touch good");
  Git("git checkout -q main; touch meanwhile; git add -A; git commit -qm Meanwhile; git push -q origin main");
  ASSERT_TRUE(Says(2, "You may merge"));
  Say(2, "@weft merge");
  ASSERT_TRUE(Says(2, "**Merged.**"));
  ASSERT_TRUE(Says(1, "**Merged.**"));
  EXPECT_EQ(Git("git fetch -q; git log -3 --format=%s origin/main"), "Part 2\nPart 1\nMeanwhile");
  EXPECT_EQ(Api("GET", "/pulls?state=open").size(), 0);
}

TEST_F(WithGitea, PollingFindsAForkItsApprovalAndAnIncident) {
  Connect(false);
  SetSecret("KEY", "hunter22");
  Call("guest", "POST", "/repos/o/r/forks", Json::object());
  const std::string fork = ReplaceAll(forge, "//", "//guest:" + tokens["guest"] + "@") + "/guest/r.git";
  Git("git checkout -qb topic");
  const std::string first = Commit(checkout, {{"a", ""}});
  Git("git push -q " + fork + " topic");
  Call("guest", "POST", "/repos/o/r/pulls", {{"head", "guest:topic"}, {"base", "main"}, {"title", "t"}});
  ASSERT_TRUE(Says(1, "`@weft approve " + first));
  Say(1, "@weft approve " + first);
  ASSERT_TRUE(Says(1, "You may merge"));
  EXPECT_THAT(LogOfRun(1), HasSubstr("key is []"));

  const std::string second = Commit(checkout, {{"b", ""}});
  Git("git push -q " + fork + " topic");
  ASSERT_TRUE(Says(1, "`@weft approve " + second));
  EXPECT_EQ(Get("/runs")["total_count"], 1);
  Json labels;
  for (const char* name : {"ci: sev", "merge blocking"})
    labels.push_back(Api("POST", "/labels", {{"name", name}, {"color", "#ff0000"}})["id"]);
  Api("POST", "/issues", {{"title", "Trunk is down"}, {"labels", labels}});
  ASSERT_TRUE(Says(1, "Incident, which blocks merges: [`Trunk is down`]"));
  Say(1, "@weft merge -f it mends trunk");
  ASSERT_TRUE(Says(1, "**Merged.**"));
  Api("PATCH", "/issues/2", {{"state", "closed"}});
  EXPECT_TRUE(Eventually([&] { return Get("/repos/o/r/incidents")["total_count"] == 0; }));
}

}  // namespace
}  // namespace weft::testing
