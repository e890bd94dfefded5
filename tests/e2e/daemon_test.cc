// The commands that talk to a daemon, and what daemon and runners do when the other goes away.
#include <csignal>

#include "site/site.h"

namespace weft::testing {
namespace {

using Serving = Site;

TEST_F(Serving, AMatrixSpreadsOverPoolsAndItsTimeIsAccountedFor) {
  StartDaemon();
  AddRunner("x86", {"--labels", "big", "--slots", "2"});
  AddRunner("gpu", {"--labels", "gpu", "--gpus", "4,5,6,7", "--slots", "2"});
  Publish(R"(on: push
jobs:
  build: {runs-on: big, strategy: {matrix: {cc: [gcc, clang]}}, steps: [{run: 'test -z "${ROCR_VISIBLE_DEVICES-}"'}]}
  test: {runs-on: [self-hosted, gpu], needs: build, strategy: {matrix: {n: [1, 2]}}, steps: [{run: 'echo "gpus<$CUDA_VISIBLE_DEVICES>"'}]}
)");
  const Finished submitted = Cli({"submit", ".github/workflows/ci.yml", "--wait", "--verbose"});
  EXPECT_EQ(submitted.status, 0) << submitted.err;
  EXPECT_THAT(submitted.err, HasSubstr("[test (1)] gpus<4,5>"));
  EXPECT_EQ(Get("/runs/1")["head_branch"], "main");
  for (const Json& job : Jobs(1)) EXPECT_EQ(job["runner_name"], job["key"] == "build" ? "x86" : "gpu");
  const Json timing = ParseJson(Cli({"timing", "1", "--json"}).out);
  EXPECT_EQ(timing, Get("/runs/1/timing"));
  EXPECT_EQ(timing["critical_path"].size(), 2);
  EXPECT_EQ(Cli({"timing", "1", "--csv"}).out, Request("GET", "/runs/1/timing?format=csv").body);
  EXPECT_THAT(Cli({"runners"}).out,
              ::testing::ContainsRegex("gpu +online +0/2 +gpu, cores-.*, gpus-4, self-hosted, linux, "));
}

TEST_F(Serving, SubmitRefusesACommitThatTheDaemonCannotFetch) {
  StartDaemon();
  Commit(scratch / "origin", {{"w.yml", Scripts({"true"})}});
  Shell(scratch.path(), "git clone -q origin project");
  Cli({"repo", "add", "o/r", scratch / "origin"});
  EXPECT_THAT(Cli({"submit", "w.yml"}).out, HasSubstr("Submitted run 1: w.yml of o/r at "));
  Commit(checkout, {{"unpushed", ""}});
  const Finished refused = Cli({"submit", "w.yml"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("push it first"));
}

TEST_F(Serving, FailedJobsRunAgainAndAWaitingRunCancels) {
  StartDaemon();
  AddRunner("r");
  Submit(R"(on: push
jobs:
  steady: {runs-on: linux}
  flaky: {runs-on: linux, steps: [{run: test $GITHUB_RUN_ATTEMPT = 2}]}
  after: {runs-on: linux, needs: [steady, flaky]}
)");
  Finish(1);
  EXPECT_THAT(Cli({"status", "1"}).out, HasSubstr("It needs 'flaky', which failed."));
  EXPECT_EQ(Cli({"rerun", "1", "--failed", "--wait"}).status, 0);
  EXPECT_EQ(States(Get("/runs/1/jobs?filter=all")["jobs"]),
            "steady=success, flaky=failure, flaky=success, after=skipped, after=success");
  Submit("on: push\njobs: {j: {runs-on: absent}}");
  EXPECT_EQ(Request("POST", "/runs/2/rerun").status, 409);
  EXPECT_EQ(Cli({"cancel", "2"}).out, "Run 2 is cancelled\n");
}

TEST_F(Serving, SecretsAreSealedScopedAndNeverReturned) {
  StartDaemon();
  AddRunner("r");
  Publish("");
  const auto set = [&](const std::string& value, std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--repo", "o/r"});
    Command command = Weft(arguments);
    command.input = value;
    EXPECT_EQ(Execute(command).err, "");
  };
  set("everyday-key\n", {"secret", "set", "key"});
  set("release-key\r\n", {"secret", "set", "KEY", "--env", "release"});
  set("", {"variable", "set", "REGION", "north"});
  const std::string log = RunToSuccess(R"(on: push
jobs:
  j:
    runs-on: linux
    strategy: {matrix: {env: ['', Release]}}
    environment: ${{ matrix.env }}
    env: {KEY: "${{ secrets.KEY }}"}
    steps: [{run: 'echo "<$KEY ${#KEY} ${{ vars.region }} $(printf %s "$KEY" | base64)>"'}]
)",
                                       "repo=o/r");
  EXPECT_THAT(log, HasSubstr("\n<*** 12 north ***>\n"));
  EXPECT_THAT(log, HasSubstr("\n<*** 11 north ***>\n"));
  EXPECT_THAT(Cli({"secret", "list", "--repo", "o/r", "--json"}).out, Not(HasSubstr("-key")));
  EXPECT_EQ(Shell(scratch.path(), "grep -rle everyday-key -e release-key data r || true"), "");
  EXPECT_EQ(Cli({"secret", "remove", "key", "--repo", "o/r"}).status, 0);
  EXPECT_EQ(Get("/repos/o/r/secrets")["total_count"], 1);
}

TEST_F(Serving, WhatIsMissingOrTakenGetsOneSentence) {
  const auto refusal = [&](const std::vector<std::string>& arguments, const Variables& more = {}) {
    const Finished finished = Execute(Weft(arguments, more));
    EXPECT_EQ(finished.status, 2);
    EXPECT_EQ(std::ranges::count(finished.err, '\n'), 1) << finished.err;
    return finished.err;
  };
  EXPECT_THAT(refusal({"status"}), HasSubstr("start one with `weft serve`"));
  EXPECT_THAT(refusal({"status"}, {{"WEFT_URL", "http://127.0.0.1:1"}, {"WEFT_TOKEN", "t"}}),
              HasSubstr("start the daemon with `weft serve`"));
  StartDaemon();
  EXPECT_THAT(refusal({"status"}, {{"WEFT_TOKEN", "wrong"}}), HasSubstr("set WEFT_TOKEN to what admin.token holds"));
  EXPECT_THAT(refusal({"runner"}), HasSubstr("set WEFT_TOKEN to what runner.token holds"));
  EXPECT_THAT(refusal({"serve", "--data", scratch / "data"}), HasSubstr("choose another with --data"));
  EXPECT_THAT(refusal({"serve", "--listen", url.substr(7)}), HasSubstr("in use"));
  AddRunner("r");
  EXPECT_THAT(refusal({"runner", "--name", "r"}, {{"WEFT_TOKEN", Token("runner")}}),
              HasSubstr("another runner named 'r' is online"));
  EXPECT_THAT(Cli({"serve", "--config", scratch.Write("s.yml", "runner_timeout: 5")}).err,
              HasSubstr("s.yml:1:1: the settings file has no key 'runner_timeout'; did you mean"));
}

TEST_F(Serving, WithDefaultsEverythingFindsEverything) {
  Child own(Weft({"serve", "--listen", "127.0.0.1:0", "--slots", "1"}));
  ASSERT_TRUE(Eventually([&] { return !own.out().empty(); }));
  const Child runner(Weft({"runner", "--name", "second", "--labels", "gpu"}));
  scratch.Write("project/w.yml", "on: push\njobs: {a: {runs-on: ubuntu-latest}, b: {runs-on: gpu}}");
  EXPECT_EQ(Cli({"submit", "w.yml", "--wait"}).status, 0);
  own.Signal(SIGTERM);
  EXPECT_EQ(own.Wait().status, 0);
}

TEST_F(Serving, AJobOutlastsItsDaemonWithItsLogWhole) {
  StartDaemon("runner_timeout_seconds: 1");
  AddRunner("r");
  Submit(fmt::format(
      "on: push\njobs:\n  j:\n    runs-on: linux\n    steps:\n      - run: {}; seq 50000; {}; seq 50001 100000 | tee "
      "f; {}\n"
      "      - {{uses: actions/upload-artifact@v4, with: {{path: f}}}}\n  next: {{runs-on: linux, needs: j}}",
      Reach("started"), WaitAt("down"), Reach("written")));
  ASSERT_TRUE(Reached("started"));
  KillDaemon();
  Open("down");
  ASSERT_TRUE(Reached("written"));
  Shell(checkout, "sleep 1.5");  // longer than the runner's time-out
  StartDaemon("runner_timeout_seconds: 10");
  Finish(1);
  EXPECT_EQ(States(Jobs(1)), "j=success, next=success");
  EXPECT_TRUE(Log(1, "step=1").ends_with("##[endgroup]\n" + Shell(checkout, "seq 100000") + "\n"));
  EXPECT_EQ(Shell(scratch.path(), "wc -l < marks/started"), "1");
}

TEST_F(Serving, AKilledRunnersJobDiesAndFailsByName) {
  StartDaemon("runner_timeout_seconds: 2");
  Child& runner = AddRunner("doomed");
  Submit(Scripts({fmt::format("setsid sh -c '{}; exec sleep 100' & sleep 100", Reach("child"))}));
  ASSERT_TRUE(Reached("child"));
  runner.Signal(SIGKILL);
  EXPECT_EQ(Finish(1)["conclusion"], "failure");
  EXPECT_THAT(Jobs(1)[0]["reason"].get<std::string>(), HasSubstr("The runner 'doomed' was lost"));
  EXPECT_EQ(Get("/runners")["runners"][0]["status"], "offline");
  EXPECT_TRUE(Eventually([&] { return !IsAlive(ReadFile(scratch / "marks/child")); }));
}

TEST_F(Serving, OneSignalDrainsARunnerAndASecondStopsIt) {
  StartDaemon();
  Child& runner = AddRunner("r");
  Submit(Scripts({Reach("a") + "; " + WaitAt("a")}));
  Submit(Scripts({Reach("b") + "; " + WaitAt("never")}));
  ASSERT_TRUE(Reached("a") && Reached("b"));
  runner.Signal(SIGTERM);
  ASSERT_TRUE(Eventually([&] { return runner.err().find("finishing 2 jobs") != std::string::npos; }));
  Submit(Scripts({"true"}));
  Open("a");
  EXPECT_EQ(Finish(1)["conclusion"], "success");
  runner.Signal(SIGTERM);
  EXPECT_EQ(runner.Wait().status, 0);
  EXPECT_EQ(Jobs(2)[0]["reason"], "The runner 'r' was stopped while it ran this job.");
  EXPECT_EQ(States(Jobs(3)), "j=queued");
}

}  // namespace
}  // namespace weft::testing
