// The real gh, over TLS.
#include "site/site.h"
#include "weft/base/text.h"

namespace weft::testing {
namespace {

class WithGh : public Site {
 protected:
  void SetUp() override {
    StartDaemon("", {"--tls"});
    AddRunner("one");
    MakeFolders(scratch / "gates");
    Publish(ReplaceAll(R"(
name: CI
on: {workflow_dispatch: {inputs: {word: {type: string}}}}
jobs:
  build:
    runs-on: self-hosted
    steps:
      - {name: 'Say: it', run: 'echo "said ${{ inputs.word }}" | tee out.txt'}
      - {uses: actions/upload-artifact@v4, with: {name: out, path: out.txt, overwrite: true}}
  test:
    name: a name so long that gh cuts it off before it comes to the one value that tells its legs apart ${{ matrix.n }}
    needs: build
    runs-on: self-hosted
    strategy: {fail-fast: false, matrix: {n: [1, 2]}}
    steps:
      - run: echo "leg $((${{ matrix.n }} * 11)) try $GITHUB_RUN_ATTEMPT"; test -e GATES/pass -o ${{ matrix.n }} = 1
)",
                       "GATES", (scratch / "gates").string()));
    token = NewToken("person", "submit", "o/r");
  }

  Finished Gh(std::vector<std::string> words) const {
    const Path newer = Path(WEFT_SOURCE_DIR) / "build/tools/gh/bin/gh";
    words.insert(words.begin(), std::filesystem::exists(newer) ? newer : "gh");
    const std::string host = url.substr(url.find("//") + 2);
    return Execute({words,
                    scratch.path(),
                    {{"HOME", scratch / "home"},
                     {"XDG_CACHE_HOME", scratch / "cache"},
                     {"XDG_CONFIG_HOME", scratch / "config"},
                     {"TMPDIR", scratch.path()},
                     {"GH_HOST", host},
                     {"GH_REPO", host + "/o/r"},
                     {"GH_ENTERPRISE_TOKEN", token},
                     {"GH_NO_UPDATE_NOTIFIER", "1"},
                     {"DO_NOT_TRACK", "1"},
                     {"SSL_CERT_FILE", data / "tls.crt"}}});
  }

  std::string Says(const std::vector<std::string>& words) const {
    const Finished done = Gh(words);
    EXPECT_EQ(done.status, 0) << words[1] << ": " << done.err;
    return done.out;
  }

  std::string token;
};

TEST_F(WithGh, DispatchesWatchesReadsDownloadsAndReruns) {
  EXPECT_THAT(Says({"workflow", "list"}), HasSubstr("CI\tactive"));
  Says({"workflow", "run", "ci.yml", "-f", "word=hello"});
  EXPECT_EQ(Gh({"run", "watch", "1", "--exit-status", "--interval", "1"}).status, 1);
  EXPECT_THAT(Says({"run", "list"}), HasSubstr("completed\tfailure"));
  EXPECT_EQ(Says({"run", "list", "--workflow", "CI", "--user", "person", "--branch", "main", "--json", "databaseId",
                  "--jq", ".[].databaseId"}),
            "1\n");
  EXPECT_THAT(Says({"run", "view", "1"}), ::testing::AllOf(HasSubstr("X main CI"), HasSubstr("ARTIFACTS\nout")));
  const std::string log = Says({"run", "view", "1", "--log"});
  EXPECT_THAT(log, ::testing::ContainsRegex("build\tSay: it\t20[^ ]*Z said hello"));
  Says({"run", "download", "1", "--dir", "got"});
  EXPECT_EQ(ReadFile(scratch / "got/out/out.txt"), "said hello\n");
  Says({"run", "download", "--name", "out", "--dir", "latest"});
  EXPECT_EQ(ReadFile(scratch / "latest/out.txt"), "said hello\n");
  EXPECT_THAT(Says({"workflow", "view", "ci.yml", "--yaml"}), HasSubstr("fail-fast: false"));

  Open("pass");
  Says({"run", "rerun", "1", "--failed"});
  EXPECT_EQ(Finish(1)["conclusion"], "success");
  Says({"run", "rerun", "--job", Jobs(1)[0]["id"].dump()});
  Finish(1);
  Says({"run", "rerun", "1"});
  EXPECT_EQ(Finish(1)["run_attempt"], 4);
  EXPECT_EQ(Says({"api", "repos/o/r/actions/runs/1/attempts/1", "--jq", ".conclusion"}), "failure\n");
}

TEST_F(WithGh, EachLegAndAttemptShowsItsOwnLog) {
  if (!std::filesystem::exists(Path(WEFT_SOURCE_DIR) / "build/tools/gh/bin/gh"))
    GTEST_SKIP() << "Debian's gh fetches no log by a job's id";
  Says({"workflow", "run", "CI", "--ref", "main"});
  Finish(1);
  EXPECT_THAT(Says({"run", "view", "1", "--log"}),
              ::testing::AllOf(HasSubstr("leg 11 try 1"), HasSubstr("leg 22 try 1")));
  EXPECT_THAT(Says({"run", "view", "1", "--log-failed"}),
              ::testing::AllOf(HasSubstr("leg 22"), Not(HasSubstr("leg 11"))));
  const std::string first = Says({"run", "view", "--job", "1", "--log"});
  Says({"run", "rerun", "1"});
  Finish(1);
  EXPECT_THAT(Says({"run", "view", "1", "--log"}), ::testing::AllOf(HasSubstr("leg 22 try 2"), Not(HasSubstr(first))));
  EXPECT_THAT(Says({"run", "view", "1", "--attempt", "1", "--log"}), HasSubstr(first));
}

TEST_F(WithGh, CancelsAndKeepsToTheTokensRepository) {
  EXPECT_EQ(Cli({"repo", "add", "o/other", "."}).err, "");
  const std::string waiting = "{on: push, jobs: {j: {runs-on: nowhere, steps: [{run: ':'}]}}}";
  const int64_t others = Submit(waiting, "repo=o/other"), own = Submit(waiting, "repo=o/r");
  EXPECT_THAT(Gh({"run", "cancel", std::to_string(others)}).err, HasSubstr("Could not find"));
  for (const char* route : {"o/r/actions/runs/1/jobs", "o/r/actions/jobs/1", "o/r/actions/jobs/1/logs",
                            "o/r/actions/runs/1/logs", "o/other/actions/runs"})
    EXPECT_GE(Send({"GET", std::string("/api/v3/repos/") + route}, token).status, 403) << route;
  Says({"run", "cancel", std::to_string(own)});
  EXPECT_EQ(Finish(own)["conclusion"], "cancelled");
  EXPECT_THAT(Says({"run", "view", std::to_string(own)}), HasSubstr("j in 0s"));
  EXPECT_THAT(Gh({"run", "cancel", std::to_string(own)}).err, HasSubstr("completed"));
  const std::string today = Get("/runs/2")["created_at"].get<std::string>().substr(0, 10);
  for (const auto& [created, count] :
       {std::pair(today, 1), {">=" + today, 1}, {">" + today, 0}, {"<" + today, 0}, {"2020-01-01..*", 1}}) {
    const net::Reply reply =
        Send({"GET", net::WithQuery("/api/v3/repos/o/r/actions/runs", {{"created", created}})}, token);
    EXPECT_EQ(ParseJson(reply.body)["total_count"], count) << created;
  }
}

}  // namespace
}  // namespace weft::testing
