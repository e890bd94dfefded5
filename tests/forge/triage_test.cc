// Verdicts on runs that are submitted by hand, with no forge.
#include "site/site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

// Each leg runs the script that the commit has for it.
constexpr const char* kScripted = R"(on: push
jobs:
  test:
    runs-on: self-hosted
    strategy: {fail-fast: false, matrix: {leg: [a, b]}}
    steps:
      - uses: actions/checkout@v4
      - run: test ! -e ${{ matrix.leg }}.sh || . ./${{ matrix.leg }}.sh
)";

std::string Fails(const std::vector<std::string>& tests) {
  std::string script;
  for (const std::string& test : tests) script += fmt::format("echo 'FAILED t.py::{} - took' $RANDOM\n", test);
  return script + "exit 1\n";
}

class Triaging : public Site {
 protected:
  void SetUp() override {
    StartDaemon();
    AddRunner("one");
    Publish(workflow);
  }

  // Commits to a branch, which starts from main if it is new.
  std::string Change(const std::string& branch, const Files& files) const {
    Shell(checkout, fmt::format("git checkout -q {0} 2>/dev/null || git checkout -qb {0}", branch));
    std::string sha = Commit(checkout, files);
    Shell(checkout, "git checkout -q main");
    return sha;
  }

  int64_t Run(const std::string& branch, Files files) const {
    files[".github/workflows/ci.yml"] = workflow;
    Change(branch, files);
    return Finish(Submit(workflow, "repo=o/r&path=ci.yml&ref=" + branch))["id"];
  }

  Json Triage(const std::string& ref) const { return Get(fmt::format("/repos/o/r/commits/{}/triage", ref)); }

  std::string Verdict(const std::string& ref) const {
    const Json triage = Triage(ref);
    std::string text = triage["verdict"];
    for (const Json& failure : triage["failures"])
      text += fmt::format(", {}={}", failure["name"].get<std::string>(), failure["class"].get<std::string>());
    return text;
  }

  Finished Ask(std::vector<std::string> words) const {
    words.insert(words.end(), {"--repo", "o/r"});
    return Cli(words);
  }

  std::string workflow = kScripted;
};

TEST_F(Triaging, AFailureIsTrunksOnlyIfEachOfItsSignaturesIs) {
  EXPECT_EQ(Ask({"gate", "main"}).status, 3);
  const int64_t base = Run("main", {{"a.sh", Fails({"old", "older"})}});
  EXPECT_EQ(Verdict("main"), "blocked, test (a)=new");
  const std::string merge_base = Change("main", {{"unrun", ""}});
  Run("same", {{"a.sh", Fails({"old"})}});
  Run("more", {{"a.sh", Fails({"old", "fresh"})}});
  Run("other-leg", {{"b.sh", Fails({"old"})}});
  Run("main", {{"a.sh", ""}});
  EXPECT_EQ(Verdict("same"), "mergeable, test (a)=broken_trunk");
  EXPECT_EQ(Triage("same")["merge_base"], merge_base);
  EXPECT_EQ(Triage("same")["failures"][0]["evidence"][0]["job_id"], Jobs(base)[0]["id"]);
  EXPECT_EQ(Verdict("more"), "blocked, test (a)=new");
  EXPECT_EQ(Triage("more")["failures"][0]["signature"], "FAILED t.py::fresh");
  EXPECT_EQ(Verdict("other-leg"), "blocked, test (b)=new, test (a)=broken_trunk");
  EXPECT_EQ(Ask({"gate", "same"}).status, 0);
  EXPECT_EQ(Ask({"gate", "more"}).status, 1);
  EXPECT_THAT(Ask({"triage", "more"}).out, HasSubstr("It had 1 of these 2 failures on"));
  EXPECT_EQ(Ask({"gate", "absent"}).status, 2);
}

TEST_F(Triaging, WhatCannotBeComparedBlocks) {
  workflow += "      - {if: always(), run: 'test ! -e late'}\n";
  Run("main", {{"a.sh", "echo oops; exit 1"}, {"b.sh", Fails({"old"})}});
  Run("generic", {});
  Run("second-step", {{"a.sh", ""}, {"late", ""}});
  EXPECT_EQ(Verdict("generic"), "blocked, test (a)=new, test (b)=broken_trunk");
  EXPECT_EQ(Triage("generic")["failures"][0]["signature"], nullptr);
  EXPECT_EQ(Verdict("second-step"), "blocked, test (a)=new, test (b)=new");
  Shell(checkout, "git checkout -q --orphan stranger; git commit -qm alone; git checkout -q main");
  Run("stranger", {{"a.sh", ""}});
  EXPECT_EQ(Verdict("stranger"), "blocked, test (b)=new");
  EXPECT_EQ(Triage("stranger")["merge_base"], nullptr);

  // An ad hoc run counts for nothing.
  Finish(Submit(Scripts({"true"}), "repo=o/r&path=ci.yml&ref=generic"));
  EXPECT_EQ(Ask({"gate", "generic"}).status, 1);
}

TEST_F(Triaging, OnlyAFlipOnTrunkMakesATestFlaky) {
  const auto once = [&](const std::string& test) {
    return fmt::format("mkdir {} || exit 0\n{}", (scratch / test).string(), Fails({test}));
  };
  for (const auto& [branch, test] : {std::pair("main", "shaky"), {"side", "own"}}) {
    const int64_t run = Run(branch, {{"a.sh", once(test)}});
    Request("POST", fmt::format("/runs/{}/rerun?failed=true", run));
    EXPECT_EQ(Finish(run)["conclusion"], "success");
  }
  Run("one", {{"b.sh", Fails({"shaky"})}});
  Run("two", {{"a.sh", Fails({"own"})}});
  EXPECT_EQ(Verdict("one"), "mergeable, test (b)=flaky");
  EXPECT_EQ(Verdict("two"), "blocked, test (a)=new");
  const Json flaky = ParseJson(Ask({"flaky", "--json"}).out);
  EXPECT_EQ(flaky["jobs"][0]["name"], "test (a)");
  EXPECT_EQ(flaky["jobs"][0]["flips"], 2);
  EXPECT_EQ(flaky["tests"].size(), 2);
}

TEST_F(Triaging, JUnitFilesAndTheBasesRulesGiveSignatures) {
  const auto junit = [](const std::string& name) {
    return fmt::format(
        R"(mkdir out; echo '<testsuites><testsuite><testcase name="ok"/><testcase classname="C" name="{}"><failure message="a&#10;b"/></testcase></testsuite></testsuites>' > out/r.xml; exit 1)",
        name);
  };
  Run("main", {{"a.sh", junit("old")},
               {"b.sh", "echo BAD 7 at $RANDOM; exit 1"},
               {"fixture.xml", "<testsuite><testcase name='x'><error/></testcase></testsuite>"}});
  Run("own-rule", {{".github/weft.yml", "signatures: ['BAD (\\d+)']\nunstable: ['*']"}});
  Run("junit", {{"a.sh", junit("fresh")}});
  EXPECT_EQ(Verdict("own-rule"), "blocked, test (b)=new, test (a)=broken_trunk");
  EXPECT_EQ(Triage("junit")["failures"][0]["signature"], "FAILED C.fresh");
  Shell(checkout, "git checkout -q own-rule");
  EXPECT_EQ(Triage("own-rule")["base"], "main");
  Change("main", {{".github/weft.yml", "signatures: ['BAD (\\d+)']"}});
  EXPECT_EQ(Verdict("own-rule"), "mergeable, test (a)=broken_trunk, test (b)=broken_trunk");
}

TEST_F(Triaging, MaintainersCanExcuseAJobAndBlockEverything) {
  const int64_t run = Run("topic", {{"a.sh", "exit 1"}, {"b.sh", "exit 1"}});
  EXPECT_EQ(Ask({"unstable", "add", Jobs(run)[0]["id"].dump(), "--reason", "driver"}).status, 0);
  EXPECT_EQ(Verdict("topic"), "blocked, test (b)=new, test (a)=unstable");
  EXPECT_THAT(Ask({"triage", "topic"}).out, HasSubstr("admin marked it as unstable: driver"));
  Ask({"unstable", "remove", Jobs(run)[0]["id"].dump()});
  EXPECT_EQ(Verdict("topic"), "blocked, test (a)=new, test (b)=new");
  Change("main", {{".github/weft.yml", "unstable: [ci.yml/test]"}});
  Ask({"incident", "open", "slow mirror"});
  EXPECT_EQ(Ask({"gate", "topic"}).status, 0);
  Ask({"incident", "open", "trunk is down", "--blocking"});
  EXPECT_THAT(Ask({"gate", "topic"}).out, HasSubstr("Incident 2, which blocks merges: trunk is down"));
  EXPECT_EQ(Ask({"gate", "topic"}).status, 1);
  EXPECT_EQ(Send({"POST", "/api/v1/repos/o/r/incidents/2/close"}, NewToken("dev", "submit")).status, 403);
  Ask({"incident", "close", "2"});
  EXPECT_EQ(Ask({"gate", "topic"}).status, 0);
  EXPECT_THAT(Ask({"incident", "list"}).out, ::testing::AllOf(HasSubstr("slow mirror"), Not(HasSubstr("trunk"))));
}

TEST_F(Triaging, AJobThatWasCutOffBlocksIfItIsRequired) {
  workflow += R"(  pack: {runs-on: self-hosted, needs: test, steps: [{run: 'true'}]}
  ship: {runs-on: self-hosted, needs: pack, steps: [{run: 'true'}]}
  never: {runs-on: self-hosted, if: 'false', steps: [{run: 'true'}]}
  after: {runs-on: self-hosted, needs: never, steps: [{run: 'true'}]}
  allowed: {runs-on: self-hosted, continue-on-error: true, steps: [{run: 'false'}]}
)";
  Run("main", {{"a.sh", Fails({"old"})}});
  Run("topic", {});
  EXPECT_THAT(Ask({"gate", "topic"}).out, HasSubstr("'ship' did not run. It needs 'test', which failed."));
  for (const auto& [required, status] :
       {std::pair("ci.yml/ship", 1), {"ci.yml/test, ci.yml/after, ci.yml/allowed", 0}, {"ci.yml/test, gpu.yml/*", 3}}) {
    Change("main", {{".github/weft.yml", fmt::format("gate: {{required: [{}]}}", required)}});
    EXPECT_EQ(Ask({"gate", "topic"}).status, status) << required;
  }
}

TEST_F(Triaging, TheGateWaitsAndALostRunnerGivesNoVerdict) {
  Change("topic", {{"a.sh", Reach("running") + "\n" + WaitAt("end")}});
  const int64_t run = Submit(workflow, "repo=o/r&path=ci.yml&ref=topic");
  ASSERT_TRUE(Reached("running"));
  EXPECT_EQ(Ask({"gate", "topic", "--wait", "--timeout", "0.1"}).status, 3);
  Child waiting(Weft({"gate", "topic", "--wait", "--repo", "o/r"}));
  ASSERT_TRUE(
      Eventually([&] { return waiting.err().starts_with("Waiting.") && Jobs(run)[1]["conclusion"] == "success"; }));
  AddRunner("one");
  EXPECT_EQ(waiting.Wait().status, 1);
  EXPECT_EQ(Verdict("topic"), "blocked, test (a)=infra");
  Request("POST", fmt::format("/runs/{}/rerun?failed=true", run));
  Child again(Weft({"gate", "topic", "--wait", "--repo", "o/r"}));
  Open("end");
  EXPECT_EQ(again.Wait().status, 0);
}

TEST_F(Triaging, TheCulpritIsTheFirstBadCommitOrOneThatDidNotRun) {
  Run("main", {});
  EXPECT_THAT(Ask({"culprit"}).out, HasSubstr("No job is broken"));
  const std::string unrun = Change("main", {{"x", ""}});
  const Json first = Get(fmt::format("/runs/{}", Run("main", {{"b.sh", Fails({"t"})}})));
  Run("main", {{"y", ""}});
  const Json culprits = ParseJson(Ask({"culprit", "ci.yml/test", "--json"}).out)["culprits"];
  ASSERT_EQ(culprits.size(), 1);
  EXPECT_EQ(culprits[0]["first_bad"], first["head_sha"]);
  EXPECT_EQ(culprits[0]["untested"], Json::array({unrun}));
  EXPECT_THAT(Ask({"culprit", "test (c)"}).err, HasSubstr("did you mean"));
}

}  // namespace
}  // namespace weft::testing
