// `weft run`.
#include <csignal>

#include "site/site.h"

namespace weft::testing {
namespace {

using Running = Desk;

constexpr const char* kCheckOutAndList = R"(on: push
jobs:
  j:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: echo "found<$(cat edited new; ls | xargs)>" | xargs
)";

TEST_F(Running, SeesUncommittedEditsAndLeavesTheCheckoutAlone) {
  Commit(checkout, {{"edited", "old\n"},
                    {"removed", ""},
                    {".gitignore", "ignored\n"},
                    {".github/workflows/ci.yml", kCheckOutAndList}});
  Shell(checkout, "echo fresh > edited; echo added > new; rm removed; touch ignored");
  const std::string fingerprint = "find . -type f -printf '%p %T@ %s\\n' | sort | sha256sum";
  const std::string before = Shell(checkout, fingerprint);
  const Finished run = Cli({"run", ".github/workflows/ci.yml", "--verbose", "--json"});
  EXPECT_THAT(run.err, HasSubstr("found<fresh added edited new>"));
  EXPECT_EQ(ParseJson(run.out)["ad_hoc"], true);
  EXPECT_EQ(Shell(checkout, fingerprint), before);
}

TEST_F(Running, ACleanCheckoutsOwnWorkflowIsNotAdHoc) {
  const Outcome outcome = RunWorkflow(Scripts({"test $GITHUB_REF_NAME = main"}));
  EXPECT_EQ(outcome.run["ad_hoc"], false);
  EXPECT_EQ(outcome.run["head_sha"], Shell(checkout, "git rev-parse HEAD"));
}

TEST_F(Running, EndsWithTheFailingStepsLastLinesAndKeepsItsResults) {
  scratch.Write("project/w.yml", Scripts({"echo earlier", "seq 100; exit 3", "echo never"}));
  const Finished run = Cli({"run", "w.yml"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("✗ j failed at \"Run seq 100; exit 3\"\n  82\n"));
  EXPECT_THAT(
      run.out,
      HasSubstr("  100\n  ##[error]Process completed with exit code 3.\n  The whole log: weft logs 1 --local\n"));
  EXPECT_THAT(run.out, ::testing::ContainsRegex("Critical path.*Run 1 failed in [0-9.ms]+: 1 failed\n$"));
  EXPECT_THAT(Cli({"logs", "1", "--local", "--step", "1"}).out, ::testing::EndsWith("##[endgroup]\nearlier\n"));
  EXPECT_THAT(Cli({"status"}).err, HasSubstr("add --local"));
}

TEST_F(Running, SkipsWhatThisMachineCannotTake) {
  const std::string workflow =
      "on: push\njobs: {j: {runs-on: '${{ matrix.on }}', strategy: {matrix: {on: [ubuntu-24.04, gpu]}}}}";
  const Outcome some = RunWorkflow(workflow);
  EXPECT_EQ(some.states, "j (ubuntu-24.04)=success, j (gpu)=skipped");
  EXPECT_THAT(some.log, ::testing::EndsWith("1 passed, 1 skipped (1 for want of a runner)\n"));
  EXPECT_EQ(RunWorkflow(workflow, {}, {"--matrix", "on=gpu"}).status, 2);
  EXPECT_EQ(RunWorkflow(workflow, {}, {"--matrix", "on=gpu", "--labels", "a,gpu"}).states, "j (gpu)=success");
  EXPECT_EQ(RunWorkflow(workflow, {}, {"--matrix", "on=arm"}).log,
            "weft: no leg has on=arm: its values are gpu and ubuntu-24.04\n");
}

TEST_F(Running, AHostedJobHasItsOwnHomeAndGainsNoPrivileges) {
  const std::string workflow = R"yaml(on: push
jobs:
  j:
    runs-on: ubuntu-latest
    steps: [{run: 'echo "home<$HOME> $(grep NoNewPrivs /proc/self/status | tr -d "\t")"'}]
)yaml";
  EXPECT_THAT(Passes(workflow), HasSubstr("/job/_home> NoNewPrivs:1"));
  EXPECT_THAT(Passes(workflow, {}, {"--host"}), HasSubstr(fmt::format("home<{}>", environment["HOME"])));
}

TEST_F(Running, CtrlCRunsCleanUpStepsAndLeavesNothingBehind) {
  scratch.Write("project/w.yml",
                fmt::format("on: push\njobs:\n  j:\n    runs-on: linux\n    steps:\n      - run: {}; sleep 100\n"
                            "      - run: {}\n        if: cancelled()\n  after: {{runs-on: linux, needs: j}}",
                            Reach("started"), Reach("tidied")));
  Child run(Weft({"run", "w.yml", "--json"}));
  ASSERT_TRUE(Reached("started"));
  run.Signal(SIGINT);
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 1);
  EXPECT_EQ(States(ParseJson(finished.out)["jobs"]), "j=cancelled, after=cancelled");
  EXPECT_TRUE(Reached("tidied"));
  EXPECT_FALSE(IsAlive(ReadFile(scratch / "marks/started")));
}

TEST_F(Running, ARunThatWasKilledIsNotTakenUpByTheNext) {
  scratch.Write("project/w.yml", Scripts({Reach("started") + "; sleep 100"}));
  Child first(Weft({"run", "w.yml"}));
  ASSERT_TRUE(Reached("started"));
  Passes(Scripts({"true"}));  // beside it, in a folder of its own
  first.Signal(SIGKILL);
  first.Wait();
  EXPECT_TRUE(Eventually([&] { return !IsAlive(ReadFile(scratch / "marks/started")); }));
  Passes(Scripts({"true"}));
  EXPECT_EQ(ParseJson(Cli({"status", "1", "--local", "--json"}).out)["conclusion"], "cancelled");
}

TEST_F(Running, TakesInputsSecretsAndVariables) {
  scratch.Write("secrets.env",
                "\xEF\xBB\xBF# keys\r\nexport KEY = \"two\\nlines-of-key\" # why\r\nPLAIN=pass#word\r\n");
  environment["FROM_SHELL"] = "shell-secret";
  const std::string log =
      Passes(R"(on: {workflow_dispatch: {inputs: {n: {type: number}, dry: {type: boolean, default: true}}}}
jobs:
  j:
    runs-on: linux
    env: {KEY: "${{ secrets.key }}", REST: "${{ secrets.PLAIN }} ${{ secrets.FROM_SHELL }}"}
    steps:
      - run: |
          test "${#KEY} ${#REST} ${FROM_SHELL-unset}" = "16 22 unset"
          echo "seen<${{ toJSON(inputs.n) }} ${{ inputs.dry }} ${{ toJSON(github.event.inputs.n) }} ${{ vars.V }} $REST>"
)",
             {},
             {"--event", "workflow_dispatch", "--input", "n=07", "--var", "V=a=b", "--secret", "FROM_SHELL",
              "--secret-file", scratch / "secrets.env"});
  EXPECT_THAT(log, HasSubstr("] seen<7 true 7 a=b *** ***>"));
  const Finished refused = Cli({"run", ".github/workflows/ci.yml", "--input", "n=many"});
  EXPECT_EQ(refused.err, "weft: the input 'n' must be a number, not 'many'\n");
  scratch.Write("secrets.env", "A=1\nhunter2\n");
  EXPECT_THAT(Cli({"run", ".github/workflows/ci.yml", "--secret-file", scratch / "secrets.env"}).err,
              ::testing::EndsWith("secrets.env:2:1: this line is not NAME=VALUE\n"));
}

TEST_F(Running, DrawsTheMatrixOnATerminalAndKeepsEscapesOffIt) {
  scratch.Write("project/w.yml", fmt::format(R"(on: push
jobs:
  build:
    runs-on: linux
    strategy: {{fail-fast: false, matrix: {{n: [1, 2, 3]}}}}
    steps:
      - name: Compile
        run: test ${{{{ matrix.n }}}} = 1 || {{ {}; printf '\033]2;hijacked\007oops\n'; exit 1; }}
)",
                                             WaitAt("end")));
  Child tmux({.words = {"tmux", "-D", "-S", scratch / "tmux", "-f", "/dev/null", "-u"},
              .folder = checkout,
              .environment = environment});
  const auto ask = [&](const std::string& words) {
    return Shell(checkout, fmt::format("tmux -u -S {} {}", (scratch / "tmux").string(), words));
  };
  const auto shows = [&](const std::string& text) {
    return Eventually([&] { return ask("capture-pane -p").find(text) != std::string::npos; });
  };
  ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(scratch / "tmux"); }));
  ask(fmt::format("new-session -d -x 100 -y 60 '{} run w.yml --slots 1; cat'", WEFT_PROGRAM));
  EXPECT_TRUE(shows("build  ✓●·  1/3") && shows("Compile")) << ask("capture-pane -p");
  Open("end");
  EXPECT_TRUE(shows("Run 1 failed") && shows("  oops")) << ask("capture-pane -p");
  EXPECT_THAT(ask("capture-pane -p"), Not(HasSubstr("1/3")));
  EXPECT_NE(ask("display -p '#{pane_title}'"), "hijacked");
}

using Guarding = Desk;

TEST_F(Guarding, AJobCannotPushIntoTheUsersCheckout) {
  const Outcome outcome = RunWorkflow(
      "on: push\njobs: {j: {runs-on: linux, steps: [{uses: actions/checkout@v4, with: {fetch-depth: 0}}, {run: git "
      "fetch origin && git push origin HEAD:refs/heads/other}]}}");
  EXPECT_THAT(outcome.log, HasSubstr("weft run never pushes to your checkout"));
  EXPECT_EQ(Shell(checkout, "git branch --format '%(refname)'"), "refs/heads/main");
}

TEST_F(Guarding, ASecretShowsInNoEscapedFormErrorOrArtifactName) {
  const Outcome outcome = RunWorkflow(
      R"yaml(on: push
jobs:
  forms:
    runs-on: linux
    env: {KEY: "${{ secrets.KEY }}"}
    steps:
      - run: |
          printf '%q\n' "$KEY"; export -p | grep KEY=
          node -p 'encodeURIComponent(process.env.KEY) + JSON.stringify(process.env.KEY) + new URLSearchParams({a: process.env.KEY})'
  broken: {runs-on: linux, steps: [{run: "echo ${{ fromJSON(secrets.JSON).a }}"}]}
  named: {runs-on: linux, steps: [{run: touch f}, {uses: actions/upload-artifact@v4, with: {path: f, name: "a-${{ secrets.PLAIN }}"}}]}
)yaml",
      {},
      {"--secret", "KEY=hunter w0rd/'é&$x<!\"", "--secret", R"(JSON={"a": "hunter\q"})", "--secret", "PLAIN=hunter22"});
  EXPECT_EQ(outcome.states, "forms=success, broken=failure, named=failure");
  EXPECT_THAT(outcome.log + DumpJson(outcome.run), Not(HasSubstr("hunter")));
}

TEST_F(Guarding, ALegForArmIsNotRunElsewhereAndDefaultsApplyWhereInputsAlwaysDo) {
  const Outcome outcome = RunWorkflow(R"(on: {workflow_dispatch: {inputs: {n: {default: 7}}}}
jobs:
  arm: {runs-on: ubuntu-24.04-arm, steps: [{run: test $(uname -m) = aarch64}]}
  inputs: {runs-on: linux, steps: [{uses: actions/checkout@v4}, {run: "test ${{ inputs.n }}$GITHUB_ACTION = 7__run"}]}
)");
  EXPECT_EQ(outcome.status, 0) << outcome.log;
}

TEST_F(Guarding, CheckKnowsTheBuiltInActionsAndACallOfItself) {
  Commit(checkout, {{".github/workflows/w.yml",
                     "on: workflow_call\njobs:\n  a: {uses: ./.github/workflows/w.yml}\n  b: {runs-on: x, steps: "
                     "[{uses: actions/checkout@v4, with: {fetch-dept: 0}}, {uses: actions/upload-artifact@v4}]}"}});
  EXPECT_THAT(Cli({"check"}).err,
              ::testing::AllOf(HasSubstr("it is this very file"), HasSubstr("did you mean 'fetch-depth'?"),
                               HasSubstr("needs the input 'path'")));
}

}  // namespace
}  // namespace weft::testing
