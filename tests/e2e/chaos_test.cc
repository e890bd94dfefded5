// Kills, cut links and full disks, with real processes.
#include <csignal>
#include <numeric>
#include <thread>

#include "site/site.h"
#include "support/dice.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

class Chaos : public Site {
 protected:
  // Each leg notes its start in a file, and leaves a log and an artifact.
  std::string Legs(int count) const {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return fmt::format(R"(on: push
jobs:
  j:
    runs-on: linux
    strategy: {{fail-fast: false, matrix: {{n: [{}]}}}}
    steps:
      - run: echo ${{{{ job.check_run_id }}}} >> {}; seq 1000; sleep 0.1; seq 1001 2000 | tee f
      - {{uses: actions/upload-artifact@v4, with: {{name: "${{{{ matrix.n }}}}", path: f}}}}
)",
                       fmt::join(numbers, ", "), (scratch / "starts").string());
  }

  void ExpectWhole(const Json& job) const {
    static const std::string kLines = Shell("/", "seq 2000");
    EXPECT_TRUE(Log(job["id"], "step=1").ends_with("##[endgroup]\n" + kLines + "\n")) << job["id"];
  }

  std::string StartedTwice() const { return Shell(scratch.path(), "sort starts | uniq -d"); }

  static void Pause(size_t milliseconds) { std::this_thread::sleep_for(Duration(milliseconds)); }

  Dice dice{1};
};

TEST_F(Chaos, KillingTheDaemonAtRandomLosesNothingAndRunsNothingTwice) {
  StartDaemon();
  AddRunner("a", {"--slots", "3"});
  AddRunner("b", {"--slots", "3"});
  constexpr int kRuns = 20, kLegs = 4;
  for (int run = 1; run <= kRuns; ++run) {
    EXPECT_EQ(Submit(Legs(kLegs)), run);
    Pause(dice.OneIn(4) ? 0 : dice.Below(250));
    StartDaemon();
  }
  for (int run = 1; run <= kRuns; ++run) {
    EXPECT_EQ(Finish(run)["conclusion"], "success");
    EXPECT_EQ(Get(fmt::format("/runs/{}/artifacts", run))["total_count"], kLegs);
    for (const Json& job : Jobs(run)) ExpectWhole(job);
  }
  EXPECT_EQ(StartedTwice(), "");
}

TEST_F(Chaos, KillingRunnersTooEndsEveryJobOnceAndNamesTheRunner) {
  StartDaemon();
  AddRunner("a");
  AddRunner("b");
  Submit(Legs(60));
  for (int kill = 0; kill < 12; ++kill) {
    Pause(dice.Below(250));
    dice.OneIn(3) ? StartDaemon() : void(AddRunner(dice.Pick({"a", "b"})));
  }
  Finish(1);
  for (const Json& job : Jobs(1)) {
    if (job["conclusion"] == "success") {
      ExpectWhole(job);
    } else {
      EXPECT_EQ(job["reason"], fmt::format("The runner '{}' was restarted while it ran this job.",
                                           job["runner_name"].get<std::string>()))
          << Log(job["id"]);
    }
  }
  EXPECT_THAT(States(Jobs(1)), ::testing::AllOf(HasSubstr("=success"), HasSubstr("=failure")));
  EXPECT_EQ(StartedTwice(), "");
}

TEST_F(Chaos, ASubmissionIsSentAgainUntilTheDaemonIsBack) {
  StartDaemon();
  KillDaemon();
  Child submitting(Weft({"submit", scratch.Write("w.yml", Scripts({"true"}))}));
  Pause(100);
  StartDaemon();
  EXPECT_EQ(submitting.Wait().status, 0);
  EXPECT_EQ(Get("/runs")["total_count"], 1);
}

TEST_F(Chaos, AResultWaitsOnTheRunnersDiskWhileBothAreDown) {
  StartDaemon();
  AddRunner("r");
  Submit(Scripts({Reach("started") + "; " + WaitAt("go") + "; head -c 40000000 /dev/urandom | base64; echo the end"}));
  ASSERT_TRUE(Reached("started"));
  KillDaemon();
  Open("go");
  ASSERT_TRUE(Eventually([&] { return Shell(scratch / "r", "grep -ac '^finish$' weft-spool || true") == "1"; }));
  runners.clear();
  StartDaemon();
  AddRunner("r");
  EXPECT_EQ(Finish(1)["conclusion"], "success");
  EXPECT_THAT(Log(1),
              ::testing::AllOf(::testing::EndsWith("\nthe end\n"), ::testing::SizeIs(::testing::Gt(54'000'000))));
}

TEST_F(Chaos, TransfersAndAFollowedLogWaitOutAnOutageLongerThanTheLease) {
  StartDaemon("runner_timeout_seconds: 1");
  AddRunner("r", {"--slots", "4"});
  Publish("");
  std::string workflow = "on: push\njobs:\n";
  int number = 0;
  for (const char* step : {"actions/checkout@v4", "actions/upload-artifact@v4, with: {path: f}",
                           "actions/cache/save@v4, with: {path: f, key: k}", "actions/download-artifact@v4"}) {
    workflow += fmt::format("  j{}: {{runs-on: linux, steps: [{{run: 'touch f; {}; {}'}}, {{uses: {}}}]}}\n", ++number,
                            Reach("started"), WaitAt("down"), step);
  }
  Submit(workflow, "repo=o/r");
  ASSERT_TRUE(Eventually([&] { return Reached("started") && Shell(scratch / "marks", "wc -l < started") == "4"; }));
  Child following(Weft({"logs", "1", "--follow"}));
  ASSERT_TRUE(Eventually([&] { return !following.out().empty(); }));
  KillDaemon();
  Open("down");
  Pause(2000);
  StartDaemon("runner_timeout_seconds: 5");
  EXPECT_EQ(Finish(1)["conclusion"], "success");
  for (int job = 1; job <= number; ++job)
    EXPECT_THAT(Log(job), ::testing::AllOf(HasSubstr("Waiting for the daemon"), Not(HasSubstr("##[warning]"))));
  EXPECT_EQ(following.Wait().out, Log(1));
}

TEST_F(Chaos, ALinkThatIsCutBrieflyLosesNothingAndOneCutForLongLosesTheRunner) {
  const Namespaces near("n"), far("n", near.Prefix());
  near.Run(
      fmt::format("ip link set lo up; ip link add near type veth peer name far netns {}; ip address add 192.0.2.1/24 "
                  "dev near; ip link set near up",
                  far.pid()));
  far.Run("ip address add 192.0.2.2/24 dev far; ip link set far up");
  daemon_prefix = near.Prefix();
  runner_prefix = far.Prefix();
  environment["NO_PROXY"] = environment["no_proxy"] = "192.0.2.1";
  url = "http://192.0.2.1:0";
  StartDaemon("runner_timeout_seconds: 5");
  EXPECT_THAT(url, ::testing::StartsWith("https://"));
  const auto weft = [&](const std::vector<std::string>& arguments) {
    return Execute(Behind(near.Prefix(), Weft(arguments))).out;
  };
  const auto shows = [&](const char* run, const char* text) {
    return Eventually([&] { return weft({"status", run}).find(text) != std::string::npos; });
  };
  AddRunner("far");
  weft({"submit", scratch.Write("a.yml", Scripts({Reach("a") + "; seq 5000; " + WaitAt("cut") + "; seq 5001 9999; " +
                                                  Reach("written")}))});
  weft({"submit", scratch.Write("b.yml", Scripts({Reach("b") + "; " + WaitAt("never")}))});
  ASSERT_TRUE(Reached("a") && Reached("b"));

  near.Run("ip link set near down");
  Open("cut");
  ASSERT_TRUE(Reached("written"));
  Pause(300);
  near.Run("ip link set near up");
  EXPECT_TRUE(shows("1", "1 passed"));
  EXPECT_TRUE(weft({"logs", "1"}).ends_with("##[endgroup]\n" + Shell("/", "seq 9999") + "\n"));

  near.Run("ip link set near down");
  EXPECT_TRUE(shows("2", "The runner 'far' was lost"));
  EXPECT_TRUE(IsAlive(ReadFile(scratch / "marks/b")));  // it cannot know yet
  near.Run("ip link set near up");
  EXPECT_TRUE(Eventually([&] { return !IsAlive(ReadFile(scratch / "marks/b")); }));

  url = "http://192.0.2.1:0";
  StartDaemon("", {"--behind-proxy"});
  EXPECT_THAT(url, ::testing::StartsWith("http://"));
}

// A small disk at `folder`, for those who are started through its prefix.
class SmallDisk : public Namespaces {
 public:
  explicit SmallDisk(const Path& folder) : Namespaces("m"), folder_(folder) {
    Run(fmt::format("mkdir {0}; mount -t tmpfs -o size=16m small {0}", folder_));
  }
  void Fill() const { Run(fmt::format("cat /dev/zero >> {}/ballast || true", folder_)); }
  void Free() const { Run(fmt::format("rm {}/ballast", folder_)); }

 private:
  std::string folder_;
};

TEST_F(Chaos, ADaemonWithAFullDiskSaysSoKeepsWhatRunsAndGoesOn) {
  const SmallDisk disk(data);
  daemon_prefix = disk.Prefix();
  StartDaemon("runner_timeout_seconds: 2");
  AddRunner("r");
  Submit(Scripts({Reach("started") + "; " + WaitAt("full") + "; head -c 5000000 /dev/urandom | base64; seq 2000"}));
  Submit(
      fmt::format("on: push\njobs: {{j: {{runs-on: linux, steps: [{{run: 'touch f; {}'}}, {{uses: "
                  "actions/upload-artifact@v4, with: {{path: f}}}}]}}}}",
                  WaitAt("full")));
  ASSERT_TRUE(Reached("started"));
  disk.Fill();
  Open("full");
  ASSERT_TRUE(Eventually([&] {
    return daemon->err().find("the daemon cannot store anything: the disk of") != std::string::npos;
  })) << daemon->err();
  const net::Reply refused = Request("POST", "/runs", Scripts({"true"}));
  EXPECT_EQ(refused.status, 507);
  EXPECT_THAT(refused.body, HasSubstr("is full"));
  EXPECT_EQ(Get("/runs")["total_count"], 2);
  Pause(3000);  // longer than the lease
  disk.Free();
  EXPECT_EQ(Finish(1)["conclusion"], "success");
  EXPECT_THAT(Log(1),
              ::testing::AllOf(::testing::EndsWith("\n1999\n2000\n"), ::testing::SizeIs(::testing::Gt(6'750'000))));
  Finish(2);
  EXPECT_THAT(Log(2), HasSubstr("is full"));
  RunToSuccess(Legs(2));
  EXPECT_THAT(disk.Run(fmt::format("{} backup {} --data {}", WEFT_PROGRAM, (scratch / "copy").string(), data.string())),
              HasSubstr("Saved 3 runs"));
}

TEST_F(Chaos, ARunnerWithAFullDiskTakesNoJobsUntilThereIsRoom) {
  const SmallDisk disk(scratch / "r");
  runner_prefix = disk.Prefix();
  StartDaemon();
  AddRunner("r", {"--slots", "1"});
  Submit(Scripts({Reach("started") + "; " + WaitAt("full"), "echo needs a script"}));
  Submit(Scripts({"true"}));
  ASSERT_TRUE(Reached("started"));
  disk.Fill();
  Open("full");
  EXPECT_EQ(Finish(1)["conclusion"], "failure");
  EXPECT_THAT(Log(1), HasSubstr("No space left on device"));
  EXPECT_EQ(Jobs(2)[0]["reason"], "The runner 'r' has the label 'self-hosted', but its disk is full.");
  disk.Free();
  EXPECT_EQ(Finish(2)["conclusion"], "success");
}

TEST_F(Chaos, AJobThatIsStuckInTheSlotItselfStillEndsWhenForced) {
  StartDaemon();
  AddRunner("r", {"--slots", "1"});
  Submit(Scripts({"mkfifo pipe; echo ::add-matcher::pipe; sleep 0.2; " + Reach("stuck") + "; sleep 100"}));
  ASSERT_TRUE(Reached("stuck"));
  Cli({"cancel", "1", "--force"});
  RunToSuccess(Scripts({"true"}));
  EXPECT_FALSE(IsAlive(ReadFile(scratch / "marks/stuck")));
}

}  // namespace
}  // namespace weft::testing
