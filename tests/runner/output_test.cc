#include <gmock/gmock.h>

#include "runner/command_files.h"
#include "runner/output_reader.h"
#include "support/dice.h"
#include "support/errors.h"
#include "support/scratch.h"
#include "weft/base/crypto.h"

namespace weft::runner {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// What the daemon would be told of a step's output.
class Transcript {
 public:
  void Feed(std::string_view output, size_t piece = 1 << 16) {
    for (size_t at = 0; at < output.size(); at += piece) reader.Feed(output.substr(at, piece));
  }

  const std::string& Log() {
    reader.Close();
    reporter.Finish(model::Conclusion::kSuccess, "", {});
    return log_;
  }

  Reporter reporter{1, Time(), [this](const protocol::Message& message) { Take(message); }};
  ProblemMatchers matchers;
  OutputReader reader{{reporter, matchers, "/work"}};
  std::vector<model::Annotation> annotations;

 private:
  void Take(const protocol::Message& message) {
    const auto* finish = std::get_if<protocol::Finish>(&message);
    const protocol::Report& report = finish != nullptr ? finish->report : std::get<protocol::Report>(message);
    if (finish != nullptr) annotations = finish->annotations;
    if (!report.log) return;
    EXPECT_EQ(report.log->first_line, std::ranges::count(log_, '\n'));
    log_ += report.log->Text(0, INT64_MAX, false);
  }

  std::string log_;
};

TEST(StepOutput, FollowsCommandsAndKeepsTheRest) {
  Transcript transcript;
  transcript.Feed(
      "plain\n\n  ::set-output name=a%2Cb::x%0Ay%25\r\n::group::G\n::debug::hidden\n::unknown::kept\n::endgroup::\n"
      "::stop-commands::w\n::error::inert\n::w::\n::warning file=/work/a.cc,line=3,col=2,title=T::careful\nno newline");
  EXPECT_EQ(transcript.Log(),
            "plain\n\n##[group]G\n::unknown::kept\n##[endgroup]\n::error::inert\n##[warning]careful\nno newline\n");
  EXPECT_EQ(transcript.reader.products.outputs.Find("a,b")->text(), "x\ny%");
  EXPECT_EQ(Json(transcript.annotations),
            Json(std::vector<model::Annotation>{{"warning", "careful", "T", "a.cc", 3, {}, 2}}));
}

TEST(StepOutput, CannotSetTheEnvironmentByPrinting) {
  Transcript transcript;
  transcript.Feed("::set-env name=LD_PRELOAD::evil.so\n");
  EXPECT_THAT(transcript.Log(), HasSubstr("it is disabled"));
  EXPECT_TRUE(transcript.reader.products.failed);
  EXPECT_TRUE(transcript.reader.products.exports.env.empty());
}

TEST(Masking, CoversEncodingsAndOverlaps) {
  Masker masker;
  for (const char* secret : {"p@ss \"w<rd\"/1", "abcd", "cdef"}) masker.Add(secret);
  EXPECT_EQ(masker.Apply("p%40ss%20%22w%3Crd%22%2F1 p@ss \\\"w<rd\\\"/1 p@ss &quot;w&lt;rd&quot;/1 xabcdefx"),
            "*** *** *** x***x");
  for (const std::string before : {"", "u", "u:", "us:"})
    EXPECT_TRUE(masker.Finds(Base64(before + "p@ss \"w<rd\"/1\n"))) << before;
}

TEST(Masking, FollowsASecretThatRepeatsItselfInOnePass) {
  Masker masker;
  masker.Add(std::string(200'000, '-'));
  masker.Add("ababa");
  EXPECT_EQ(masker.Apply("<" + std::string(2'000'000, '-') + "> ababababab abab"), "<***> ***b abab");
}

TEST(Masking, HoldsHoweverTheOutputIsCut) {
  testing::Dice dice(9);
  for (int round = 0; round < 300; ++round) {
    const std::string secret = dice.Text("STUVW", 4 + dice.Below(20));
    std::string output = "::add-mask::" + secret + "\n", wanted;
    for (int i = 0; i < 5; ++i) {
      const std::string filler = "." + dice.Text("ab \n\xFF", dice.Below(30));
      output += filler + secret;
      wanted += filler + "***";
    }
    Transcript transcript;
    transcript.Feed(output, 1 + dice.Below(16));
    ASSERT_EQ(transcript.Log(), wanted + "\n");
  }
}

TEST(Masking, HoldsInALineWithoutEnd) {
  Transcript transcript;
  transcript.reporter.AddSecret("SECRET-VALUE");
  std::string line;
  while (line.size() < (5 << 20)) line += "..SECRET-VALUE";
  transcript.Feed(line, 65'521);
  EXPECT_EQ(transcript.Log().find_first_not_of(".*\n"), std::string::npos);
}

TEST(Matchers, SpanLinesAndLoop) {
  const testing::Scratch scratch;
  const Path file = scratch.Write("m.json", R"json({"problemMatcher": [
    {"owner": "lint", "pattern": [{"regexp": "^(\\S+\\.js)$", "file": 1},
                                  {"regexp": "^ +(\\d+) (error|warning) (.+)$", "line": 1, "severity": 2, "message": 3, "loop": true}]},
    {"owner": "ahead", "pattern": [{"regexp": "(?=x)", "message": 0}]}]})json");
  Transcript transcript;
  transcript.Feed("::add-matcher::" + file.string() +
                  "\n/work/a.js\n 1 \x1b[31merror\x1b[0m one\n 2 warning two\nbreak\n 3 error three\n");
  EXPECT_THAT(transcript.Log(), HasSubstr("The problem matcher 'ahead' is left out"));
  ASSERT_EQ(transcript.annotations.size(), 3);
  EXPECT_EQ(Json(transcript.annotations[1]), Json(model::Annotation{"failure", "one", "", "a.js", 1}));
  EXPECT_EQ(Json(transcript.annotations[2]), Json(model::Annotation{"warning", "two", "", "a.js", 2}));
}

TEST(CommandFilePairs, TakeBlocksAndRefuseStrayLines) {
  expr::Object pairs;
  ParsePairs("A=1<<2\n\nB<<X\n x\n\nX\nC<<X\nX\nD=", "GITHUB_ENV", pairs);
  EXPECT_EQ(DumpJson(expr::Value(pairs)), R"({"A":"1<<2","B":" x\n","C":"","D":""})");
  const std::string stray = testing::ErrorOf([&] { ParsePairs("A<<X\n1\nX\nhunter2\n", "GITHUB_ENV", pairs); });
  EXPECT_THAT(stray, HasSubstr("line 4 of $GITHUB_ENV is neither"));
  EXPECT_THAT(stray, Not(HasSubstr("hunter2")));
  EXPECT_THAT(testing::ErrorOf([&] { ParsePairs("A<<X\nX \n", "GITHUB_ENV", pairs); }),
              HasSubstr("no line 'X' ends the block"));
}

TEST(StepOutput, Base64IsMaskedWhereverItsLinesBreak) {
  testing::Dice dice(3);
  for (int round = 0; round < 300; ++round) {
    const std::string secret = dice.Text("abcdefghijklmnopqrstuvwxyz0123456789", 20 + dice.Below(150));
    const std::string before = dice.Text("-:", dice.Below(80));
    const std::string encoded = Base64(before + secret + "\n");
    const size_t width = dice.OneIn(2) ? 64 : 76;
    Transcript transcript;
    transcript.reporter.AddSecret(secret);
    for (size_t at = 0; at < encoded.size(); at += width) transcript.Feed(encoded.substr(at, width) + "\n");
    const std::string log = transcript.Log();
    for (size_t at = before.size() * 4 / 3 + 2; at + 8 < encoded.size(); ++at)
      ASSERT_THAT(log, Not(HasSubstr(encoded.substr(at, 6))));
  }
}

}  // namespace
}  // namespace weft::runner
