// What is past a limit is refused by that limit's name.
#include "site/site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

using Limiting = Site;

std::string Repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST_F(Limiting, EachLimitOnAWorkflowIsNamedAndCanBeRaised) {
  const std::string job = "on: push\njobs:\n  j:\n    runs-on: absent\n    ";
  const std::map<std::string, std::string> past = {
      {"max_file_mb", job + "#" + Repeated("x", 20000)},
      {"max_yaml_depth", job + "strategy: {matrix: {a: " + Repeated("[", 20) + "1" + Repeated("]", 20) + "}}"},
      {"max_yaml_values", job + "env: {" +
                              [] {
                                std::string pairs;
                                for (int i = 0; i < 200; ++i) pairs += fmt::format("a{}: 1, ", i);
                                return pairs;
                              }() +
                              "}"},
      {"max_expression_length", job + "if: " + Repeated("true && ", 30) + "true"},
      {"max_expression_depth", job + "if: " + Repeated("toJSON(", 12) + "1" + Repeated(")", 12)},
      {"max_legs", job + "strategy: {matrix: {a: [1, 2, 3], b: [1, 2]}}"},
      {"max_value_mb",
       "run-name: ${{ format('{0}{0}{0}', format('{0}{0}{0}', format('{0}{0}{0}', '12345'))) }}\n" + job}};
  StartDaemon(
      "{max_file_mb: 0.01, max_yaml_depth: 12, max_yaml_values: 200, max_expression_length: 200, max_expression_depth: "
      "8, max_legs: 5, max_value_mb: 0.0001, max_request_mb: 0.01}");
  for (const auto& [setting, workflow] : past) {
    const net::Reply reply = Request("POST", "/runs", workflow);
    EXPECT_THAT(reply.status, ::testing::AnyOf(413, 422)) << setting;
    EXPECT_THAT(reply.body, HasSubstr("('" + setting + "')"));
  }
  EXPECT_THAT(Cli({"plan", scratch.Write("w.yml", past.at("max_legs")), "--config", scratch / "settings.yml"}).err,
              HasSubstr("('max_legs')"));
  EXPECT_THAT(Request("POST", "/repos", Repeated(" ", 20000)).body, HasSubstr("('max_request_mb')"));
  EXPECT_EQ(Get("/runs")["total_count"], 0);
  StartDaemon();
  for (const auto& [setting, workflow] : past) EXPECT_EQ(Request("POST", "/runs", workflow).status, 201) << setting;
}

TEST_F(Limiting, ARunThatALoweredLimitShutsOutEndsAndHoldsUpNoOther) {
  StartDaemon();
  Submit("on: push\njobs: {j: {runs-on: linux, strategy: {matrix: {a: [1, 2, 3]}}}}");
  Submit(Scripts({"true"}));
  StartDaemon("max_legs: 2");
  AddRunner("r");
  EXPECT_EQ(Finish(2)["conclusion"], "success");
  EXPECT_THAT(Finish(1)["reason"].get<std::string>(), HasSubstr("('max_legs')"));
  EXPECT_EQ(States(Jobs(1)), "j (1)=failure, j (2)=failure, j (3)=failure");
  StartDaemon();
  EXPECT_EQ(Cli({"rerun", "1", "--failed", "--wait"}).status, 0);
}

TEST_F(Limiting, AJobsLogOutputsAndUploadsHaveTheirs) {
  StartDaemon("{max_log_gb: 0.001, max_outputs_mb: 0.001, max_upload_gb: 0.0001}");
  AddRunner("r");
  Finish(Submit(R"(on: push
jobs:
  log: {runs-on: linux, steps: [{run: seq 3000000}, {run: echo next step}]}
  outputs: {runs-on: linux, outputs: {o: "${{ steps.s.outputs.o }}"}, steps: [{id: s, run: 'echo o=$(seq 999) >> $GITHUB_OUTPUT'}]}
  upload: {runs-on: linux, steps: [{run: head -c 200000 /dev/urandom > f}, {uses: actions/upload-artifact@v4, with: {path: f}}]}
)"));
  EXPECT_EQ(States(Jobs(1)), "log=success, outputs=failure, upload=failure");
  EXPECT_THAT(Log(1), ::testing::AllOf(HasSubstr("('max_log_gb')"), HasSubstr("\n3000000\n"),
                                       HasSubstr("\nnext step\n"), ::testing::SizeIs(::testing::Lt(1'300'000))));
  EXPECT_THAT(Log(2), HasSubstr("('max_outputs_mb')"));
  EXPECT_THAT(Log(3), HasSubstr("('max_upload_gb')"));
}

TEST_F(Limiting, EndlessLinesBinaryOutputAndBadUtf8AreHarmless) {
  StartDaemon();
  AddRunner("r");
  const std::string log = RunToSuccess(R"(on: push
jobs:
  j:
    runs-on: linux
    outputs: {o: "${{ steps.s.outputs.o }}"}
    steps:
      - run: head -c 30000000 /dev/zero | tr '\0' x; openssl enc -aes-128-ctr -K 00 -iv 00 < /dev/zero 2>&- | head -c 3000000
      - id: s
        run: printf '::warning::\xff\0\n'; printf 'o=\xc3\x28\n' >> $GITHUB_OUTPUT; printf '\xfe' >> $GITHUB_STEP_SUMMARY
  next: {runs-on: linux, needs: j, name: "${{ needs.j.outputs.o }}"}
)");
  EXPECT_GE(std::ranges::count(log, 'x'), 30'000'000);
  EXPECT_EQ(Get("/jobs/1/annotations")["total_count"], 1);
  EXPECT_EQ(Jobs(1)[1]["name"], "\uFFFD(");
  EXPECT_TRUE(Json::accept(Cli({"logs", "1", "--step", "2", "--json"}).out));
}

TEST_F(Limiting, AJobThatNoRunnerTakesFailsByItsLabel) {
  StartDaemon("queue_timeout_hours: 0.00005");
  Finish(Submit("on: push\njobs: {j: {runs-on: h100}}"));
  EXPECT_EQ(Jobs(1)[0]["reason"], "No runner took it within 180ms. No runner has the label 'h100'.");
}

TEST_F(Limiting, TheCommentedSettingsFilesAreValid) {
  StartDaemon(ReadFile(Path(WEFT_SOURCE_DIR) / "configs/settings.yml"));
  AddRunner("r", {"--config", Path(WEFT_SOURCE_DIR) / "configs/runner.yml"});
  EXPECT_THAT(Cli({"serve", "--config", scratch.Write("s.yml", "\nmax_legs: 0")}).err,
              HasSubstr("s.yml:2:11: 'max_legs' must be from 1 to 1000000"));
}

TEST_F(Limiting, TheDeepestValueThatIsAllowedRunsAndSurvivesARestart) {
  StartDaemon();
  Submit("on: push\njobs:\n  j:\n    runs-on: linux\n    strategy: {matrix: {a: [\"${{ fromJSON('" +
         Repeated("[", 127) + "1" + Repeated("]", 127) + "') }}\"]}}");
  StartDaemon();
  AddRunner("r");
  EXPECT_EQ(Finish(1)["conclusion"], "success");
}

TEST_F(Limiting, LegsThatEachHoldALargeValueAreRefusedTogether) {
  StartDaemon();
  Finish(Submit("on: push\njobs: {j: {runs-on: x, strategy: {matrix: {a: [" + Repeated("x", 100000) + "], b: [" +
                Repeated("1, ", 1000) + "]}}}}"));
  EXPECT_THAT(Jobs(1)[0]["reason"].get<std::string>(), HasSubstr("'max_value_mb'"));
}

}  // namespace
}  // namespace weft::testing
