// Pools whose "machines" are processes here, which a stand-in for a cloud starts and stops.
#include <csignal>

#include "pools/elastic_site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

class Elastic : public ElasticSite {
 protected:
  Elastic() { MakeFolders(cloud); }

  std::string Pool(const std::string& more) const {
    return ReplaceAll(R"(
runner_timeout_seconds: 2
pools:
  spot:
    labels: [big]
    engine: command
    runner_flags: [--trust-jobs]
    start: |
      test ! -e CLOUD/sold-out || { echo "no capacity for $WEFT_TOKEN" >&2; exit 1; }
      cat > CLOUD/$WEFT_RUNNER_NAME.asked
      mv CLOUD/$WEFT_RUNNER_NAME.asked CLOUD/$WEFT_RUNNER_NAME.sh
      echo id-of-$WEFT_RUNNER_NAME
    stop: |
      test ! -e CLOUD/stuck
      echo "$WEFT_HANDLE" >> CLOUD/stopped
      rm -f CLOUD/$WEFT_RUNNER_NAME.sh
)",
                      "CLOUD", cloud.string()) +
           "    " + ReplaceAll(more, ", ", "\n    ") + "\n";
  }

  std::set<std::string> Rented() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(cloud)) {
      if (entry.path().extension() == ".sh") names.insert(entry.path().stem());
    }
    return names;
  }

  // Boots what has been asked for, until the condition holds.
  bool Serve(const std::function<bool()>& condition) {
    return Eventually([&] {
      const std::set<std::string> rented = Rented();
      most_rented = std::max(most_rented, rented.size());
      for (const std::string& name : rented) {
        if (!booted.contains(name))
          booted[name] = std::make_unique<Child>(Command{{"sh", cloud / (name + ".sh")},
                                                         scratch.path(),
                                                         {{"TMPDIR", scratch / "tmp"}, {"HOME", scratch / "home"}}});
      }
      return condition();
    });
  }

  bool ServeRun(int64_t run) {
    return Serve([&] { return Get(fmt::format("/runs/{}", run))["conclusion"] == "success"; });
  }

  const Path cloud = scratch / "cloud";
  std::map<std::string, std::unique_ptr<Child>> booted;
  size_t most_rented = 0;
};

TEST_F(Elastic, GrowsToItsMaximumAndShrinksToItsMinimum) {
  StartDaemon(Pool("min: 1, max: 3, slots: 2, idle_seconds: 0.5"));
  ASSERT_TRUE(Serve([&] { return Get("/runners")["total_count"] == 1; }));
  const int64_t run = Submit(Matrix(8, WaitAt("go")));
  ASSERT_TRUE(Serve([&] { return Get("/runs/1")["counts"]["in_progress"] == 6; }));
  EXPECT_TRUE(WaitsBecause(run, "The pool 'spot' is at its 'max' of 3."));
  Open("go");
  EXPECT_TRUE(ServeRun(run));
  ASSERT_TRUE(Serve([&] { return Rented().size() == 1; }));
  EXPECT_EQ(most_rented, 3);
  EXPECT_THAT(ReadFile(cloud / "stopped"), ::testing::MatchesRegex("(id-of-spot-[0-9a-f]{8}\n){2}"));

  StartDaemon();  // the pool is no longer in the settings
  EXPECT_TRUE(Eventually([&] { return Rented().empty(); }));
  EXPECT_TRUE(ReturnsToZero());
  for (const auto& [name, runner] : booted) runner->Wait();
  EXPECT_TRUE(std::filesystem::is_empty(scratch / "tmp"));
}

TEST_F(Elastic, AnEphemeralRunnerTakesOneJobWithATokenThatServesOnce) {
  StartDaemon(Pool("max: 2, ephemeral: true"));
  const int64_t run = Submit(Matrix(4, WaitAt("go")));
  ASSERT_TRUE(Serve([&] { return Get("/runs/1")["counts"]["in_progress"] == 2; }));
  const std::string name = *Rented().begin(), script = ReadFile(cloud / (name + ".sh"));
  const std::string token = script.substr(script.find("weft_runner_"), 60);
  EXPECT_THAT(Shell("/", "ps -ww -e -o args"), Not(HasSubstr(token)));
  for (const std::string& claimed : {name, std::string("other")}) {
    EXPECT_THAT(Execute(Weft({"runner", "--ephemeral", "--name", claimed}, {{"WEFT_TOKEN", token}})).err,
                HasSubstr("serves one start"));
  }
  Open("go");
  EXPECT_TRUE(ServeRun(run));
  EXPECT_EQ(RunnersOf(run).size(), 4);
  EXPECT_EQ(booted[name]->Wait().status, 0);
  EXPECT_TRUE(ReturnsToZero());
  EXPECT_EQ(most_rented, 2);
}

TEST_F(Elastic, ARefusalIsTheJobsReasonUntilItPasses) {
  scratch.Write("cloud/sold-out", "");
  StartDaemon(Pool("max: 1, idle_seconds: 0"));
  const int64_t run = Submit(Matrix(1, ":"));
  EXPECT_TRUE(
      WaitsBecause(run, "The pool 'spot' cannot start a runner, and tries again within 2s: no capacity for ***"));
  scratch.Write("cloud/stuck", "");
  RemoveTree(cloud / "sold-out");
  EXPECT_TRUE(WaitsBecause(Submit(Matrix(1, ":", "small")), "No runner has the label 'small'."));
  RemoveTree(cloud / "stuck");
  EXPECT_TRUE(ServeRun(run));
  EXPECT_TRUE(ReturnsToZero());
}

TEST_F(Elastic, AMachineThatNeverJoinsIsGivenBackEvenIfThatTakesARestart) {
  const std::string settings = Pool("max: 1, start_timeout_seconds: 0.3");
  scratch.Write("cloud/stuck", "");
  StartDaemon(settings);
  const int64_t run = Submit(Matrix(1, ":"));
  EXPECT_TRUE(WaitsBecause(run, "a runner did not join within 300ms"));
  Request("POST", "/runs/1/cancel");
  StartDaemon(settings);
  EXPECT_EQ(Rented().size(), 1);
  RemoveTree(cloud / "stuck");
  EXPECT_TRUE(Eventually([&] { return Rented().empty(); }));
  EXPECT_TRUE(ReturnsToZero());
}

TEST_F(Elastic, ARestartedDaemonKeepsItsRunnersAndStartsNoOthers) {
  const std::string settings = Pool("max: 5, idle_seconds: 0");
  StartDaemon(settings);
  const int64_t run = Submit(Matrix(2, WaitAt("go")));
  ASSERT_TRUE(Eventually([&] { return Rented().size() == 2; }));
  StartDaemon(settings);
  ASSERT_TRUE(Serve([&] { return Get("/runs/1")["counts"]["in_progress"] == 2; }));
  EXPECT_EQ(Cli({"backup", scratch / "copy", "--data", data}).err, "");
  EXPECT_THAT(Cli({"token", "list", "--data", data}).out, HasSubstr("spot-"));
  const Child restored(Weft({"serve", "--data", scratch / "copy", "--listen", "127.0.0.1:0"}));
  ASSERT_TRUE(Eventually([&] { return restored.out().ends_with('\n'); }));
  EXPECT_THAT(Cli({"token", "list", "--data", scratch / "copy"}).out,
              ::testing::AllOf(HasSubstr("admin"), Not(HasSubstr("spot-"))));
  AddRunner("spot-server01");
  EXPECT_THAT(DumpJson(Get("/runners")["runners"].back()),
              ::testing::AllOf(HasSubstr("spot-server01"), Not(HasSubstr("big"))));
  runners.clear();
  StartDaemon(settings);
  Open("go");
  EXPECT_TRUE(ServeRun(run));
  EXPECT_TRUE(ReturnsToZero());
  EXPECT_EQ(booted.size(), 2);
}

TEST_F(Elastic, JobsThatLoseAPreemptibleRunnerRunAgainAndOthersDoNot) {
  for (const bool preemptible : {true, false}) {
    StartDaemon(Pool(fmt::format("max: 1, idle_seconds: 0, preemptible: {}", preemptible)));
    const std::string gate = fmt::format("go-{}", preemptible);
    const int64_t run = Submit(Matrix(1, WaitAt(gate)));
    ASSERT_TRUE(Serve([&] { return Jobs(run)[0]["status"] == "in_progress"; }));
    booted[Jobs(run)[0]["runner_name"]]->Signal(SIGKILL);
    ASSERT_TRUE(Serve([&] { return Jobs(run)[0]["run_attempt"] == 2 || Jobs(run)[0]["conclusion"] == "failure"; }));
    Open(gate);
    ASSERT_TRUE(Serve([&] { return Jobs(run)[0]["status"] == "completed"; }));
    EXPECT_EQ(Finish(run)["conclusion"], preemptible ? "success" : "failure");
    EXPECT_TRUE(ReturnsToZero());
  }
}

TEST_F(Elastic, AJobGoesToNoRunnerWhoseTimeIsUpBeforeItsEnd) {
  StartDaemon(Pool("max: 1, time_limit_minutes: 5, idle_seconds: 0"));
  Publish(Matrix(1, ":"));
  const Json job = {{"id", 1},
                    {"run_id", 1},
                    {"workflow_name", "ci.yml"},
                    {"head_sha", std::string(40, 'a')},
                    {"name", "j (0)"},
                    {"conclusion", "success"},
                    {"started_at", "2025-01-01T00:00:00Z"},
                    {"completed_at", "2025-01-01T00:10:00Z"}};
  Request("POST", "/repos/o/r/imports", DumpJson(job));
  const int64_t run = Submit(Matrix(1, ":"), "repo=o/r&path=ci.yml");
  EXPECT_TRUE(
      WaitsBecause(run, "It is expected to take 10m 0s, which the time limit of the pool 'spot' does not allow."));
  EXPECT_TRUE(ServeRun(Submit(Matrix(1, ":"), "repo=o/r&path=short.yml")));
  EXPECT_TRUE(ReturnsToZero());
  AddRunner("brief", {"--labels", "big", "--time-limit", "620"});
  EXPECT_TRUE(WaitsBecause(run, "another runner than 'brief', whose time is up too soon"));
  EXPECT_THAT(RunToSuccess(Matrix(1, "echo on $RUNNER_NAME", "self-hosted")), HasSubstr("on brief"));
  AddRunner("lasting", {"--labels", "big", "--time-limit", "800"});
  Finish(run);
  EXPECT_EQ(RunnersOf(run), std::set<std::string>{"lasting"});
}

TEST_F(Elastic, AMistypedSettingStopsTheStartWithItsPlace) {
  for (const auto& [settings, message] : std::vector<std::pair<std::string, std::string>>{
           {"pools:\n  a: {engine: slurm, max: 1, partiton: x}",
            "settings.yml:2:30: a pool has no key 'partiton'; did you mean 'partition'?"},
           {"pools: {a: {engine: slurn, max: 1}}", "did you mean 'slurm'?"},
           {"pools: {a: {engine: command, max: 1, start: x}}", "this pool needs 'stop'"},
           {"pools: {a: {engine: slurm, max: 1, start: x}}", "'start' needs 'engine: command'"},
           {"pools: {a: {max: 1}}", "'max' needs 'engine: slurm' or 'engine: command'"},
           {"pools: {a: {engine: slurm, min: 2, max: 1}}", "'min' is more than 'max'"},
           {"pools: {a b: {engine: slurm, max: 1}}", "its runners are named after it"},
           {"pools: {a: {engine: slurm, max: 1, memory: 64}}", "give a size with its unit"}}) {
    const Finished refused =
        Cli({"serve", "--listen", "127.0.0.1:0", "--config", scratch.Write("settings.yml", settings)});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace weft::testing
