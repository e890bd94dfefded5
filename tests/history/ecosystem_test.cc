// What other programs read: the API's description, metrics, badges and webhooks.
#include <set>

#include "history/past.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

using Ecosystem = Past;

TEST_F(Ecosystem, EveryRouteAnswersAsItsDescriptionSays) {
  Import(WholeRun(1));
  AddRunner("one", {"--labels", "cpu,gpu"});
  const std::string workflow = R"(
on: {workflow_dispatch: {inputs: {size: {type: choice, options: [s, m], default: s}}}}
jobs:
  j:
    runs-on: cpu
    steps:
      - run: |
          echo '{"benchmarks": [{"name": "a", "real_time": 1}]}' | tee out > $WEFT_BENCHMARKS/b.json
          echo '<testsuite><testcase name="a"/></testsuite>' > r.xml
      - {uses: actions/upload-artifact@v4, with: {path: out, overwrite: true}}
      - run: echo '::error::FAILED a.py::b'; false
)";
  const std::string sha = Commit(checkout, {{".github/workflows/d.yml", workflow}});
  const int64_t run = Submit(workflow, "repo=o/r&path=d.yml");
  Finish(run);
  NewToken("spare", "read");
  const Variables captures = {{"owner", "o"},    {"repo", "r"},      {"run", std::to_string(run)},
                              {"old", "1"},      {"job", "5"},       {"artifact", "1"},
                              {"runner", "one"}, {"token", "spare"}, {"file", "d.yml"},
                              {"ref", sha},      {"incident", "1"},  {"name", "NAME"},
                              {"pull", "1"}};
  const Variables values = {
      {"q", "a"}, {"identity", "d.yml/j"}, {"benchmark", "b"}, {"device", "cpu"}, {"run_ids", "1"}};
  const Variables bodies = {{"/runs", kPipeline},
                            {"/plan", workflow},
                            {"/repos", DumpJson({{"name", "o/second"}, {"url", checkout}})},
                            {"/tokens", R"({"name": "new"})"},
                            {"/repos/o/r/imports", DumpJson(WholeRun(2))}};
  const Json description = Get("/openapi.json");
  Json replies = Json::array();
  for (const std::string method : {"get", "put", "post", "delete"}) {
    for (const auto& [path, operations] : description["paths"].items()) {
      // Pull requests take a forge.
      if (!operations.contains(method) || path.find("{pull}") != std::string::npos) continue;
      std::string route = path;
      for (const auto& [name, value] : captures) route = ReplaceAll(route, fmt::format("{{{}}}", name), value);
      net::Fields query;
      for (const Json& parameter : operations[method]["parameters"]) {
        if (values.contains(parameter["name"])) query.emplace_back(parameter["name"], values.at(parameter["name"]));
      }
      if (route.ends_with("/unstable") && method == "delete") query.emplace_back("job", "d.yml/j");
      if (route.ends_with("/rerun")) Finish(run);
      const std::string body = method == "get" ? ""
                               : bodies.contains(route)
                                   ? bodies.at(route)
                                   : R"({"value": "v", "title": "t", "job": "d.yml/j", "reason": "r"})";
      const net::Reply reply = Request(ToUpper(method), net::WithQuery(route, query), body);
      replies.push_back({{"path", path}, {"method", method}, {"status", reply.status}, {"body", reply.body}});
    }
  }
  EXPECT_GT(replies.size(), 65);
  const Finished checked = Execute({.words = {"node", WEFT_SOURCE_DIR "/tests/history/validate_replies.js"},
                                    .input = DumpJson({{"description", description}, {"replies", replies}})});
  EXPECT_EQ(checked.out + checked.err, "");
}

TEST_F(Ecosystem, MetricsPassPromtoolAndCountEachAttemptOnce) {
  AddRunner("o\"ne", {"--labels", "cpu"});
  const int64_t failing = Submit(Scripts({"false"}));
  Finish(failing);
  Request("POST", fmt::format("/runs/{}/rerun", failing));
  Finish(failing);
  Submit(R"({on: push, jobs: {j: {runs-on: ['a"b\c', GPU], strategy: {matrix: {n: [1, 2]}}, steps: [{run: ':'}]}}})");
  const std::string text = Send({"GET", "/metrics"}, NewToken("prometheus", "read")).body;
  for (const char* line :
       {"weft_jobs_completed_total{conclusion=\"failure\"} 2\n",
        "weft_runs_completed_total{conclusion=\"failure\"} 2\n", "weft_job_duration_seconds_count 2\n",
        R"(weft_jobs_queued{pool="a\"b\\c,gpu"} 2)", "weft_runs_unfinished 1\n"})
    EXPECT_THAT(text, HasSubstr(line));
  const Path fetched = Path(WEFT_SOURCE_DIR) / "build/tools/services/usr/bin/promtool";
  const Finished checked =
      Execute({.words = {std::filesystem::exists(fetched) ? fetched : "promtool", "check", "metrics"}, .input = text});
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
  EXPECT_EQ(Send({"GET", "/metrics"}, "").status, 401);
  EXPECT_EQ(Send({"GET", "/metrics"}, NewToken("narrow", "read", "o/r")).status, 403);
}

TEST_F(Ecosystem, ABadgesKeyOpensNothingElse) {
  const std::string badge =
      Get("/repos/o/r/workflows")["workflows"][0]["badge_url"].get<std::string>().substr(url.size());
  const std::string key = badge.substr(badge.find('?'));
  EXPECT_THAT(Send({"GET", badge}, "").body, HasSubstr("<title>ci: no runs</title>"));
  AddRunner("one", {"--labels", "cpu,gpu"});
  Finish(Submit(kPipeline, "repo=o/r&path=ci.yml"));
  Import({GitHubJob(100, "build (3.9)", 0, 1, {{"conclusion", "failure"}})});
  Shell(checkout, "git checkout -qb topic");
  Commit(checkout, {{".github/workflows/ci.yml", Scripts({"false"})}});
  Shell(checkout, "git checkout -q main");
  Finish(Submit(Scripts({"false"}), "repo=o/r&path=ci.yml&ref=topic"));
  EXPECT_THAT(Send({"GET", badge}, "").body, HasSubstr("ci: passing"));
  EXPECT_THAT(Send({"GET", badge + "&branch=topic&label=%3Cb%3E"}, "").body, HasSubstr("&lt;b&gt;: failing"));
  for (const std::string& route :
       {std::string("/badges/o/r/ci.yml.svg"), "/badges/o/other/ci.yml.svg" + key, "/api/v1/runs" + key})
    EXPECT_EQ(Send({"GET", route}, "").status, 401) << route;
}

TEST_F(Ecosystem, AWebhookHearsOfEachRunThatItWantsThroughAnOutageAndARestart) {
  const Child server({{"node", WEFT_SOURCE_DIR "/tests/history/hook_server.js", "503", "503", "503"}});
  ASSERT_TRUE(Eventually([&] { return server.out().ends_with('\n'); })) << server.err();
  scratch.Write("hook.secret", "a secret\n");
  const std::string settings = fmt::format(
      "webhooks: [{{url: '{}/hook?a=b', secret_file: hook.secret, conclusions: failure}}]", Trim(server.out()));
  StartDaemon(settings);
  AddRunner("one");
  for (const char* script : {"false", "true", "false"}) Finish(Submit(Scripts({script})));
  StartDaemon(settings);
  ASSERT_TRUE(Eventually([&] { return server.out().find(R"(\"id\":3,)") != std::string::npos; }));
  std::set<std::string> deliveries;
  for (const std::string& line : SplitList(server.out().substr(server.out().find('\n')), "\n")) {
    const Json request = ParseJson(line), run = ParseJson(request["body"].get<std::string>())["workflow_run"];
    EXPECT_EQ(request["url"], "/hook?a=b");
    EXPECT_EQ(request["headers"]["x-hub-signature-256"],
              "sha256=" + Hex(HmacSha256("a secret", request["body"].get<std::string>())));
    EXPECT_EQ(run["conclusion"], "failure");
    EXPECT_EQ(run["html_url"], fmt::format("{}/runs/{}", url, run["id"].dump()));
    deliveries.insert(request["headers"]["x-weft-delivery"]);
  }
  EXPECT_EQ(deliveries.size(), 2);
}

}  // namespace
}  // namespace weft::testing
