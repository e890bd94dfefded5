#include <unistd.h>

#include "fixture.h"
#include "weft/git/checkout.h"

namespace weft::git {
namespace {

class SnapshotTest : public GitTest {
 protected:
  std::unique_ptr<Mirror> Borrow(const Path& checkout) const { return Mirror::Borrow(scratch_ / "borrowed", checkout); }

  /// Checks a snapshot out, and returns each file's lines.
  std::string LinesOfSnapshot(const Path& checkout, int depth = 1) {
    const auto mirror = Borrow(checkout);
    CheckOut(*mirror, tree_, mirror->Snapshot(), {.depth = depth});
    return InTree("git fsck --no-dangling; git status -s; git grep '' -- ':!.git*'");
  }
};

TEST_F(SnapshotTest, FindsTheCheckoutAroundAFolder) {
  EXPECT_EQ(FindCheckout(scratch_.path()), std::nullopt);
  EXPECT_EQ(FindCheckout(origin_).value().sha, "");
  EXPECT_EQ(FindCheckout(origin_).value().ref, "refs/heads/main");
  const std::string sha = CommitAfter("mkdir d; touch d/a");
  InOrigin(R"(git remote add fork git@example.invalid:me/a; git remote add origin https://me:pw@example.invalid/a
              git worktree add -q --detach ../linked)");
  const Checkout found = FindCheckout(scratch_ / "linked/d").value();
  EXPECT_EQ(found.root, scratch_ / "linked");
  EXPECT_EQ(found.sha, sha);
  EXPECT_EQ(found.ref, "");
  EXPECT_THAT(found.urls, ElementsAre("https://example.invalid/a", "git@example.invalid:me/a"));
}

TEST_F(SnapshotTest, ACleanCheckoutIsItsHeadWhoeverOwnsIt) {
  const std::string sha = CommitAfter("echo 1 > a; echo '*.o' > .gitignore; touch x.o");
  InOrigin(geteuid() == 0 ? "touch a; chown -R 12345 ." : "touch a; chmod -R a-w .");
  const Revision revision = Borrow(FindCheckout(origin_).value().root)->Snapshot();
  EXPECT_EQ(revision.sha, sha);
  EXPECT_EQ(revision.ref, "refs/heads/main");
}

TEST_F(SnapshotTest, RecordsEveryKindOfEditAndTouchesNothing) {
  const std::string sha = CommitAfter(R"(for f in edited staged gone assumed skipped folder; do echo old > $f; done
                                         echo '*.o' > .gitignore)");
  InOrigin(R"(git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped
              rm gone folder; mkdir folder; git init -q nested; touch nested/x; mkfifo pipe; echo old > copy
              for f in edited staged assumed skipped folder/in intended ignored.o forced.o; do echo new > $f; done
              git add -f staged forced.o; git add -N intended; find .git -exec touch -d '1 hour ago' {} +)");
  const std::string state = "find . -printf '%p %T@ %C@ %s\\n'";
  const std::string before = InOrigin(state);
  EXPECT_EQ(LinesOfSnapshot(origin_, 2),
            "assumed:new\ncopy:old\nedited:new\nfolder/in:new\nforced.o:new\nintended:new\nskipped:new\nstaged:new");
  EXPECT_EQ(InTree("git rev-parse HEAD~"), sha);
  EXPECT_EQ(Mirror::Borrow(scratch_ / "another", origin_)->Snapshot().sha, InTree("git rev-parse HEAD"));
  EXPECT_EQ(InOrigin(state), before);
}

TEST_F(SnapshotTest, WorksBeforeTheFirstCommit) {
  const auto mirror = Borrow(origin_);
  CheckOut(*mirror, tree_, mirror->Snapshot());
  EXPECT_EQ(InTree("git fsck; git status -sb; ls"), "## main...origin/main");
  InOrigin("echo 1 > a");
  EXPECT_EQ(LinesOfSnapshot(origin_, 0), "a:1");
}

TEST_F(SnapshotTest, WorksInTheMiddleOfAMerge) {
  CommitAfter("echo 1 > a");
  CommitAfter("git checkout -qb side; echo 2 > a");
  CommitAfter("git checkout -q main; echo 3 > a");
  InOrigin("git merge side || echo settled > a");
  EXPECT_EQ(LinesOfSnapshot(origin_), "a:settled");
}

TEST_F(SnapshotTest, WorksInALinkedTreeOfAShallowClone) {
  CommitAfter("echo 1 > a", "one");
  const std::string side = CommitAfter("echo 2 > a", "two");
  InOrigin("git branch side");
  Shell(scratch_.path(), R"(git clone -q --depth 1 --no-single-branch file://$PWD/origin clone
                            git -C clone worktree add -q -b work ../linked; echo 3 > linked/a)");
  EXPECT_EQ(LinesOfSnapshot(scratch_ / "linked", 0), "a:3");
  EXPECT_EQ(InTree("git log --format=%s; git branch --show-current"), "Uncommitted changes\ntwo\nwork");
  const auto mirror = Borrow(scratch_ / "linked");
  EXPECT_EQ(mirror->Resolve("side").sha, side);
  EXPECT_EQ(mirror->Resolve("HEAD").ref, "refs/heads/work");
  EXPECT_EQ(mirror->DefaultBranch(), "main");
}

TEST_F(SnapshotTest, UnderstandsSparseCheckoutsAndSplitIndexes) {
  CommitAfter("mkdir in out; echo 1 > in/a; echo 1 > out/b");
  InOrigin("git update-index --split-index; echo 2 > in/a");
  EXPECT_EQ(LinesOfSnapshot(origin_), "in/a:2\nout/b:1");
  InOrigin("git update-index --no-split-index; git sparse-checkout set in; test ! -e out");
  EXPECT_EQ(LinesOfSnapshot(origin_), "in/a:2\nout/b:1");
  InOrigin("git sparse-checkout reapply --sparse-index");
  EXPECT_THAT(ErrorOf(Error::kInvalid, [&] { Borrow(origin_)->Snapshot(); }), HasSubstr("--no-sparse-index"));
}

TEST_F(SnapshotTest, CarriesASubmodulesEdits) {
  Shell(scratch_.path(), "git init -q -b main lib; cd lib; echo 1 > a; git add a; git commit -qm lib");
  const std::string sha = CommitAfter(R"(for p in lib unused; do
                                           git -c protocol.file.allow=always submodule -q add ../lib $p
                                         done)");
  InOrigin("git submodule -q deinit unused");
  const auto mirror = Borrow(origin_);
  EXPECT_EQ(mirror->Snapshot().sha, sha);
  EXPECT_EQ(mirror->BorrowedSubmodule("unused"), nullptr);
  EXPECT_EQ(mirror->BorrowedSubmodule("../lib"), nullptr);
  InOrigin("echo 2 > lib/a");
  const std::vector<Submodule> submodules = mirror->Submodules(mirror->Snapshot().sha);
  ASSERT_EQ(submodules.size(), 2);
  const auto library = mirror->BorrowedSubmodule("lib");
  EXPECT_EQ(library->ReadFile(library->Resolve(submodules[0].sha).sha, "a", 10), "2\n");
  EXPECT_EQ(submodules[1].sha, InOrigin("git rev-parse HEAD:unused"));
}

}  // namespace
}  // namespace weft::git
