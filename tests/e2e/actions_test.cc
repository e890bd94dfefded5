// Composite and JavaScript actions, and reusable workflows.
#include "site/site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

class Reuse : public Desk {
 protected:
  void PublishAction(const std::string& name, const Files& files) const {
    Commit(scratch / "hub" / name, files);
    Shell(scratch / "hub" / name, "git tag -f v1");
  }

  std::vector<std::string> from_hub = {"--actions-url", scratch / "hub"};
};

TEST_F(Reuse, OnNode18AnActionIsWarnedAndGetsTheGlobalCrypto) {
  PublishAction("acme/js", {{"action.yml", "runs: {using: node20, main: main.js}"}, {"main.js", ""}});
  scratch.Write("old/node", "#!/bin/sh\nif [ $1 = --version ]; then echo v18.20.4; else echo \"node<$1>\"; fi\n");
  Shell(scratch.path(), "chmod +x old/node");
  environment["PATH"] = (scratch / "old").string() + ":/usr/bin:/bin";
  const std::string log = Passes("{on: push, jobs: {j: {runs-on: linux, steps: [{uses: acme/js@v1}]}}}", {}, from_hub);
  EXPECT_THAT(log, HasSubstr("runs on Node.js v18.20.4"));
  EXPECT_THAT(log, HasSubstr("node<--experimental-global-webcrypto>"));
}

TEST_F(Reuse, RemoteActionsRunTheirStagesInOrder) {
  const std::string stage =
      "const e = process.env; console.log(`stage<%s ${e.INPUT_TAG} ${e.STATE_from} ${e.GITHUB_ACTION_REPOSITORY}>`);"
      "require('fs').appendFileSync(e.GITHUB_STATE, 'from=%s\\n');";
  Files files = {{"js/action.yml",
                  "inputs: {tag: {default: plain}}\nruns: {using: node20, pre: pre.js, main: main.js, post: post.js}"}};
  for (const char* name : {"pre", "main", "post"}) files[fmt::format("js/{}.js", name)] = ReplaceAll(stage, "%s", name);
  files["action.yml"] = R"yaml(inputs: {word: {}}
outputs: {said: {value: "${{ steps.say.outputs.text }}"}}
runs:
  using: composite
  steps:
    - {uses: $/js, with: {tag: inner}}
    - id: say
      shell: bash
      run: test -e "$GITHUB_ACTION_PATH/js/main.js"; echo "text=${{ inputs.word }}@${{ github.action_ref }}" >> "$GITHUB_OUTPUT"
)yaml";
  PublishAction("acme/tools", files);
  const std::string log = Passes(R"(on: push
jobs:
  j:
    runs-on: linux
    steps:
      - uses: acme/tools/js@v1
      - {uses: acme/tools@v1, id: wrap, with: {word: hi}}
      - run: test '${{ steps.wrap.outputs.said }}' = hi@v1
)",
                                 {}, from_hub);
  std::string order;
  for (size_t at = 0; (at = log.find("stage<", at + 1)) != std::string::npos;)
    order += log.substr(at + 6, log.find('>', at) - at - 6) + "; ";
  EXPECT_EQ(
      ReplaceAll(order, " acme/tools", ""),
      "pre plain undefined; pre inner undefined; main plain pre; main inner pre; post inner main; post plain main; ");
}

TEST_F(Reuse, ARunKeepsOneCommitOfAnActionAndEachJobAFreshCopy) {
  const auto version = [](int number) {
    return Files{
        {"action.yml", fmt::format("runs: {{using: composite, steps: [{{shell: sh, run: 'cd $GITHUB_ACTION_PATH; "
                                   "test ! -e used; touch used; echo \"version<$(({} + 0))>\"'}}]}}",
                                   number)}};
  };
  PublishAction("acme/v", version(2));
  PublishAction("acme/v", version(1));
  const std::string workflow = fmt::format(R"(on: push
jobs:
  a: {{runs-on: linux, steps: [{{uses: acme/v@v1}}, {{run: git -C {} tag -f v1 main~}}]}}
  b: {{runs-on: linux, needs: a, steps: [{{uses: acme/v@v1}}]}}
)",
                                           (scratch / "hub/acme/v").string());
  EXPECT_THAT(Passes(workflow, {}, from_hub), HasSubstr("[b] version<1>"));
  EXPECT_THAT(Passes(workflow, {}, from_hub), HasSubstr("[a] version<2>"));
}

TEST_F(Reuse, WhatIsMissingOrRecursiveFailsItsOwnJobWithItsPlace) {
  const Outcome outcome = RunWorkflow(
      R"(on: push
jobs:
  remote: {runs-on: linux, steps: [{run: touch too-early}, {uses: acme/absent@v1}]}
  local: {runs-on: linux, steps: [{uses: ./absent}]}
  loop: {runs-on: linux, steps: [{uses: actions/checkout@v4}, {uses: ./loop}]}
  call: {uses: ./.github/workflows/self.yml}
  typed: {uses: ./.github/workflows/self.yml, with: {n: "${{ github.event_name }}"}}
  gone: {uses: acme/absent/.github/workflows/w.yml@v1}
  matrix: {runs-on: linux, strategy: {matrix: "${{ fromJSON('[') || github.ref }}"}}
  fine: {runs-on: linux, steps: [{uses: acme/absent@v1, if: runner.os == 'Windows'}]}
)",
      {{"loop/action.yml", "runs:\n  using: composite\n  steps:\n    - uses: ./loop\n"},
       {".github/workflows/self.yml",
        "on: {workflow_call: {inputs: {n: {type: number}}}}\njobs:\n  again: {uses: ./.github/workflows/self.yml}\n"}},
      from_hub);
  ASSERT_EQ(outcome.states,
            "remote=failure, local=failure, loop=failure, call / again=failure, typed=failure, gone=failure, "
            "matrix=failure, fine=success");
  const std::vector<std::string> reasons = {"ci.yml:3:67: cannot use the action 'acme/absent@v1'",
                                            "ci.yml:4:42: cannot use the action './absent': there is no action.yml or "
                                            "Dockerfile there; run actions/checkout first",
                                            "loop/action.yml:4:13: actions are nested past the limit of 10 levels",
                                            "self.yml:3:17: the workflow calls itself: self.yml -> self.yml",
                                            "ci.yml:7:53: the input 'n' must be a number, not 'push'",
                                            "ci.yml:8:16: ",
                                            "ci.yml:9:52: fromJSON: not valid JSON"};
  for (size_t i = 0; i < reasons.size(); ++i)
    EXPECT_THAT(outcome.run["jobs"][i]["reason"].get<std::string>(), ::testing::StartsWith(reasons[i]));
  EXPECT_EQ(outcome.run["jobs"][0]["steps"].size(), 0);
}

TEST_F(Reuse, AnActionsServerThatIsGoneFailsTheJobByName) {
  const Outcome outcome = RunWorkflow("on: push\njobs: {j: {runs-on: linux, steps: [{uses: a/b@v1}]}}", {},
                                      {"--actions-url", "http://127.0.0.1:1"});
  EXPECT_THAT(outcome.run["jobs"][0]["reason"].get<std::string>(),
              ::testing::ContainsRegex("^ci.yml:2:43: .*127.0.0.1:1"));
}

TEST_F(Reuse, CalledWorkflowsGetTypedInputsAndJustTheSecretsPassed) {
  PublishAction("acme/flows", {{".github/workflows/outer.yml", R"(on:
  workflow_call:
    inputs: {n: {type: number}, flag: {type: boolean}}
    secrets: {key: {required: true}}
    outputs: {sum: {value: "${{ jobs.inner.outputs.text }}"}}
jobs:
  inner: {uses: ./.github/workflows/inner.yml, with: {text: "${{ toJSON(inputs.n) }}/${{ inputs.flag }}"}, secrets: inherit}
)"},
                               {".github/workflows/inner.yml", R"(on:
  workflow_call:
    inputs: {text: {type: string}}
    outputs: {text: {value: "${{ jobs.leaf.outputs.text }}"}}
jobs:
  leaf:
    runs-on: linux
    outputs: {text: "${{ inputs.text }}"}
    steps: [{run: "test '${{ secrets.key }}|${{ secrets.OTHER }}|${{ job.workflow_repository }}' = 'first-secret||acme/flows'"}]
)"}});
  std::vector<std::string> flags = {"--secret", "A=first-secret", "--secret", "OTHER=second-secret"};
  flags.insert(flags.end(), from_hub.begin(), from_hub.end());
  const Outcome outcome = RunWorkflow(R"(on: push
jobs:
  call:
    strategy: {matrix: {n: [7]}}
    uses: acme/flows/.github/workflows/outer.yml@v1
    with: {n: "${{ matrix.n }}"}
    secrets: {key: "${{ secrets.A }}"}
  after: {runs-on: linux, needs: call, steps: [{run: "test '${{ needs.call.outputs.sum }}' = 7/false"}]}
)",
                                      {}, flags);
  EXPECT_EQ(outcome.states, "call (7) / inner / leaf=success, after=success") << outcome.log;
}

}  // namespace
}  // namespace weft::testing
