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
              HasSubstr("512 levels"));
}

TEST(JsonText, RefusesADeepMemberThatAnotherFollows) {
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  EXPECT_THAT(ErrorOf([&] { ParseJson(R"({"a":)" + deep + R"(,"b":1})"); }), HasSubstr("512 levels"));
}

TEST(JsonText, ReadsAWideObjectInOrderWithoutSearchingIt) {
  std::string text = "{";
  for (int i = 300'000; i > 0; --i) text += fmt::format(R"("key{}":0,)", i);
  const Json json = ParseJson(text + R"("key300000":[{},1]})");
  EXPECT_EQ(json.size(), 300'000);
  EXPECT_EQ(DumpJson(json.front()), "[{},1]");
}

TEST(JsonText, GivesAnIntegerOnlyWhereItFits) {
  for (const char* number : {"1e300", "-1e300", "2147483648", "2147483648.0", "-2147483649"})
    EXPECT_THAT(ErrorOf([&] { ParseJson(number).get<int>(); }), HasSubstr("is not between")) << number;
  EXPECT_THROW(ParseJson("-1").get<size_t>(), Error);
  EXPECT_THROW(ParseJson("9223372036854775808.0").get<int64_t>(), Error);
  EXPECT_EQ(ParseJson("-2147483648").get<int>(), INT32_MIN);
  EXPECT_EQ(Json(-5).get<int64_t>(), -5);
}

}  // namespace
}  // namespace weft
