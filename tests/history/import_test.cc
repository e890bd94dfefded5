#include "history/past.h"
#include "support/dice.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

using Importing = Past;

TEST_F(Importing, GivesTimingsSavingsAndEstimatesBeforeAnyRunnerMoves) {
  EXPECT_EQ(Import(WholeRun(1))["matched_jobs"], 4);
  const Json run = Get("/runs/1");
  EXPECT_EQ(run["path"], "ci.yml");
  EXPECT_EQ(run["conclusion"], "success");
  EXPECT_EQ(Jobs(1)[1]["identity"], R"(ci.yml/build[py="3.10"])");
  const Json timing = Get("/runs/1/timing");
  EXPECT_EQ(timing["total_ms"], 1'100'000);
  EXPECT_EQ(timing["critical_path"], Json({2, 4}));
  EXPECT_EQ(timing["jobs"][3]["queued_ms"], 400'000);
  EXPECT_EQ(timing["slowest_steps"][0]["total_ms"], 600'000);
  const Json simulated = Get("/runs/1/simulation?needs_leg=true");
  EXPECT_EQ(simulated["baseline"]["wall_ms"], 1'000'000);
  EXPECT_EQ(simulated["what_if"]["wall_ms"], 600'000);
  EXPECT_THAT(Cli({"rerun", "1"}).err, HasSubstr("run 1 was imported"));

  // The longer chain is known to be that of 3.10, although Weft has run neither.
  AddRunner("one", {"--labels", "cpu,gpu", "--slots", "1"});
  const int64_t own = Submit(kPipeline, "repo=o/r&path=ci.yml");
  EXPECT_EQ(Finish(own)["conclusion"], "success");
  const Json jobs = Jobs(own);
  EXPECT_LT(jobs[1]["started_at"], jobs[0]["started_at"]);
  EXPECT_EQ(Get("/repos/o/r/trends")["jobs"][0]["attempts"], 2);
}

TEST_F(Importing, AnyWayOfSavingOrSplittingTheJobsGivesTheSameRun) {
  for (int run = 1; run <= 12; ++run) {
    Dice dice(run);
    std::vector<Json> jobs = WholeRun(run);
    jobs[2]["conclusion"] = "failure";
    jobs.push_back(GitHubJob(run, "test (3.9)", 2000, 2400, {{"run_attempt", 2}}));
    jobs.push_back(GitHubJob(run, "build (3.9)", 0, 100, {{"run_attempt", 2}}));  // GitHub's copy
    for (size_t i = 1; i < jobs.size() - 1; ++i) std::swap(jobs[i], jobs[dice.Below(i + 1)]);
    std::string text = dice.Pick({"", "\xEF\xBB\xBF"});
    for (const Json& job : jobs) {
      const Json shapes[] = {job, Json::array({job}), {{"jobs", Json::array({job})}}};
      const std::string one =
          DumpJson(shapes[dice.Below(3)], dice.OneIn(2) ? 2 : -1) + dice.Pick({"", "\n", "\r\n\r\n"});
      text += dice.OneIn(3) ? one + one : one;
      if (dice.OneIn(3)) ASSERT_EQ(ImportText(std::exchange(text, "")).err, "");
    }
    ASSERT_EQ(ImportText(text + "[]").err, "");
    EXPECT_EQ(Import(jobs)["jobs"], 0);
    EXPECT_EQ(States(Jobs(run)), "build (3.9)=success, build (3.10)=success, test (3.9)=success, test (3.10)=success");
    EXPECT_EQ(Get(fmt::format("/runs/{}/jobs?filter=all", run))["total_count"], 5);
    EXPECT_EQ(Get(fmt::format("/runs/{}", run))["conclusion"], "success");
  }
  const Json flaky = Get("/repos/o/r/flaky");
  EXPECT_EQ(flaky["jobs"][0]["name"], "test (3.9)");
  EXPECT_EQ(flaky["jobs"][0]["flips"], 12);
  EXPECT_EQ(flaky["tests"], Json::array());
  scratch.Write("project/plain.json", DumpJson(WholeRun(13)));
  Shell(checkout, "iconv -t UTF-16 plain.json > wide.json");
  EXPECT_THAT(Cli({"import", "--repo", "o/r", "wide.json"}).out, HasSubstr("Imported 4 jobs of 1 run."));
}

TEST_F(Importing, AFileOfManyLinesSpansPiecesAndCommits) {
  std::string text;
  for (int run = 1; run <= 600; ++run) {
    for (const Json& job : WholeRun(run)) text += DumpJson(job) + "\n";
  }
  EXPECT_EQ(ParseJson(ImportText(text).out)["matched_jobs"], 2400);
  EXPECT_EQ(Jobs(600)[3]["steps"][0]["completed_at"],
            Json(began + std::chrono::hours(600) + std::chrono::seconds(1000)));
}

TEST_F(Importing, ABadRecordIsNamedAndNothingIsStored) {
  const std::string good = DumpJson(GitHubJob(1, "build (3.9)", 0, 100)) + "\n";
  const auto with = [&](const Json& fault) { return DumpJson(GitHubJob(2, "x", 0, 1, fault)); };
  for (const auto& [bad, message] : std::vector<std::pair<std::string, std::string>>{
           {with({{"id", 7}, {"started_at", "noon"}}),
            "jobs.json:2:1: in the job with the id 7: in 'started_at', 'noon' is not a time"},
           {"{\"jobs\": [" + good + "," + with({{"run_id", nullptr}}) + "]}", "jobs.json:2:1: item 2 of the list"},
           {with({{"head_sha", "abc"}}), "'head_sha' must be a commit's 40 digits"},
           {with({{"conclusion", "fine"}}), "'fine' is none of"},
           {with({{"labels", "cpu"}}), "'labels' must be a list"},
           {"\n  {\"id\": 1,, }", "jobs.json:3:12: not valid JSON"},
           {good.substr(0, 50), "jobs.json:2:1: the file ends in the middle"},
           {std::string(100'000, '['), "too deep"},
           {R"({"workflow_runs": []})", "this is a list of runs"},
           {R"({"message": "Bad credentials"})", "a refusal of GitHub's: Bad credentials"}}) {
    const Finished refused = ImportText(good + bad);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(message));
  }
  EXPECT_THAT(ImportText("\n").err, HasSubstr("jobs.json is empty"));
  EXPECT_EQ(Get("/runs")["total_count"], 0);
  const Json result =
      Import({GitHubJob(1, "a", 0, 1), GitHubJob(1, "b", 0, 1, {{"status", "in_progress"}, {"conclusion", nullptr}})});
  EXPECT_EQ(result["unfinished_runs"], 1);
  EXPECT_EQ(result["jobs"], 0);
}

TEST_F(Importing, LegsOfCalledWorkflowsAreKnownAndOthersKeepTheirNames) {
  Commit(
      checkout,
      {{".github/workflows/outer.yml",
        "{on: push, run-name: x, jobs: {call: {strategy: {matrix: {n: [1, 2]}}, uses: ./.github/workflows/ci.yml}}}"}});
  std::vector<Json> jobs;
  for (const char* caller : {"call (1) / ", "call (2) / "}) {
    for (Json& job : WholeRun(1)) {
      job.update({{"name", caller + job["name"].get<std::string>()}, {"workflow_name", "A title"}});
      jobs.push_back(job);
    }
  }
  jobs.push_back(GitHubJob(2, "gone (a, b)", 0, 5, {{"workflow_name", "Old"}}));
  EXPECT_EQ(Import(jobs)["matched_jobs"], 8);
  EXPECT_EQ(Jobs(1)[7]["identity"], R"(outer.yml/call[n=2]/test[py="3.10"])");
  EXPECT_EQ(Get("/runs/1/simulation")["baseline"]["wall_ms"], 1'000'000);
  EXPECT_EQ(Jobs(2)[0]["matrix"], Json({{"axis 1", "a"}, {"axis 2", "b"}}));
  EXPECT_THAT(Cli({"simulate", "2"}).err, HasSubstr("the repository has no workflow 'Old'"));
}

TEST_F(Importing, ARetryGoesToTheLegThatFailedAmongThoseOfItsName) {
  const Json again = {{"run_attempt", 2}};
  const Json result =
      Import({GitHubJob(1, "same", 0, 10), GitHubJob(1, "same", 0, 20),
              GitHubJob(1, "same", 0, 30, {{"conclusion", "failure"}}), GitHubJob(1, "same", 0, 10, again),
              GitHubJob(1, "same", 0, 20, again), GitHubJob(1, "same", 50, 90, again),
              GitHubJob(2, "odd", 0, 1, {{"conclusion", nullptr}, {"completed_at", nullptr}})});
  EXPECT_EQ(result["known_jobs"], 0);
  EXPECT_EQ(Get("/runs/1")["conclusion"], "success");
  EXPECT_EQ(Jobs(1)[2]["run_attempt"], 2);
  EXPECT_EQ(States(Jobs(2)), "odd=cancelled");
}

TEST_F(Importing, OpensNoGate) {
  std::vector<Json> jobs = WholeRun(1);
  for (Json& job : jobs) job["head_sha"] = Shell(checkout, "git rev-parse HEAD");
  Import(jobs);
  EXPECT_EQ(Cli({"gate", "--repo", "o/r", "main"}).status, 3);
  EXPECT_EQ(Send({"POST", "/api/v1/repos/o/r/imports", {}, "[]"}, NewToken("ci", "submit")).status, 403);
}

TEST_F(Importing, FromGitHubFollowsPagesWaitsAndGoesOnWhereItStopped) {
  const Path source = WEFT_SOURCE_DIR;
  const Child server(
      {{"node", source / "tests/forge/github_server.js", source / "build/tools/api.github.com.json", checkout}});
  ASSERT_TRUE(Eventually([&] { return server.out().ends_with('\n'); })) << server.err();
  const std::string api(Trim(server.out()));
  const auto control = [&](const Json& state) {
    return ParseJson(net::Client({api}).Send({"POST", "/state", {}, DumpJson(state)}).body);
  };
  Json runs = Json::array();
  for (const int run : {5, 4, 3, 2, 1, -500}) {
    const Json jobs = WholeRun(std::abs(run));
    runs.push_back({{"id", std::abs(run)},
                    {"run_number", 70 + run},
                    {"path", ".github/workflows/ci.yml"},
                    {"event", "push"},
                    {"status", run == 5 ? "in_progress" : "completed"},
                    {"created_at", began + std::chrono::hours(run)},
                    {"jobs", jobs}});
  }
  runs[1]["refusals"] = {{{"status", 403}, {"headers", {{"Retry-After", "1"}}}}};
  runs[3]["refusals"] = {{{"status", 401}}};
  control({{"runs", runs}});
  const std::vector<std::string> words = {
      "import", "--repo",    "o/r", "--github",     "--days",
      "10",     "--api-url", api,   "--token-file", scratch.Write("token", "personal\r\n")};
  const Finished stopped = Cli(words);
  EXPECT_EQ(stopped.status, 2);
  EXPECT_THAT(stopped.err, HasSubstr("the rate limit is used up"));
  EXPECT_THAT(stopped.err, HasSubstr("goes on from where this stopped"));
  EXPECT_EQ(Get("/runs")["total_count"], 2);

  control({{"jobsAsked", Json::array()}});
  EXPECT_THAT(Cli(words).out, HasSubstr("Imported 8 jobs of 2 runs.\n2 runs had been imported before."));
  const Json state = control(Json::object());
  EXPECT_EQ(state["jobsAsked"], Json({2, 2, 1, 1}));
  EXPECT_EQ(state["violations"], Json::array());
  const Json listed = Get("/runs")["workflow_runs"];
  ASSERT_EQ(listed.size(), 4);
  EXPECT_EQ(listed[0]["run_number"], 74);
  EXPECT_EQ(listed[3]["event"], "push");
}

}  // namespace
}  // namespace weft::testing
