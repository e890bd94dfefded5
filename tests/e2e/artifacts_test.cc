// Artifacts and caches: the built-in actions, and the clients that GitHub's own actions bundle.
#include "site/site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

class Keeping : public Site {
 protected:
  Keeping() {
    StartDaemon("cache_gb: 0.001");
    AddRunner("r");
  }

  // Commits a workflow of those steps to a branch, and runs it there.
  std::string OnBranch(const std::string& branch, const std::string& steps, const Files& files = {}) {
    const std::string workflow = "on: push\njobs:\n  j:\n    runs-on: linux\n    steps:" + steps;
    if (!std::filesystem::exists(checkout / ".git")) Commit(checkout, {});
    Shell(checkout, "git checkout -qB " + branch);
    Publish(workflow, files);
    Shell(checkout, "git checkout -q main");
    return RunToSuccess(workflow, "repo=o/r&path=ci.yml&ref=" + branch);
  }
};

TEST_F(Keeping, ArtifactsGoFromJobToJobAndToTheUser) {
  RunToSuccess(R"yaml(on: push
jobs:
  make:
    runs-on: linux
    strategy: {matrix: {n: [a, b]}}
    steps:
      - run: mkdir -p out/sub; echo ${{ matrix.n }} > out/sub/${{ matrix.n }}; chmod +x out/sub/*; touch out/.env; ln -s /etc/passwd out/link
      - {uses: actions/upload-artifact@v4, with: {name: "part-${{ matrix.n }}", path: out}}
      - {uses: actions/upload-artifact@v3, with: {name: old, path: out/sub}}
  read:
    runs-on: linux
    needs: make
    steps:
      - {uses: actions/upload-artifact/merge@v4, with: {name: all, pattern: part-*, delete-merged: true}}
      - {uses: actions/download-artifact@v4, with: {path: got}}
      - run: test "$(find got -type f -perm -u+x | sort | xargs)" = "got/all/sub/a got/all/sub/b got/old/a got/old/b" -a $(find got ! -type d | wc -l) = 4
)yaml");
  EXPECT_EQ(Cli({"artifacts", "1", "--name", "a*", "--download", "here"}).status, 0);
  EXPECT_EQ(ReadFile(checkout / "here/all/sub/b"), "b\n");
}

TEST_F(Keeping, AnArtifactsNameIsTakenUnlessOverwrittenOrRerun) {
  const std::string upload = "      - {uses: actions/upload-artifact@v4, with: {name: n, path: f%}}\n";
  const std::string start =
      "on: push\njobs:\n  j:\n    runs-on: linux\n    steps:\n      - run: echo $GITHUB_RUN_ATTEMPT > f\n" +
      ReplaceAll(upload, "%", "") + "      - run: echo more >> f\n";
  const int64_t clash = Submit(start + ReplaceAll(upload, "%", ""));
  EXPECT_EQ(Finish(clash)["conclusion"], "failure");
  EXPECT_THAT(Log(1), HasSubstr("this run has an artifact 'n' already, from 'j'"));
  RunToSuccess(start + ReplaceAll(upload, "%", ", overwrite: true"));
  Request("POST", "/runs/2/rerun");
  EXPECT_EQ(Finish(2)["conclusion"], "success");
  EXPECT_EQ(Get("/runs/2/artifacts")["total_count"], 1);
  Cli({"artifacts", "2", "--download", "."});
  EXPECT_EQ(ReadFile(checkout / "n/f"), "2\nmore\n");
  EXPECT_EQ(Shell(scratch.path(), "ls data/files | wc -l"), "2");
}

TEST_F(Keeping, AJobReadsOtherRunsOfItsOwnRepositoryOnly) {
  OnBranch("main", "\n      - run: echo 1 > f\n      - {uses: actions/upload-artifact@v4, with: {name: n, path: f}}\n");
  const std::string steps =
      "\n      - {uses: actions/download-artifact@v4, with: {name: n, run-id: 1}}\n      - run: test -e f\n";
  OnBranch("main", steps);
  EXPECT_EQ(Finish(Submit("on: push\njobs:\n  j:\n    runs-on: linux\n    steps:" + steps))["conclusion"], "failure");
  EXPECT_THAT(Log(3), HasSubstr("run 1 is not of this job's repository"));
}

std::string CacheSteps(const std::string& key, const std::string& script) {
  return fmt::format(R"(
      - uses: actions/cache@v4
        id: c
        with: {{key: {}, restore-keys: deps-, path: "${{{{ runner.temp }}}}/deps\n!/**/*.tmp"}}
      - run: |
          mkdir -p $RUNNER_TEMP/deps; cd $RUNNER_TEMP/deps
          echo "cache<${{{{ steps.c.outputs.cache-hit }}}}:$(ls | xargs)>"
          {}
)",
                     key, script);
}

TEST_F(Keeping, ABranchReadsTheDefaultBranchsCacheButNotTheOtherWayRound) {
  EXPECT_THAT(OnBranch("main", CacheSteps("deps-1", "touch main x.tmp")), HasSubstr("\ncache<:>"));
  EXPECT_THAT(OnBranch("topic", CacheSteps("deps-2", "touch topic")), HasSubstr("\ncache<false:main>"));
  EXPECT_THAT(OnBranch("topic", CacheSteps("deps-2", "touch ignored")), HasSubstr("\ncache<true:main topic>"));
  EXPECT_THAT(OnBranch("main", CacheSteps("deps-2", "true")), HasSubstr("\ncache<false:main>"));
  const std::string ad_hoc = "on: push\njobs:\n  other:\n    runs-on: linux\n    steps:" + CacheSteps("deps-1", "true");
  EXPECT_THAT(RunToSuccess(ad_hoc, "repo=o/r&path=ci.yml"), HasSubstr("\ncache<:>"));
}

TEST_F(Keeping, TheLeastRecentlyUsedCacheMakesRoom) {
  for (const char* key : {"a", "b", "a", "c"}) OnBranch("main", CacheSteps(key, "head -c 400000 /dev/urandom > blob"));
  EXPECT_THAT(OnBranch("main", CacheSteps("a", "true")), HasSubstr("\ncache<true:blob>"));
  EXPECT_THAT(OnBranch("main", CacheSteps("b", "true")), HasSubstr("\ncache<:>"));
}

TEST_F(Keeping, GitHubsOwnClientsWorkAgainstTheDaemon) {
  const Files action = {{"client/action.yml", "inputs: {task: {}}\nruns: {using: node20, main: main.js}"},
                        {"client/main.js", fmt::format("require('{}/tests/e2e/toolkit_action.js')", WEFT_SOURCE_DIR)}};
  const std::string log = OnBranch("main", R"(
      - uses: actions/checkout@v4
      - run: head -c 20000000 /dev/urandom > big; echo small > small
      - {uses: ./client, with: {task: cache}}
      - {uses: ./client, with: {task: older-cache}}
      - {uses: actions/upload-artifact@v4, with: {name: built-in, path: small}}
      - {uses: ./client, with: {task: artifact}}
      - {uses: actions/download-artifact@v4, with: {name: bundled, path: back}}
      - run: cmp big back/big
)",
                                   action);
  for (const char* task : {"cache", "older-cache", "artifact"})
    EXPECT_THAT(log, HasSubstr(fmt::format("\n{} works\n", task)));
}

}  // namespace
}  // namespace weft::testing
