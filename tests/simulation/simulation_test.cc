#include "weft/simulation/simulation.h"

#include <gmock/gmock.h>

#include "support/errors.h"
#include "weft/matrix/plan.h"

namespace weft::simulation {
namespace {

using ::testing::HasSubstr;
using namespace std::chrono_literals;

class Replaying : public ::testing::Test {
 protected:
  Recording Record() const { return RecordFile(workflow, "ci.yml", times); }

  const workflow::WorkflowPtr workflow = matrix::LoadWorkflow("ci.yml", R"(on: push
jobs:
  build:
    runs-on: cpu
    strategy: {matrix: {host: [{arch: x86, size: big}, {arch: arm, size: big}], py: [a, b]}}
  test:
    runs-on: gpu
    needs: build
    strategy: {matrix: {host: [{arch: x86, size: gpu}, {arch: arm, size: gpu}], py: [a, b]}}
)");
  std::map<std::string, Duration> times = [] {
    std::map<std::string, Duration> all;
    for (const char* arch : {"x86", "arm"}) {
      for (const char* py : {"a", "b"}) {
        all[fmt::format("build ({}, big, {})", arch, py)] = 100s;
        all[fmt::format("test ({}, gpu, {})", arch, py)] = 50s;
      }
    }
    return all;
  }();
};

TEST_F(Replaying, PoolSizesAndPairingSetTheWallTime) {
  EXPECT_EQ(Simulate(Record(), {}).wall_ms, 150s);
  const Outcome narrow = Simulate(Record(), {{{"cpu", 1}, {"GPU", 1}}});
  EXPECT_EQ(narrow.wall_ms, 600s);
  EXPECT_EQ(narrow.waiting_ms, 900s);
  EXPECT_DOUBLE_EQ(narrow.pools.at(1).use, 1.0 / 3);
  const Outcome paired = Simulate(Record(), {.slots = {{"cpu", 1}, {"gpu", 1}}, .needs_leg = true});
  EXPECT_EQ(paired.wall_ms, 450s);
  EXPECT_EQ(paired.pools.at(1).first_result_ms, 150s);
}

TEST_F(Replaying, ASharedLabelNamesThePlainerPool) {
  Recording recording = Record();
  recording.pools[1].labels = {"cpu", "gpu"};
  const Outcome outcome = Simulate(recording, {{{"cpu", 1}, {"gpu", 2}}});
  EXPECT_EQ(outcome.pools.at(0).slots, 1);
  EXPECT_EQ(outcome.pools.at(1).slots, 2);
}

TEST_F(Replaying, GpusCountByWhatEachJobAsksFor) {
  const auto policy = workflow::ReadPolicy("p", "jobs: {ci.yml/test: {gpus: 2}}").jobs;
  EXPECT_EQ(Simulate(Record(), {.gpus = {{"gpu", 4}}, .policy = policy}).wall_ms, 200s);
  EXPECT_THAT(testing::ErrorOf([&] {
                Simulate(Record(), {.gpus = {{"gpu", 1}}, .policy = policy});
              }),
              HasSubstr("has 2 GPUs"));
}

TEST_F(Replaying, AdviceIsAPolicyThatSavesWhatItSays) {
  Recording recording = Record();
  EXPECT_FALSE(Advise(recording));
  for (Pool& pool : recording.pools) pool.slots = 1;
  const insight::Advice advice = Advise(recording).value();
  EXPECT_EQ(advice.policy, "jobs:\n  ci.yml/test:\n    needs-leg:\n      build: [host.arch, py]\n");
  recording.spec.policy = workflow::ReadPolicy("p", advice.policy).jobs;
  EXPECT_EQ(Simulate(recording, {}).wall_ms, advice.paired_wall_ms);
  EXPECT_FALSE(Advise(recording));
}

TEST_F(Replaying, AnUnknownLabelOrAMissingTimeIsNamed) {
  EXPECT_THAT(testing::ErrorOf([&] { Simulate(Record(), {{{"tpu", 1}}}); }), HasSubstr("'tpu'; they had cpu and gpu"));
  const auto mistyped = workflow::ReadPolicy("p", "jobs: {ci.yml/tset: {gpus: 2}}").jobs;
  EXPECT_THAT(testing::ErrorOf([&] { Simulate(Record(), {.policy = mistyped}); }), HasSubstr("check 'ci.yml/tset'"));
  times.erase("test (arm, gpu, b)");
  EXPECT_THAT(testing::ErrorOf([&] { Record(); }), HasSubstr("no time for 'test (arm, gpu, b)'"));
}

}  // namespace
}  // namespace weft::simulation
