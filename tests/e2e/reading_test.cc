// check, plan and eval.
#include "site/site.h"

namespace weft::testing {
namespace {

using Reading = Desk;

TEST_F(Reading, CheckGoesThroughEveryFileAndExitsByErrorsAlone) {
  scratch.Write("project/.github/workflows/trap.yml", "on: push\nenv: {V: 3.10}\njobs: {a: {runs-on: x}}\n");
  EXPECT_EQ(Cli({"check"}).status, 0);
  scratch.Write("project/bad.yml", "on: push\njobs:\n  a:\n    run-on: x\n");
  const Finished checked = Cli({"check", "bad.yml", "absent.yml", ".github/workflows"});
  EXPECT_EQ(checked.status, 2);
  EXPECT_EQ(checked.out, "3 files: 2 errors, 1 warning\n");
  EXPECT_THAT(checked.err, HasSubstr("bad.yml:4:5: a job with steps has no key 'run-on'; did you mean 'runs-on'?\n"
                                     "    4 |     run-on: x\n"
                                     "      |     ^\n"
                                     "weft: cannot read absent.yml: No such file or directory\n"));
}

TEST_F(Reading, CheckLooksIntoCalledWorkflowsThatAreAtHand) {
  const std::string caller = "on: push\njobs:\n  a:\n    uses: ./.github/workflows/in.yml\n    with: {shard: 1}\n";
  scratch.Write("project/ci.yml", caller);
  EXPECT_EQ(Cli({"check", "ci.yml"}).status, 0);
  Commit(checkout, {{".github/workflows/in.yml",
                     "on: {workflow_call: {inputs: {shards: {type: number}}}}\njobs: {b: {runs-on: x}}"}});
  EXPECT_THAT(Cli({"check", "ci.yml"}).err,
              HasSubstr("ci.yml:5:12: the workflow has no input 'shard'; did you mean 'shards'?"));
}

TEST_F(Reading, PlanCountsLegsByPool) {
  scratch.Write("project/w.yml", R"(on: push
jobs:
  build: {runs-on: "${{ matrix.arch }}", strategy: {matrix: {arch: [x86, arm], cc: [gcc, clang], exclude: [{arch: arm, cc: gcc}]}}}
  test: {runs-on: gpu, needs: build, strategy: {matrix: "${{ fromJSON(needs.build.outputs.m) }}"}}
)");
  EXPECT_EQ(Cli({"plan", "w.yml"}).out, R"(Job                 Runs on                           Needs
build (x86, gcc)    x86
build (x86, clang)  x86
build (arm, clang)  arm
test                (its matrix is made at run time)  build

Pool  Legs
arm      1
x86      2

3 legs of 2 jobs, and more from 1 at run time
)");
  EXPECT_EQ(DumpJson(ParseJson(Cli({"plan", "w.yml", "--json"}).out)["jobs"][0]["legs"][2]),
            R"json({"name":"build (arm, clang)","matrix":{"arch":"arm","cc":"clang"},"runs_on":["arm"]})json");
}

TEST_F(Reading, EvalKnowsJustTheGivenContexts) {
  scratch.Write("project/c.json", "\xEF\xBB\xBF{\"matrix\": {\"n\": [1, 2]}}");
  EXPECT_EQ(Cli({"eval", "--context", "c.json", "--", "matrix.n"}).out, "[1,2]\n");
  EXPECT_EQ(Cli({"eval", "--", "${{ -1 < 0 }}"}).out, "true\n");
  EXPECT_EQ(Cli({"eval", "--", ""}).out, "null\n");
  EXPECT_EQ(Cli({"eval", "--context", "c.json", "--", "github.ref"}).status, 2);
}

TEST_F(Reading, AMistypedCommandLineGetsASuggestion) {
  EXPECT_EQ(Cli({"stauts"}).err, "weft: `weft` has no command 'stauts'; did you mean 'status'? (see `weft --help`)\n");
  EXPECT_THAT(Cli({"run", "w.yml", "--label", "gpu"}).err,
              HasSubstr("`weft run` has no flag '--label'; did you mean '--labels'?"));
  EXPECT_EQ(Cli({"plan"}).status, 2);
}

TEST_F(Reading, TheProjectsOwnFilesAreSound) {
  const std::string root = WEFT_SOURCE_DIR;
  EXPECT_EQ(Cli({"check", root + "/configs/demo.yml", root + "/.github/workflows"}).out,
            "2 files: 0 errors, 0 warnings\n");
  const Finished demo = Cli({"run", root + "/configs/demo.yml", "--config", root + "/configs/settings.yml",
                             "--runner-config", root + "/configs/runner.yml"});
  EXPECT_EQ(demo.status, 0) << demo.out << demo.err;
  EXPECT_THAT(demo.out, HasSubstr("jobs skipped. No runner has the label 'gpu'."));
}

}  // namespace
}  // namespace weft::testing
