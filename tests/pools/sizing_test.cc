#include "weft/pools/sizing.h"

#include <gtest/gtest.h>

#include "support/dice.h"

namespace weft::pools {
namespace {

using Wanted = std::map<std::string, int>;

TEST(Sizing, JobsShareRunnersAndOverflowToTheNextPool) {
  EXPECT_EQ(RunnersWanted({{3, {{"a", 4}}}, {2, {{"a", 4}}}}, {{"a", {0, 9}}}), (Wanted{{"a", 2}}));
  EXPECT_EQ(RunnersWanted({{3, {{"a", 3}}}, {1, {{"a", 1}}}}, {{"a", {0, 9}}}), (Wanted{{"a", 2}}));
  EXPECT_EQ(RunnersWanted({{5, {{"a", 1}, {"b", 2}}}}, {{"a", {0, 2}}, {"b", {0, 9}}}), (Wanted{{"a", 2}, {"b", 2}}));
  EXPECT_EQ(RunnersWanted({{2, {{"a", 1}, {"b", 2}}}}, {{"a", {0, 2}}, {"b", {1, 9}}}), (Wanted{{"a", 0}, {"b", 1}}));
  EXPECT_EQ(RunnersWanted({{1, {{"fallback", 1}, {"own", 1}}, true}}, {{"fallback", {0, 2}}, {"own", {1, 9}}}),
            (Wanted{{"fallback", 1}, {"own", 0}}));
}

TEST(Sizing, NeverPassesAPoolsRoomAndAsksForNoMoreOnceThoseAreComing) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    testing::Dice dice(seed);
    const auto number = [&](size_t bound) { return static_cast<int>(dice.Below(bound)); };
    std::map<std::string, PoolRoom> rooms = {{"a", {0, number(6)}}, {"b", {0, number(6)}}};
    std::vector<scheduler::Shortage> shortages(dice.Below(4));
    for (scheduler::Shortage& shortage : shortages)
      shortage = {dice.Below(12), {{dice.Pick({"a", "b"}), 1 + number(4)}}};
    const Wanted first = RunnersWanted(shortages, rooms);
    for (auto& [pool, room] : rooms) {
      ASSERT_LE(first.at(pool), room.spare) << seed;
      room = {first.at(pool), room.spare - first.at(pool)};
    }
    ASSERT_EQ(RunnersWanted(shortages, rooms), first) << seed;
  }
}

}  // namespace
}  // namespace weft::pools
