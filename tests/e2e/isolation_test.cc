// What a job cannot reach.
#include <csignal>

#include "site/site.h"

namespace weft::testing {
namespace {

using Isolation = Site;

constexpr const char* kTokenPattern = "'weft_(runner|admin)_[0-9a-f]{48}'";

// Exits 0 only if `command` fails.
std::string Refused(const std::string& command) { return fmt::format("if {}; then exit 1; fi", command); }

TEST_F(Isolation, TheRunnersTokenIsInNoEnvironmentProcessOrFile) {
  StartDaemon();
  const pid_t runner = AddRunner("r").pid();
  RunToSuccess(
      Scripts({Refused(fmt::format("env | grep -E {}", kTokenPattern)),
               Refused(fmt::format("cat /proc/{{{},$PPID}}/{{environ,cmdline}} | grep -aE {}", runner, kTokenPattern)),
               Refused(fmt::format("grep -raE {} {}", kTokenPattern, (scratch / "r").string()))}));
}

TEST_F(Isolation, ATokenFileAndTheUsersOwnDaemonAreHidden) {
  data = scratch / "home/.local/share/weft/daemon";
  StartDaemon();
  const Path file = scratch.Write("token.txt", "\xEF\xBB\xBF" + Token("runner") + "\r\n");
  AddRunner("r", {"--token-file", file}, "not this one");
  const std::string reading =
      Scripts({Refused(fmt::format("cat {} {}/* | grep -aE {}", file.string(), data.string(), kTokenPattern)),
               "test ! -w /proc/sys/kernel/core_pattern"});
  RunToSuccess(reading);
  WritePrivateFile(file, Token("runner"));  // by a rename, as a token is rotated
  RunToSuccess(reading);
}

TEST_F(Isolation, BuiltInSlotsCannotReadTheDataFolderByAnyPath) {
  StartDaemon("", {"--slots", "1"});
  const std::string token = (data / "admin.token").string();
  const std::string log = RunToSuccess(fmt::format(R"(on: push
jobs:
  j:
    runs-on: linux
    steps:
      - run: |
          umount -l {0} || unshare -Urm umount -l {0} || true
          for path in {1} ../../../../../admin.token /proc/*/root{1} {0}/weft.db; do {2}; done
      - {{uses: actions/upload-artifact@v4, with: {{path: {1}}}}}
)",
                                                   data.string(), token, Refused("cat $path")));
  EXPECT_THAT(log, HasSubstr("no files were found"));
  Finish(Submit("on: push\njobs: {j: {runs-on: linux, container: busybox}}"));
  EXPECT_THAT(Log(2), HasSubstr("--trust-jobs"));
}

TEST_F(Isolation, WhereTheKernelCannotHideItTheSlotsAreRefusedWithTheWayOut) {
  const Namespaces strict("m");
  strict.Run("echo 0 > /proc/sys/user/max_pid_namespaces");
  const Finished refused =
      Execute(Behind(strict.Prefix(), Weft({"serve", "--data", data, "--listen", "127.0.0.1:0", "--slots", "1"})));
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, ::testing::AllOf(HasSubstr("namespace"), HasSubstr("--trust-jobs")));
  daemon_prefix = strict.Prefix();
  StartDaemon("", {"--slots", "1", "--trust-jobs"});
  RunToSuccess(Scripts({"test -s " + (data / "admin.token").string()}));
}

TEST_F(Isolation, ASandboxShowsAJobItsOwnWorkspaceAndNothingOfOthers) {
  StartDaemon();
  scratch.Write("datasets/one", "1");
  scratch.Write("home/.ssh/key", "private");
  const std::string mounts =
      fmt::format("sandbox_mounts: [{0}/datasets, '{0}/marks:rw', {0}/gates]", scratch.path().string());
  MakeFolders(scratch / "marks");
  MakeFolders(scratch / "gates");
  AddRunner("r", {"--sandbox", "--slots", "2", "--config", scratch.Write("runner.yml", mounts)});
  const std::string own =
      "on: push\njobs: {j: {runs-on: linux, steps: [{uses: actions/checkout@v4}, {run: 'ls $RUNNER_TOOL_CACHE; touch "
      "$RUNNER_TOOL_CACHE/left-behind /tmp/stale'}]}}";
  Publish(own, {{"source-of-another", ""}});
  EXPECT_THAT(RunToSuccess(own, "repo=o/r&path=ci.yml"), Not(HasSubstr("\nleft-behind")));
  EXPECT_THAT(RunToSuccess(own, "repo=o/r&path=ci.yml"), HasSubstr("\nleft-behind"));

  SetSecret("KEY", "neighbours-secret");
  Submit(Scripts({"export KEY=${{ secrets.KEY }}; " + Reach("started") + "; sh -c '" + WaitAt("go") + "'"}),
         "repo=o/r");
  ASSERT_TRUE(Reached("started"));
  const std::string root = scratch.path();
  RunToSuccess(
      Scripts({"test $(cat " + root + "/datasets/one) = 1", Refused("touch " + root + "/datasets/two"),
               Refused("touch /usr/x"), Refused("ls " + root + "/home || ls " + root + "/data || grep . /etc/shadow"),
               "test -z \"$(find /tmp " + root + " -name source-of-another -o -name left-behind -o -name stale)\"",
               Refused("grep -ras 'neighbour[s]-secret' /proc/*/environ " + root),
               "touch ~/file; git init -q .; chmod 555 /tmp"}));
  Open("go");
  EXPECT_EQ(Finish(3)["conclusion"], "success");
}

TEST_F(Isolation, ASandboxNumbersItsOwnGpusFromZero) {
  StartDaemon();
  Commit(scratch / "bin", {{"nvidia-smi", "#!/bin/sh\necho 0, Card; echo \"    Minor Number   : 9${2#--id=}\""}});
  environment["PATH"] = (scratch / "bin").string() + ":/usr/bin:/bin";
  AddRunner("r", {"--sandbox", "--gpus", "4,6", "--slots", "1"});
  RunToSuccess(Scripts({"test $CUDA_VISIBLE_DEVICES = 0,1", Refused("ls /dev/nvidia[0-8] || ls /dev/dri")}));
}

TEST_F(Isolation, NothingInASandboxOutlivesItsJobOrItsRunner) {
  StartDaemon();
  Child& runner = AddRunner("r", {"--sandbox"});
  const std::string sleeper = fmt::format("sleep 999.{}", runner.pid());
  const auto sleepers = [&] { return Shell("/", fmt::format("pgrep -cxf '{}' || true", sleeper)); };
  RunToSuccess(Scripts({"setsid " + sleeper + " >&- 2>&- &"}));
  EXPECT_EQ(sleepers(), "0");
  Submit(Scripts({"setsid " + sleeper + " & " + sleeper}));
  ASSERT_TRUE(Eventually([&] { return sleepers() == "2"; }));
  runner.Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return sleepers() == "0"; }));
}

TEST_F(Isolation, ControlSequencesReachNoTerminal) {
  StartDaemon();
  const std::string evil = R"(\e]0;title\a\e[2J\x9b2J)";
  AddRunner("r", {"--labels", "x\x1b[2J"});
  Finish(Submit(fmt::format(R"(name: "{0}"
on: push
jobs: {{j: {{name: "{0}", runs-on: linux, strategy: {{matrix: {{"{0}": ["{0}", b]}}}},
           steps: [{{name: "{0}", run: "echo '{0}'; echo '::error::{0}'; false"}}]}}}})",
                            evil),
                "path=%1B%5B2J"));
  std::string shown = daemon->err() + runners["r"]->err();
  for (const char* command : {"status", "status 1", "status 1 --json", "logs 1", "timing 1", "timing 1 --csv",
                              "timing 1 --markdown", "runners", "audit", "rerun 1 --wait -v"}) {
    shown +=
        Execute({{"script", "-qc", fmt::format("{} {}", WEFT_PROGRAM, command), "/dev/null"}, "", environment}).out;
  }
  EXPECT_THAT(shown, HasSubstr("Process completed with exit code 1"));
  for (const char* sequence : {"\x1b]", "\x1b[2J", "\a", "\xc2\x9b"})
    EXPECT_EQ(shown.find(sequence), std::string::npos) << shown;
}

}  // namespace
}  // namespace weft::testing
