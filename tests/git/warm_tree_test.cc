#include <array>
#include <random>

#include "fixture.h"

namespace weft::git {
namespace {

class WarmTreeTest : public GitTest {
 protected:
  WarmTreeTest() {
    CommitAfter("mkdir d; echo 1 > a; echo 1 > b; seq 5000 > d/c; echo '*.o' > .gitignore");
    Get("main");
  }

  void ExpectFresh() {
    Get("main");
    EXPECT_EQ(FilesOf(tree_), FilesOf(origin_));
    EXPECT_EQ(InTree("git status -sb --ignored; git fsck --no-dangling 2>&1; git ls-files -v | grep -v ^H || true"),
              "## main...origin/main");
  }
};

TEST_F(WarmTreeTest, TakesOnlyWhatChangedEvenAfterARename) {
  const Path moved = scratch_ / "moved";
  const std::string identity = "stat -c '%i %y' d/c";
  const std::string before = InTree(identity);
  std::filesystem::rename(tree_, moved);
  EXPECT_THAT(WorkTree(moved).Holding(), ::testing::MatchesRegex("[0-9a-f-]{81}"));
  EXPECT_EQ(CheckOut(mirror_, moved, mirror_.Resolve("main")).file, "");
  CommitAfter("echo 2 > a");
  RemoveTree(scratch_ / "mirror/holdings");
  const std::string pack = ReadFile(CheckOut(mirror_, moved, mirror_.Resolve("main")).file);
  EXPECT_EQ(pack.at(11), 3) << "the count of objects: a commit, a tree and a file";
  EXPECT_EQ(Shell(moved, identity), before);
  EXPECT_EQ(FilesOf(moved), FilesOf(origin_));
}

TEST_F(WarmTreeTest, UndoesHiddenEdits) {
  InTree(R"(git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 2 > a; echo 2 > b
            cp -p d/c ../was; tr 1 7 < ../was > d/c; touch -r ../was d/c)");
  ExpectFresh();
}

TEST_F(WarmTreeTest, ForgetsTheJobsGitState) {
  InTree(R"(echo 2 > a; git stash -q; git tag mine; git checkout -qb other; git commit -q --allow-empty -m mine
            git config core.hooksPath /x; touch .git/hooks/pre-commit .git/index.lock .git/MERGE_HEAD x.o
            git init -q nested; git init -q d; echo /x > .git/objects/info/alternates; touch .git/objects/pack/*
            mkdir -p locked/in; chmod 0 locked/in locked; chmod 500 d)");
  EXPECT_NE(WorkTree(tree_).Holding(), "");
  ExpectFresh();
  EXPECT_EQ(InTree("git for-each-ref --format='%(refname)'; git config core.hooksPath || git count-objects"),
            "refs/heads/main\nrefs/remotes/origin/main\n0 objects, 0 kilobytes");
  EXPECT_EQ(InTree("find .git/hooks .git/objects/info -type f; find .git -name '*.lock' -o -name MERGE_HEAD"), "");
}

TEST_F(WarmTreeTest, HoldsNothingOnceItsObjectsAreHarmed) {
  for (const char* harm : {
           "git commit -q --allow-empty -m x; git gc -q --prune=now",
           "p=$(ls .git/objects/pack/*.pack); chmod u+w $p; printf xx | dd of=$p bs=1 seek=400 conv=notrunc",
           "rm -f .git/objects/pack/*.idx",
           "mv .git/objects ../objects; ln -s ../../objects .git/objects",
           "mv .git ../linked; ln -s ../linked .git",
           "mv .git ../named; echo 'gitdir: ../named' > .git",
           "rm .git/weft-*; mkfifo .git/weft-packs .git/weft-index",
           "sed -i '$d' .git/weft-packs",
           "rm -rf .git; git init -q",
       }) {
    SCOPED_TRACE(harm);
    InTree(harm);
    EXPECT_EQ(WorkTree(tree_).Holding(), "");
    ExpectFresh();
  }
}

TEST_F(WarmTreeTest, NoticesHarmDoneAfterThePackWasAskedFor) {
  WorkTree tree(tree_);
  const PackRequest request{.sha = mirror_.Resolve("").sha, .holding = tree.Holding()};
  InTree("rm -f .git/objects/pack/*");
  ErrorOf(Error::kConflict, [&] { tree.Checkout(request, mirror_.MakePack(request), {.revision = {request.sha}}); });
}

TEST_F(WarmTreeTest, StartsOverWhenGarbageOutgrowsTheFirstPack) {
  CommitAfter("head -c 17M /dev/urandom > big");
  Get("main");
  EXPECT_EQ(WorkTree(tree_).Holding(), "");
  CommitAfter("rm big");
  ExpectFresh();
  EXPECT_EQ(InTree("find .git/objects -size +1M"), "");
}

TEST_F(WarmTreeTest, WritesThroughNoLink) {
  const Path outside = scratch_.Write("outside/file", "mine").parent_path();
  InTree(R"(o=$PWD/../outside; rm -r a b d .git/config .git/refs .git/weft-index
            ln -s $o/file a; ln $o/file b; ln -s $o d
            ln -s $o/file .git/config; ln -s $o .git/refs; ln -s $o/file .git/weft-index)");
  const std::string before = FilesOf(outside);
  ExpectFresh();
  RemoveTree(tree_);
  std::filesystem::create_symlink(outside, tree_);
  ExpectFresh();
  EXPECT_EQ(FilesOf(outside), before);
}

TEST_F(WarmTreeTest, WithoutCleanKeepsOnlyUntrackedFiles) {
  CommitAfter("mkdir e; echo 1 > e/f");
  Get("main");
  InTree("echo edit > a; touch new d/x.o");
  CommitAfter("rm -r b d e");
  Get("main", {}, {.clean = false});
  EXPECT_EQ(InTree("git status -s --ignored -uall; cat a; echo *"), "?? new\n!! d/x.o\n1\na d new");
}

TEST_F(WarmTreeTest, AnyHistoryAndAnyHarmGiveWhatAFreshCloneHas) {
  std::mt19937 random(7);
  const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };
  const std::array places = {"a", "b", "d", "d/c", "d/e", "d/e/f", "g h/i"};
  const std::array edits = {"echo $n > \"$p\"", "echo $n > \"$p\"; chmod +x \"$p\"", "ln -s a \"$p\"",
                            "mkdir \"$p\"; echo $n > \"$p/z\"", "true"};
  const auto edit = [&] {
    const char* place = pick(places);
    const unsigned content = random() % 3;  // few, so that files and folders come back
    return fmt::format("p='{}'; n={}; if mkdir -p \"$(dirname \"$p\")\"; then rm -rf \"$p\"; {}; fi\n", place, content,
                       pick(edits));
  };
  const std::array steps = {"true", "git tag -a t$i -m tag", "git branch b$i; git reset -q --hard HEAD~",
                            "git merge -q -s ours --no-ff -m merge $(git rev-list --all | sort | head -1)"};
  std::string script;
  for (int i = 0; i < 16; ++i) {
    for (int j = 0; j < 3; ++j) script += edit();
    script +=
        fmt::format("i={0}; git add -A; git commit -q --allow-empty -m c{0}; git branch at{0}; {1}\n", i, pick(steps));
  }
  InOrigin("export GIT_{AUTHOR,COMMITTER}_DATE='1700000000 +0000'\n" + script);

  const std::array harms = {"true",
                            "true",
                            "git add -A",
                            "git add -A; git commit -q --allow-empty -m job; git tag job",
                            "git gc -q --prune=now",
                            "echo junk > .git/index",
                            "chmod -R go-r ./* || true"};
  const std::string show = R"(git status -s; git fsck --no-dangling 2>&1; git log --format='%H %P'
                              git rev-list --objects HEAD | sort)";
  const std::string refs = "git tag; git branch -a";
  for (int round = 0; round < 24; ++round) {
    std::string harm = edit();
    harm += pick(harms);
    const std::string branch = fmt::format("at{}", random() % 16);
    const PackRequest request{.depth = pick(std::array{0, 1, 1, 2, 4}), .tags = random() % 2 == 0};
    SCOPED_TRACE(fmt::format("round {}: {} at depth {} after {}", round, branch, request.depth, harm));
    InTree(harm);
    Get(branch, request);
    const Path peer = scratch_ / "peer";
    const Path cold = scratch_ / "cold";
    Shell(scratch_.path(), fmt::format("rm -rf peer cold; git clone -q --template= -b {} {} file://$PWD/origin peer",
                                       branch, request.depth == 0 ? "" : fmt::format("--depth {}", request.depth)));
    CheckOut(mirror_, cold, mirror_.Resolve(branch), request);
    ASSERT_EQ(FilesOf(tree_), FilesOf(peer));
    ASSERT_EQ(InTree(show), Shell(peer, show));
    ASSERT_EQ(InTree(refs), Shell(cold, refs));
  }
}

}  // namespace
}  // namespace weft::git
