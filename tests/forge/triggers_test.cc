// What starts runs, with no forge's API.
#include "forge/hooked_site.h"
#include "weft/store/store.h"

namespace weft::testing {
namespace {

const std::string kFolder = ".github/workflows/";

class Triggering : public HookedSite {
 protected:
  void Follow(const Files& files, const std::vector<std::string>& flags) {
    StartDaemon();
    AddRunner("one");
    head = Commit(checkout, files);
    std::vector<std::string> words = {"repo", "add", "o/r", "."};
    words.insert(words.end(), flags.begin(), flags.end());
    ASSERT_EQ(Cli(words).err, "");
  }

  Json Push(const Files& files) {
    const std::string before = std::exchange(head, Commit(checkout, files));
    return {{"ref", "refs/heads/main"}, {"before", before}, {"after", head}, {"sender", {{"login", "pusher"}}}};
  }

  static Json Pull(const std::string& action, const std::string& sha, const std::string& source) {
    return {{"action", action},
            {"number", 7},
            {"pull_request",
             {{"number", 7},
              {"state", "open"},
              {"title", "A title"},
              {"head", {{"sha", sha}, {"ref", "topic"}, {"repo", {{"full_name", source}}}}},
              {"base", {{"ref", "main"}, {"repo", {{"full_name", "o/r"}}}}}}}};
  }

  std::string OnTopic(const Files& files) const {
    Shell(checkout, "git checkout -q topic 2>/dev/null || git checkout -qb topic");
    std::string sha = Commit(checkout, files);
    Shell(checkout, "git checkout -q main");
    return sha;
  }

  int Gate(const std::string& ref) const { return Cli({"gate", ref, "--repo", "o/r"}).status; }

  std::string head;
};

TEST_F(Triggering, ADeliveryHasToBeSignedAndStartsOneRun) {
  Follow({{kFolder + "ci.yml", On("push", "echo by $GITHUB_ACTOR")},
          {kFolder + "docs.yml", On("{push: {paths: [docs/**]}}")}},
         {"--webhook-secret-file", secret_file});
  const Json push = Push({{"a", ""}});
  EXPECT_EQ(Deliver("push", push, "1", "another"), 401);
  EXPECT_EQ(Send({"POST", "/webhooks/o/r", {{"X-GitHub-Event", "push"}}, DumpJson(push)}, "").status, 401);
  EXPECT_EQ(Deliver("push", Json::array()), 422);
  EXPECT_EQ(Get("/runs")["total_count"], 0);
  EXPECT_EQ(Deliver("push", push, "1"), 202);
  EXPECT_EQ(Deliver("push", push, "1"), 200);
  EXPECT_EQ(Deliver("push", push, "2"), 202);
  EXPECT_EQ(Deliver("ping", {{"zen", "x"}}), 202);
  Deliver("push", Push({{"docs/a", ""}}));
  EXPECT_EQ(Runs(3), "ci.yml push success, ci.yml push success, docs.yml push success");
  EXPECT_THAT(LogOfRun(1), HasSubstr("by pusher"));

  // One that never came is made up for, and is no news when it does come.
  const Json missed = Push({{"b", ""}});
  StartDaemon();
  Runs(4);
  Deliver("push", missed);
  Deliver("push", Push({{kFolder + "ci.yml", "on: push\njobs:\n  j:\n    run-on: x\n"}}));
  EXPECT_THAT(Runs(5), ::testing::EndsWith("docs.yml push success, ci.yml push success, ci.yml push failure"));
  EXPECT_THAT(Get("/runs/5")["reason"], ::testing::ContainsRegex("^ci.yml:[34]:"));
  EXPECT_THAT(Cli({"status", "5"}).out, HasSubstr("ci.yml:"));
  EXPECT_EQ(Cli({"timing", "5"}).status, 0);
  EXPECT_EQ(Request("POST", "/runs/5/rerun").status, 409);
  EXPECT_EQ(Gate("main"), 1);
}

TEST_F(Triggering, PollingSeesBranchesTagsAndRollbacks) {
  Follow({{kFolder + "ci.yml", On("{push: {branches: [main]}}")},
          {kFolder + "tag.yml", On("{push: {tags: ['v*']}}", "echo is $GITHUB_REF")}},
         {"--poll", "0.1"});
  Push({{"a", ""}});
  Runs(1);
  Shell(checkout, "git branch other; git tag -am release v1");
  EXPECT_EQ(Runs(2), "ci.yml push success, tag.yml push success");
  EXPECT_THAT(LogOfRun(2), HasSubstr("is refs/tags/v1"));
  Push({{"b", ""}});
  Runs(3);
  Shell(checkout, "git reset -q --hard v1");
  Runs(4);
  EXPECT_EQ(Get("/runs/4")["head_sha"], Get("/runs/1")["head_sha"]);
  Shell(checkout, "git commit -q --allow-empty -m 'notes [skip ci]'; git tag v2; git tag v3 v1");
  EXPECT_THAT(Runs(5), ::testing::EndsWith("ci.yml push success, ci.yml push success, tag.yml push success"));
}

TEST_F(Triggering, ALatePushDoesNotUndoALaterOne) {
  Follow({{kFolder + "ci.yml", On("push")}, {kFolder + "deploy.yml", On("push", "true", "concurrency: live")}},
         {"--webhook-secret-file", secret_file});
  Deliver("push", Push({{"a", ""}}));
  Runs(2);
  const Json earlier = Push({{"b", ""}});
  Deliver("push", Push({{"c", ""}}));
  Deliver("push", earlier);
  Runs(5);
  EXPECT_TRUE(Eventually([&] { return Gate(earlier["after"]) == 0; }));
  EXPECT_EQ(Get("/runs")["total_count"], 5);
}

TEST_F(Triggering, APullRequestRunsItsMergeAndAForksWaitsForApproval) {
  Follow({{kFolder + "ci.yml", On("pull_request",
                                  "echo $GITHUB_REF $GITHUB_HEAD_REF $GITHUB_BASE_REF $(ls) [${{ secrets.KEY }}] ${{ "
                                  "github.event.pull_request.title }}")}},
         {"--webhook-secret-file", secret_file});
  SetSecret("KEY", "hunter22");
  const std::string first = OnTopic({{"mine", ""}});
  Push({{"theirs", "one"}});
  Deliver("pull_request", Pull("opened", first, "o/r"));
  EXPECT_EQ(Runs(1), "ci.yml pull_request success");
  EXPECT_THAT(LogOfRun(1), HasSubstr("refs/pull/7/merge topic main mine theirs [***] A title"));
  EXPECT_EQ(Get("/runs/1")["head_sha"], first);
  EXPECT_EQ(Get("/repos/o/r/commits/topic/triage")["merge_base"], head);

  const std::string second = OnTopic({{"more", ""}});
  Deliver("pull_request", Pull("synchronize", second, "stranger/r"));
  const auto summary = [&] { return Get("/repos/o/r/commits/topic/triage").value("summary", ""); };
  ASSERT_TRUE(Eventually([&] { return summary().starts_with("It comes from a fork"); }));
  EXPECT_THAT(Cli({"approve", "7", first, "--repo", "o/r"}).err, HasSubstr("The head is now " + second));
  EXPECT_EQ(Get("/runs")["total_count"], 1);
  EXPECT_EQ(Cli({"approve", "7", second, "--repo", "o/r"}).status, 0);
  Runs(2);
  EXPECT_THAT(LogOfRun(2), HasSubstr("more theirs [] A title"));

  const std::string third = OnTopic({{"theirs", "another"}});
  Deliver("pull_request", Pull("synchronize", third, "stranger/r"));
  ASSERT_TRUE(Eventually([&] { return summary().starts_with("It comes from a fork"); }));
  Cli({"approve", "7", third, "--repo", "o/r"});
  EXPECT_TRUE(Eventually([&] { return summary() == "It conflicts with main."; }));
  EXPECT_EQ(Gate("topic"), 1);
}

TEST_F(Triggering, NeitherALabelNorASkipTurnsTheGateGreen) {
  Follow({{kFolder + "ci.yml",
           "on: {pull_request: {types: [opened, synchronize, labeled]}}\n"
           "jobs: {j: {runs-on: self-hosted, if: github.event.action != 'labeled', steps: [{run: 'false'}]}}"},
          {kFolder + "greet.yml", On("pull_request_target")}},
         {"--webhook-secret-file", secret_file});
  const std::string sha = OnTopic({{"a", ""}});
  Deliver("pull_request", Pull("opened", sha, "o/r"));
  Deliver("pull_request", Pull("labeled", sha, "o/r"));
  EXPECT_THAT(Runs(3), ::testing::EndsWith("ci.yml pull_request success"));
  EXPECT_EQ(Gate("topic"), 1);
  const std::string skipped = Shell(
      checkout, "git branch -f topic $(git commit-tree topic^{tree} -p topic -m '[skip ci]'); git rev-parse topic");
  Deliver("pull_request", Pull("synchronize", skipped, "o/r"));
  Runs(4);
  EXPECT_TRUE(Eventually(
      [&] { return Get("/repos/o/r/commits/topic/triage").value("summary", "").starts_with("No workflow has run"); }));
}

TEST_F(Triggering, AForksLaterPushIsNotWhatATargetRunChecksOut) {
  Follow({{kFolder + "ci.yml",
           "on: pull_request_target\njobs: {j: {runs-on: self-hosted, steps: [{uses: actions/checkout@v4, "
           "with: {ref: refs/pull/7/head}}, {run: 'test -e read && test ! -e unread'}]}}"}},
         {"--webhook-secret-file", secret_file});
  const std::string read = OnTopic({{"read", ""}});
  Shell(checkout, "git update-ref refs/pull/7/head " + OnTopic({{"unread", ""}}));
  Deliver("pull_request", Pull("opened", read, "stranger/r"));
  ASSERT_TRUE(Eventually([&] { return Cli({"approve", "7", read, "--repo", "o/r"}).status == 0; }));
  EXPECT_EQ(Runs(1), "ci.yml pull_request_target success");
}

TEST_F(Triggering, DispatchesSchedulesAndRunsThatFollowRuns) {
  Follow({{kFolder + "hand.yml",
           On("{workflow_dispatch: {inputs: {n: {type: number}}}}", "echo n is ${{ inputs.n }}", "name: Hand")},
          {kFolder + "next.yml", On("{workflow_run: {workflows: [Hand, Next], types: [completed]}}",
                                    "echo after ${{ github.event.workflow_run.conclusion }}", "name: Next")},
          {kFolder + "night.yml", On("{schedule: [{cron: '0 0 1 1 *'}]}", "echo '${{ github.event.schedule }}'")}},
         {"--schedule"});
  EXPECT_THAT(Cli({"dispatch", "night.yml", "--repo", "o/r"}).err, HasSubstr("no 'workflow_dispatch'"));
  EXPECT_THAT(Cli({"dispatch", "hnd.yml", "--repo", "o/r"}).err, HasSubstr("did you mean 'hand.yml'"));
  EXPECT_EQ(Cli({"dispatch", "hand.yml", "--repo", "o/r", "--input", "n=x"}).status, 2);
  EXPECT_THAT(Cli({"dispatch", "hand.yml", "--repo", "o/r", "--input", "n=3", "--wait", "-v"}).err,
              HasSubstr("n is 3"));
  Runs(4);
  EXPECT_THAT(LogOfRun(2), HasSubstr("after success"));

  KillDaemon();
  store::Store(data).Commit([](store::Writer& writer) {
    writer.PutSighting({"o/r", "schedule", FormatTime(Now() - std::chrono::days(800))});
  });
  StartDaemon();
  EXPECT_EQ(Runs(5),
            "hand.yml workflow_dispatch success, next.yml workflow_run success, next.yml workflow_run success, "
            "next.yml workflow_run success, night.yml schedule success");
}

}  // namespace
}  // namespace weft::testing
