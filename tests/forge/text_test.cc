#include <gmock/gmock.h>

#include "forge/markdown.h"
#include "forge/pace.h"

namespace weft::forge {
namespace {

using namespace std::chrono_literals;

TEST(Comments, UsersTextIsNoMarkupLinkOrMention) {
  EXPECT_EQ(Code("a ``b` @all\n# c"), "``` a ``b` @\u2060all # c ```");
  EXPECT_EQ(Plain("It passed on 12ab."), "It passed on 12ab.");
  for (const char* text : {"www.a.org", "#1", "GH-1", ":x:", "1. a", "<b>", "_a_", "[a](b)"})
    EXPECT_EQ(Plain(text), Code(text));
  EXPECT_EQ(IncidentLine({.title = "t", .url = "https://a/) @all"}), "Incident: `t`");
}

TEST(Comments, StayWithinTheForgesLimit) {
  const std::string wide(5000, '`');
  insight::Triage triage{.obstacles = std::vector<insight::Obstacle>(500, {wide})};
  for (int i = 0; i < 600; ++i) {
    triage.failures.push_back({i,
                               1,
                               wide,
                               "",
                               static_cast<insight::FailureClass>(i % 5),
                               i % 5 == 0 || i % 10 == 1,
                               wide,
                               std::vector<model::Finding>(9, {wide, false, 1, wide + "x"}),
                               {{wide}}});
  }
  const std::string text = ReportComment({"http://w", {}, triage, std::vector<model::Run>(500, {.name = wide})});
  EXPECT_LT(text.size(), 65536);
  EXPECT_THAT(text, ::testing::HasSubstr(" more\n"));
}

TEST(Pacing, DetailsLeaveWritesForVerdictsAndARefusalIsObeyed) {
  Pace pace(true);
  const Time first = pace.Reserve();
  for (int i = 1; i < 300; ++i) pace.Reserve();
  EXPECT_EQ(pace.WriteAt(), first + 300s);
  EXPECT_EQ(pace.WriteAt(true), first + 1h);
  EXPECT_TRUE(pace.IsScarce());

  const auto pause = [](const net::Reply& reply) {
    Pace fresh(false);
    return fresh.Heed(reply) ? std::chrono::round<std::chrono::minutes>(fresh.ReadAt() - Now()).count() : -1;
  };
  const std::string reset = std::to_string((Now() + 10min).time_since_epoch() / 1s);
  EXPECT_EQ(pause({429, {{"retry-after", "300"}}}), 5);
  EXPECT_EQ(pause({403, {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", reset}}}), 10);
  EXPECT_EQ(pause({403, {}, "a secondary rate limit"}), 1);
  EXPECT_EQ(pause({403, {{"x-ratelimit-remaining", "9"}}, "locked"}), -1);
}

}  // namespace
}  // namespace weft::forge
