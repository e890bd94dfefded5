#include "harness.h"

namespace weft::net {
namespace {

TEST(Http, FindsTheFirstFieldInAnyCase) {
  const Fields fields{{"ETag", "a"}, {"etag", "b"}};
  EXPECT_EQ(FindField(fields, "ETAG"), "a");
  EXPECT_EQ(FindField(fields, "Tag"), std::nullopt);
}

TEST(Http, EncodesQueries) {
  EXPECT_EQ(EncodeComponent("a-b_c.~ /%+é"), "a-b_c.~%20%2F%25%2B%C3%A9");
  EXPECT_EQ(WithQuery("/runs", {}), "/runs");
  EXPECT_EQ(WithQuery("/runs", {{"a b", "1&2"}, {"c", ""}}), "/runs?a%20b=1%262&c=");
}

TEST(Http, ErrorsSurviveTheTripThroughAStatus) {
  for (int kind = Error::kInvalid; kind <= Error::kFull; ++kind) {
    const Error error = ErrorOf(StatusOf(static_cast<Error::Kind>(kind)), R"({"message": "no {run}"})");
    EXPECT_EQ(error.kind(), kind);
    EXPECT_STREQ(error.what(), "no {run}");
  }
}

TEST(Http, ForeignRefusalsNameTheirStatus) {
  EXPECT_STREQ(ErrorOf(503, "<html>").what(), "the server answered 503 Service Unavailable");
  EXPECT_STREQ(ErrorOf(498, R"({"message": 1})").what(), "the server answered 498");
  EXPECT_EQ(ErrorOf(503, "").kind(), Error::kUnavailable);
  EXPECT_EQ(ErrorOf(401, "[]").kind(), Error::kDenied);
  EXPECT_EQ(ErrorOf(429, "").kind(), Error::kDenied);
  EXPECT_EQ(ErrorOf(507, "").kind(), Error::kFull);
  EXPECT_EQ(ErrorOf(400, "").kind(), Error::kInvalid);
}

}  // namespace
}  // namespace weft::net
