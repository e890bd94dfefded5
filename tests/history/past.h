#pragma once

#include "site/site.h"

namespace weft::testing {

constexpr const char* kPipeline = R"(
name: CI
on: [push, workflow_dispatch]
jobs:
  build:
    if: github.repository_owner == 'someone' || github.event_name != 'unknown'
    runs-on: cpu
    strategy: {matrix: {py: ['3.9', '3.10']}}
    steps: [{run: ':'}]
  test:
    needs: build
    runs-on: gpu
    strategy: {matrix: {py: ['3.9', '3.10']}}
    steps: [{run: ':'}]
)";

/// A site whose repository has a past on GitHub.
class Past : public Site {
 protected:
  void SetUp() override {
    StartDaemon();
    Publish(kPipeline);
  }

  /// Runs start an hour apart, and each is of a commit of its own. Times are seconds into the run.
  Json GitHubJob(int run, const std::string& name, int start, int end, const Json& more = Json::object()) {
    const auto at = [&](int seconds) { return began + std::chrono::hours(run) + std::chrono::seconds(seconds); };
    Json job = {{"id", ++last_id},
                {"run_id", run},
                {"run_attempt", 1},
                {"workflow_name", "CI"},
                {"head_branch", "main"},
                {"head_sha", fmt::format("{:040}", run)},
                {"name", name},
                {"labels", {name.starts_with("build") ? "cpu" : "gpu"}},
                {"status", "completed"},
                {"conclusion", "success"},
                {"created_at", at(0)},
                {"started_at", at(start)},
                {"completed_at", at(end)},
                {"runner_name", fmt::format("hosted {}", last_id)}};
    job.update(more);
    job["steps"] = {{{"number", 1},
                     {"name", "Work"},
                     {"status", "completed"},
                     {"conclusion", job["conclusion"]},
                     {"started_at", at(start)},
                     {"completed_at", at(end)}}};
    return job;
  }

  Finished ImportText(const std::string& text) const {
    scratch.Write("project/jobs.json", text);
    return Cli({"import", "--repo", "o/r", "jobs.json", "--json"});
  }

  Json Import(const std::vector<Json>& jobs) const {
    const Finished done = ImportText(DumpJson({{"total_count", jobs.size()}, {"jobs", jobs}}));
    EXPECT_EQ(done.err, "");
    return ParseJson(done.out);
  }

  std::vector<Json> WholeRun(int run) {
    return {GitHubJob(run, "build (3.9)", 0, 100), GitHubJob(run, "build (3.10)", 0, 500),
            GitHubJob(run, "test (3.9)", 500, 900), GitHubJob(run, "test (3.10)", 900, 1000)};
  }

  const Time began = std::chrono::floor<std::chrono::hours>(Now()) - std::chrono::days(3);
  int64_t last_id = 5'000'000'000;
};

}  // namespace weft::testing
