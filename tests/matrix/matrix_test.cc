#include <gmock/gmock.h>

#include "support/dice.h"
#include "support/errors.h"
#include "weft/base/limits.h"
#include "weft/matrix/expansion.h"
#include "weft/matrix/plan.h"

namespace weft::matrix {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;

workflow::WorkflowPtr OneJob(const std::string& matrix, const std::string& more = "runs-on: x") {
  return LoadWorkflow("w.yml",
                      fmt::format("on: push\njobs:\n  j:\n    strategy:\n      matrix: {}\n    {}\n", matrix, more));
}

std::vector<std::string> Names(const std::string& matrix, const std::string& more = "runs-on: x") {
  std::vector<std::string> names;
  const std::vector<PlannedJob> jobs = Plan(*OneJob(matrix, more));
  for (const PlannedLeg& leg : jobs[0].legs) names.push_back(leg.name.value_or("?"));
  return names;
}

TEST(Matrices, VaryTheFirstAxisSlowestAndFlattenObjects) {
  EXPECT_THAT(Names("{host: [{arch: x86, pool: big}, {arch: arm, pool: ''}], py: ['3.10', 3.9]}"),
              ElementsAre("j (x86, big, 3.10)", "j (x86, big, 3.9)", "j (arm, 3.10)", "j (arm, 3.9)"));
}

TEST(Matrices, ExcludeBeforeTheyInclude) {
  const std::string matrix =
      "{cc: [gcc, clang], gpu: [{vendor: nv, n: 1}, {vendor: amd, n: 2}], exclude: [{CC: Clang, gpu: {vendor: amd}}],"
      " include: [{opt: 2}, {cc: clang, opt: 3}, {note: late, cc: icc}]}";
  EXPECT_THAT(Names(matrix), ElementsAre("j (gcc, nv, 1)", "j (gcc, amd, 2)", "j (clang, nv, 1)", "j (icc, late)"));
  EXPECT_EQ(DumpJson(Plan(*OneJob(matrix))[0].legs[2].matrix), R"({"cc":"clang","gpu":{"vendor":"nv","n":1},"opt":3})");
}

TEST(Matrices, PayForEntriesThatMatchNothing) {
  const Limits usual = CurrentLimits();
  SetLimits({.legs = 200});
  std::string values, entries;
  for (int i = 0; i < 200; ++i) values += fmt::format("{},", i);
  for (int i = 0; i < 1000; ++i) entries += "{a: none},";
  EXPECT_THAT(ErrorOf([&] { Names("{a: [" + values + "], exclude: [" + entries + "]}"); }),
              HasSubstr("compares more than the limit of 8000 values"));
  SetLimits(usual);
}

TEST(Matrices, KeepEachOfManyLabelsOnce) {
  std::string labels;
  for (int i = 0; i < 20'000; ++i) labels += fmt::format("label{},", i);
  EXPECT_EQ(Plan(*OneJob("{a: [1]}", "runs-on: [" + labels + "LABEL7]"))[0].legs[0].runs_on->size(), 20'000);
}

TEST(Matrices, NameLegsAsGitHubDoes) {
  EXPECT_THAT(Names("{a: [1]}", "runs-on: x\n    name: Unit"), ElementsAre("Unit (1)"));
  EXPECT_THAT(Names("{a: [1]}", "runs-on: x\n    name: ${{ matrix.a }} of ${{ strategy.job-total }}"),
              ElementsAre("1 of 1"));
  EXPECT_THAT(Names("{a: [1]}", "runs-on: x\n    name: ${{ github.ref }}"), ElementsAre("?"));
  EXPECT_THAT(Names("{a: [" + std::string(120, 'x') + "]}"), ElementsAre("j (" + std::string(94, 'x') + "..."));
}

TEST(Matrices, ReportTheirFaultsWithPlaces) {
  EXPECT_EQ(ErrorOf([] { OneJob("{os: []}"); }), "w.yml:5:20: the axis 'os' has no values");
  EXPECT_THAT(ErrorOf([] { OneJob("{python: [1], exclude: [{pyton: 1}]}"); }),
              HasSubstr("no axis of this matrix; did you mean 'python'?"));
  EXPECT_THAT(ErrorOf([] { OneJob("{a: \"${{ fromJSON(vars.a) }}\", include: [{}]}"); }),
              HasSubstr("this 'include' entry is empty"));
  std::string huge;
  for (int i = 0; i < 70; ++i) huge += fmt::format("a{}: [1, 2], ", i);
  EXPECT_THAT(ErrorOf([&] { OneJob("{" + huge + "}"); }), HasSubstr("past the limit of 100000"));
}

TEST(Matrices, WarnOfAKeyThatNoLegHas) {
  workflow::Diagnostics diagnostics;
  CheckWorkflow("w.yml", R"(on: push
jobs:
  j:
    strategy: {matrix: {host: [{pool: a}], include: [{extra: 1}]}}
    runs-on: ["${{ matrix.host.pol }}", "${{ matrix.extra }}", "${{ matrix.os }}"]
)",
                diagnostics);
  const auto found = diagnostics.Sorted();
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].message, "no leg has matrix.host.pol, so it is always empty; did you mean 'pool'?");
  EXPECT_EQ(found[1].message, "no leg has matrix.os, so it is always empty");
}

TEST(Matrices, ThatReadAContextAreExpandedAtRunTime) {
  const auto workflow = OneJob("${{ fromJSON(vars.m) }}", "runs-on: ${{ matrix.pool }}");
  const auto expand = [&](const char* json) {
    Allowance allowance;
    return Expand(workflow->jobs[0], {{{"vars", expr::Object{{"m", json}}}}}, allowance);
  };
  EXPECT_TRUE(Plan(*workflow)[0].dynamic);
  const std::vector<Leg> legs = expand(R"({"pool": [["a", "b", "A"], ""]})");
  EXPECT_THAT(legs[0].labels, ElementsAre("a", "b"));
  EXPECT_THAT(legs[1].fault, HasSubstr("w.yml:6:14: this expression's value must not be empty"));
  EXPECT_THAT(ErrorOf([&] { expand(R"({"pool": "a"})"); }), HasSubstr("w.yml:5:15: 'pool' must be a list, not 'a'"));
  EXPECT_THAT(ErrorOf([&] { expand("{"); }), HasSubstr("w.yml:5:19: fromJSON: not valid JSON"));
}

Json RandomEntry(testing::Dice& dice, std::initializer_list<const char*> keys) {
  Json entry;
  for (size_t n = 1 + dice.Below(2); n > 0; --n) entry[dice.Pick(keys)] = dice.Below(3);
  return entry;
}

// The rules as they are usually told, leg by leg.
Json ExpectedLegs(const Json& matrix) {
  const auto agrees = [](const Json& entry, const Json& leg) {
    return std::ranges::all_of(std::array{"a", "b"},
                               [&](const char* axis) { return !entry.contains(axis) || entry[axis] == leg[axis]; });
  };
  Json legs = Json::array();
  for (const Json& a : matrix["a"]) {
    for (const Json& b : matrix["b"]) {
      const Json leg = {{"a", a}, {"b", b}};
      if (std::ranges::none_of(matrix["exclude"], [&](const Json& entry) { return agrees(entry, leg); }))
        legs.push_back(leg);
    }
  }
  const size_t product = legs.size();
  for (const Json& entry : matrix["include"]) {
    bool matched = false;
    for (size_t i = 0; i < product; ++i) {
      if (agrees(entry, legs[i])) matched = (legs[i].update(entry), true);
    }
    if (!matched) legs.push_back(entry);
  }
  return legs;
}

TEST(Matrices, AgreeWithAPlainModelOfTheRules) {
  testing::Dice dice(6);
  for (int round = 0; round < 500; ++round) {
    Json matrix = {{"a", {0, 1}}, {"b", {dice.Below(3), dice.Below(3), 2}}, {"exclude", Json::array()}};
    for (size_t n = dice.Below(3); n > 0; --n) matrix["exclude"].push_back(RandomEntry(dice, {"a", "b"}));
    for (size_t n = 1 + dice.Below(3); n > 0; --n) matrix["include"].push_back(RandomEntry(dice, {"a", "b", "x", "y"}));
    const std::vector<PlannedJob> jobs = Plan(*OneJob(DumpJson(matrix)));
    Json legs;
    for (const PlannedLeg& leg : jobs[0].legs) legs.push_back(leg.matrix);
    ASSERT_EQ(nlohmann::json::parse(DumpJson(legs)), nlohmann::json::parse(DumpJson(ExpectedLegs(matrix)))) << matrix;
  }
}

}  // namespace
}  // namespace weft::matrix
