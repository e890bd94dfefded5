// The input is read as a step's output and as a GITHUB_* file.
#include "fuzz/fuzz.h"
#include "runner/command_files.h"
#include "runner/output_reader.h"
#include "weft/base/text.h"

namespace weft::fuzz {
namespace {

constexpr std::string_view kSecret = "hunter2";

// All that the daemon is told of `output` when it comes in pieces of that size.
std::string Transcribe(std::string_view output, size_t piece) {
  std::string log;
  std::string annotations;
  const auto take = [&](const protocol::Message& message) {
    const auto* finish = std::get_if<protocol::Finish>(&message);
    const protocol::Report& report = finish != nullptr ? finish->report : std::get<protocol::Report>(message);
    if (finish != nullptr) annotations = DumpJson(finish->annotations);
    if (!report.log) return;
    const std::string text = report.log->Text(0, INT64_MAX, false);
    Require(std::ranges::count(text, '\n') == report.log->lines, "a chunk counts its lines");
    log += text;
  };
  runner::Reporter reporter(1, Time(), take);
  reporter.AddSecret(kSecret);
  runner::ProblemMatchers matchers;
  runner::OutputReader reader(
      {.reporter = reporter, .matchers = matchers, .workspace = "/work", .debug = true, .allow_set_env = true});
  for (size_t at = 0; at < output.size(); at += piece) reader.Feed(output.substr(at, piece));
  reader.Close();
  reporter.Finish(model::Conclusion::kSuccess, "", {});
  return log + annotations;
}

}  // namespace

void Try(std::string_view input) {
  expr::Object pairs;
  MayRefuse([&] { runner::ParsePairs(input, "GITHUB_ENV", pairs); });
  if (ToLower(input).find("add-matcher") != std::string::npos) return;  // it would open any file that the input names
  const std::string whole = Transcribe(input, input.size());
  Require(whole.find(kSecret) == std::string::npos, "a secret is masked");
  Require(whole == Transcribe(input, 1 + input.size() % 13), "it does not matter how the output is cut");
}

}  // namespace weft::fuzz
