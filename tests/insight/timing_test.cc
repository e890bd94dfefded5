#include "weft/insight/timing.h"

#include <gmock/gmock.h>

#include "weft/insight/comparison.h"

namespace weft::insight {
namespace {

using model::Conclusion;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Time At(int seconds) { return Time(std::chrono::seconds(seconds)); }

model::Job Ran(model::JobId id, const std::string& key, const std::string& cuda, int ready, int start, int end) {
  return {.id = id,
          .name = fmt::format("{} ({})", key, cuda),
          .key = key,
          .matrix = {{"host", {{"arch", "x86"}, {"pool", "big"}}}, {"cuda", cuda}},
          .conclusion = Conclusion::kSuccess,
          .ready_at = At(ready),
          .started_at = At(start),
          .completed_at = At(end),
          .steps = {{.number = 1, .name = "Compile", .started_at = At(start), .completed_at = At(end - 10)}}};
}

Timing SampleTiming() {
  std::vector<model::Job> jobs = {Ran(1, "build", "11.8", 0, 0, 500),
                                  Ran(2, "build", "12.1", 0, 5, 625),
                                  Ran(3, "build", "12.1", 0, 0, 20),
                                  Ran(4, "test", "11.8", 625, 700, 4300),
                                  {.id = 5, .name = "=publish", .conclusion = Conclusion::kSkipped}};
  jobs[2].conclusion = Conclusion::kCancelled;
  jobs[3].waited_for = 2;
  return MeasureRun({.created_at = At(0), .completed_at = At(4301)}, jobs, At(9999));
}

TEST(Timings, AddUpAndFollowTheChainOfNeeds) {
  const Timing timing = SampleTiming();
  EXPECT_EQ(timing.total_ms, std::chrono::seconds(500 + 620 + 20 + 3600));
  EXPECT_EQ(timing.wall_ms, std::chrono::seconds(4301));
  EXPECT_THAT(timing.critical_path, ElementsAre(2, 4));
  EXPECT_EQ(DumpJson(timing.axes[0]), R"({"key":"build","axis":"host","value":"x86, big","count":2,"mean_ms":560000})");
}

TEST(Timings, ReadAtAGlance) {
  EXPECT_EQ(TimingText(SampleTiming(), {}), R"(Id  Job           Result     Queued       Ran
 1  build (11.8)  success        0s    8m 20s  ██▊
 2  build (12.1)  success        5s   10m 20s  ███▍
 3  build (12.1)  cancelled      0s       20s  ▏
 4  test (11.8)   success    1m 15s  1h 0m 0s  ████████████████████
 5  =publish      skipped         -         -

Total 1h 19m 0s in 4 jobs. Wall time 1h 11m 41s.

Critical path: 1m 20s queued and 1h 10m 20s running
Job           Queued       Ran
build (12.1)      5s   10m 20s
test (11.8)   1m 15s  1h 0m 0s

Slowest steps
Job    Step     Legs     Mean  Longest  Of total
test   Compile     1  59m 50s  59m 50s       76%
build  Compile     3   6m 10s  10m 10s       23%

Mean by axis value
Job    Axis  Value  Legs     Mean
build  cuda  11.8      1   8m 20s
             12.1      1  10m 20s  24% longer than 11.8
)");
}

TEST(Timings, ExportAsCsvAndMarkdown) {
  EXPECT_THAT(TimingCsv(SampleTiming()),
              HasSubstr("4,test (11.8),success,,700.000,75.000,3600.000,true\r\n5,'=publish,skipped,"));
  EXPECT_THAT(TimingMarkdown(SampleTiming()), HasSubstr("|  |  | 12.1 | 1 | 10m 20s | 24% longer than 11.8 |\n"));
}

TEST(Timings, CountWhatStillRunsUpToNow) {
  model::Job running = Ran(1, "build", "11.8", 0, 10, 0);
  running.completed_at.reset();
  const Timing timing = MeasureRun({}, {running, {.id = 2, .ready_at = At(40)}}, At(100));
  EXPECT_EQ(timing.jobs[0].duration_ms, std::chrono::seconds(90));
  EXPECT_EQ(timing.jobs[1].queued_ms, std::chrono::seconds(60));
  EXPECT_TRUE(timing.axes.empty());
}

TEST(Comparison, AStepWhoseNameHoldsTheCommitIsStillTheSameStep) {
  const auto run = [](const std::string& step, int seconds) {
    const Time end = Time() + std::chrono::seconds(seconds);
    return RunWithJobs{.jobs = {{.conclusion = model::Conclusion::kSuccess,
                                 .steps = {{.number = 1, .name = step, .started_at = Time(), .completed_at = end}}}}};
  };
  const Comparison comparison = CompareRuns(run("Run make abc", 4), run("Run make def", 5), {});
  ASSERT_EQ(comparison.steps.size(), 1);
  EXPECT_EQ(comparison.steps[0].after_ms - comparison.steps[0].before_ms, std::chrono::seconds(1));
}

}  // namespace
}  // namespace weft::insight
