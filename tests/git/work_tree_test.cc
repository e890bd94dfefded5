#include "fixture.h"

namespace weft::git {
namespace {

using WorkTreeTest = GitTest;

TEST_F(WorkTreeTest, IsAShallowCloneInWhichGitWorks) {
  CommitAfter("mkdir d; echo 1 > d/a; echo x > run; chmod +x run; ln -s d/a link", "one");
  const std::string sha = CommitAfter("echo 2 > d/a", "two");
  Get("main");
  EXPECT_EQ(FilesOf(tree_), FilesOf(origin_));
  EXPECT_EQ(InTree("git status -sb; git fsck 2>&1; git log --format=%s"), "## main...origin/main\ntwo");
  EXPECT_EQ(InTree("cat .git/shallow; git remote get-url origin"), sha + "\n" + origin_.string());
  EXPECT_EQ(InTree("grep -rlF \"$PWD\" .git || true"), "");
  EXPECT_EQ(InTree("echo 3 > d/a; git commit -qam three; git fetch -q --unshallow; git log --format=%s"),
            "three\ntwo\none");
}

TEST_F(WorkTreeTest, BringsTheHistoryAndRefsAskedFor) {
  CommitAfter("echo 1 > a", "one");
  InOrigin("git tag v1; git branch side; git tag file HEAD:a; git tag -a folder -m tree 'HEAD^{tree}'");
  CommitAfter("echo 2 > a", "two");
  InOrigin("git tag -a v2 -m two; git update-ref refs/pull/7/merge HEAD");
  const std::string sha = CommitAfter("echo 3 > a", "three");
  const std::string show =
      "git fsck --no-dangling; echo $(git log --format=%s) : $(git for-each-ref --format='%(refname:short)')";
  Get("main", {.depth = 0});
  EXPECT_EQ(InTree(show), "three two one : main origin/main origin/side file folder v1 v2");
  EXPECT_EQ(InTree("git rev-parse --is-shallow-repository"), "false");
  EXPECT_EQ(Get("main", {.depth = 2, .tags = true}).file, "");
  EXPECT_EQ(InTree(show), "three two : main origin/main v2");
  EXPECT_EQ(InTree("git describe --abbrev=40"), "v2-1-g" + sha);
  Get("v2");
  EXPECT_EQ(InTree(show), "two : v2");
  EXPECT_EQ(InTree("git describe; git status -sb"), "v2\n## HEAD (no branch)");
  Get("refs/pull/7/merge");
  EXPECT_EQ(InTree(show), "two : pull/7/merge");
}

TEST_F(WorkTreeTest, RefsNameTheRunsCommitThoughTheyHaveMovedSince) {
  const std::string sha = CommitAfter("echo 1 > a");
  CommitAfter("echo 2 > a");
  InOrigin("git tag -a v1 -m moved");
  mirror_.Resolve("");
  CheckOut(mirror_, tree_, {sha, "refs/tags/v1"}, {.depth = 0});
  EXPECT_EQ(InTree("git rev-parse v1"), sha);
  CheckOut(mirror_, tree_, {sha, "refs/heads/main"}, {.depth = 0});
  EXPECT_EQ(InTree("git rev-parse origin/main"), sha);
}

TEST_F(WorkTreeTest, FollowsTheCommitsAttributesAndNotTheUsers) {
  scratch_.Write("home/.gitconfig", "[core]\nautocrlf = true\neol = crlf\n");
  scratch_.Write("home/.config/git/attributes", "* text eol=crlf\n");
  const Variable home("HOME", scratch_ / "home");
  CommitAfter("mkdir d; echo a > d/a.bat; echo b > d/b.txt; echo c > c.bat; echo '*.txt text' > .gitattributes");
  Get("");
  EXPECT_EQ(InTree("cat d/a.bat d/b.txt c.bat"), "a\nb\nc");
  CommitAfter("echo '*.bat text eol=crlf' > d/.gitattributes");
  Get("");
  EXPECT_EQ(InTree("cat d/a.bat d/b.txt c.bat; HOME=/nonexistent git status -s"), "a\r\nb\nc");
  CommitAfter("rm d/.gitattributes");
  Get("");
  EXPECT_EQ(InTree("cat d/a.bat d/b.txt c.bat"), "a\nb\nc");
}

TEST_F(WorkTreeTest, SparseCheckoutsMatchGits) {
  CommitAfter("mkdir -p a/b/c a/x d/b; touch top.md a/1 a/b/2.md a/b/c/3 a/x/4 d/5 d/b/6");
  Shell(scratch_.path(), "git clone -q origin peer");
  const std::vector<std::pair<bool, std::vector<std::string>>> cases = {
      {true, {"a/b"}},   {true, {"a", "a/b/c/", "d/b"}}, {false, {"*.md"}},           {false, {"b/"}},
      {false, {"/a/1"}}, {false, {"/*", "!/a/b/"}},      {false, {"a/**", "!**/c/3"}}};
  for (const auto& [cone, items] : cases) {
    SCOPED_TRACE(items[0]);
    Get("", {}, {.sparse = items, .sparse_cone = cone});
    Shell(scratch_ / "peer",
          fmt::format("git sparse-checkout set --{}cone '{}'", cone ? "" : "no-", fmt::join(items, "' '")));
    EXPECT_EQ(FilesOf(tree_), FilesOf(scratch_ / "peer"));
    const std::string show = "git status -s 2>&1; git ls-files -t; git sparse-checkout list 2>&1";
    EXPECT_EQ(InTree(show), Shell(scratch_ / "peer", show));
  }
  Get("");
  EXPECT_EQ(FilesOf(tree_), FilesOf(origin_));
}

TEST_F(WorkTreeTest, SubmodulesWorkOfflineAndStayWarm) {
  const std::string library = Shell(scratch_.path(), R"(git init -q -b main lib; cd lib; echo 1 > a; git add a
                                                        git commit -qm lib; git rev-parse HEAD)");
  CommitAfter("git -c protocol.file.allow=always submodule -q add ../lib deps/lib");
  const std::vector<Submodule> submodules = mirror_.Submodules(mirror_.Resolve("").sha);
  Mirror below(scratch_ / "below", SubmoduleRemote(mirror_.remote(), submodules.at(0).url));
  const auto get_both = [&] {
    Get("", {}, {.submodules = submodules});
    return CheckOut(below, tree_ / "deps/lib", below.Resolve(library));
  };
  get_both();
  RemoveTree(scratch_ / "lib");
  InTree("echo edit > deps/lib/a");
  EXPECT_EQ(get_both().file, "");
  EXPECT_EQ(InTree("git status -s; git submodule update --init; git submodule status | cut -c2-50; cat deps/lib/a"),
            library + " deps/lib\n1");
  EXPECT_EQ(InTree("git config submodule.deps/lib.url"), scratch_ / "lib");
  Get("");
  EXPECT_EQ(InTree("git status -s; ls -A deps/lib; git submodule status"), "-" + library + " deps/lib");
}

TEST_F(WorkTreeTest, RefusesTreesThatReachOutOrIntoGit) {
  for (const char* name : {".git", ".GIT", "..", "."}) {
    const std::string sha = InOrigin(fmt::format(R"(
        inner=$(printf '100644 blob %s\tplanted\n' $(echo x | git hash-object -w --stdin) | git mktree)
        git commit-tree -m bad $(printf '40000 tree %s\t{}\n' $inner | git mktree))",
                                                 name));
    EXPECT_THAT(ErrorOf(Error::kInvalid, [&] { Get(sha); }), HasSubstr("not safe")) << name;
    EXPECT_EQ(Shell(scratch_.path(), "find . -name planted"), "");
  }
}

TEST_F(WorkTreeTest, RefusesBadRefsAndPacks) {
  const std::string sha = CommitAfter("seq 1000 > a");
  mirror_.Resolve("");
  ErrorOf(Error::kInvalid, [&] { CheckOut(mirror_, tree_, {sha, "refs/heads/../../../../x"}); });
  const PackRequest request{.sha = sha};
  Pack pack = mirror_.MakePack(request);
  pack.file = scratch_.Write("cut.pack", ReadFile(pack.file).substr(0, 300));
  ErrorOf(Error::kSystem, [&] { WorkTree(tree_).Checkout(request, pack, {.revision = {sha}}); });
  Get("");
  EXPECT_EQ(FilesOf(tree_), FilesOf(origin_));
}

TEST_F(WorkTreeTest, QuotesWhatGoesIntoTheConfig) {
  CommitAfter("git checkout -q -b 'a\"]#b'");
  const PackRequest request{.sha = mirror_.Resolve("").sha};
  const std::string url = "/a \\b\"\n[alias]\nx = y";
  WorkTree(tree_).Checkout(request, mirror_.MakePack(request), {.revision = mirror_.Resolve(""), .origin_url = url});
  EXPECT_EQ(InTree("git config remote.origin.url"), url);
  EXPECT_EQ(InTree("git rev-parse --abbrev-ref '@{u}'"), "origin/a\"]#b");
}

}  // namespace
}  // namespace weft::git
