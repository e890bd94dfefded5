// Tokens, roles, the audit trail and TLS.
#include <future>

#include "site/site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

class Access : public Site {
 protected:
  int StatusFor(const std::string& token, const std::string& request, const std::string& body = "") const {
    const std::vector<std::string> words = SplitList(request, " ");
    return Send({words[0], "/api/v1" + words[1], {}, body}, token).status;
  }

  // Submits with that token, and returns the log of the run's first job.
  std::string LogOfRun(const std::string& token, const std::string& workflow, const std::string& query) const {
    const int64_t run = ParseJson(Send({"POST", "/api/v1/runs?" + query, {}, workflow}, token).body).at("id");
    Finish(run);
    return Log(Jobs(run)[0]["id"]);
  }

  const std::string uploading =
      "on: push\njobs: {j: {runs-on: linux, steps: [{run: touch f}, {uses: actions/upload-artifact@v4, with: {path: "
      "f}}]}}";
};

TEST_F(Access, EachRoleMayDoItsOwnAndThatOfThoseBelow) {
  StartDaemon();
  Publish("");
  Submit(Scripts({"true"}));
  const std::map<std::string, std::string> least = {{"GET /runs", "read"},
                                                    {"GET /runs/1/timing", "read"},
                                                    {"GET /jobs/1/log", "read"},
                                                    {"GET /runners", "read"},
                                                    {"GET /repos", "read"},
                                                    {"POST /runs", "submit"},
                                                    {"POST /runs/1/cancel", "submit"},
                                                    {"POST /jobs/1/rerun", "submit"},
                                                    {"POST /repos", "admin"},
                                                    {"GET /repos/o/r/variables", "admin"},
                                                    {"PUT /repos/o/r/secrets/A", "admin"},
                                                    {"GET /tokens", "admin"},
                                                    {"POST /tokens", "admin"},
                                                    {"DELETE /tokens/absent", "admin"},
                                                    {"GET /audit", "admin"},
                                                    {"GET /runners/connect", "runner"},
                                                    {"GET /job/artifacts", "job"}};
  const std::map<std::string, std::string> allowed = {
      {"read", "read"}, {"submit", "read submit"}, {"admin", "read submit admin"}, {"runner", "runner"}};
  for (const auto& [role, roles] : allowed) {
    const std::string token = NewToken("my-" + role, role);
    for (const auto& [request, needed] : least) {
      EXPECT_EQ(StatusFor(token, request) != 403, roles.find(needed) != std::string::npos) << role << ": " << request;
      EXPECT_EQ(StatusFor("", request), 401);
    }
  }
}

TEST_F(Access, ATokenForOneRepositorySeesNoOther) {
  StartDaemon();
  AddRunner("r");
  Publish("");
  Cli({"repo", "add", "o/other", "."});
  RunToSuccess(uploading, "repo=o/other");
  RunToSuccess(uploading);
  const std::string token = NewToken("team", "admin", "O/R");
  for (const char* request :
       {"GET /runs/1", "GET /runs/2", "GET /runs/1/jobs", "GET /runs/1/changes", "GET /jobs/1/log", "GET /jobs/2",
        "GET /artifacts/1/zip", "POST /runs/1/rerun", "POST /jobs/1/rerun"}) {
    EXPECT_EQ(StatusFor(token, request), 404) << request;
  }
  for (const char* request : {"GET /runs?repo=o/other", "POST /runs?repo=o/other", "GET /repos/o/other/secrets",
                              "POST /repos", "POST /tokens", "GET /tokens", "GET /audit"}) {
    EXPECT_EQ(StatusFor(token, request), 403) << request;
  }
  EXPECT_EQ(StatusFor(token, "GET /repos/o/r/secrets"), 200);
  EXPECT_THAT(
      LogOfRun(
          token,
          "on: push\njobs: {j: {runs-on: linux, steps: [{uses: actions/checkout@v4, with: {repository: o/other}}]}}",
          ""),
      HasSubstr("o/other is private to its own runs"));
  for (const char* list : {"runs", "repos"}) {
    EXPECT_EQ(ParseJson(Send({.target = fmt::format("/api/v1/{}", list)}, token).body)["total_count"], 1);
  }
}

TEST_F(Access, AnAdHocRunGetsSecretsOnlyFromAnAdmin) {
  StartDaemon();
  AddRunner("r");
  const std::string own = Scripts({"key=${{ secrets.KEY }}; echo \"<${#key} $GITHUB_ACTOR>\""});
  Publish(own);
  SetSecret("KEY", "release-key");
  const std::string token = NewToken("bot", "submit"), query = "repo=o/r&path=ci.yml&actor=chosen";
  EXPECT_THAT(LogOfRun(token, own, query), HasSubstr("\n<11 bot>"));
  EXPECT_THAT(LogOfRun(token, own + "\n# edited", query), HasSubstr("\n<0 bot>"));
  EXPECT_THAT(LogOfRun(Token("admin"), own + "\n# edited", query), HasSubstr("\n<11 chosen>"));
}

TEST_F(Access, AnIdempotencyKeyIsItsTokensOwn) {
  StartDaemon();
  const auto submit = [&](const std::string& token) {
    return ParseJson(Send({"POST", "/api/v1/runs", {{"Idempotency-Key", "k"}}, Scripts({"true"})}, token).body)["id"];
  };
  const std::string other = NewToken("other", "submit");
  EXPECT_EQ(Json::array({submit(Token("admin")), submit(other), submit(other)}), Json::array({1, 2, 2}));
}

TEST_F(Access, ARevokedTokenEndsAtOnceAndForGoodAndNoneIsStoredInTheClear) {
  StartDaemon();
  const std::string reader = NewToken("reader", "read"), machine = NewToken("machine", "runner");
  EXPECT_EQ(Shell(data, fmt::format("grep -rl -e {} -e {} . || true", reader, machine)), "");
  Child& runner = AddRunner("r", {}, machine);
  Submit(Scripts({Reach("started") + "; " + WaitAt("never")}));
  ASSERT_TRUE(Reached("started"));
  auto waiting = std::async(std::launch::async, [&] { return StatusFor(reader, "GET /runs/1?wait=60"); });
  EXPECT_EQ(Cli({"token", "revoke", "reader"}).status, 0);
  EXPECT_EQ(StatusFor(reader, "GET /runs"), 401);
  Cli({"token", "revoke", "machine"});
  EXPECT_THAT(waiting.get(), ::testing::AnyOf(401, 403));
  Finish(1);
  EXPECT_EQ(Jobs(1)[0]["reason"], "The token of the runner 'r' was revoked.");
  EXPECT_EQ(runner.Wait().status, 2);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(ReadFile(scratch / "marks/started")); }));

  const std::string first_admin = Token("admin");
  Cli({"token", "revoke", "admin"});
  StartDaemon();
  for (const std::string& token : {reader, first_admin}) EXPECT_EQ(StatusFor(token, "GET /runs"), 401);
  EXPECT_EQ(Get("/tokens")["total_count"], 2);
}

TEST_F(Access, ARunnerGetsItsOwnRepositorysJobsAndCannotPassForAnother) {
  StartDaemon();
  Publish("");
  const std::string token = NewToken("team", "runner", "o/r");
  AddRunner("theirs", {}, token);
  Submit(Scripts({Reach("started") + "; " + WaitAt("go")}));
  RunToSuccess(Scripts({"true"}), "repo=o/r");
  EXPECT_EQ(States(Jobs(1)), "j=queued");
  AddRunner("shared");
  ASSERT_TRUE(Reached("started"));
  runners.erase("shared");
  ASSERT_TRUE(Eventually([&] { return Get("/runners")["runners"][0]["status"] == "offline"; }));
  EXPECT_THAT(Execute(Weft({"runner", "--name", "shared"}, {{"WEFT_TOKEN", token}})).err,
              HasSubstr("has jobs under another token"));
}

TEST_F(Access, AJobsTokenReachesItsOwnDataWhileItRuns) {
  StartDaemon();
  AddRunner("r");
  Publish("", {{"a/action.yml", "runs: {using: node20, main: a.js}"},
               {"a/a.js", fmt::format("require('fs').writeFileSync('{}', process.env.ACTIONS_RUNTIME_TOKEN)",
                                      (scratch / "token").string())}});
  RunToSuccess(uploading);
  Submit(fmt::format("on: push\njobs: {{j: {{runs-on: linux, steps: [{{uses: actions/checkout@v4}}, {{uses: ./a}}, "
                     "{{run: '{}; {}'}}]}}}}",
                     Reach("started"), WaitAt("go")),
         "repo=o/r");
  ASSERT_TRUE(Reached("started"));
  const std::string token = ReadFile(scratch / "token");
  EXPECT_EQ(StatusFor(token, "GET /job/artifacts"), 200);
  for (const char* request : {"GET /job/artifacts?run_id=1", "GET /job/artifacts/1", "GET /runs", "GET /jobs/1/log",
                              "GET /runners/connect"}) {
    EXPECT_EQ(StatusFor(token, request), 403) << request;
  }
  Open("go");
  Finish(2);
  EXPECT_EQ(StatusFor(token, "GET /job/artifacts"), 403);
}

TEST_F(Access, TheTrailSaysWhoDidWhatAndSurvivesAKill) {
  StartDaemon();
  Publish("");
  SetSecret("KEY", "release-key");
  StatusFor("guess", "GET /runs");
  StatusFor(NewToken("viewer", "read"), "POST /runs/1/cancel");
  StatusFor(NewToken("bot", "submit"), "POST /runs?repo=o/r", Scripts({"true"}));
  Submit(Scripts({"true"}));
  StartDaemon();
  std::vector<std::string> trail;
  for (const Json& entry : Get("/audit").at("entries").get<std::vector<Json>>()) {
    trail.push_back(fmt::format("{}|{}|{}", entry["token"].get<std::string>(), entry["action"].get<std::string>(),
                                entry["outcome"].get<std::string>()));
    EXPECT_EQ(entry["address"], "127.0.0.1");
  }
  EXPECT_THAT(trail, ::testing::IsSupersetOf(
                         {"bot|POST /api/v1/runs?repo=o%2Fr|201 run 1", "viewer|POST /api/v1/runs/1/cancel|403",
                          "|GET /api/v1/runs|401 an unknown token", "admin|PUT /api/v1/repos/o/r/secrets/KEY|204",
                          "admin|POST /api/v1/repos|201 o/r"}));
  EXPECT_THAT(trail.at(0), HasSubstr("admin|POST /api/v1/runs|"));
  EXPECT_THAT(Cli({"audit", "--token", "bot"}).out, ::testing::AllOf(HasSubstr("201 run 1"), Not(HasSubstr("admin"))));
}

TEST_F(Access, WrongTokensAreThrottledAndRightOnesAreNot) {
  StartDaemon("max_failed_logins: 3");
  for (int i = 0; i < 3; ++i) EXPECT_EQ(StatusFor("guess", "GET /runs"), 401);
  const net::Reply reply = Send({.target = "/api/v1/runs"}, "guess");
  EXPECT_EQ(reply.status, 429);
  EXPECT_THAT(reply.body, HasSubstr("'max_failed_logins'"));
  EXPECT_EQ(StatusFor(Token("admin"), "GET /runs"), 200);
}

TEST_F(Access, ASelfSignedCertificateIsTrustedByItsPinAloneAndByJobs) {
  StartDaemon("", {"--tls"});
  EXPECT_THAT(daemon->err(), HasSubstr("WEFT_PIN=" + pin));
  for (const std::string& wrong : {std::string(), "sha256:" + std::string(64, '0')}) {
    for (const char* command : {"status", "runner"}) {
      const Finished refused = Execute(Weft({command}, {{"WEFT_PIN", wrong}}));
      EXPECT_EQ(refused.status, 2);
      EXPECT_THAT(refused.err, HasSubstr("WEFT_PIN"));
    }
  }
  AddRunner("r");
  Publish("", {{"client/action.yml", "inputs: {task: {}}\nruns: {using: node20, main: main.js}"},
               {"client/main.js", fmt::format("require('{}/tests/e2e/toolkit_action.js')", WEFT_SOURCE_DIR)}});
  const std::string first_pin = pin;
  StartDaemon("", {"--tls"});
  EXPECT_EQ(pin, first_pin);
  EXPECT_THAT(
      RunToSuccess("on: push\njobs: {j: {runs-on: linux, steps: [{uses: actions/checkout@v4}, {run: echo small | "
                   "tee big small}, {uses: ./client, with: {task: cache}}]}}",
                   "repo=o/r"),
      HasSubstr("\ncache works\n"));
}

TEST_F(Access, ACommitOnNoBranchGetsNeitherSecretsNorPrivateSubmodules) {
  StartDaemon();
  AddRunner("r");
  const std::string own =
      "on: push\njobs: {j: {runs-on: linux, steps: [{run: 'key=${{ secrets.KEY }}; echo \"<${#key}>\"'}, {uses: "
      "actions/checkout@v4, with: {submodules: true}}]}}";
  Publish(own);
  SetSecret("KEY", "release-key");
  const std::string published = Shell(checkout, "git rev-parse HEAD"), token = NewToken("bot", "submit");
  Commit(scratch / "private", {{"file", ""}});
  Shell(checkout,
        "git commit -q --allow-empty -m later; git checkout -q --detach; git -c protocol.file.allow=always submodule "
        "add -q ../private; git commit -qm stranger; git update-ref refs/pull/1/head HEAD; git checkout -qf main");
  EXPECT_THAT(LogOfRun(token, own, "repo=o/r&path=ci.yml&ref=refs/pull/1/head"),
              ::testing::AllOf(HasSubstr("\n<0>"), HasSubstr("an admin has to submit this run")));
  EXPECT_THAT(LogOfRun(token, own, "repo=o/r&path=ci.yml&sha=" + published), HasSubstr("\n<11>"));
}

TEST_F(Access, ATokenIsRevokedByItsValueTooAndNoValueEntersTheTrail) {
  StartDaemon();
  const std::string token = NewToken("leaked", "read");
  EXPECT_EQ(Cli({"token", "revoke", token}).out, "Revoked the token 'leaked'\n");
  Request("PUT", "/repos/o/r/secrets/KEY=hunter2");
  Request("POST", "/runs?input.password=hunter2");
  EXPECT_THAT(DumpJson(Get("/audit")), ::testing::AllOf(Not(HasSubstr(token)), Not(HasSubstr("hunter"))));
}

}  // namespace
}  // namespace weft::testing
