#include "site/site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

constexpr const char* kMeasuring = R"(
on: push
jobs:
  measure:
    runs-on: [self-hosted, xeon]
    steps:
      - uses: actions/checkout@v4
      - run: cp -r results/. "$WEFT_BENCHMARKS"
)";

class Measuring : public Site {
 protected:
  void SetUp() override {
    StartDaemon();
    AddRunner("one", {"--labels", "xeon"});
    Publish(kMeasuring);
  }

  // Commits the files as the only results, and runs that commit.
  Json Measure(const Files& results) {
    RemoveTree(checkout / "results");
    Files files = {{"count", std::to_string(++commits)}};
    for (const auto& [name, text] : results) files["results/" + name] = text;
    sha = Commit(checkout, files);
    const int64_t run = Submit(kMeasuring, "repo=o/r&path=ci.yml&ref=" + Shell(checkout, "git branch --show-current"));
    Finish(run);
    return Jobs(run)[0];
  }

  static std::string Model(const std::string& name, const char* accuracy, double speedup, double seconds,
                           const char* arch = "x86_intel") {
    std::string lines;
    for (const Json& metric : {Json{{"name", "accuracy"}, {"extra_info", {{"benchmark_values", {accuracy}}}}},
                               Json{{"name", "speedup"}, {"benchmark_values", {speedup}}},
                               Json{{"name", "compilation_latency"}, {"benchmark_values", {seconds}}}}) {
      lines += DumpJson({{"benchmark",
                          {{"name", "Inductor"},
                           {"mode", "inference"},
                           {"dtype", "bf16"},
                           {"extra_info", {{"device", "cpu"}, {"arch", arch}}}}},
                         {"model", {{"name", name}, {"backend", "inductor"}, {"origins", {"timm"}}}},
                         {"metric", metric}}) +
               "\n";
    }
    return lines;
  }

  std::pair<int, Json> Compare(std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"bench", "compare", "--repo", "o/r", "--json"});
    const Finished done = Cli(flags);
    return {done.status, ParseJson(done.out)["comparisons"][0]};
  }

  static std::string Verdicts(const Json& rows) {
    std::vector<std::string> words;
    for (const Json& row : rows) {
      if (row["verdict"] != "same")
        words.push_back(fmt::format("{}.{}={}", row["model"].get<std::string>(), row["metric"].get<std::string>(),
                                    row["verdict"].get<std::string>()));
    }
    return fmt::format("{}", fmt::join(words, " "));
  }

  int commits = 0;
  std::string sha;
};

TEST_F(Measuring, ARegressionHasToPassItsOwnSeriesNoise) {
  for (int i = 0; i < 8; ++i) {
    Measure({{"a.json", Model("steady", "pass", 2 + 0.001 * (i % 2), 10)},
             {"b.jsonl", Model("jumpy", "pass", 8, i % 2 == 0 ? 40 : 30)}});
  }
  EXPECT_EQ(Compare().first, 0);
  const std::string good = sha;
  Shell(checkout, "git checkout -qb topic");
  Measure({{"a.json", Model("steady", "pass", 1.8, 10) + Model("jumpy", "pass", 8, 42)}});
  const auto [status, comparison] = Compare({"topic"});
  EXPECT_EQ(status, 1);
  EXPECT_EQ(comparison["base"], Json({{"sha", good}, {"device", "cpu (x86_intel)"}}));
  EXPECT_EQ(Verdicts(comparison["results"]), "steady.speedup=regression");
  EXPECT_EQ(Verdicts(comparison["summaries"]), ".speedup=regression");
  EXPECT_NEAR(comparison["summaries"][2]["head"].get<double>(), std::sqrt(1.8 * 8), 1e-9);
  EXPECT_THAT(Cli({"bench", "compare", "--repo", "o/r", sha.substr(0, 8)}).out,
              ::testing::ContainsRegex("steady +speedup +2.001 +1.8 +-10.0% +2% +regression"));
  EXPECT_EQ(Verdicts(Compare({good, "--base", "topic"}).second["results"]), "steady.speedup=improvement");
  EXPECT_EQ(Compare().first, 0);

  Shell(checkout, "git checkout -q main");
  Measure({{"a.json", Model("steady", "pass", 1.8, 10) + Model("jumpy", "pass", 8, 42)}});
  const Json history =
      Get("/repos/o/r/benchmarks/history?benchmark=Inductor&mode=inference&dtype=bf16&device=cpu+(x86_intel)");
  EXPECT_EQ(history["commits"].size(), 9);
  EXPECT_EQ(history["series"][0]["regressions"], Json::array());
  EXPECT_EQ(history["series"][2]["regressions"], Json({8}));
}

TEST_F(Measuring, AModelThatBreaksImprovesNoMean) {
  Measure({{"a.json", Model("slow", "pass", 1, 90) + Model("quick", "pass", 4, 10) + Model("gone", "pass", 2, 1)}});
  Measure({{"a.json", Model("slow", "fail_accuracy", 1, 90) + Model("quick", "pass", 4, 10)}});
  const auto [status, comparison] = Compare();
  EXPECT_EQ(status, 1);
  EXPECT_EQ(Verdicts(comparison["summaries"]), ".pass_rate=regression");
  EXPECT_EQ(Verdicts(comparison["results"]),
            "slow.pass_rate=regression gone.compilation_latency=missing gone.pass_rate=missing gone.speedup=missing");
}

TEST_F(Measuring, ANewDeviceAppearsAndCanBeComparedWithAnother) {
  Measure({{"a.json", Model("m", "pass", 2, 10) + Model("m", "pass", 3, 10, "x86_zen")},
           {"graviton/a.json", Model("m", "pass", 1, 10)}});
  const std::string listed = Cli({"bench", "list", "--repo", "o/r"}).out;
  for (const char* device : {"cpu (graviton)", "cpu (x86_intel)", "cpu (x86_zen)"})
    EXPECT_THAT(listed, HasSubstr(device));
  EXPECT_EQ(Verdicts(Compare({"--device", "x86_zen", "--base-device", "x86_intel"}).second["results"]),
            "m.speedup=improvement");
  EXPECT_EQ(Cli({"bench", "compare", "--repo", "o/r", "--device", "tpu"}).status, 2);
  const std::string both = Model("m", "pass", 2, 10) + ReplaceAll(Model("m", "pass", 9, 10), "cpu", "cuda");
  Measure({{"one/a.json", both}, {"two/a.json", both}});
  EXPECT_EQ(Compare({"--device", "cuda (two)", "--base-device", "one"}).second["base"]["device"], "cuda (one)");
}

TEST_F(Measuring, GoogleBenchmarksUnitsRepetitionsAndErrorsAreRead) {
  const auto file = [](const std::string& runs) {
    return Files{{"ops.json", R"({"context": {"host_name": "h"}, "benchmarks": [)" + runs + "]}"}};
  };
  Measure(file(
      R"({"name": "BM_NaN/8", "iterations": 5, "real_time": 1000, "time_unit": "ns", "bytes_per_second": 50, "odd": -Infinity},
                  {"name": "BM_B", "real_time": 5})"));
  Measure(file(
      R"({"name": "BM_NaN/8", "run_type": "iteration", "real_time": 2.0, "time_unit": "us", "bytes_per_second": 25},
                  {"name": "BM_NaN/8", "run_type": "iteration", "real_time": 2.02, "time_unit": "us", "bytes_per_second": 25},
                  {"name": "BM_NaN/8_cv", "run_name": "BM_NaN/8", "run_type": "aggregate", "aggregate_name": "cv", "real_time": NaN},
                  {"name": "BM_B", "error_occurred": true, "real_time": 0})"));
  const Json comparison = Compare().second;
  EXPECT_EQ(comparison["head"]["device"], "xeon");
  EXPECT_EQ(Verdicts(comparison["results"]),
            "BM_B.pass_rate=regression BM_NaN/8.real_time=regression BM_NaN/8.bytes_per_second=regression "
            "BM_B.real_time=missing");
  EXPECT_DOUBLE_EQ(comparison["results"][1]["head"].get<double>(), 2010);
}

TEST_F(Measuring, AMetricsNameSaysWhichWayIsBetter) {
  const std::map<std::string, std::string> expected = {
      {"forward_pass_time", "lower"},   {"backward_pass_ms", "lower"},
      {"compression_time", "lower"},    {"accuracy_loss", "lower"},
      {"runtime_per_section", "lower"}, {"errors_per_second", "lower"},
      {"time_to_accuracy", "lower"},    {"peakMem", "lower"},
      {"bytes_per_s", "higher"},        {"tokens/s", "higher"},
      {"memory_bandwidth", "higher"},   {"throughput (MB/s)", "higher"},
      {"realtime_factor", "unknown"},   {"pass_rate", "higher"}};
  Json record = {{"name", "m"}};
  for (const auto& [name, better] : expected) record[name] = 1;
  Measure({{"b.json", DumpJson({{"benchmarks", Json::array({record})}})}});
  std::map<std::string, std::string> found;
  const Json history = Get("/repos/o/r/benchmarks/history?benchmark=b&device=xeon");
  for (const Json& series : history["series"]) found[series["metric"]] = series["better"];
  EXPECT_EQ(found, expected);
}

TEST_F(Measuring, NothingToCompareIsNoPass) {
  Measure({{"a.json", Model("m", "pass", 2, 10)}});
  EXPECT_THAT(Cli({"bench", "compare"}).err, HasSubstr("no earlier results"));
  Shell(checkout, "git checkout -qb topic");
  Measure({{"a.json", Model("m", "pass", 2, 10)}});
  EXPECT_EQ(Cli({"bench", "compare", "topic"}).status, 0);
  Measure({{"crashed.txt", ""}});
  EXPECT_EQ(Cli({"bench", "compare", "topic"}).status, 2);
}

TEST_F(Measuring, ABadFileFailsItsJobByPlaceAndTheOthersAreKept) {
  const Json job = Measure({{"a.json", Model("m", "pass", 2, 10) + R"({"benchmark": {"name": "b"}, "model": {}})"},
                            {"b.json", "\xEF\xBB\xBF" + ReplaceAll(Model("kept", "pass", 2, 10), "\n", "\r\n")}});
  EXPECT_EQ(job["conclusion"], "failure");
  EXPECT_THAT(job["reason"].get<std::string>(), HasSubstr("a.json:4:1: a record needs a 'model' with a 'name'"));
  EXPECT_EQ(Verdicts(Get(
                "/repos/o/r/benchmarks/comparison?benchmark=Inductor&mode=inference&dtype=bf16&device=cpu+(x86_intel)")
                         ["results"]),
            "kept.compilation_latency=new kept.pass_rate=new kept.speedup=new");
}

}  // namespace
}  // namespace weft::testing
