// The HTTP routes.
#include <future>

#include "site/site.h"

namespace weft::testing {
namespace {

class Api : public Site {
 protected:
  Api() { StartDaemon(); }
};

TEST_F(Api, EachTokenOpensJustItsOwnRoutes) {
  const auto status = [&](const std::string& target, const std::string& token) {
    return Send({.target = target}, token).status;
  };
  EXPECT_EQ(status("/healthz", ""), 200);
  EXPECT_EQ(status("/api/v1/runs", ""), 401);
  EXPECT_EQ(status("/api/v1/runs", "wrong"), 401);
  EXPECT_EQ(status("/api/v1/runs?sig=" + Token("admin"), ""), 401);
  EXPECT_EQ(status("/api/v1/runs", Token("runner")), 403);
  EXPECT_EQ(status("/api/v1/job/artifacts", Token("runner")), 403);
  EXPECT_EQ(Request("DELETE", "/runs").status, 405);
  EXPECT_EQ(Request("GET", "/runs/7").body, "{\"message\":\"there is no run 7\"}\n");
  EXPECT_EQ(Shell(scratch / "data", "stat -c %a admin.token runner.token | xargs"), "600 600");
}

TEST_F(Api, AJobsTokenEndsWithTheJob) {
  AddRunner("r");
  Publish("", {{"a/action.yml", "runs: {using: node20, main: m.js}"},
               {"a/m.js", fmt::format("require('fs').writeFileSync('{}', process.env.ACTIONS_RUNTIME_TOKEN)",
                                      (scratch / "token").string())}});
  const int64_t run =
      Submit(fmt::format("on: push\njobs:\n  j:\n    runs-on: linux\n    steps:\n      - uses: actions/checkout@v4\n"
                         "      - uses: ./a\n      - run: {}; {}",
                         Reach("step"), WaitAt("end")),
             "repo=o/r");
  ASSERT_TRUE(Reached("step"));
  const std::string token = ReadFile(scratch / "token");
  EXPECT_EQ(Send({.target = "/api/v1/job/artifacts"}, token).status, 200);
  EXPECT_EQ(Send({.target = "/api/v1/runs"}, token).status, 403);
  Open("end");
  Finish(run);
  EXPECT_EQ(Send({.target = "/api/v1/job/artifacts"}, token).status, 403);
}

TEST_F(Api, ABadSubmissionIsExplainedAndStoresNothing) {
  const net::Reply broken =
      Request("POST", "/runs", "on: push\njobs:\n  a:\n    run-on: x\n  b: {runs-on: x, needs: c}\n");
  EXPECT_EQ(broken.status, 422);
  const Json errors = ParseJson(broken.body)["errors"];
  EXPECT_EQ(fmt::format("{}:{} {}:{}", errors[0]["line"].get<int>(), errors[0]["column"].get<int>(),
                        errors[1]["line"].get<int>(), errors[1]["column"].get<int>()),
            "4:5 5:26");
  EXPECT_EQ(Request("POST", "/runs", std::string(5 << 20, '#')).status, 413);
  EXPECT_EQ(Request("POST", "/runs?repo=o/absent", Scripts({"true"})).status, 404);
  EXPECT_THAT(Request("POST", "/runs?rpeo=o/r", Scripts({"true"})).body, HasSubstr("did you mean 'repo'?"));
  EXPECT_EQ(Request("POST", "/repos", R"({"name": "../x", "url": "/"})").status, 422);
  EXPECT_EQ(Get("/runs")["total_count"], 0);
}

TEST_F(Api, ARepeatedKeyGivesTheFirstRunEvenAfterARestart) {
  const auto submit = [&] {
    return ParseJson(Request("POST", "/runs", Scripts({"true"}), {{"Idempotency-Key", "k"}}).body)["id"];
  };
  std::vector<std::future<Json>> at_once(8);
  for (auto& reply : at_once) reply = std::async(std::launch::async, submit);
  for (auto& reply : at_once) EXPECT_EQ(reply.get(), 1);
  KillDaemon();
  StartDaemon();
  EXPECT_EQ(submit(), 1);
  EXPECT_EQ(Get("/runs")["total_count"], 1);
}

TEST_F(Api, PollsWaitForTheEndOrForAChange) {
  const int64_t run = Submit(Scripts({WaitAt("end")}));
  EXPECT_EQ(Get("/runs/1?wait=0.05")["status"], "queued");
  EXPECT_EQ(Jobs(run)[0]["reason"], "No runner has the label 'self-hosted'.");
  const net::Fields known = {
      {"If-None-Match", std::string(*net::FindField(Request("GET", "/runs/1").headers, "ETag"))}};
  EXPECT_EQ(Request("GET", "/runs/1", "", known).status, 304);
  auto changed = std::async(std::launch::async, [&] { return Request("GET", "/runs/1?wait=60", "", known); });
  auto ended = std::async(std::launch::async, [&] { return Finish(run); });
  AddRunner("r");
  EXPECT_EQ(ParseJson(changed.get().body)["counts"]["in_progress"], 1);
  Open("end");
  EXPECT_EQ(ended.get()["conclusion"], "success");
}

TEST_F(Api, ListsComeInPages) {
  Submit("on: push\njobs: {j: {runs-on: x, strategy: {matrix: {n: [1, 2, 3, 4, 5]}}}}");
  Submit(Scripts({"true"}));
  Request("POST", "/runs/2/cancel");
  const net::Reply page = Request("GET", "/runs/1/jobs?per_page=2&page=2");
  EXPECT_EQ(States(ParseJson(page.body)["jobs"]), "j (3)=queued, j (4)=queued");
  EXPECT_THAT(std::string(*net::FindField(page.headers, "Link")),
              HasSubstr(fmt::format("<{}/api/v1/runs/1/jobs?per_page=2&page=3>; rel=\"next\"", url)));
  EXPECT_EQ(Get("/runs")["workflow_runs"][0]["id"], 2);
  EXPECT_EQ(Get("/runs?status=queued")["total_count"], 1);
  EXPECT_EQ(Request("GET", "/runs?per_page=0").status, 422);
}

TEST_F(Api, ALogCanBeReadAndFollowedWhileItsJobRuns) {
  AddRunner("r");
  Submit(Scripts({"echo one$((1))", "echo two$((2)); " + WaitAt("end") + "; printf 'thr\\377ee'"}));
  Child follower(Weft({"logs", "1", "--follow"}));
  EXPECT_TRUE(Eventually([&] { return Log(1).ends_with("two2\n") && follower.out().ends_with("two2\n"); }));
  EXPECT_EQ(Jobs(1)[0]["steps"][1]["status"], "in_progress");
  Open("end");
  const std::string followed = follower.Wait().out;
  EXPECT_EQ(followed, Log(1));
  EXPECT_EQ(Log(1, "tail=1"), "thr\377ee\n");
  EXPECT_THAT(Log(1, "step=1&tail=1&timestamps=true"), ::testing::MatchesRegex("[-0-9]+T[:.0-9]+Z one1\n"));
}

TEST_F(Api, SummariesAndAnnotationsAreKeptMasked) {
  AddRunner("r");
  RunToSuccess(Scripts({"echo ::add-mask::hunter2; echo '## Result hunter2' >> $GITHUB_STEP_SUMMARY",
                        "echo '::warning file=a.cc,line=2::hunter2!'"}));
  EXPECT_EQ(Request("GET", "/jobs/1/summary").body, "## Result ***\n");
  const Json annotation = Get("/jobs/1/annotations")["annotations"][0];
  EXPECT_EQ(DumpJson({annotation["message"], annotation["start_line"], annotation["step"]}), R"(["***!",2,2])");
}

TEST_F(Api, OnlyACommitsOwnWorkflowsShareConcurrencyGroups) {
  const std::string workflow = "on: push\nconcurrency: {group: g, cancel-in-progress: true}\njobs: {j: {runs-on: x}}\n";
  Publish(workflow);
  const int64_t own = Submit(workflow, "repo=O/R&path=ci.yml");
  const int64_t edited = Submit(workflow + "# edited", "repo=o/r&path=ci.yml");
  EXPECT_EQ(Get(fmt::format("/runs/{}", own))["status"], "queued");
  Submit(workflow, "repo=o/r&path=ci.yml");
  EXPECT_EQ(Get(fmt::format("/runs/{}", own))["conclusion"], "cancelled");
  EXPECT_EQ(Get(fmt::format("/runs/{}", edited))["ad_hoc"], true);
  EXPECT_EQ(Get(fmt::format("/repos/o/r/commits/{}/jobs", Shell(checkout, "git rev-parse HEAD")))["total_count"], 3);
}

}  // namespace
}  // namespace weft::testing
