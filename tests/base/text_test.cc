#include "weft/base/text.h"

#include <gmock/gmock.h>

#include "support/dice.h"
#include "support/errors.h"
#include "weft/base/json.h"
#include "weft/base/table.h"
#include "weft/base/time.h"
#include "weft/base/unicode.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::string_literals;

TEST(Text, SplitsWordsAsAShellDoes) {
  EXPECT_THAT(SplitWords(R"(--health-cmd "mysql -e 'x y'" a\ b '' "q\"r" $HOME)"),
              ElementsAre("--health-cmd", "mysql -e 'x y'", "a b", "", "q\"r", "$HOME"));
}

TEST(Text, SuggestsOnlyNearNames) {
  const std::vector<std::string> known = {"runs-on", "steps", "timeout-minutes", "needs"};
  EXPECT_EQ(DidYouMean("run-on", known), "; did you mean 'runs-on'?");
  EXPECT_EQ(DidYouMean("setps", known), "; did you mean 'steps'?");
  EXPECT_EQ(DidYouMean("timeout", known), "; did you mean 'timeout-minutes'?");
  EXPECT_EQ(DidYouMean("banana", known), "");
}

TEST(Text, ListsAndSizesReadAsWords) {
  EXPECT_EQ(ListInWords({"a", "b", "c"}), "a, b and c");
  EXPECT_EQ(ListInWords({"a", "b", "c", "d", "e"}, "and", 2), "a, b and 3 more");
  EXPECT_EQ(FormatBytes(1000), "1000 B");
  EXPECT_EQ(FormatBytes(3 << 19), "1.5 MB");
}

TEST(Times, DurationsRoundIntoTheNextUnit) {
  for (const auto& [ms, text] : {std::pair(0, "0s"),
                                 {12, "12ms"},
                                 {1500, "1.5s"},
                                 {1999, "2s"},
                                 {45'000, "45s"},
                                 {59'600, "1m 0s"},
                                 {580'000, "9m 40s"},
                                 {29'506'000, "8h 11m 46s"}}) {
    EXPECT_EQ(FormatDuration(Duration(ms)), text);
  }
}

TEST(Times, SurviveBeingWrittenAndRead) {
  EXPECT_EQ(FormatTime(Time(Duration(1'736'164'800'007))), "2025-01-06T12:00:00.007Z");
  EXPECT_THAT(testing::ErrorOf([] { ParseTime("yesterday"); }), HasSubstr("'yesterday' is not a time"));
  testing::Dice dice(1);
  for (int i = 0; i < 1000; ++i) {
    const Time time(Duration(static_cast<int64_t>(dice.Below(4'000'000'000)) * 1000 + dice.Below(1000)));
    ASSERT_EQ(ParseTime(FormatTime(time)), time);
  }
}

TEST(Unicode, DecodesByTheByteOrderMark) {
  EXPECT_EQ(DecodeText("\xEF\xBB\xBFé"), "é");
  EXPECT_EQ(DecodeText("\xFF\xFE\xE9\0"s), "é");
  EXPECT_EQ(DecodeText("\xFE\xFF\0\xE9"s), "é");
}

TEST(Unicode, KeepsOnlyColoursForATerminal) {
  EXPECT_EQ(SafeOutput("\x1b[31mred\x1b[0m\x1b[2J\x1b]0;title\a\xC2\x9B.\xFF\n"), "\x1b[31mred\x1b[0m.\uFFFD\n");
  EXPECT_EQ(SafeName("a\x1b[31m\nb\tc\x07"), "a b c");
}

TEST(Unicode, NoBytesGetAControlSequencePastSafeName) {
  testing::Dice dice(2);
  for (int i = 0; i < 5000; ++i) {
    const std::string safe = SafeName(dice.Text("\x1b[]P0;m\a\r\n\xC2\x9B\xE4z", dice.Below(12)));
    ASSERT_EQ(safe.find_first_of("\x1b\a\r\n"), std::string::npos);
    ASSERT_EQ(safe.find("\xC2\x9B"), std::string::npos);
  }
}

TEST(Unicode, FitsWideTextByColumns) {
  EXPECT_EQ(DisplayWidth("日本e\u0301"), 5);
  EXPECT_EQ(FitWidth("build (x86, 3.10, clang)", 17), "buil…3.10, clang)");
  for (size_t width = 0; width < 20; ++width)
    EXPECT_LE(DisplayWidth(FitWidth("日本語のとても長いジョブの名前", width)), width);
}

Table AwkwardTable() {
  Table table({{"Name", Table::kShrinks}, {"Time", Table::kRight}, {"Unused"}});
  table.Add({"=SUM(A1), \"x\"", "5s", ""});
  table.Add({"a|b @team <b>with a rather long tail</b>", "10m 0s", ""});
  return table;
}

TEST(Tables, ShortenOnATerminalOnly) {
  EXPECT_EQ(AwkwardTable().ToText({}),
            "Name                                        Time\n"
            "=SUM(A1), \"x\"                                 5s\n"
            "a|b @team <b>with a rather long tail</b>  10m 0s\n");
  EXPECT_THAT(AwkwardTable().ToText({.width = 30}), HasSubstr("a|b @t…r long tail</b>  10m 0s\n"));
}

TEST(Tables, KeepTextAsTextInCsvAndMarkdown) {
  EXPECT_THAT(AwkwardTable().ToCsv(), HasSubstr("\"'=SUM(A1), \"\"x\"\"\",5s,\r\n"));
  EXPECT_THAT(AwkwardTable().ToMarkdown(), HasSubstr("| a\\|b @&#8203;team \\<b\\>with"));
}

struct Sampled {
  std::string text;
  std::optional<Time> time;
  std::vector<std::optional<int64_t>> numbers;
  double share = 0;
  bool flag = false;
  Json more;
};
BOOST_DESCRIBE_STRUCT(Sampled, (), (text, time, numbers, share, flag, more))

TEST(JsonText, OfARecordIsThatOfItsTree) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    testing::Dice dice(seed);
    std::vector<Sampled> records(dice.Below(3));
    for (Sampled& record : records) {
      record = {dice.Text(dice.Pick({"a, ", "a\"\\\n\x7f\x01,", "a\xc3\xa9\xff"}), dice.Below(6)),
                std::nullopt,
                {},
                static_cast<double>(dice.Below(1000)) / 7,
                dice.OneIn(2),
                dice.OneIn(2) ? Json() : Json{{"a", ","}}};
      if (dice.OneIn(2)) record.time = Time(Duration(dice.Below(1U << 31) * 2003));
      if (dice.OneIn(2)) record.numbers = {INT64_MIN, std::nullopt, dice.Below(100)};
      if (record.time) ASSERT_EQ(ParseTime(FormatTime(*record.time)), record.time);
    }
    ASSERT_EQ(DumpJson(records), DumpJson(Json(records)));
  }
}

}  // namespace
}  // namespace weft
