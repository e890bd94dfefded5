// The built-in actions/checkout, against a daemon's mirror.
#include "site/site.h"

namespace weft::testing {
namespace {

class CheckingOut : public Site {
 protected:
  CheckingOut() {
    StartDaemon();
    AddRunner("r", {"--slots", "1"});
  }

  static std::string Workflow(const std::string& with, const std::string& script) {
    return fmt::format(
        "on: push\njobs:\n  j:\n    runs-on: linux\n    steps:\n      - uses: actions/checkout@v4\n        with: "
        "{{{}}}\n"
        "      - run: {}\n",
        with, DumpJson(script));
  }

  void Check(const std::string& with, const std::string& script) const {
    RunToSuccess(Workflow(with, "set -x\n" + script), "repo=o/r");
  }
};

TEST_F(CheckingOut, GivesTheDepthRefsAndFoldersThatAreAskedFor) {
  Commit(checkout, {{"a/one", "1"}, {"b/two", "2"}});
  Shell(checkout, "git tag v1; git branch old");
  Publish("", {{"a/one", "newer"}});
  Check("", "test $(git rev-list --count HEAD) = 1; test $(git branch --show-current) = main; test -z \"$(git tag)\"");
  Check("fetch-depth: 0", "test $(git describe --tags --abbrev=0) = v1; git rev-parse origin/old");
  Check("ref: v1, path: in/here", "test $(cat in/here/a/one) = 1; test $(ls -A) = in");
  Check("sparse-checkout: b", "test ! -e a; test -e b/two; test -z \"$(git status --porcelain)\"");
  Check("", "test $(cat a/one) = newer");
}

TEST_F(CheckingOut, AWarmTreeCarriesNothingOver) {
  Publish("", {{"file", "clean"}, {"kept", ""}, {".gitignore", "built"}});
  const Path inode = scratch / "inode";
  Check("", fmt::format("stat -c %i kept > {}; echo dirty > file; touch built; git config user.name leak; touch "
                        ".git/hooks/post-checkout",
                        inode.string()));
  Check("clean: false", fmt::format("test $(stat -c %i kept) = $(cat {}); test $(cat file) = clean; test ! -e built; "
                                    "test ! -e .git/hooks/post-checkout;"
                                    "test -z \"$(git config --local user.name)\"; rm -rf .git/objects/pack",
                                    inode.string()));
  Check("", "git fsck");
}

TEST_F(CheckingOut, TakesSubmodulesThroughTheDaemon) {
  Commit(scratch / "leaf", {{"deep", "leaf"}});
  Commit(scratch / "lib", {{"code", "lib"}});
  Commit(checkout, {});
  Shell(scratch / "lib", "git -c protocol.file.allow=always submodule -q add ../leaf inner; git commit -qm add");
  Shell(checkout, "git -c protocol.file.allow=always submodule -q add ../lib third/lib");
  Publish("");
  Check("submodules: recursive", "test $(cat third/lib/inner/deep) = leaf; test -z \"$(git status --porcelain)\"");
  Check("submodules: true", "test -e third/lib/code; test ! -e third/lib/inner/deep");
  Check("", "test -z \"$(ls -A third/lib)\"");
}

TEST_F(CheckingOut, TakesAnotherRepositoryUnlessItsCredentialsAreItsOwn) {
  Publish("");
  Commit(scratch / "other", {{"file", "other"}});
  const Path token = scratch.Write("token", "hunter2\n");
  Cli({"repo", "add", "o/other", scratch / "other", "--token-file", token});
  const int64_t run = Submit(Workflow("repository: o/other", "true"), "repo=o/r");
  EXPECT_EQ(Finish(run)["conclusion"], "failure");
  EXPECT_THAT(Log(Jobs(run)[0]["id"]), HasSubstr("o/other is private to its own runs"));
  Cli({"repo", "add", "o/other", scratch / "other", "--token-file", token, "--shared"});
  Check("repository: o/other", "test $(cat file) = other");
  EXPECT_EQ(Shell(scratch.path(), "grep -rl hunter2 data || true"), "");
}

TEST_F(CheckingOut, FetchesLargeFiles) {
  Commit(checkout, {});
  Shell(checkout, "git lfs install --local >/dev/null; git lfs track '*.bin' >/dev/null");
  Publish("", {{"model.bin", "weights"}});
  Check("lfs: true", "test $(cat model.bin) = weights");
  Check("", "grep -q git-lfs model.bin");
}

TEST_F(CheckingOut, NamesWhatItCannotDo) {
  Publish("");
  for (const auto& [with, query, message] :
       {std::tuple("ref: absent", "repo=o/r", "absent"),
        {"path: ../out", "repo=o/r", "'path' of actions/checkout must stay inside the workspace"},
        {"fetch-depth: all", "repo=o/r", "workflow.yml:7:29: 'fetch-depth' of actions/checkout must be a whole number"},
        {"", "", "this run has no repository"}}) {
    const int64_t run = Submit(Workflow(with, "true"), query);
    EXPECT_EQ(Finish(run)["conclusion"], "failure");
    EXPECT_THAT(Log(Jobs(run)[0]["id"], "tail=1"), HasSubstr(message));
  }
}

}  // namespace
}  // namespace weft::testing
