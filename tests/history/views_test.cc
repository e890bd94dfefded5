#include "history/past.h"

namespace weft::testing {
namespace {

using Viewing = Past;

std::string RowsOf(const Json& grid) {
  std::vector<std::string> rows;
  for (const Json& commit : grid["commits"]) rows.push_back(commit["states"]);
  return fmt::format("{}", fmt::join(rows, " "));
}

TEST_F(Viewing, TheGridHasACellForWhatEachCommitsAttemptsComeTo) {
  Import(WholeRun(1));
  std::vector<Json> flaky = WholeRun(2);
  flaky[3]["conclusion"] = "timed_out";
  flaky.push_back(GitHubJob(2, "test (3.10)", 2000, 2100, {{"run_attempt", 2}}));
  Import(flaky);
  Import({GitHubJob(3, "build (3.9)", 0, 9, {{"conclusion", "failure"}}),
          GitHubJob(3, "build (3.10)", 0, 9, {{"conclusion", "cancelled"}}),
          GitHubJob(3, "test", 9, 9, {{"conclusion", "skipped"}}),
          GitHubJob(4, "build (3.9)", 0, 9, {{"head_branch", "topic"}}),
          GitHubJob(5, "build (3.9)", 0, 9, {{"run", {{"event", "pull_request"}}}})});  // a fork's main
  const int64_t own = Submit(kPipeline, "repo=o/r&path=ci.yml");
  Submit(std::string(kPipeline) + "# ad hoc", "repo=o/r&path=ci.yml");
  const Json grid = Get("/repos/o/r/grid");
  EXPECT_EQ(RowsOf(grid), "qqqq fckk sssx ssss");
  EXPECT_EQ(grid["commits"][0]["runs"], Json({own}));
  EXPECT_EQ(grid["commits"][2]["jobs"][3], 8);
  EXPECT_EQ(grid["columns"][2]["name"], "test (3.9)");
  EXPECT_EQ(RowsOf(Get("/repos/o/r/grid?per_page=3&page=2")), "ssss");
  EXPECT_EQ(Get("/repos/o/r/grid?per_page=3")["more"], true);
  EXPECT_EQ(RowsOf(Get("/repos/o/r/grid?branch=topic")), "s");
  EXPECT_EQ(Get("/jobs/8/attempts")["total_count"], 2);

  const Json before = Get("/activity");
  AddRunner("one", {"--labels", "cpu,gpu"});
  EXPECT_NE(Get("/activity?wait=60&since=" + before["serial"].dump()), before);
  Finish(own);
  EXPECT_THAT(RowsOf(Get("/repos/o/r/grid")), ::testing::StartsWith("ssss fckk"));
  runners.clear();
  Request("POST", fmt::format("/jobs/{}/rerun", Jobs(own)[3]["id"].dump()));
  EXPECT_THAT(RowsOf(Get("/repos/o/r/grid")), ::testing::ContainsRegex("^sss[qr] "));
}

TEST_F(Viewing, TrendsNameTheCommitWhereAJobGotSlower) {
  std::vector<Json> jobs;
  for (int run = 1; run <= 20; ++run) {
    jobs.push_back(GitHubJob(run, "build (3.9)", 30, 630 + run % 3 + (run >= 13 ? 300 : 0)));
    jobs.push_back(GitHubJob(run, "build (3.10)", 0, 600, {{"conclusion", run % 4 == 0 ? "failure" : "success"}}));
  }
  Import(jobs);
  const Json trends = Get("/repos/o/r/trends")["jobs"];
  EXPECT_EQ(trends[0]["slowdown"]["sha"], fmt::format("{:040}", 13));
  EXPECT_EQ(trends[0]["slowdown"]["after_ms"], 901'000);
  EXPECT_EQ(trends[0]["median_queued_ms"], 30'000);
  EXPECT_EQ(trends[1]["pass_rate"], 0.75);
  EXPECT_EQ(trends[1]["slowdown"], nullptr);
  EXPECT_THAT(Cli({"history", "--repo", "o/r"}).out, HasSubstr("10m 1s to 15m 1s at 00000000"));
  const Json one =
      ParseJson(Cli({"history", "--repo", "o/r", "build (3.10)", "--commits", "4", "--json"}).out)["jobs"][0];
  ASSERT_EQ(one["points"].size(), 4);
  EXPECT_EQ(one["points"][3]["conclusion"], "failure");
  EXPECT_THAT(Cli({"history", "--repo", "o/r", "biuld"}).err, HasSubstr("did you mean 'build'?"));
}

TEST_F(Viewing, PoolsCountEachBusySecondOnce) {
  AddRunner("one", {"--labels", "CPU", "--slots", "2"});
  Import({GitHubJob(1, "build (3.9)", 1800, 7200), GitHubJob(1, "build (3.10)", 0, 3600),
          GitHubJob(1, "test (3.9)", 7200, 7260)});
  const Json uses = Get("/pools?days=7"), &cpu = uses["pools"][0];
  const auto bucket = (began - uses["from"].get<Time>()) / std::chrono::hours(1) + 1;
  EXPECT_EQ(cpu["busy_ms"], 9'000'000);
  EXPECT_EQ(cpu["slots"], 2);
  EXPECT_EQ(cpu["busy_slots"][bucket], 1.5);
  EXPECT_EQ(cpu["busy_slots"][bucket + 1], 1);
  EXPECT_EQ(cpu["queued_ms"][bucket], 900'000);
  EXPECT_EQ(uses["pools"][1]["use"], nullptr);
  EXPECT_EQ(Get("/pools?days=1")["pools"], Json::array());
}

TEST_F(Viewing, ALogIsOutlinedAndSearchedAndItsTestsAreCounted) {
  Commit(checkout, {{"fixture.xml", "<testsuite><testcase name='old'><failure/></testcase></testsuite>"}});
  AddRunner("one");
  SetSecret("S", "hush-hush");
  const int64_t run = Submit(R"(
on: push
jobs:
  j:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: |
          sleep 0.05
          echo '::group::Numbers'; seq 300000; echo '::endgroup::'
          printf 'a \033[32mNee\033[0mdle é\n'
          echo '<testsuite><testcase name="a" time="1.5"/><testcase name="b" time="2"/><testcase name="c"><skipped/></testcase>' > r.xml
          echo '<testcase classname="k" name="d"><failure message="${{ secrets.S }}"/><error/></testcase></testsuite>' >> r.xml
          exit 1
)",
                             "repo=o/r");
  Finish(run);
  const Json hit = Get("/jobs/1/log/search?q=needle+%C3%A9")["lines"];
  const std::string line = Log(1, fmt::format("from={}&to={}", hit.back().get<int>(), hit.back().get<int>() + 1));
  EXPECT_EQ(line, "a \033[32mNee\033[0mdle é\n");
  EXPECT_EQ(Get(fmt::format("/jobs/1/log/search?q=32m&from={}", hit.back().dump()))["lines"], Json::array());
  EXPECT_EQ(Get("/jobs/1/log/search?q=1")["truncated"], true);
  const Json outline = Get("/jobs/1/log/outline");
  EXPECT_EQ(outline["groups"].back(), Json({hit.back().get<int>() - 300'002, hit.back()}));
  EXPECT_THAT(Log(1, "from=" + outline["errors"][0].dump()), ::testing::StartsWith("##[error]"));
  const Json tests = Get("/jobs/1/tests");
  EXPECT_EQ(Json({tests["passed"], tests["failed"], tests["skipped"]}), Json({2, 1, 1}));
  EXPECT_EQ(tests["cases"][0], Json({{"name", "k.d"}, {"outcome", "failed"}, {"duration_ms", 0}, {"message", "***"}}));
  EXPECT_EQ(tests["cases"][1]["name"], "b");
  EXPECT_THAT(DumpJson(Get("/jobs/1/findings")), HasSubstr("k.d"));
}

}  // namespace
}  // namespace weft::testing
