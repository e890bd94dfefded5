// Retention, backup and restore.
#include "site/site.h"

namespace weft::testing {
namespace {

class Operating : public Site {
 protected:
  // A job with about 100 KB each of log, artifact and cache.
  static std::string Bulky(const std::string& last_script = "true") {
    return fmt::format(R"(on: push
jobs:
  j:
    runs-on: linux
    steps:
      - run: head -c 100000 /dev/urandom | tee f | base64
      - {{uses: actions/upload-artifact@v4, with: {{path: f, retention-days: 2}}}}
      - {{uses: actions/cache/save@v4, with: {{path: f, key: k}}}}
      - run: '{}'
)",
                       last_script);
  }

  // For each of the first runs, L if it has its log and A if it has its artifact.
  std::string Kept(int runs) const {
    std::string kept;
    for (int id = 1; id <= runs; ++id) {
      // No lines, since a log that expires while it is sent cuts the reply short.
      kept += Request("GET", fmt::format("/jobs/{}/log?tail=0", id)).status == 410 ? "-" : "L";
      kept += Get(fmt::format("/runs/{}/artifacts", id))["total_count"] == 0 ? "- " : "A ";
    }
    return kept;
  }
};

TEST_F(Operating, TheOldestGoBySizeAndAllByAgeButTimingsAndUnfinishedRunsStay) {
  StartDaemon();
  AddRunner("r");
  Submit(Bulky(Reach("started") + "; " + WaitAt("go")));
  ASSERT_TRUE(Reached("started"));
  for (int i = 0; i < 3; ++i) RunToSuccess(Bulky());
  const Json artifact = Get("/runs/2/artifacts")["artifacts"][0];
  EXPECT_EQ(
      std::chrono::round<std::chrono::hours>(artifact["expires_at"].get<Time>() - artifact["created_at"].get<Time>())
          .count(),
      48);
  const Json timing = Get("/runs/2/timing");
  WriteFile(data / "files" / std::string(32, '0'), "");

  StartDaemon("{logs_gb: 0.00025, artifacts_gb: 0.00033, sweep_seconds: 0.1}");
  EXPECT_TRUE(Eventually([&] { return Kept(4) == "LA -- -A LA "; })) << Kept(4);
  StartDaemon("{log_days: 0.000001, artifact_days: 0.000001, cache_idle_days: 0.000001, sweep_seconds: 0.1}");
  EXPECT_TRUE(Eventually([&] { return Kept(4) == "LA -- -- -- " && Shell(data, "ls files | wc -l") == "1"; }))
      << Kept(4);
  EXPECT_EQ(Get("/runs/2/timing"), timing);
  EXPECT_THAT(Cli({"logs", "2"}).err, HasSubstr("the log of job 2 has expired"));
}

TEST_F(Operating, ABackupOfABusyDaemonRestoresWholeAndRunsNothingTwice) {
  StartDaemon();
  AddRunner("r", {"--slots", "1"});
  Publish("", {{"file", "content"}});
  SetSecret("KEY", "release-key");
  const std::string token = NewToken("viewer", "read");
  RunToSuccess(Bulky(), "repo=o/r");
  Submit(Scripts({Reach("running") + "; " + WaitAt("go")}));
  Submit(Scripts({Reach("queued")}));
  ASSERT_TRUE(Reached("running"));
  const std::string log = Log(1), zip = Request("GET", "/artifacts/1/zip").body;
  EXPECT_THAT(Cli({"backup", scratch / "backup", "--data", data}).out, HasSubstr("Saved 3 runs and 2 files"));
  EXPECT_THAT(Cli({"backup", scratch / "backup", "--data", data}).err, HasSubstr("is not empty"));
  Open("go");
  Finish(3);
  Submit(Scripts({Reach("forgotten") + "; " + WaitAt("never")}));
  ASSERT_TRUE(Reached("forgotten"));

  KillDaemon();
  EXPECT_THAT(Cli({"restore", scratch / "backup", "--data", data}).err, HasSubstr("is not empty"));
  EmptyFolder(data);
  EXPECT_EQ(Cli({"restore", scratch / "backup", "--data", data}).status, 0);
  StartDaemon();
  EXPECT_EQ(Log(1), log);
  EXPECT_EQ(Send({.target = "/api/v1/artifacts/1/zip"}, token).body, zip);
  EXPECT_THAT(Finish(3)["reason"].get<std::string>(), HasSubstr("restored from a backup"));
  // The runner still has a job 4, which is not this one.
  RunToSuccess(
      "on: push\njobs: {j: {runs-on: linux, steps: [{uses: actions/checkout@v4}, {run: 'test $(cat file)-${{ "
      "secrets.KEY }} = content-release-key'}]}}",
      "repo=o/r");
  EXPECT_FALSE(IsAlive(ReadFile(scratch / "marks/forgotten")));
  EXPECT_EQ(Shell(scratch / "marks", "cat running queued | wc -l"), "2");
  EXPECT_EQ(Cli({"rerun", "1", "--wait"}).status, 0);
}

TEST_F(Operating, AFolderWithOthersFilesOrWithoutItsKeyIsRefusedAndLeftAlone) {
  scratch.Write("mine/scratch/thesis", "");
  EXPECT_THAT(Cli({"serve", "--data", scratch / "mine", "--listen", "127.0.0.1:0"}).err,
              HasSubstr("a folder of its own"));
  EXPECT_EQ(Shell(scratch / "mine", "find -type f"), "./scratch/thesis");
  StartDaemon();
  Publish("");
  KillDaemon();
  RemoveTree(data / "secret.key");
  EXPECT_THAT(Cli({"serve", "--data", data, "--listen", "127.0.0.1:0"}).err, HasSubstr("secret.key is missing"));
  EXPECT_EQ(Cli({"backup", scratch / "backup", "--data", data}).status, 2);
}

TEST_F(Operating, ReadingABackupLeavesItOneAndExpiredLogsGiveTheirSpaceBack) {
  StartDaemon();
  AddRunner("r");
  RunToSuccess(Scripts({"head -c 20000000 /dev/urandom | base64"}));
  Submit("on: push\njobs: {j: {runs-on: absent}}");
  Cli({"backup", scratch / "backup", "--data", data});
  EXPECT_THAT(Cli({"status", "2", "--data", scratch / "backup"}).out, HasSubstr("queued"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "backup/instance"));
  StartDaemon("{logs_gb: 0.001, sweep_seconds: 0.1}");
  EXPECT_TRUE(Eventually([&] { return daemon->err().find("removed 1 log") != std::string::npos; }));
  EXPECT_LT(std::filesystem::file_size(data / "weft.db"), 1 << 20);
}

}  // namespace
}  // namespace weft::testing
