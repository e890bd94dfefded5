#include <gmock/gmock.h>

#include "scheduler/world.h"
#include "support/errors.h"

namespace weft::scheduler {
namespace {

using ::testing::HasSubstr;
using namespace std::chrono_literals;

class Scheduling : public ::testing::Test {
 protected:
  Scheduling() { world.Join("one", {"x"}, 4); }

  std::string Why(const std::string& name) const { return world.scheduler().WhyWaiting(world.Job(name).id); }
  std::optional<Conclusion> Verdict(model::RunId run = 1) const { return world.runs.at(run).run.conclusion; }

  World world;
};

TEST_F(Scheduling, PlacesByLabelsAndSpreadsOverRunners) {
  world.Join("two", {"X", "gpu"}, 4);
  world.Submit(
      "jobs: {a: {runs-on: x, strategy: {matrix: {n: [1, 2]}}}, b: {runs-on: [x, GPU]}, c: {runs-on: [x, arm]}}");
  EXPECT_EQ(world.Job("a (1)").runner_name, "one");
  EXPECT_EQ(world.Job("a (2)").runner_name, "two");
  EXPECT_EQ(world.Job("b").runner_name, "two");
  EXPECT_EQ(Why("c"), "No runner has the label 'arm'.");
}

TEST_F(Scheduling, SaysWhyEachJobWaits) {
  world.Submit(R"(jobs:
  a: {runs-on: x, strategy: {max-parallel: 2, matrix: {n: [1, 2, 3]}}}
  b: {runs-on: x, needs: a}
  c: {runs-on: x, concurrency: deploy}
  d: {runs-on: x, concurrency: Deploy}
  e: {runs-on: x, strategy: {matrix: {n: [1, 2]}}})");
  EXPECT_EQ(Why("a (3)"), "Waiting for its turn: 'max-parallel' is 2.");
  EXPECT_EQ(Why("b"), "Waiting for 'a'.");
  EXPECT_EQ(Why("d"), "Waiting for the concurrency group 'Deploy', which 'c' of run 1 holds.");
  EXPECT_EQ(Why("e (2)"), "Waiting for a slot: all 4 with the label 'x' are taken. It is number 1 in line.");
  world.Leave("one");
  EXPECT_EQ(Why("e (2)"), "The runner 'one' has the label 'x', but is offline.");
}

TEST_F(Scheduling, StatusFunctionsSeeAllAncestors) {
  world.Submit(R"yaml(jobs:
  a: {runs-on: x}
  b: {runs-on: x, needs: a, if: always()}
  c: {runs-on: x, needs: b, strategy: {matrix: {n: [1, 2]}}}
  d: {runs-on: x, needs: b, if: failure()})yaml");
  world.Finish("a", Conclusion::kFailure);
  world.Finish("b");
  EXPECT_EQ(world.States(), "a=failure, b=success, c=skipped, d=in_progress");
  EXPECT_EQ(world.Job("c").reason, "It needs 'a', which failed.");
  world.Finish("d");
  EXPECT_EQ(Verdict(), Conclusion::kFailure);
}

TEST_F(Scheduling, FailFastStopsItsOwnMatrixOnly) {
  world.Submit("jobs: {o: {runs-on: x}, a: {runs-on: x, strategy: {max-parallel: 2, matrix: {n: [1, 2, 3]}}}}");
  world.Finish("a (1)", Conclusion::kFailure);
  EXPECT_FALSE(world.stops.at(world.Job("a (2)").id).force);
  world.Finish("a (2)", Conclusion::kCancelled);
  EXPECT_EQ(world.States(), "o=in_progress, a (1)=failure, a (2)=cancelled, a (3)=cancelled");
  EXPECT_EQ(world.Job("a (2)").reason, "Cancelled by 'fail-fast', because 'a (1)' failed.");
}

TEST_F(Scheduling, ToleratedFailuresAndOutputsReachDependants) {
  world.Submit(
      "jobs: {a: {runs-on: x, continue-on-error: true, strategy: {matrix: {n: [1, 2]}}}, b: {runs-on: x, needs: a}}");
  world.Finish("a (2)", Conclusion::kFailure, {{"kept", "2"}, {"last", "2"}});
  world.Finish("a (1)", Conclusion::kSuccess, {{"kept", ""}, {"last", "1"}});
  EXPECT_EQ(DumpJson(*world.assigned.at(world.Job("b").id).frames[0].Context().values.Find("needs")),
            R"({"a":{"result":"success","outputs":{"kept":"2","last":"1"}}})");
  EXPECT_EQ(world.Job("b").waited_for, world.Job("a (1)").id);
  world.Finish("b");
  EXPECT_EQ(Verdict(), Conclusion::kSuccess);
}

TEST_F(Scheduling, ATimeOutAsksFirstAndThenKills) {
  world.Submit("jobs: {a: {runs-on: x, timeout-minutes: 0.5}}");
  world.Pass(29s);
  EXPECT_TRUE(world.stops.empty());
  world.Pass(1s);
  EXPECT_FALSE(world.stops.at(1).force);
  world.Pass(5min);
  EXPECT_TRUE(world.stops.at(1).force);
  EXPECT_EQ(world.States(), "a=timed_out");
  EXPECT_EQ(Verdict(), Conclusion::kFailure);
  EXPECT_EQ(world.scheduler().Runners()[0].busy, 1);
}

TEST_F(Scheduling, ANewerRunReplacesTheOneThatWaitsInItsGroup) {
  for (int i = 0; i < 3; ++i) world.Submit("concurrency: g\njobs: {a: {runs-on: x}}");
  EXPECT_EQ(world.States(1) + world.States(2) + world.States(3), "a=in_progressa=cancelleda=queued");
  EXPECT_EQ(world.runs[2].run.reason, "Cancelled in favour of run 3, which is in the concurrency group 'g' too.");
  world.Submit("concurrency: {group: g, cancel-in-progress: true}\njobs: {a: {runs-on: x}}");
  EXPECT_EQ(Why("a"), "Waiting for the concurrency group 'g', which run 1 holds.");
  world.Finish(1, Conclusion::kCancelled);
  EXPECT_EQ(Verdict(1), Conclusion::kCancelled);
  EXPECT_EQ(world.States(4), "a=in_progress");
}

TEST_F(Scheduling, AQueuedGroupKeepsEveryoneInOrder) {
  world.Submit("jobs: {a: {runs-on: x, concurrency: {group: g, queue: max}, strategy: {matrix: {n: [1, 2, 3]}}}}");
  world.Finish("a (1)");
  EXPECT_EQ(world.States(), "a (1)=success, a (2)=in_progress, a (3)=queued");
}

TEST_F(Scheduling, AJobInItsOwnWorkflowsGroupFailsAndDoesNotHang) {
  world.Submit("concurrency: g\njobs: {a: {runs-on: x, concurrency: g}}");
  EXPECT_THAT(world.Job("a").reason, HasSubstr("could never start"));
  EXPECT_EQ(Verdict(), Conclusion::kFailure);
}

TEST_F(Scheduling, CancelSparesCleanUpJobsOnce) {
  world.Submit(R"yaml(jobs:
  a: {runs-on: x}
  b: {runs-on: x, needs: a}
  tidy: {runs-on: x, needs: a, if: always()}
  nowhere: {runs-on: absent, needs: a, if: always()})yaml");
  world.Handle(CancelRun{1, "why"});
  world.Finish("a", Conclusion::kCancelled);
  EXPECT_EQ(world.States(), "a=cancelled, b=cancelled, tidy=in_progress, nowhere=cancelled");
  world.Handle(CancelRun{1, "why"});
  EXPECT_EQ(Verdict(), Conclusion::kCancelled);
}

TEST_F(Scheduling, RerunningFailuresKeepsWhatPassed) {
  world.Submit("jobs: {a: {runs-on: x, strategy: {fail-fast: false, matrix: {n: [1, 2]}}}, b: {runs-on: x, needs: a}}");
  world.Finish("a (1)", Conclusion::kSuccess, {{"o", "kept"}});
  world.Finish("a (2)", Conclusion::kFailure);
  world.RunAgain({1, true});
  EXPECT_EQ(world.States(), "a (1)=success, a (2)=in_progress, b=queued");
  EXPECT_EQ(world.Job("a (2)").run_attempt, 2);
  EXPECT_FALSE(Verdict());
  world.Finish("a (2)");
  EXPECT_EQ(
      (*world.assigned.at(world.Job("b").id).frames[0].Context().values.Find("needs"))["a"]["outputs"]["o"].text(),
      "kept");
  world.Finish("b");
  EXPECT_EQ(Verdict(), Conclusion::kSuccess);
  EXPECT_EQ(testing::ErrorOf([&] { world.RunAgain({1, true}); }), "run 1 has no failed job");
}

TEST_F(Scheduling, AJobRerunMidRunTakesItsDependantsAlong) {
  world.Submit("jobs: {a: {runs-on: x}, b: {runs-on: x, needs: a}, other: {runs-on: x}}");
  world.Finish("a");
  const model::JobId old_b = world.Job("b").id;
  EXPECT_THAT(testing::ErrorOf([&] { world.RunAgain({.run = 1, .job = old_b}); }), HasSubstr("has not ended yet"));
  world.RunAgain({.run = 1, .job = world.Job("a").id});
  EXPECT_EQ(world.States(), "a=in_progress, b=queued, other=in_progress");
  EXPECT_TRUE(world.stops.contains(old_b));
}

TEST_F(Scheduling, ALostRunnersJobsFailByName) {
  world.Submit("jobs: {a: {runs-on: x, strategy: {matrix: {n: [1, 2]}}}}");
  world.Leave("one");
  world.Pass(59s);
  EXPECT_FALSE(Verdict());
  world.Pass(1s);
  EXPECT_EQ(world.States(), "a (1)=failure, a (2)=failure");
  EXPECT_EQ(world.Job("a (2)").reason, "The runner 'one' was lost: nothing was heard from it for 1m 0s.");
  world.Rejoin("one");
  EXPECT_TRUE(world.stops.at(1).force);
}

TEST_F(Scheduling, OnlyTheSameProcessIsGivenALostAssignmentAgain) {
  world.machines["one"].online = false;
  world.Submit("jobs: {a: {runs-on: x}}");
  world.Rejoin("one");
  EXPECT_EQ(world.starts.at(1), 1);
  world.Join("one", {"x"}, 4);
  EXPECT_EQ(world.starts.at(1), 1);
  EXPECT_EQ(world.Job("a").reason, "The runner 'one' was restarted while it ran this job.");
}

TEST_F(Scheduling, ACalledWorkflowsJobsStandInForItsCaller) {
  world.called["./in.yml"] = "jobs: {p: {runs-on: x}, q: {runs-on: x, needs: p}}";
  world.Submit("jobs: {call: {uses: ./in.yml, strategy: {matrix: {n: [1]}}}, z: {runs-on: x, needs: call}}");
  world.Finish("call (1) / p");
  world.Restart();
  world.Rejoin("one");
  EXPECT_EQ(world.Job("call (1) / q").identity, "ci.yml/call[n=1]/q");
  world.Finish("call (1) / q");
  EXPECT_EQ(world.States(), "call (1) / p=success, call (1) / q=success, z=in_progress");
  EXPECT_EQ(world.Job("z").waited_for, world.Job("call (1) / q").id);
}

TEST_F(Scheduling, ASelectionKeepsNeedsAndLegsWithoutTheAxis) {
  world.Submit(
      "jobs: {a: {runs-on: x}, b: {runs-on: x, needs: a, strategy: {matrix: {n: [1, 2, 3]}}}, c: {runs-on: x, needs: "
      "b}}",
      {{"b"}, {"n=1", "n=3"}});
  world.Finish("a");
  EXPECT_EQ(world.States(), "a=success, b (1)=in_progress, b (3)=in_progress");
  world.Finish("b (1)");
  world.Finish("b (3)");
  EXPECT_EQ(Verdict(), Conclusion::kSuccess);
}

}  // namespace
}  // namespace weft::scheduler
