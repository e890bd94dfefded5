#include <gmock/gmock.h>

#include "support/errors.h"
#include "weft/workflow/action.h"
#include "weft/workflow/evaluate.h"
#include "weft/workflow/inputs.h"
#include "workflow/reading.h"

namespace weft::workflow {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

WorkflowPtr Valid(std::string_view text) {
  Diagnostics diagnostics;
  WorkflowPtr workflow = ReadWorkflow("w.yml", text, diagnostics);
  diagnostics.ThrowIfErrors();
  return workflow;
}

TEST(Workflows, ReportEveryFaultInOnePass) {
  EXPECT_THAT(Findings(R"(on: [psuh]
jobs:
  build:
    run-on: linux
    timeout-minutes: soon
    steps:
      - runn: make
      - uses: actions/checkout
        shell: bash
      - run: |
          echo ok
          echo ${{ matrx.os }}
  test:
    needs: biuld
    runs-on: linux
    if: secrets.KEY != ''
)"),
              ElementsAre(HasSubstr("not 'psuh'; did you mean 'push'?"),
                          "4:5: a job with steps has no key 'run-on'; did you mean 'runs-on'?",
                          "5:22: 'timeout-minutes' must be a number, not 'soon'",
                          "7:9: a step that runs a script has no key 'runn'; did you mean 'run'?",
                          "8:15: 'uses' cannot name 'actions/checkout'; add a version, as in 'actions/checkout@v1'",
                          "9:9: a step that uses an action has no key 'shell'; that is for a step that runs a script",
                          "12:20: unknown context 'matrx'; did you mean 'matrix'?",
                          "14:12: 'test' needs 'biuld', which is no job of this file; did you mean 'build'?",
                          "16:9: the context 'secrets' cannot be read here; only github, inputs, vars and needs can"));
}

TEST(Workflows, SpellOutACycle) {
  EXPECT_THAT(
      Findings(
          "on: push\njobs:\n  a: {runs-on: x, needs: c}\n  b: {runs-on: x, needs: a}\n  c: {runs-on: x, needs: b}\n"),
      ElementsAre("3:26: these jobs wait for each other, so none can start: a -> c -> b -> a"));
}

TEST(Workflows, CheckSchedulesIdsAndWaits) {
  EXPECT_THAT(Findings("on: {schedule: [{cron: '*/5 24 * JAN-mar 1,5'}]}\njobs: {1st: {runs-on: x}}"),
              ElementsAre(HasSubstr("'24' is no hour"), HasSubstr("an id starts with a letter")));
  EXPECT_THAT(
      Findings(WithSteps(
          "      - {id: server, run: a, background: true}\n      - wait: sever\n      - {id: SERVER, run: b}\n")),
      ElementsAre("7:15: no earlier step has the id 'sever'; did you mean 'server'?",
                  "8:14: the step on line 6 has the id 'SERVER' already"));
}

TEST(Workflows, WarnOfTheClassicTraps) {
  for (const auto& [steps, finding] : std::initializer_list<std::pair<const char*, const char*>>{
           {"      - uses: a/b@v1\n        with: {python: 3.10}\n",
            "7:24: warning: 3.10 is a number here, and reads as 3.1; write \"3.10\""},
           {"      - run: a\n        if: |\n          ${{ false }}\n",
            "7:13: warning: this 'if' is always true: the line break"},
           {"      - run: a\n        if: ${{ github.ref }} == 'x'\n",
            "7:13: warning: this 'if' is always true: text outside"},
           {"      - run: echo \"${{ github.event.pull_request.title }}\"\n",
            "6:24: warning: anyone can choose the text of"},
           {"      - {id: build, run: a}\n      - run: ${{ steps.biuld.outcome }}\n", "did you mean 'build'?"},
           {"      - run: ${{ needs.other.result }}\n", "this job does not need 'other'"},
           {"      - run: a\n    permissions: {id-token: write}\n", "Weft issues no OIDC tokens"}}) {
    EXPECT_THAT(Findings(WithSteps(steps)), ElementsAre(HasSubstr(finding))) << steps;
  }
}

TEST(Workflows, RaiseNoFalseAlarm) {
  EXPECT_THAT(Findings(WithSteps(R"(      - run: echo ${{ contains(github.event.issue.title, 'x') }} "$TITLE"
        env: {TITLE: "${{ github.event.issue.title }}", VERSION: 3.9}
        timeout-minutes: 1.50
        if: >-
          ${{ github.ref == 'x' }}
)")),
              IsEmpty());
}

TEST(Workflows, SpliceListsAndCheckWhatExpressionsGive) {
  const WorkflowPtr workflow = Valid(R"(on: push
jobs:
  a:
    runs-on: [first, "${{ vars.more }}"]
    timeout-minutes: ${{ vars.more }}
    env:
      A: ${{ vars.text }}
      ${{ insert }}: ${{ vars.env }}
)");
  const expr::Context context{
      expr::ParseJsonValue(R"({"vars": {"more": ["b", 2], "text": "${{ 1 }}", "env": {"B": true}}})").members()};
  const Job& job = workflow->jobs[0];
  EXPECT_EQ(DumpJson(Evaluate(job.runs_on, context)), R"(["first","b","2"])");
  EXPECT_EQ(DumpJson(Evaluate(job.env, context)), R"({"A":"${{ 1 }}","B":"true"})");
  EXPECT_EQ(ErrorOf([&] { Evaluate(job.timeout, context); }),
            "w.yml:5:22: this expression's value must be a number, not a list");
}

TEST(Inputs, AreCheckedByTypeAndDefaulted) {
  const WorkflowPtr workflow = Valid(R"(on:
  workflow_dispatch:
    inputs:
      publish: {type: boolean}
      shards: {type: number, default: 4}
      level: {type: choice, options: [low, high]}
      tag: {required: true}
jobs: {a: {runs-on: x}}
)");
  const auto bind = [&](const expr::Object& given) { return DumpJson(BindInputs(workflow->dispatch, given, {})); };
  EXPECT_EQ(bind({{"TAG", "1.10"}}), R"({"publish":false,"shards":4,"level":"low","tag":"1.10"})");
  EXPECT_EQ(bind({{"tag", ""}, {"publish", "true"}, {"shards", "2"}}),
            R"({"publish":true,"shards":2,"level":"low","tag":""})");
  EXPECT_EQ(ErrorOf([&] { bind({}); }), "the workflow needs the input 'tag'");
  EXPECT_EQ(ErrorOf([&] { bind({{"publish", "yes"}}); }), "the input 'publish' must be true or false, not 'yes'");
  EXPECT_EQ(ErrorOf([&] { bind({{"level", "mid"}}); }), "the input 'level' must be low or high, not 'mid'");
  EXPECT_EQ(ErrorOf([&] { bind({{"shard", "1"}}); }), "the workflow has no input 'shard'; did you mean 'shards'?");
}

TEST(Actions, AreToldApartByTheirKeys) {
  EXPECT_EQ(ReadAction("a", "description: ${{ prose }}\nruns: {using: node20, main: m.js, post: p.js}")->post.entry,
            "p.js");
  EXPECT_EQ(ReadAction("a", "runs: {using: docker, image: Dockerfile}")->kind, Action::kDocker);
  EXPECT_EQ(ErrorOf([] { ReadAction("a", "runs:\n  using: composite\n  steps:\n    - run: x\n"); }),
            "a:4:7: 'shell' is missing here");
  EXPECT_THAT(ErrorOf([] { ReadAction("a", "runs: {using: python, main: m.py}"); }),
              HasSubstr("'using' must be 'node24'"));
}

}  // namespace
}  // namespace weft::workflow
