#include "weft/base/files.h"

#include <gmock/gmock.h>

#include "support/errors.h"
#include "support/scratch.h"
#include "weft/base/compression.h"
#include "weft/base/crypto.h"
#include "weft/base/json.h"

namespace weft {
namespace {

using testing::ErrorOf;
using ::testing::HasSubstr;

TEST(Files, ReadingStopsAtTheLimit) {
  EXPECT_EQ(ErrorOf([] { ReadFile("/dev/zero", 1 << 20); }), "/dev/zero is larger than the limit of 1 MB");
}

TEST(Files, RemovingATreeFollowsNoLink) {
  const testing::Scratch scratch;
  const Path kept = scratch.Write("outside/kept", "x");
  scratch.Write("tree/locked/file", "x");
  std::filesystem::create_directory_symlink(scratch / "outside", scratch / "tree/link");
  std::filesystem::permissions(scratch / "tree/locked", std::filesystem::perms::none);
  RemoveTree(scratch / "tree");
  EXPECT_FALSE(std::filesystem::exists(scratch / "tree"));
  EXPECT_EQ(ReadFile(kept), "x");
}

TEST(Files, AFolderHasOneLockAtATime) {
  const testing::Scratch scratch;
  std::optional<Descriptor> first = TryLockFolder(scratch.path());
  EXPECT_TRUE(first);
  EXPECT_FALSE(TryLockFolder(scratch.path()));
  first.reset();
  EXPECT_TRUE(TryLockFolder(scratch.path()));
}

TEST(Files, WithinGoesByWholeNames) {
  EXPECT_TRUE(IsWithin("/a/b/../b/c", "/a/b"));
  EXPECT_FALSE(IsWithin("/a/bc", "/a/b"));
  EXPECT_FALSE(IsWithin("/a/b/..", "/a/b"));
}

TEST(Crypto, SealedTextOpensWithItsKeyAndUnchangedOnly) {
  const std::string key = RandomBytes(32);
  std::string sealed = Seal(key, "hunter2");
  EXPECT_EQ(sealed.find("hunter2"), std::string::npos);
  EXPECT_EQ(Unseal(key, sealed), "hunter2");
  EXPECT_THROW(Unseal(RandomBytes(32), sealed), Error);
  sealed.back() ^= 1;
  EXPECT_THROW(Unseal(key, sealed), Error);
}

TEST(Compression, RefusesAFrameThatHoldsTooMuch) {
  const std::string frame = Compress(std::string(1000, 'x'));
  EXPECT_EQ(Decompress(frame, 1000).size(), 1000);
  EXPECT_THROW(Decompress(frame, 999), Error);
  EXPECT_THROW(Decompress("not zstd", 1000), Error);
}

TEST(JsonText, NamesThePlaceAndTheDepthLimit) {
  EXPECT_THAT(ErrorOf([] { ParseJson("{\n\"a\": }"); }), HasSubstr("line 2, column 6"));
  EXPECT_THAT(ErrorOf([] { ParseJson(std::string(100'000, '[') + std::string(100'000, ']')); }),
              HasSubstr("128 levels"));
}

}  // namespace
}  // namespace weft
