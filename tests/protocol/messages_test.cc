#include "weft/protocol/messages.h"

#include <gtest/gtest.h>

#include "support/dice.h"

namespace weft::protocol {
namespace {

Finish SampleFinish() {
  return {.report = {7,
                     {{{.number = 1, .name = "two\nlines"}}},
                     model::LogChunk{3, 2, {0, 99}, std::string("\0\n\xFF", 3)}},
          .conclusion = model::Conclusion::kTimedOut,
          .outputs = {{"a", "b"}}};
}

TEST(Messages, CarryBytesUntouched) {
  const std::string bytes = Encode(SampleFinish());
  EXPECT_EQ(TypeOf(bytes), Finish::kType);
  const auto finish = std::get<Finish>(Decode(bytes));
  EXPECT_EQ(Json(finish), Json(SampleFinish()));
  EXPECT_EQ(finish.report.log->frame, SampleFinish().report.log->frame);
}

TEST(Messages, FromAnotherReleaseStillRead) {
  EXPECT_EQ(Decode("teleport\n{}\n").index(), 0);
  const auto stop = std::get<Stop>(Decode("stop\n{\"job\": 4, \"gently\": true}\n"));
  EXPECT_EQ(stop.job, 4);
  EXPECT_FALSE(stop.force);
}

TEST(Messages, ThatAreDamagedDecodeOrThrowAnError) {
  testing::Dice dice(8);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string bytes = Encode(SampleFinish());
    bytes.replace(dice.Below(bytes.size()), dice.Below(4), dice.Text("{}[]\":,1n\n", dice.Below(3)));
    try {
      Decode(bytes);
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), Error::kInvalid);
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace weft::protocol
