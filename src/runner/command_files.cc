#include "runner/command_files.h"

#include <sys/stat.h>

#include <algorithm>

#include "weft/base/text.h"

namespace weft::runner {
namespace {

constexpr std::array kCommandVariables = {"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE",
                                          "GITHUB_STEP_SUMMARY"};
constexpr size_t kLargestCommandFile = 16 << 20;
constexpr size_t kLargestStepSummary = 1 << 20;

}  // namespace

void ParsePairs(std::string_view text, std::string_view file, expr::Object& pairs) {
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = TakeLine(text);
    if (line.empty()) continue;
    const size_t equals = line.find('=');
    const size_t arrows = line.find("<<");
    const size_t name_end = std::min(equals, arrows);
    // The line is not quoted: it may be the rest of a secret that holds a line break.
    if (name_end == std::string_view::npos || name_end == 0 || (name_end == arrows && arrows + 2 == line.size())) {
      throw Error(Error::kInvalid,
                  "line {} of ${} is neither NAME=VALUE nor NAME<<END; a value of several lines needs the latter",
                  number, file);
    }
    if (equals < arrows) {
      pairs.Set(line.substr(0, equals), line.substr(equals + 1));
      continue;
    }
    const std::string_view end = line.substr(arrows + 2);
    const std::string_view block = text;
    size_t length = 0;
    for (const int opened = number++;; ++number) {
      if (text.empty())
        throw Error(Error::kInvalid, "no line '{}' ends the block that line {} of ${} opens", end, opened, file);
      const std::string_view inner = TakeLine(text);
      if (inner == end) break;
      length = inner.end() - block.begin();
    }
    pairs.Set(line.substr(0, arrows), block.substr(0, length));
  }
}

CommandFiles::CommandFiles(const Path& stem) {
  for (size_t i = 0; i < paths_.size(); ++i) {
    paths_.at(i) = fmt::format("{}.{}", stem.native(), ToLower(kCommandVariables.at(i)));
    WriteFile(paths_.at(i), "");
  }
}

void CommandFiles::AddTo(Environment& environment) const {
  for (size_t i = 0; i < paths_.size(); ++i) environment[kCommandVariables.at(i)] = paths_.at(i);
}

bool CommandFiles::Untouched() const {
  return std::ranges::all_of(paths_, [](const std::string& path) {
    struct stat status {};
    return lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
  });
}

std::string CommandFiles::Read(File file, size_t limit) const {
  std::error_code absent;
  const auto size = std::filesystem::file_size(paths_.at(file), absent);  // fails on a pipe, which a read would wait on
  if (absent || size == 0) return "";
  if (size > limit)
    throw Error(Error::kTooLarge, "${} is larger than the limit of {}", kCommandVariables.at(file), FormatBytes(limit));
  return ReadFile(paths_.at(file), limit);
}

void CommandFiles::ReadInto(StepProducts& products) const {
  for (std::string& folder : SplitList(Read(kPath, kLargestCommandFile), "\n"))
    products.exports.path.push_back(std::move(folder));
  for (const auto& [file, pairs] :
       {std::pair(kOutput, &products.outputs), {kState, &products.state}, {kEnv, &products.exports.env}}) {
    ParsePairs(Read(file, kLargestCommandFile), kCommandVariables.at(file), *pairs);
  }
}

std::string CommandFiles::Summary() const { return Read(kSummary, kLargestStepSummary); }

}  // namespace weft::runner
