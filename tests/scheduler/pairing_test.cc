// needs-leg, retries, and cancelling one job.
#include <gmock/gmock.h>

#include "scheduler/world.h"

namespace weft::scheduler {
namespace {

class Pipelining : public ::testing::Test {
 protected:
  Pipelining() {
    world.Join("one", {"x"}, 9);
    world.policy = "jobs: {ci.yml/test: {needs-leg: {build: [n]}}, ci.yml/ship: {needs-leg: {test: n}}}";
  }

  // Builds 1 and 2, tests of those `legs`, and any more jobs.
  void Submit(const std::string& legs = "[1, 2]", const std::string& of_test = "runs-on: x",
              const std::string& more = "") {
    world.Submit(fmt::format(R"(jobs:
  build: {{runs-on: x, strategy: {{fail-fast: false, matrix: {{n: [1, 2]}}}}}}
  test: {{needs: build, strategy: {{fail-fast: false, matrix: {{n: {}}}}}, {}}}
  {})",
                             legs, of_test, more));
  }

  expr::Value Needs(const std::string& name) {
    return *world.assigned.at(world.Job(name).id).frames.back().Context().values.Find("needs");
  }
  std::string Waits(const std::string& name) const { return world.scheduler().WhyWaiting(world.Job(name).id); }

  World world;
};

TEST_F(Pipelining, ALegStartsAfterItsPartnerAndSeesItsOutputsEvenAfterARestart) {
  Submit("[1, 2, 3]", "runs-on: \"${{ needs.build.outputs.pool }}\"");
  EXPECT_EQ(Waits("test (1)"), "Waiting for 'build (1)'.");
  EXPECT_EQ(Waits("test (3)"), "Waiting for all of 'build', where it has no partner.");
  world.Finish("build (2)", Conclusion::kSuccess, {{"pool", "x"}, {"wheel", "two"}});
  EXPECT_EQ(world.States(),
            "build (1)=in_progress, build (2)=success, test (1)=queued, test (2)=in_progress, test (3)=queued");
  EXPECT_EQ(world.Job("test (2)").waited_for, world.Job("build (2)").id);
  world.Restart();
  world.Rejoin("one");
  world.Finish("build (1)", Conclusion::kSuccess, {{"pool", "x"}, {"wheel", "one"}});
  EXPECT_EQ(Needs("test (1)")["build"]["outputs"]["wheel"].text(), "one");
  EXPECT_EQ(Needs("test (2)")["build"]["outputs"]["wheel"].text(), "two");
  EXPECT_EQ(world.Job("test (3)").status, model::Status::kInProgress);
}

TEST_F(Pipelining, AFailedBuildSkipsOnlyItsOwnChainAndNothingTakesTheJobForPassed) {
  Submit("[1, 2]", "runs-on: x", R"(ship: {runs-on: x, needs: test, strategy: {matrix: {n: [1, 2]}}}
  all: {runs-on: x, needs: test}
  report: {runs-on: x, needs: test, if: always()})");
  world.Finish("build (1)", Conclusion::kFailure);
  EXPECT_EQ(world.Job("test (1)").reason, "It needs 'build (1)', which failed.");
  for (const char* name : {"build (2)", "test (2)", "ship (2)"}) world.Finish(name);
  EXPECT_EQ(world.States(),
            "build (1)=failure, build (2)=success, test (1)=skipped, test (2)=success, ship (1)=skipped, ship "
            "(2)=success, all=skipped, report=in_progress");
  EXPECT_EQ(Needs("report")["test"]["result"].text(), "skipped");
}

TEST_F(Pipelining, AnIfIsJudgedLegByLegButOneThatCannotHoldSkipsTheJobWhole) {
  Submit("[1, 2]", "runs-on: x, if: failure()");
  world.Finish("build (1)", Conclusion::kFailure);
  world.Finish("build (2)");
  EXPECT_EQ(world.States(), "build (1)=failure, build (2)=success, test (1)=in_progress, test (2)=skipped");
  Submit("[1, 2]", "runs-on: x, if: false");
  for (const char* name : {"build (1)", "build (2)"}) world.Finish(name);
  EXPECT_EQ(world.States(2), "build (1)=success, build (2)=success, test=skipped");
}

TEST_F(Pipelining, ACalledWorkflowGetsItsOwnPartnersOutputs) {
  world.called["./t.yml"] =
      "on: {workflow_call: {inputs: {w: {type: string}}}}\njobs: {t: {runs-on: x, name: '${{ inputs.w }}'}}";
  Submit("[1, 2]", "uses: ./t.yml, with: {w: '${{ needs.build.outputs.w }}'}");
  world.Restart();
  world.Rejoin("one");
  world.Finish("build (2)", Conclusion::kSuccess, {{"w", "two"}});
  EXPECT_EQ(world.States(), "build (1)=in_progress, build (2)=success, test (1)=queued, test (2) / two=in_progress");
}

TEST_F(Pipelining, RerunningABuildRerunsJustItsOwnTests) {
  Submit();
  for (const char* name : {"build (1)", "build (2)", "test (2)"}) world.Finish(name);
  const model::JobId first = world.Job("test (1)").id;
  world.RunAgain({1, false, world.Job("build (1)").id});
  EXPECT_TRUE(world.stops.contains(first));
  EXPECT_EQ(world.States(), "build (1)=in_progress, build (2)=success, test (1)=queued, test (2)=success");
  world.Finish("build (1)", Conclusion::kFailure);
  world.RunAgain({1, true});
  for (const char* name : {"build (1)", "test (1)"}) world.Finish(name);
  EXPECT_EQ(world.runs[1].run.conclusion, Conclusion::kSuccess);
  EXPECT_EQ(world.Job("test (2)").run_attempt, 1);
}

TEST_F(Pipelining, CancellingOneJobSkipsWhatNeedsItAndNoMore) {
  Submit();
  world.Handle(CancelJob{world.Job("build (1)").id});
  world.Finish("build (1)", Conclusion::kCancelled);
  world.Finish("build (2)");
  EXPECT_EQ(world.States(), "build (1)=cancelled, build (2)=success, test (1)=skipped, test (2)=in_progress");
}

TEST_F(Pipelining, RetriesFollowAFailureATimeOutOrALossButNoCancel) {
  world.policy = "jobs: {'*': {retries: 3}}";
  world.Join("two", {"x"}, 1);
  world.Submit(
      "jobs: {a: {runs-on: x, timeout-minutes: 5, strategy: {matrix: {n: [1, 2]}}}, b: {runs-on: x, needs: a}}");
  world.Finish("a (2)");
  world.Finish("a (1)", Conclusion::kFailure);
  EXPECT_EQ(world.Job("a (1)").runner_name, "two");  // not where it failed
  world.Leave("two");
  world.Pass(std::chrono::minutes(2));
  world.Restart();
  world.Rejoin("one");
  world.Pass(std::chrono::minutes(6));
  world.Finish("a (1)", Conclusion::kCancelled);
  EXPECT_EQ(world.States(), "a (1)=in_progress, a (2)=success, b=queued");
  world.Finish("a (1)", Conclusion::kFailure);
  EXPECT_EQ(world.States(), "a (1)=failure, a (2)=success, b=skipped");
  EXPECT_EQ(world.Job("a (1)").run_attempt, 4);

  world.Submit("jobs: {c: {runs-on: x}}");
  world.Handle(CancelJob{world.Job("c").id});
  world.Finish("c", Conclusion::kFailure);
  EXPECT_EQ(world.States(2), "c=failure");
}

}  // namespace
}  // namespace weft::scheduler
