// Against github_server.js.
#include "forge/hooked_site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

class WithGitHub : public HookedSite {
 protected:
  void Connect(const Files& files, bool as_app) {
    Commit(checkout, files);
    Shell(scratch.path(), "openssl genrsa -traditional -out app.pem 2048");
    const Path source = WEFT_SOURCE_DIR;
    server =
        std::make_unique<Child>(Command{{"node", source / "tests/forge/github_server.js",
                                         source / "build/tools/api.github.com.json", checkout, scratch / "app.pem"}});
    ASSERT_TRUE(Eventually([&] { return server->out().ends_with('\n'); })) << server->err();
    api = Trim(server->out());
    StartDaemon();
    AddRunner("one");
    std::vector<std::string> words = {"repo",
                                      "add",
                                      "o/r",
                                      ".",
                                      "--forge",
                                      "github",
                                      "--forge-url",
                                      api,
                                      "--api-url",
                                      api,
                                      "--webhook-secret-file",
                                      secret_file};
    if (as_app) words.insert(words.end(), {"--app-id", "42", "--app-key", scratch / "app.pem"});
    if (!as_app) words.insert(words.end(), {"--forge-token-file", scratch.Write("token", "personal")});
    ASSERT_EQ(Cli(words).err, "");
  }

  void TearDown() override { EXPECT_EQ(Control("/state")["violations"], Json::array()); }

  Json Control(const std::string& route, const Json& body = Json::object()) const {
    return ParseJson(net::Client({api}).Send({"POST", route, {}, DumpJson(body)}).body);
  }

  std::string PushTopic(const Files& files, const std::string& action = "synchronize") const {
    Shell(checkout, "git checkout -q topic 2>/dev/null || git checkout -qb topic");
    std::string sha = Commit(checkout, files);
    Shell(checkout, "git checkout -q main");
    Deliver("pull_request",
            {{"action", action}, {"pull_request", Control("/pull", {{"number", 1}, {"branch", "topic"}})}});
    return sha;
  }

  Json Write(const std::string& text) const {
    return {{"action", "created"},
            {"issue", {{"number", 1}, {"pull_request", Json::object()}}},
            {"comment", Control("/comment", {{"number", 1}, {"login", "dev"}, {"body", text}})}};
  }
  void Say(const std::string& text) const { Deliver("issue_comment", Write(text)); }

  // How many of Weft's comments have that text, once any does.
  int64_t Said(const std::string& text) const {
    int64_t count = 0;
    EXPECT_TRUE(Eventually([&] {
      count = std::ranges::count_if(Control("/state")["comments"], [&](const Json& comment) {
        return comment["user"]["login"] == "weft[bot]" && comment.value("body", "").find(text) != std::string::npos;
      });
      return count > 0;
    })) << Control("/state")["comments"]
        << daemon->err();
    return count;
  }

  std::string Statuses() const {
    std::map<std::string, std::string> latest;
    const Json all = Control("/state")["statuses"];
    for (const Json& status : all)
      latest[status["context"]] = status.value("state", "") + " " + status.value("description", "");
    std::string text;
    for (const auto& [context, state] : latest) text += fmt::format("{}: {}\n", context, state);
    return text;
  }

  std::unique_ptr<Child> server;
  std::string api;
};

TEST_F(WithGitHub, ReportsAreFoldedPacedAndOutlastOutages) {
  Connect({{".github/workflows/ci.yml", R"(name: CI
on: pull_request
jobs:
  lint: {runs-on: self-hosted, steps: [{run: 'true'}]}
  test:
    runs-on: self-hosted
    strategy: {fail-fast: false, matrix: {a: [1, 2, 3, 4], b: [1, 2, 3]}}
    steps: [{if: matrix.a == 2 && matrix.b == 2, run: 'echo FAILED t.py::🎉; false'}]
)"}},
          false);
  for (const char* text : {"one", "two", "<!-- weft:report --> a copy"})
    Control("/comment", {{"number", 1}, {"login", "guest"}, {"body", text}});
  Control("/state", {{"dropAnswers", 1},
                     {"refusals", {{{"status", 403}, {"headers", {{"Retry-After", "2"}}}}, {{"status", 502}}}}});
  PushTopic({{"a", ""}}, "opened");
  Runs(1);
  ASSERT_TRUE(Eventually([&] { return Control("/state")["refusals"].empty(); }));
  StartDaemon();
  const std::string expected =
      "CI / lint (pull_request): success Passed\n"
      "CI / test (pull_request): failure 1 of 12 jobs failed. test (2, 2), new: FAILED t.py::?\n"
      "weft/gate: failure 1 new failure.\n";
  EXPECT_TRUE(Eventually([&] { return Statuses() == expected; })) << Statuses();
  EXPECT_EQ(Said("<!-- weft:report -->"), 1);
  EXPECT_EQ(Said("12 passed, 1 failed"), 1);
  const Json state = Control("/state");
  EXPECT_EQ(state["comments"][2]["body"], "<!-- weft:report --> a copy");
  EXPECT_LE(state["writes"].size(), 8);
}

TEST_F(WithGitHub, AnAppGivesEachJobOnlyWhatItAsksFor) {
  Connect({{".github/workflows/ci.yml", R"(on: push
jobs:
  plain: {runs-on: self-hosted, steps: [{run: 'echo "[${{ github.token }}]"; test ${{ secrets.GITHUB_TOKEN }} = ghs_issued3'}]}
  call: {needs: plain, permissions: {contents: write, issues: write, statuses: read}, uses: ./.github/workflows/inner.yml}
)"},
           {".github/workflows/inner.yml", On("workflow_call", "true", "permissions: write-all")}},
          true);
  Deliver("push", {{"ref", "refs/heads/main"}, {"before", ""}, {"after", Commit(checkout, {{"a", ""}})}});
  EXPECT_EQ(Runs(1), "ci.yml push success");
  EXPECT_THAT(LogOfRun(1), HasSubstr("\n[***]"));
  const Json tokens = Control("/state")["tokens"];
  EXPECT_EQ(DumpJson(tokens.at(2)), R"({"repositories":["r"],"permissions":{"metadata":"read","contents":"read"}})");
  EXPECT_EQ(DumpJson(tokens.at(3)["permissions"]),
            R"({"metadata":"read","contents":"write","issues":"read","statuses":"read"})");
  Finish(Submit(Scripts({"true"}), "repo=o/r"));
  EXPECT_TRUE(Eventually([&] { return Statuses().find("weft/gate: success") != std::string::npos; }));
}

TEST_F(WithGitHub, AMergeWaitsForApprovalAndStopsIfTheHeadMoves) {
  Connect({{".github/workflows/ci.yml", On("pull_request", "test ! -e bad")},
           {".github/weft.yml", "gate: {approvals: 1, merge-method: rebase}"}},
          true);
  const auto review = [](const char* login, const char* state) {
    return Json{{"user", {{"login", login}}}, {"state", state}};
  };
  Control("/state",
          {{"reviews", {review("guest", "APPROVED"), review("other", "APPROVED"), review("other", "DISMISSED")}}});
  PushTopic({{"a", ""}}, "opened");
  Say("> @weft cancel\n```\n@weft cancel\n```\n@weft merge");
  Said("The merge waits for 1 more approval of #1.");
  const std::string judged = PushTopic({{"bad", ""}});
  Said("**Merge failed.** The head of #1 moved");
  Said("Blocked");
  Control(
      "/state",
      {{"reviews", {review("other", "CHANGES_REQUESTED"), review("other", "APPROVED"), review("other", "COMMENTED")}}});
  Say("@weft merge -i");
  EXPECT_EQ(Said("These are ignored"), 1);
  EXPECT_EQ(Said("**Merged.**"), 1);
  EXPECT_EQ(Shell(checkout, "git rev-parse main"), judged);
  EXPECT_EQ(Control("/state")["pulls"]["1"]["method"], "rebase");
}

TEST_F(WithGitHub, CommentsCancelAndRerun) {
  Connect({{".github/workflows/ci.yml", On("pull_request", Reach("running") + "; " + WaitAt("end"))}}, false);
  PushTopic({{"a", ""}}, "opened");
  ASSERT_TRUE(Reached("running"));
  Say("@weft cancel");
  Said("Cancelled 1 run.");
  EXPECT_EQ(Runs(1), "ci.yml pull_request cancelled");
  Open("end");
  Say("@Weft rerun");
  Said("You may merge");
  Say("@weft merge -f");
  Said("needs a reason");

  const Json withdrawn = Write("@weft merge");
  Say("@weft cancel");
  Deliver("issue_comment", withdrawn);
  Said("That merge was cancelled before");
  const Json overtaken = Write("@weft merge");
  Shell(checkout, "git branch -f topic $(git commit-tree topic^{tree} -p topic -m unseen)");
  Deliver("issue_comment", overtaken);
  Said("#1 may have changed since that comment");
}

}  // namespace
}  // namespace weft::testing
