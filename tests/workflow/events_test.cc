#include "weft/workflow/events.h"

#include <gmock/gmock.h>

#include "weft/base/text.h"

namespace weft::workflow {
namespace {

WorkflowPtr On(const std::string& events) {
  Diagnostics diagnostics;
  WorkflowPtr read = ReadWorkflow("w.yml", fmt::format("on: {}\njobs: {{j: {{runs-on: x}}}}", events), diagnostics);
  diagnostics.ThrowIfErrors();
  return read;
}

bool Pushes(const std::string& filters, const std::string& ref, const std::string& paths = "a") {
  return IsTriggeredBy(*On("{push: {" + filters + "}}"),
                       {.event = "push", .ref = "refs/" + ref, .changed_paths = [&] { return SplitList(paths, " "); }});
}

TEST(Filters, GlobsAreGitHubsOwn) {
  const std::tuple<const char*, const char*, bool> cases[] = {
      {"feat/*", "feat/a", true},       {"feat/*", "feat/a/b", false}, {"feat/**", "feat/a/b", true},
      {"**/docs", "docs", true},        {"**-x", "a/b-x", true},       {"v[12].[0-9]+", "v2.10", true},
      {"v[12].[0-9]+", "v2x10", false}, {"jsx?", "js", true},          {"js?", "jsx", false},
      {R"(c\+\+)", "c++", true},        {"main", "Main", false},       {"é*", "été", true}};
  for (const auto& [glob, branch, matches] : cases)
    EXPECT_EQ(Pushes(fmt::format("branches: ['{}']", glob), fmt::format("heads/{}", branch)), matches)
        << glob << " " << branch;
  EXPECT_FALSE(Pushes("branches: ['r/**', '!r/**-rc']", "heads/r/1-rc"));
  EXPECT_TRUE(Pushes("branches: ['r/**', '!r/**-rc', r/1-rc]", "heads/r/1-rc"));
  EXPECT_THROW(Pushes("branches: ['[z-a]']", "heads/a"), InvalidFile);
}

TEST(Filters, RefsAndPathsBothHaveToPass) {
  EXPECT_FALSE(Pushes("branches: [main]", "tags/main"));
  EXPECT_FALSE(Pushes("tags-ignore: [v1]", "heads/main"));
  EXPECT_TRUE(Pushes("paths: [src/**]", "tags/v1"));
  EXPECT_TRUE(Pushes("branches: main, paths: ['**.cc', '!old/**']", "heads/main", "old/a.cc new/a.cc"));
  EXPECT_FALSE(Pushes("paths: ['**.cc', '!old/**']", "heads/main", "old/a.cc README"));
  EXPECT_FALSE(Pushes("paths-ignore: [docs/**]", "heads/main", "docs/a docs/b"));
  EXPECT_TRUE(Pushes("paths-ignore: [docs/**]", "heads/main", "docs/a b"));
  EXPECT_FALSE(Pushes("paths: ['**']", "heads/main", ""));
}

TEST(Filters, TypesHaveDefaultsForPullRequests) {
  EXPECT_TRUE(IsTriggeredBy(*On("[push, pull_request]"), {"pull_request", "reopened"}));
  EXPECT_FALSE(IsTriggeredBy(*On("pull_request"), {"pull_request", "labeled"}));
  EXPECT_FALSE(IsTriggeredBy(*On("{pull_request: {types: labeled}}"), {"pull_request", "opened"}));
  EXPECT_TRUE(IsTriggeredBy(*On("issues"), {"issues", "labeled"}));
  EXPECT_TRUE(
      IsTriggeredBy(*On("{workflow_run: {workflows: ['C++ [a]']}}"), {"workflow_run", "completed", "", "C++ [a]"}));
}

TEST(Schedules, TheLastMinuteThatHasPassedIsDueOnce) {
  const auto due = [](const std::string& entry, const char* after, const char* until) {
    const auto all = SchedulesDue(*On("{schedule: [{" + entry + "}]}"), ParseTime(after), ParseTime(until));
    return all.empty() ? "" : all.at(0).minute;
  };
  EXPECT_EQ(due("cron: '*/15 2 * * *'", "2026-01-01T00:00:00Z", "2026-01-03T12:00:00Z"), "2026-01-03T02:45");
  EXPECT_EQ(due("cron: '0 2 * * *'", "2026-01-01T02:00:05Z", "2026-01-02T01:59:59Z"), "");
  EXPECT_EQ(due("cron: '0 0 13 * FRI'", "2026-01-10T00:00:00Z", "2026-01-14T00:00:00Z"), "2026-01-13T00:00");
  EXPECT_EQ(due("cron: '0 0 * * sat-sun'", "2026-01-01T00:00:00Z", "2026-01-07T00:00:00Z"), "2026-01-04T00:00");
  EXPECT_EQ(due("cron: '20/30 0 1 jan *'", "2025-06-01T00:00:00Z", "2026-01-07T00:00:00Z"), "2026-01-01T00:50");
  // Summer time skips that minute.
  EXPECT_EQ(due("cron: '30 2 * * *', timezone: Europe/Paris", "2026-03-29T00:59:30Z", "2026-03-29T02:00:30+01:00"),
            "2026-03-29T02:30");
  for (const char* zone : {"Mars/Base", "/etc/passwd"})
    EXPECT_THROW(On(fmt::format("{{schedule: [{{cron: '0 0 * * *', timezone: {}}}]}}", zone)), InvalidFile);
}

}  // namespace
}  // namespace weft::workflow
