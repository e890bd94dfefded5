#include "weft/insight/series.h"

#include <gtest/gtest.h>

#include "support/dice.h"

namespace weft::insight {
namespace {

// Near enough to normal, with that deviation as a share of the mean.
std::vector<double> Noisy(testing::Dice& dice, size_t count, double mean, double deviation) {
  std::vector<double> values(count);
  for (double& value : values) {
    double sum = -6;
    for (int i = 0; i < 12; ++i) sum += static_cast<double>(dice.Below(10'000)) / 10'000;
    value = mean * (1 + deviation * sum);
  }
  return values;
}

TEST(Series, QuantilesLieBetweenTheirNeighbours) {
  EXPECT_EQ(Median({4, 1, 3, 2}), 2.5);
  EXPECT_EQ(Median({7}), 7);
  std::vector<double> values = {10, 0, 30, 20, 40};
  EXPECT_DOUBLE_EQ(Quantile(values, 0.9), 36);
}

TEST(Series, ChanceAllButNeverPassesTheNoiseAndATenfoldDeviationMostlyDoes) {
  testing::Dice dice(1);
  int false_alarms = 0, found = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const std::vector<double> past = Noisy(dice, 31, 100, 0.01);
    const double next = Noisy(dice, 1, 100, 0.01)[0];
    false_alarms += Gap(past.back(), next) > NoiseOf(past) ? 1 : 0;
    found += Gap(past.back(), next * 1.12) > NoiseOf(past) ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 1);
  EXPECT_GT(found, 3800);
}

TEST(Series, AnOldRegressionAndItsRevertHideNoLaterOne) {
  std::vector<double> values(20, 100);
  values[8] = values[9] = 300;
  EXPECT_EQ(NoiseOf(values), 0.02);
  EXPECT_EQ(NoiseOf(std::vector<double>{100}), 0.1);
}

TEST(Series, ARiseIsPutAtItsCommitDespiteSpikes) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    testing::Dice dice(seed);
    const size_t at = 10 + dice.Below(80);
    std::vector<double> values = Noisy(dice, 100, 600'000, 0.02);
    values[dice.Below(at - 4)] *= 3;
    ASSERT_FALSE(FindRise(values)) << seed;
    for (size_t i = at; i < values.size(); ++i) values[i] *= 1.3;
    const auto rise = FindRise(values);
    ASSERT_TRUE(rise) << seed;
    EXPECT_EQ(rise->index, at) << seed;
    EXPECT_NEAR(rise->after / rise->before, 1.3, 0.05) << seed;
    std::fill(values.end() - 3, values.end(), 600'000);
    EXPECT_FALSE(FindRise(values)) << "it was fixed; seed " << seed;
  }
}

TEST(Series, AWideSpreadIsNoRise) {
  int rises = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    testing::Dice dice(seed);
    rises += FindRise(Noisy(dice, 6 + dice.Below(100), 600'000, 0.15)) ? 1 : 0;
  }
  EXPECT_LE(rises, 2);
}

}  // namespace
}  // namespace weft::insight
