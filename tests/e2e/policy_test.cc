// The policy file, and the commands that say where time goes and why a job failed.
#include "site/site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

using ::testing::AllOf;

class Policing : public Site {
 protected:
  static std::string Pipeline(const std::string& build, const std::string& test) {
    return fmt::format(R"(on: push
jobs:
  build:
    runs-on: cpu
    strategy: {{fail-fast: false, matrix: {{py: [a, b, c]}}}}
    outputs: {{wheel: "${{{{ matrix.py }}}}.whl"}}
    steps:
      - {{name: Compile, run: 'echo ${{{{ matrix.py }}}} > f; {}'}}
      - {{uses: actions/upload-artifact@v4, with: {{name: "${{{{ matrix.py }}}}", path: f}}}}
  test:
    runs-on: big
    needs: build
    strategy: {{fail-fast: false, matrix: {{py: [a, b, c]}}}}
    steps:
      - uses: actions/checkout@v4
      - {{uses: actions/download-artifact@v4, with: {{name: "${{{{ matrix.py }}}}"}}}}
      - run: '{}'
      - {{uses: actions/upload-artifact@v4, with: {{name: "log-${{{{ matrix.py }}}}", path: f}}, if: always()}}
)",
                       build, test);
  }

  void StartPools() {
    StartDaemon();
    AddRunner("builder", {"--labels", "cpu", "--slots", "1"});
    AddRunner("tester", {"--labels", "big", "--slots", "1"});
  }

  Json RunOwn(const std::string& workflow, Files files = {}) {
    Publish(workflow, std::move(files));
    return Finish(Submit(workflow, "repo=o/r&path=ci.yml"));
  }
};

TEST_F(Policing, CheckComparesThePolicyWithTheWorkflows) {
  Commit(checkout, {{".github/workflows/ci.yml", Pipeline("true", "true")}, {".github/weft.yml", R"(jobs:
  ci.yml/tset: {retries: 1}
  ci.yml/test:
    needs-leg: {build: [py, cuda], lint: [py]}
  "ci.yml/*": {needs-leg: {build: py}}
unstable: [test]
)"}});
  const Finished checked = Cli({"check"});
  EXPECT_EQ(checked.status, 2);
  EXPECT_THAT(checked.err, AllOf(HasSubstr("weft.yml:2:3: 'ci.yml/tset' matches no job; did you mean 'ci.yml/test'?"),
                                 HasSubstr("weft.yml:4:29: 'build' has no axis 'cuda'; it has py"),
                                 HasSubstr("weft.yml:4:36: 'test' does not need 'lint'"),
                                 HasSubstr("weft.yml:6:12: 'test' matches no job; did you mean 'ci.yml/test'?"),
                                 Not(HasSubstr("weft.yml:5"))));
  scratch.Write("project/.github/weft.yml", "jobs: {'*': {memory: 16, gpus: 0.5}}");
  EXPECT_THAT(Cli({"check", ".github/weft.yml"}).err, AllOf(HasSubstr("with its unit"), HasSubstr("whole number")));
  EXPECT_THAT(Cli({"run", ".github/workflows/ci.yml"}).err, HasSubstr(".github/weft.yml:1:"));
  scratch.Write("project/.github/workflows/genai.yml", Pipeline("true", "true"));
  scratch.Write("project/.github/weft.yml", ReadFile(Path(WEFT_SOURCE_DIR) / "configs/weft.yml"));
  EXPECT_EQ(Cli({"check"}).err, "");
}

TEST_F(Policing, TheAdvisedLinesPairTheLegsAsSimulated) {
  StartPools();
  const std::string workflow = Pipeline("sleep 0.3", "sleep 0.3; echo \"<${{ needs.build.outputs.wheel }}>\"");
  RunOwn(workflow);
  EXPECT_THAT(Cli({"timing", "1"}).out,
              AllOf(HasSubstr("needs-leg would have saved"), HasSubstr("\n      build: [py]\n")));
  const Json report = ParseJson(Cli({"simulate", "1", "--needs-leg", "--slots", "big=8", "--json"}).out);
  EXPECT_LT(report["what_if"]["wall_ms"], report["baseline"]["wall_ms"]);
  EXPECT_EQ(report["what_if"]["pools"][0]["slots"], 8);
  scratch.Write("times.json", Cli({"timing", "1", "--json"}).out);
  EXPECT_EQ(ParseJson(Cli({"simulate", ".github/workflows/ci.yml", "--times", scratch / "times.json", "--slots",
                           "big=1", "--slots", "cpu=1", "--json"})
                          .out)["baseline"],
            report["baseline"]);

  Publish(workflow, {{".github/weft.yml", Get("/runs/1/timing")["advice"]["policy"]}});
  const Json run = ParseJson(Request("POST", "/runs?repo=o/r&path=ci.yml", workflow).body);
  EXPECT_GT(run["estimated_completed_at"], run["created_at"]);
  EXPECT_EQ(Finish(2)["conclusion"], "success");
  const Json jobs = Jobs(2);
  for (int leg = 0; leg < 3; ++leg) {
    EXPECT_EQ(jobs[3 + leg]["waited_for"], jobs[leg]["id"]);
    EXPECT_THAT(Log(jobs[3 + leg]["id"]), HasSubstr(fmt::format("\n<{}.whl>", "abc"[leg])));
  }
  EXPECT_TRUE(Get("/runs/2/timing")["advice"].is_null());
}

TEST_F(Policing, TwoRunsAreComparedByJobAndStep) {
  StartPools();
  RunOwn(Pipeline("true", "true"));
  RunOwn(Pipeline("test ${{ matrix.py }} != b || sleep 2", "test ${{ matrix.py }} != c"));
  const Json comparison = ParseJson(Cli({"timing", "2", "--vs", "1", "--json"}).out);
  EXPECT_EQ(comparison["jobs"][0]["job"], "build (b)");
  EXPECT_EQ(comparison["steps"][0]["step"], "Compile");
  EXPECT_THAT(Cli({"timing", "2", "--vs", "1"}).out, HasSubstr("did not pass in both: test (c)."));
}

TEST_F(Policing, AFailedLegIsReproducedWithItsCommitAndArtifactsAndChangesNothing) {
  StartPools();
  RunOwn(Pipeline("true", "echo \"::debug::$(cat version f | xargs) ${{ secrets.KEY }}\"; test $(cat f) != b"),
         {{"version", "old\n"}});
  Commit(checkout, {{"version", "new\n"}});
  const std::string job = DumpJson(Jobs(1)[4]["id"]);
  const Json artifacts = Get("/runs/1/artifacts");
  const Finished again = Cli({"reproduce", job, "--debug", "--secret", "KEY=mine", "--json"});
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.err, HasSubstr("##[debug]old b ***"));
  EXPECT_EQ(Shell(ParseJson(again.out)["workspace"].get<std::string>(), "cat version f | xargs"), "old b");
  EXPECT_EQ(Get("/runs/1/artifacts"), artifacts);
  const std::string token = ParseJson(Request("POST", "/jobs/" + job + "/reproduction").body)["token"];
  EXPECT_EQ(Send({"DELETE", "/api/v1/job/artifacts?name=b"}, token).status, 403);

  EXPECT_THAT(Log(std::stoi(job)), Not(HasSubstr("##[debug]")));
  EXPECT_THAT(Cli({"rerun", "1", "--failed", "--debug", "--wait", "-v"}).err,
              AllOf(HasSubstr("##[debug]old b"), Not(HasSubstr("[build (a)]"))));
}

TEST_F(Policing, ALegOfALocalRunIsReproducedToo) {
  const Outcome outcome =
      RunWorkflow(Pipeline("true", "cat version f"), {{"version", "one\n"}}, {"--labels", "cpu,big"});
  EXPECT_THAT(Cli({"reproduce", DumpJson(outcome.run["jobs"][5]["id"]), "--local"}).err, HasSubstr("\none\nc\n"));
}

TEST_F(Policing, ARunnerWhoseFailuresPassElsewhereIsFlaggedAndCanBeDrained) {
  StartDaemon();
  AddRunner("bad", {"--slots", "4"});
  AddRunner("good", {"--slots", "1"});
  for (int run = 0; run < 2; ++run) {
    Publish("", {{".github/weft.yml", "jobs: {'*': {retries: 1}}"}});
    Cli({"runners", "drain", "good"});
    const int64_t id = Submit(Scripts({WaitAt(std::to_string(run)) + "; test $RUNNER_NAME = good"}), "repo=o/r");
    EXPECT_EQ(Cli({"runners", "resume", "good"}).out, "'good' takes jobs again\n");
    Open(std::to_string(run));
    EXPECT_EQ(Finish(id)["conclusion"], "success");
  }
  EXPECT_EQ(States(Get("/runs/2/jobs?filter=all")["jobs"]), "j=failure, j=success");
  EXPECT_THAT(Cli({"runners"}).out,
              AllOf(HasSubstr("'bad' is suspect: 2 of its last 2 jobs failed here"), Not(HasSubstr("'good' is"))));
  for (const char* name : {"bad", "good"}) Cli({"runners", "drain", name});
  StartDaemon();
  Submit(Scripts({"true"}));
  EXPECT_TRUE(Eventually([&] {
    return Cli({"status", "3"}).out.find("an admin has drained it") != std::string::npos;
  }));
  EXPECT_THAT(Cli({"cancel", "3", "--job", "5"}).out, HasSubstr("Job 5 is cancelled"));
  EXPECT_THAT(Cli({"runners", "drain", "goof"}).err, HasSubstr("did you mean 'good'?"));
}

TEST_F(Policing, AJobGetsItsOwnGpusWithinThoseThatItsRunnerInherited) {
  StartDaemon("pools: {lab: {runners: [r]}}");
  environment["CUDA_VISIBLE_DEVICES"] = "3,5,7";
  AddRunner("r", {});
  EXPECT_EQ(RunOwn("on: push\njobs:\n  two:\n    runs-on: {group: lab}\n    steps:\n      - run: test "
                   "$CUDA_VISIBLE_DEVICES/$ROCR_VISIBLE_DEVICES = 3,5/3,5",
                   {{".github/weft.yml", "jobs: {ci.yml/two: {gpus: 2}}"}})["conclusion"],
            "success");
  EXPECT_EQ(Jobs(1)[0]["gpus"], Json::array({"3", "5"}));
  EXPECT_EQ(Get("/runners")["runners"][0]["slots"], 3);
}

TEST_F(Policing, AStepRecordsItsTimeMemoryAndFatalSignal) {
  const Outcome outcome =
      RunWorkflow(Scripts({"node -e 'Buffer.alloc(3e8, 1); while (process.cpuUsage().user < 2e5);'; true",
                           "ulimit -c 0; sh -c 'kill -SEGV $$'; true"}));
  const Json steps = outcome.run["jobs"][0]["steps"];
  EXPECT_GE(steps[0]["cpu_ms"], 200);
  EXPECT_GE(steps[0]["peak_memory_bytes"], 3e8);
  EXPECT_EQ(steps[1]["signal"], "SIGSEGV");
  EXPECT_THAT(Cli({"status", "1", "--local"}).out, HasSubstr(": SIGSEGV"));
}

}  // namespace
}  // namespace weft::testing
