#include <future>
#include <vector>

#include "fixture.h"

namespace weft::git {
namespace {

using MirrorTest = GitTest;

TEST_F(MirrorTest, ResolvesBranchesTagsAndIds) {
  const std::string first = CommitAfter("echo 1 > a");
  InOrigin("git tag -a v1 -m one; git tag both");
  const std::string second = CommitAfter("echo 2 > a");
  const std::string pull = InOrigin(R"(git branch both; id=$(git commit-tree -p HEAD -m pull 'HEAD^{tree}')
                                       git update-ref refs/pull/1/head $id; echo $id)");
  const auto resolved = [&](const std::string& ref) {
    const Revision revision = mirror_.Resolve(ref);
    return revision.sha + " " + revision.ref;
  };
  EXPECT_EQ(mirror_.DefaultBranch(), "");
  EXPECT_EQ(resolved(""), second + " refs/heads/main");
  EXPECT_EQ(mirror_.DefaultBranch(), "main");
  EXPECT_EQ(resolved("v1"), first + " refs/tags/v1");
  EXPECT_EQ(resolved("both"), second + " refs/heads/both");
  EXPECT_EQ(resolved("refs/tags/both"), first + " refs/tags/both");
  EXPECT_EQ(resolved("refs/pull/1/head"), pull + " refs/pull/1/head");
  EXPECT_EQ(resolved(first.substr(0, 8)), first + " ");
  for (const std::string& ref : {std::string("nope"), std::string("main~1"), std::string(40, 'a'), first + "0"}) {
    EXPECT_THAT(ErrorOf(Error::kNotFound, [&] { mirror_.Resolve(ref); }), HasSubstr(ref));
  }
}

TEST_F(MirrorTest, KeepsCommitsAfterAForcePushAndNeedsNoRemoteForThem) {
  const std::string old = CommitAfter("echo 1 > a");
  InOrigin("git branch topic");
  mirror_.Resolve("topic");
  const std::string amended = InOrigin(R"(git commit -q --amend -m again; git branch -qD topic; git branch topic/new
                                          git rev-parse HEAD)");
  EXPECT_EQ(mirror_.Resolve("topic/new").sha, amended);
  ErrorOf(Error::kNotFound, [&] { mirror_.Resolve("topic"); });
  RemoveTree(origin_);
  Mirror reopened(scratch_ / "mirror", mirror_.remote());
  EXPECT_EQ(reopened.Resolve(old).sha, old);
  EXPECT_EQ(reopened.DefaultBranch(), "main");
  EXPECT_THAT(ErrorOf(Error::kNotFound, [&] { reopened.ListRemoteRefs(); }), HasSubstr(origin_.string()));
}

TEST_F(MirrorTest, AnEmptyRepositoryAnswersButHasNothingToRun) {
  mirror_.ListRemoteRefs();
  EXPECT_THAT(ErrorOf(Error::kNotFound, [&] { mirror_.Resolve(""); }), HasSubstr("push a commit"));
}

TEST_F(MirrorTest, ReadsFilesAndCommits) {
  const std::string parent = CommitAfter("mkdir d; echo hello > d/a; ln -s d/a in; ln -s ../x out; ln -s loop loop");
  InOrigin("GIT_COMMITTER_DATE='1700000000 +0200' git commit -q --allow-empty -m Subject -m Body");
  const std::string sha = mirror_.Resolve("").sha;
  EXPECT_EQ(mirror_.ReadFile(sha, "./d/a", 6), "hello\n");
  EXPECT_EQ(mirror_.ReadFile(sha, "in", 6), "hello\n");
  for (const char* path : {"d", "d/a/b", "none", "out", "loop", "/d/a", ""}) {
    EXPECT_EQ(mirror_.ReadFile(sha, path, 100), std::nullopt) << path;
  }
  ErrorOf(Error::kTooLarge, [&] { mirror_.ReadFile(sha, "d/a", 5); });
  const Commit commit = mirror_.Describe(sha);
  EXPECT_EQ(commit.message, "Subject\n\nBody");
  EXPECT_EQ(commit.author_name, "test");
  EXPECT_EQ(commit.author_email, "test@example.invalid");
  EXPECT_EQ(FormatTime(commit.time), "2023-11-14T22:13:20.000Z");
  EXPECT_THAT(commit.parents, ElementsAre(parent));
}

TEST_F(MirrorTest, ListsOnlySoundSubmodules) {
  scratch_.Write("origin/.gitmodules", R"([submodule "a lib"] # note
  Path = "deps/a b/" ; note
  url=../a.git
[submodule "../escape"]
  path = escape
  url = ../b.git
[submodule "stale"]
  path = gone
  url = ../c.git
)");
  const std::string id(40, '1');
  InOrigin(fmt::format(R"(git add -A; git update-index --add --cacheinfo '160000,{0},deps/a b' \
                          --cacheinfo 160000,{0},escape; git commit -qm links)",
                       id));
  const std::vector<Submodule> found = mirror_.Submodules(mirror_.Resolve("").sha);
  ASSERT_EQ(found.size(), 1);
  EXPECT_THAT((std::vector{found[0].name, found[0].path, found[0].url, found[0].sha}),
              ElementsAre("a lib", "deps/a b", "../a.git", id));
}

TEST_F(MirrorTest, MirrorsAShallowCloneAndFollowsItsDeepening) {
  for (const char* message : {"1", "2", "3"}) CommitAfter("echo x >> a", message);
  Shell(scratch_.path(), "git clone -q --depth 2 file://$PWD/origin shallow");
  mirror_.SetRemote(MakeRemote("file://" + (scratch_ / "shallow").string()));
  Get("", {.depth = 0});
  EXPECT_EQ(InTree("git fsck --no-dangling; git log --format=%s"), "3\n2");
  Shell(scratch_ / "shallow", "git fetch -q --unshallow");
  Get("", {.depth = 0});
  EXPECT_EQ(InTree("git fsck --no-dangling; git log --format=%s"), "3\n2\n1");
}

TEST_F(MirrorTest, ValidatesPackRequests) {
  CommitAfter("echo 1 > a");
  const std::string sha = mirror_.Resolve("").sha;
  ErrorOf(Error::kInvalid, [&] { mirror_.MakePack({.sha = "../../x"}); });
  ErrorOf(Error::kInvalid, [&] { mirror_.MakePack({.sha = sha, .depth = -1}); });
  ErrorOf(Error::kInvalid, [&] { mirror_.MakePack({.sha = sha, .ref = "refs/tags/a\nb"}); });
  ErrorOf(Error::kNotFound, [&] { mirror_.MakePack({.sha = std::string(40, 'a')}); });
  ErrorOf(Error::kNotFound, [&] { mirror_.MakePack({.sha = InOrigin("git rev-parse HEAD:a")}); });
  const Path whole = mirror_.MakePack({.sha = sha}).file;
  for (const std::string& holding :
       {std::string("../config"), sha + "-../../config", sha, std::string(40, 'a') + "-" + std::string(40, 'b')}) {
    EXPECT_EQ(mirror_.MakePack({.sha = sha, .holding = holding}).file, whole) << holding;
  }
}

TEST_F(MirrorTest, ThreadsShareOnePack) {
  CommitAfter("seq 1000 > a");
  std::vector<std::future<Path>> legs(8);
  for (auto& leg : legs) {
    leg = std::async(std::launch::async, [&] { return mirror_.MakePack({.sha = mirror_.Resolve("main").sha}).file; });
  }
  const Path file = legs[0].get();
  for (size_t i = 1; i < legs.size(); ++i) EXPECT_EQ(legs[i].get(), file);
  EXPECT_EQ(Shell(scratch_ / "mirror", "ls packs objects/pack/*.pack | grep -c '[.]pack$'"), "2");
}

TEST_F(MirrorTest, PacksDoNotPileUpAnywhere) {
  for (int i = 1; i <= 45; ++i) {
    CommitAfter(fmt::format("echo {0} > f{0}; touch -c -d '1 hour ago' ../mirror/packs/*", i));
    Get("main", {.depth = 0});
  }
  EXPECT_EQ(InTree("git fsck --no-dangling; git rev-list --count HEAD"), "45");
  EXPECT_LE(std::stoi(InTree("ls .git/objects/pack/*.pack | wc -l")), 12);
  EXPECT_LE(std::stoi(Shell(scratch_ / "mirror", "git fsck; ls objects/pack/*.pack | wc -l")), 32);
  EXPECT_EQ(Shell(scratch_ / "mirror", "ls packs | wc -l"), "32");
}

}  // namespace
}  // namespace weft::git
