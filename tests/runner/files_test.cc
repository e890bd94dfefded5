#include <gmock/gmock.h>

#include "runner/glob.h"
#include "support/child.h"
#include "weft/base/error.h"
#include "weft/runner/archive.h"

namespace weft::runner {
namespace {

using testing::Shell;

class JobFiles : public ::testing::Test {
 protected:
  JobFiles() {
    for (const char* name : {"out/a.so", "out/lib/b.so", "out/lib/c.tmp", "out/.hidden/d.so", "other/e"})
      scratch.Write(Path("w[1]") / name, name);
  }

  std::string Matches(const std::string& patterns, const Glob::Options& options = {}) const {
    std::string found;
    for (const Path& path : Glob(patterns, work, work / "other").Search(options).paths) {
      if (!std::filesystem::is_directory(path)) found += path.lexically_relative(work).string() + " ";
    }
    return found;
  }

  testing::Scratch scratch;
  Path work = scratch / "w[1]";
  Checkpoint go_on = [] {};
};

TEST_F(JobFiles, PatternsIncludeFoldersAndTheLastOneDecides) {
  EXPECT_EQ(Matches("**/*.so"), "out/.hidden/d.so out/a.so out/lib/b.so ");
  EXPECT_EQ(Matches("./out/\n!**/*.tmp", {.hidden = false}), "out/a.so out/lib/b.so ");
  EXPECT_EQ(Matches("out/*\n!out/lib\n!out/.*\nout/lib/?.tmp\n# comment\n~"), "out/a.so out/lib/c.tmp other/e ");
  EXPECT_EQ(Matches("absent/**"), "");
}

TEST_F(JobFiles, LinksAreFollowedOnlyWithinTheRoot) {
  Shell(work / "out", "ln -s lib alias; ln -s ../other/e away; ln -s .. lib/loop");
  const Glob::Options options{.hidden = false, .follow_within = work / "out"};
  EXPECT_EQ(Matches("out\n!**/*.tmp", options), "out/a.so out/alias/b.so out/lib/b.so ");
  EXPECT_THAT(Glob("out", work, work).Search(options).escaping, ::testing::ElementsAre(work / "out/away"));
}

TEST(ArtifactNames, TakeChoicesAndNegation) {
  EXPECT_TRUE(MatchesName("wheel-{x86,arm}-*", "wheel-arm-3.9"));
  EXPECT_FALSE(MatchesName("wheel-{x86,arm}-*", "wheel-gpu-3.9"));
  EXPECT_TRUE(MatchesName("!*.dockerbuild", "wheel"));
}

TEST_F(JobFiles, AZipKeepsNamesAndModesAndOpensWithUnzip) {
  Shell(work, "head -c 300000 /dev/urandom > noise; seq 100000 > text; chmod 755 text; : > empty");
  WriteZip(scratch / "a.zip", {{"d/ünï.bin", work / "noise"}, {"text", work / "text"}, {"empty", work / "empty"}}, 1,
           go_on);
  EXPECT_LT(std::filesystem::file_size(scratch / "a.zip"), 600'000);
  EXPECT_EQ(ExtractZip(scratch / "a.zip", scratch / "back"), 3);
  EXPECT_EQ(Shell(scratch.path(),
                  "cmp back/d/ünï.bin w*/noise; test -x back/text; unzip -tq a.zip >/dev/null; unzip -p a.zip text | "
                  "tail -n 1"),
            "100000");
}

TEST_F(JobFiles, NoEntryLeavesItsFolder) {
  Shell(scratch.path(), "mkdir target outside; ln -s ../outside target/link");
  for (const std::string& name :
       {std::string("../outside/x"), (scratch / "outside/x").string(), std::string("link/x")}) {
    WriteZip(scratch / "bad.zip", {{name, work / "other/e"}}, 0, go_on);
    EXPECT_THROW(ExtractZip(scratch / "bad.zip", scratch / "target"), Error) << name;
  }
  WriteTarball(scratch / "bad.tzst", {{"0/made", scratch / "target/link"}, {"0/made/x", work / "other/e"}}, go_on);
  EXPECT_THROW(ExtractTarball(scratch / "bad.tzst", {scratch / "target"}, go_on), Error);
  EXPECT_TRUE(std::filesystem::is_empty(scratch / "outside"));
}

TEST_F(JobFiles, ATarballKeepsLinksTimesAndAnyName) {
  Shell(work, "touch -d '2020-02-02 02:02:02.5' out/a.so; ln -s a.so out/link");
  WriteTarball(
      scratch / "c.tzst",
      {{"0", work / "out"}, {"0/\xE9.so", work / "out/a.so"}, {"0/link", work / "out/link"}, {"1", work / "other/e"}},
      go_on);
  ExtractTarball(scratch / "c.tzst", {scratch / "new/out", scratch / "single"}, go_on);
  EXPECT_EQ(std::filesystem::last_write_time(scratch / "new/out/\xE9.so"),
            std::filesystem::last_write_time(work / "out/a.so"));
  EXPECT_EQ(std::filesystem::read_symlink(scratch / "new/out/link"), "a.so");
  EXPECT_EQ(ReadFile(scratch / "single"), "other/e");
}

}  // namespace
}  // namespace weft::runner
