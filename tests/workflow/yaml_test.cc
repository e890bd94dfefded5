#include <gmock/gmock.h>

#include "support/dice.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"
#include "workflow/reading.h"

namespace weft::workflow {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string AsJson(std::string_view bytes) {
  Diagnostics diagnostics;
  const auto document = ReadYaml("f", bytes, diagnostics);
  diagnostics.ThrowIfErrors();
  return DumpJson(Evaluate(&document->root, {}));
}

std::string Utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text)
    bytes += {static_cast<char>(big_endian ? unit >> 8 : unit), static_cast<char>(big_endian ? unit : unit >> 8)};
  return bytes;
}

TEST(Yaml, TypesScalarsByVersion12) {
  EXPECT_EQ(AsJson("[on, yes, ~, True, 010, 0x1F, 0o10, 1_000, 3.10, '3.10', 1e3, 1.2.3, !!str 5, -]"),
            R"(["on","yes",null,true,10,31,8,"1_000",3.1,"3.10",1000,"1.2.3","5","-"])");
}

TEST(Yaml, ReadsAFileHoweverItWasSaved) {
  const std::string clean = AsJson("name: é\nrun: |\n  a\n  b\n");
  EXPECT_EQ(clean, R"({"name":"é","run":"a\nb\n"})");
  const std::u16string wide = u"name: é\r\nrun: |\r\n  a\r\n  b\r\n";
  for (const std::string& saved :
       {std::string("name: é\r\nrun: |\r\n  a\r\n  b\r\n"), std::string("name: é\rrun: |\r  a\r  b\r"),
        std::string("\xEF\xBB\xBF---\nname: é\nrun: |\n  a\n  b\n...\n"), Utf16(u"\uFEFF" + wide, false),
        Utf16(u"\uFEFF" + wide, true), Utf16(wide, false), Utf16(wide, true)}) {
    EXPECT_EQ(AsJson(saved), clean);
  }
}

TEST(Yaml, TakesValidFormsThatTheLibraryRefuses) {
  EXPECT_EQ(AsJson("[a?b, v?.*, 'c ? d']"), R"(["a?b","v?.*","c ? d"])");
  EXPECT_EQ(AsJson("- &s |\n  - &not |\n  x\n- !!str >\n  y\n- *s\n"), R"(["- &not |\nx\n","y\n","- &not |\nx\n"])");
  EXPECT_EQ(AsJson("? a\n: b\n"), R"({"a":"b"})");
  EXPECT_EQ(AsJson("a: \"one\n  two: three\"\n"), R"({"a":"one two: three"})");
}

TEST(Yaml, RefusesWhatTheLibraryLetsThroughAndNamesTheCause) {
  for (const auto& [steps, finding] : std::initializer_list<std::pair<const char*, const char*>>{
           {"      - run: \"echo\n", "6:14: this quote is not closed"},
           {"      - name: 'one\n        run: echo 'two'\n", "6:15: this quote is not closed"},
           {"      - run: a\n        run: b\n", "7:9: the key 'run' is already set on line 6"},
           {"      - run: a\n---\non: push\n", "7:1: a second YAML document starts here; a file holds one"},
           {"      - run: a\n        if: !cancelled()\n", "7:13: YAML reads a leading ! as a tag"},
           {"      - run: a\n        if: ! cancelled()\n", "7:13: YAML reads a leading ! as a tag"},
           {"      - run: a\n        if: !contains(github.ref, 'x')\n", "YAML reads a leading ! as a tag"},
           {"      - run: echo a: b\n", "6:20: a value that holds ': ' needs quotes, or a | block"},
           {"      - run: a\n\t  name: b\n", "indented with a tab"},
           {"      - run: caf\xE9\n", "6:17: this character is not UTF-8; save the file as UTF-8"},
           {"      - run: a\n        env: {A: ${{ github.ref }}}\n",
            "inside [ ] or { }, a value with ${{ }} needs quotes"},
           {"      - run: *.sh\n", "a value that starts with * needs quotes"},
           {"      - &me {run: *me}\n", "6:19: this alias is inside the value that it stands for"}}) {
    EXPECT_THAT(Findings(WithSteps(steps)), ElementsAre(HasSubstr(finding))) << steps;
  }
  EXPECT_THAT(Findings(","), ElementsAre(HasSubstr("1:1: ")));
  EXPECT_THAT(Findings("# nothing\n"), ElementsAre(HasSubstr("the file is empty")));
}

TEST(Yaml, StopsAtItsLimits) {
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(Findings(laughs), ElementsAre(HasSubstr("limit of 250000 values")));
  EXPECT_THAT(Findings(std::string(100, '[') + std::string(100, ']')), ElementsAre(HasSubstr("limit of 64 levels")));
  EXPECT_THAT(Findings(std::string(CurrentLimits().file_bytes + 1, '#')), ElementsAre(HasSubstr("limit of 4 MB")));
}

TEST(Yaml, PointsAtAFaultByColumnsOfTheScreen) {
  const Source source{"ci.yml", "a:\n  name: 日本 ${{ x }}\n"};
  EXPECT_EQ(Diagnostic::At(source, source.text.find('x'), Severity::kError, "wrong").Render({}),
            "ci.yml:2:16: wrong\n"
            "    2 |   name: 日本 ${{ x }}\n"
            "      |                  ^\n");
}

TEST(Yaml, AnyDamageGivesFindingsWithinTheFile) {
  const std::string whole = WithSteps(
      "      - &s {run: \"a\", if: 'always()'}\n      - *s\n      - uses: a/b@v1\n        with:\n          k: |\n      "
      "      ${{ github.ref }}\n");
  testing::Dice dice(5);
  for (int i = 0; i < 3000; ++i) {
    std::string text = whole;
    for (size_t n = 1 + dice.Below(3); n > 0; --n) {
      text.replace(dice.Below(text.size()), dice.Below(3), dice.Text("\n :-[]{}'\"&*!|>?,#$", dice.Below(3)));
    }
    for (const std::string& finding : Findings(text)) {
      const int64_t line = ParseInteger(finding.substr(0, finding.find(':'))).value();
      ASSERT_TRUE(line >= 1 && line <= std::ranges::count(text, '\n') + 1) << finding << " in\n" << text;
    }
  }
}

}  // namespace
}  // namespace weft::workflow
