#include <gmock/gmock.h>

#include "support/dice.h"
#include "support/errors.h"
#include "weft/expr/template.h"

namespace weft::expr {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;

const Vocabulary kKnown{{"matrix", "needs"}, Vocabulary::kOfJobs};

Context Sample() {
  return {ParseJsonValue(R"({
    "matrix": {"Python": "3.10", "gpus": 2, "host": {"arch": "x86"}, "flags": ["-O2", "-g"], "big": "0123456789"},
    "needs": {"build": {"result": "success"}, "lint": {"result": "failure"}}})")
              .members()};
}

std::string Eval(const std::string& text) { return DumpJson(Expression::Parse(text, kKnown).Evaluate(Sample())); }

TEST(Expressions, GiveGitHubsValues) {
  for (const auto& [text, value] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "null"},
           {"MATRIX.python", R"("3.10")"},
           {"matrix['host'].arch", R"("x86")"},
           {"matrix.flags[1.9]", R"("-g")"},
           {"matrix.absent.deeper[0]", "null"},
           {"matrix.python == 3.1", "true"},
           {"matrix.python == '3.1'", "false"},
           {"'ÉTÉ' == 'été'", "true"},
           {"null == '' && '' == 0 && 0 == false", "true"},
           {"'true' == true", "false"},
           {"matrix.host == matrix.host", "true"},
           {"fromJSON('{}') == fromJSON('{}')", "false"},
           {"'a' < 'B' && '10' < '9' && 9 < '10'", "true"},
           {"matrix.gpus > 1 && 'many' || 'few'", R"("many")"},
           {"!matrix.absent == true", "true"},
           {"needs.*.result", R"(["success","failure"])"},
           {"contains(needs.*.result, 'FAILURE')", "true"},
           {"join(matrix.flags, ' ')", R"("-O2 -g")"},
           {"format('{{{1}}} it''s {0}', 1e21, 0.00001)", R"("{1E-05} it's 1E+21")"},
           {"case(false, fromJSON('broken'), true, 2, 3)", "2"},
           {"toJSON(matrix.host)", R"("{\n  \"arch\": \"x86\"\n}")"},
           {"success('build') && failure('lint') && !success('build', 'lint')", "true"}}) {
    EXPECT_EQ(Eval(text), value) << text;
  }
}

TEST(Expressions, FaultsSayWhereAndWhatToWrite) {
  for (const auto& [text, offset, message] : std::initializer_list<std::tuple<const char*, size_t, const char*>>{
           {"matrx.os", 0, "unknown context 'matrx'; did you mean 'matrix'?"},
           {"1 && secrets.KEY", 5, "the context 'secrets' cannot be read here; only matrix and needs can"},
           {"matrix.os == \"linux\"", 13, "strings in an expression take single quotes"},
           {"matrix.os = 'a'", 10, "did you mean '=='?"},
           {"matrix.a and matrix.b", 9, "did you mean '&&'?"},
           {"startWith('a', 'b')", 0, "did you mean 'startsWith'?"},
           {"contains('a')", 0, "contains() takes 2 arguments, not 1"},
           {"hashFiles('a')", 0, "hashFiles() works only in a step"},
           {"(1 == 1", 7, "the expression ends where ')' is due"},
           {"1 == 'open", 5, "this string has no closing quote"}}) {
    try {
      Expression::Parse(text, kKnown);
      ADD_FAILURE() << text;
    } catch (const SyntaxError& fault) {
      EXPECT_THAT(fault.what(), HasSubstr(message));
      EXPECT_EQ(fault.offset(), offset) << text;
    }
  }
}

TEST(Expressions, StopAtTheirLimits) {
  EXPECT_THAT(ErrorOf([] { Eval(std::string(5000, '(')); }), HasSubstr("limit of 50 levels"));
  EXPECT_THAT(ErrorOf([] { Eval(std::string(21001, '1')); }), HasSubstr("limit of 21000 characters"));
  std::string doubling = "matrix.big";
  for (int i = 0; i < 12; ++i) doubling = fmt::format("format('{{0}}{{0}}{{0}}{{0}}{{0}}{{0}}', {})", doubling);
  EXPECT_THAT(ErrorOf([&] { Eval(doubling); }), HasSubstr("limit of 16 MB"));
}

TEST(Expressions, TellWhichReadsReachTheirResult) {
  std::vector<std::string> found;
  for (const Reference& read :
       Expression::Parse("matrix.a && format('{0}', needs.*.b) || contains(matrix['c'], 1)", kKnown).References()) {
    found.push_back(fmt::format("{} {}", fmt::join(read.path, "."), read.reaches_result));
  }
  EXPECT_THAT(found, ElementsAre("matrix.a false", "needs.*.b true", "matrix.c false"));
}

TEST(Templates, KeepAValuesKindOnlyWhenAlone) {
  std::vector<SyntaxError> faults;
  EXPECT_EQ(Template::Parse("${{ matrix.gpus }}", kKnown, faults)->Evaluate(Sample()).kind(), Value::kNumber);
  EXPECT_EQ(Template::Parse("${{ matrix.gpus }}x${{ '}}' }}", kKnown, faults)->Evaluate(Sample()).text(), "2x}}");
  EXPECT_FALSE(Template::Parse("${{ a }} ${{ }} ${{ 1", kKnown, faults));
  EXPECT_EQ(faults.size(), 3);
}

TEST(Templates, AConditionImpliesSuccessUnlessItAsks) {
  std::vector<SyntaxError> faults;
  const Context failed{.status = {.success = false, .failure = true}};
  EXPECT_FALSE(Template::ParseCondition("'always()'", kKnown, faults)->Holds(failed));
  EXPECT_TRUE(Template::ParseCondition("!cancelled()", kKnown, faults)->Holds(failed));
  EXPECT_TRUE(Template::ParseCondition("${{ false }}\n", kKnown, faults)->Holds({}));
}

TEST(Objects, FindKeysAtAnySize) {
  Object loose, strict = Object::CaseSensitive();
  for (int i = 0; i < 200; ++i) {
    loose.Set(fmt::format("Key{}", i), i);
    strict.Set(fmt::format("Key{}", i), i);
    ASSERT_EQ(loose.Find(fmt::format("KEY{}", i / 2))->ToNumber(), i / 2);
    ASSERT_EQ(strict.Find(fmt::format("KEY{}", i / 2)), nullptr);
  }
}

std::string RandomOperand(testing::Dice& dice) {
  return dice.Pick({"null", "true", "false", "0", "1", "-1.5", "NaN", "''", "'1'", "'a'", "'A'", "' 0x1 '",
                    "matrix.host", "matrix.flags"});
}

TEST(Expressions, ObeyTheLawsOfComparisonAndLogic) {
  testing::Dice dice(3);
  for (int i = 0; i < 2000; ++i) {
    const std::string a = RandomOperand(dice), b = RandomOperand(dice);
    for (const char* law :
         {"({0} == {1}) == ({1} == {0})", "({0} != {1}) == !({0} == {1})", "({0} < {1}) == ({1} > {0})",
          "!({0} < {1} && {0} >= {1})", "!({0} && {1}) == (!{0} || !{1})"}) {
      ASSERT_EQ(Eval(fmt::format(fmt::runtime(law), a, b)), "true") << law << " of " << a << " and " << b;
    }
  }
}

TEST(Expressions, AnyTokensGiveAValueOrAFaultInsideTheText) {
  testing::Dice dice(4);
  int values = 0;
  for (int i = 0; i < 20'000; ++i) {
    std::string text;
    for (size_t n = dice.Below(7); n > 0; --n) {
      text += dice.Pick({"matrix", ".", "*", "[", "]", "(", ")", "!", "==", "&&", "'", "1", ",", "join", " ", "é"});
    }
    try {
      Eval(text);
      ++values;
    } catch (const SyntaxError& fault) {
      ASSERT_LE(fault.offset(), text.size()) << text;
    }
  }
  EXPECT_GT(values, 1000);
}

}  // namespace
}  // namespace weft::expr
