// Whose turn it is, where it runs, with what, and when it should end.
#include <numeric>

#include <gmock/gmock.h>

#include "scheduler/world.h"

namespace weft::scheduler {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;
using namespace std::chrono_literals;

model::Sample Took(const std::string& identity, Duration time) { return {"ci.yml/" + identity, R"(["x"])", time}; }

std::string Wide(const std::string& job, int legs, const std::string& label = "x") {
  std::vector<int> numbers(legs);
  std::iota(numbers.begin(), numbers.end(), 1);
  return fmt::format("{}: {{runs-on: {}, strategy: {{matrix: {{n: [{}]}}}}}}", job, label, fmt::join(numbers, ", "));
}

class Ordering : public ::testing::Test {
 protected:
  // Ends that many jobs, the longest running first, and returns their names.
  std::string Work(int count, Duration each = 0s) {
    std::vector<std::string> names;
    for (; count > 0; --count) {
      const auto start = [](const auto& entry) {
        return entry.second.job.status == model::Status::kInProgress ? *entry.second.job.started_at : Time::max();
      };
      const model::Job job = std::ranges::min_element(world.jobs, {}, start)->second.job;
      names.push_back(job.name);
      world.Pass(each);
      world.Finish(job.id, Conclusion::kSuccess);
    }
    return fmt::format("{}", fmt::join(names, ", "));
  }

  std::string Waits(const std::string& name) const { return world.scheduler().WhyWaiting(world.Job(name).id); }

  World world{{.pools = {{"fast", {"h100"}, {"new-*", "old-*"}, "rented", 5min}, {"rented", {}, {"cloud"}}}}};
};

TEST(History, GivesTheMedianOrElseWhatTheLikestLegsTook) {
  const History history({Took(R"(b[cc="gcc",py="3.9"])", 10s), Took(R"(b[cc="gcc",py="3.9"])", 99s),
                         Took(R"(b[cc="gcc",py="3.9"])", 12s), Took(R"(b[cc="gcc",py="a,]\""])", 20s),
                         Took(R"(b[cc="clang",py="3.9"])", 100s), Took("bb", 4s)});
  EXPECT_EQ(history.Estimate(R"(ci.yml/b[cc="gcc",py="3.9"])"), 12s);
  EXPECT_EQ(history.Estimate(R"(ci.yml/b[cc="gcc",py="3.13"])"), 16s);
  EXPECT_EQ(history.Estimate(R"(ci.yml/b[cc="clang",py="3.9"]#2)"), 100s);
  EXPECT_EQ(history.Estimate("ci.yml/new"), 34s);
  EXPECT_EQ(history.Below("ci.yml/b").size(), 3);
}

TEST_F(Ordering, TheLongestChainGoesFirstAndPriorityBeforeThat) {
  world.Join("one", {"x"}, 1);
  world.history = {Took("b[n=1]", 5s), Took("b[n=2]", 6s), Took("t[n=1]", 9s),
                   Took("t[n=2]", 1s), Took("solo", 8s),   Took("lint", 1s)};
  world.policy = "jobs: {ci.yml/t: {needs-leg: {b: n}}, ci.yml/lint: {priority: 1}}";
  world.Submit(
      "jobs: {solo: {runs-on: x}, lint: {runs-on: x}, t: {runs-on: x, needs: b, strategy: {matrix: {n: [1, 2]}}}, " +
      Wide("b", 2) + "}");
  EXPECT_THAT(Waits("b (2)"), ::testing::EndsWith("It is number 3 in line."));
  EXPECT_EQ(Work(6), "lint, b (1), t (1), solo, b (2), t (2)");
}

TEST_F(Ordering, TheQuickestLegOpensWhereALaterPoolIsTheBusier) {
  world.Join("one", {"x"}, 1);
  world.Join("two", {"y"}, 1);
  world.policy = "jobs: {ci.yml/t: {needs-leg: {b: n}}}";
  for (int n = 1; n <= 8; ++n)
    world.history.insert(world.history.end(),
                         {Took(fmt::format("b[n={}]", n), n * 10s), Took(fmt::format("t[n={}]", n), 100s)});
  world.Submit("jobs: {" + Wide("b", 8) + ", " + Wide("t", 8, "y, needs: b") + "}");
  EXPECT_EQ(Work(1), "b (1)");
  EXPECT_EQ(world.Job("b (8)").status, model::Status::kInProgress);
}

TEST_F(Ordering, RepositoriesAndThenRunsShareTheSlots) {
  world.Join("one", {"x"}, 2);
  world.repo = "big/project";
  for (const char* job : {"night", "week"}) world.Submit("jobs: {" + Wide(job, 1000) + "}");
  world.repo = "small/project";
  world.Submit("jobs: {" + Wide("fix", 2) + "}");
  EXPECT_EQ(Work(7), "night (1), night (2), fix (1), week (1), fix (2), night (3), week (2)");
}

TEST_F(Ordering, SlotsInOnePoolCountForNothingInAnother) {
  world.Join("one", {"x"}, 1);
  world.Join("two", {"y"}, 1);
  world.repo = "big/project";
  world.Submit("jobs: {" + Wide("night", 100) + "}");
  world.repo = "small/project";
  world.Submit("jobs: {lint: {runs-on: y}, test: {runs-on: x}}");
  world.Finish("night (1)");
  EXPECT_EQ(world.Job("test").status, model::Status::kInProgress);
}

TEST_F(Ordering, ARunnerThatFailsEverythingDoesNotUseUpTheRetries) {
  world.Join("broken", {"x"}, 1);
  world.Join("sound", {"x", "y"}, 1);
  world.policy = "jobs: {ci.yml/j: {retries: 5}}";
  world.Submit("jobs: {busy: {runs-on: y}}");
  world.Submit("jobs: {j: {runs-on: x}}");
  for (int i = 0; i < 2; ++i) world.Finish("j", Conclusion::kFailure);
  EXPECT_THAT(Waits("j"), StartsWith("Waiting for another runner than 'broken'"));
  world.Leave("sound");
  EXPECT_EQ(world.Job("j").runner_name, "broken");
}

TEST_F(Ordering, ARetryDoesNotReviveAFollowerThatWasCancelled) {
  world.Join("one", {"x"}, 2);
  world.policy = "jobs: {ci.yml/b: {retries: 1}, ci.yml/t: {needs-leg: {b: n}}}";
  world.Submit("jobs: {" + Wide("b", 2) + ", " + Wide("t", 2, "x, needs: b") + "}");
  world.Handle(CancelJob{world.Job("t (2)").id});
  world.Finish("b (2)", Conclusion::kFailure);
  world.Finish("b (2)");
  EXPECT_EQ(world.Job("t (2)").conclusion, Conclusion::kCancelled);
}

TEST_F(Ordering, AnAttemptThatARerunStopsKeepsItsGroupUntilItHasStopped) {
  world.Join("one", {"x"}, 2);
  world.Submit("jobs: {b: {runs-on: x}, deploy: {runs-on: x, needs: b, concurrency: {group: prod}}}");
  for (const bool reports : {true, false}) {
    if (reports) world.Finish("b");
    const model::JobId first = world.Job("deploy").id;
    world.RunAgain({.run = 1, .job = world.Job("b").id});
    world.Finish("b");
    EXPECT_THAT(Waits("deploy"), StartsWith("Waiting for the concurrency group 'prod'"));
    reports ? world.Finish(first, Conclusion::kCancelled) : world.Pass(1h);
    EXPECT_EQ(world.stops.at(first).force, !reports);
    EXPECT_EQ(world.Job("deploy").status, model::Status::kInProgress);
  }
}

TEST_F(Ordering, GroupsThatAreTakenInOppositeOrdersDoNotDeadlock) {
  for (const auto& [outer, inner] : {std::pair("g", "h"), {"h", "g"}}) {
    world.Submit(fmt::format(
        "concurrency: {0}\njobs: {{{0}: {{runs-on: x}}, then-{1}: {{runs-on: x, needs: {0}, concurrency: {1}}}}}",
        outer, inner));
  }
  world.Join("one", {"x"}, 2);
  EXPECT_EQ(Work(3), "g, h, then-h");
  EXPECT_THAT(world.Job("then-g").reason, StartsWith("The concurrency group 'g' is held by run 1, which waits"));
}

TEST_F(Ordering, AgeingLetsARunPastAHigherPriority) {
  world.Join("one", {"x"}, 1);
  world.policy = "jobs: {ci.yml/urgent: {priority: 2}}";
  world.Submit("jobs: {" + Wide("urgent", 100) + "}");
  world.Submit("jobs: {plain: {runs-on: x}}");
  EXPECT_EQ(Work(5, 7min), "urgent (1), urgent (2), urgent (3), plain, urgent (4)");
}

TEST_F(Ordering, ARunnerWithAWarmTreeIsPreferred) {
  world.repo = "o/r";
  world.Join("small", {"x", "only-here"}, 1);
  world.Join("large", {"x"}, 8);
  world.Submit("jobs: {a: {runs-on: only-here}, b: {runs-on: x, needs: a, strategy: {matrix: {n: [1, 2]}}}}");
  world.Finish("a");
  EXPECT_EQ(world.Job("b (1)").runner_name, "small");
  EXPECT_EQ(world.Job("b (2)").runner_name, "large");
}

TEST_F(Ordering, GpusAreAJobsOwnOrElseDividedAmongTheSlots) {
  world.Join("one", {"x"}, 3, {{"4", "5", "6"}});
  world.policy = "jobs: {ci.yml/two: {gpus: 2}, ci.yml/none: {gpus: 0}, ci.yml/four: {gpus: 4}}";
  world.Submit("jobs: {two: {runs-on: x}, none: {runs-on: x}, four: {runs-on: x}, " + Wide("plain", 2) + "}");
  EXPECT_THAT(world.Job("two").gpus, ElementsAre("4", "5"));
  EXPECT_THAT(world.Job("none").gpus, ElementsAre());
  EXPECT_THAT(world.Job("plain (1)").gpus, ElementsAre("6"));
  EXPECT_EQ(Waits("four"), "No runner with the label 'x' has 4 GPUs.");
  world.Restart();
  world.Rejoin("one");
  world.Finish("none");
  EXPECT_THAT(Waits("plain (2)"), StartsWith("Waiting for a GPU: no runner with the label 'x' has that much free."));
  world.Finish("two");
  EXPECT_THAT(world.Job("plain (2)").gpus, ElementsAre("4"));
}

TEST_F(Ordering, SmallJobsDoNotStarveALargeOne) {
  world.Join("one", {"x"}, 8, {{}, 4, 64 << 20});
  world.policy = "jobs: {ci.yml/small: {cpus: 1}, ci.yml/large: {cpus: 4, memory: 32 MB}}";
  world.Submit("jobs: {" + Wide("small", 100) + "}");
  world.Submit("jobs: {large: {runs-on: x}}");
  EXPECT_EQ(Work(1), "small (1)");
  EXPECT_THAT(Waits("large"), StartsWith("Waiting for 4 CPUs and 32 MB of memory"));
  EXPECT_THAT(Waits("small (5)"), StartsWith("Waiting behind a larger job, for which 'one' is being kept free."));
  world.Submit("jobs: {tiny: {runs-on: x}}");
  EXPECT_EQ(Work(6), "small (2), small (3), small (4), tiny, large, small (5)");
}

TEST_F(Ordering, APoolPrefersItsFirstRunnersAndFallsBackAfterAWait) {
  world.Join("old-1", {}, 2);
  world.Join("new-1", {}, 1);
  world.Join("cloud", {}, 9);
  world.Submit("jobs: {" + Wide("j", 4, "h100") + "}");
  EXPECT_EQ(world.Job("j (1)").runner_name, "new-1");
  EXPECT_EQ(world.Job("j (3)").runner_name, "old-1");
  EXPECT_THAT(Waits("j (4)"), ::testing::EndsWith("After 5m 0s it may use the fallback pool."));
  world.Pass(6min);
  EXPECT_EQ(world.Job("j (4)").runner_name, "cloud");
}

TEST_F(Ordering, ADrainedRunnerTakesNothingEvenAfterRejoining) {
  world.Join("one", {"x"}, 1);
  world.Handle(RunnerDrained{"one"});
  world.Rejoin("one");
  world.Submit("jobs: {j: {runs-on: x}}");
  EXPECT_EQ(Waits("j"), "The runner 'one' has the label 'x', but an admin has drained it.");
  world.Handle(RunnerDrained{"one", false});
  EXPECT_EQ(world.States(), "j=in_progress");
}

TEST_F(Ordering, TheExpectedEndCountsQueuesAndJobsThatHaveNoLegsYet) {
  world.Join("one", {"x"}, 2);
  const std::string workflow =
      "jobs: {t: {runs-on: x, needs: b, strategy: {matrix: {n: [1, 2]}}}, " + Wide("b", 3) + "}";
  const auto seconds = [&](std::optional<Time> end) {
    return end ? std::chrono::round<std::chrono::seconds>(*end - world.now).count() : -1;
  };
  world.history = {Took("b[n=1]", 100s), Took("b[n=2]", 60s), Took("b[n=3]", 50s), Took("t[n=1]", 30s),
                   Took("t[n=2]", 20s)};
  world.Submit(workflow);
  EXPECT_EQ(seconds(world.scheduler().ExpectedEndOfJob(world.Job("b (3)").id, world.now)), 110);
  EXPECT_EQ(seconds(world.scheduler().ExpectedEndOfRun(1, world.now)), 140);
  EXPECT_EQ(seconds(world.scheduler().ExpectedEndOfRun(world.Submit("jobs: {b: {runs-on: absent}}"), world.now)), -1);
  world.history.clear();
  EXPECT_EQ(seconds(world.scheduler().ExpectedEndOfRun(world.Submit(workflow), world.now)), -1);
}

}  // namespace
}  // namespace weft::scheduler
