#include "weft/runner/command.h"

#include "runner/process.h"
#include "runner/slot_setup.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::runner {

CommandResult RunCommand(std::vector<std::string> words, Duration patience, const Environment& more,
                         const Path& input) {
  constexpr size_t kMostOutput = 4 << 20, kLongestFault = 300;
  const std::string program = words.at(0);
  if (!input.empty()) words.insert(words.begin(), {"sh", "-c", R"(exec "$@" <"$0")", input});
  Launch launch{std::move(words), OwnEnvironment(), "/"};
  for (const auto& [name, value] : more) launch.environment[name] = value;
  CommandResult result;
  std::string errors;
  const auto into = [](std::string& text) {
    return [&text](std::string_view bytes) {
      if (text.size() < kMostOutput) text += bytes;
    };
  };
  try {
    const Exit exit =
        RunProcess(launch, {.on_output = into(result.output),
                            .urge = [end = Now() + patience] { return Now() < end ? Urge::kGo : Urge::kKill; },
                            .on_errors = into(errors)});
    result.ok = exit.ok();
    errors = SafeName(fmt::format("{}", fmt::join(SplitList(errors, "\n"), " ")));
    result.fault = result.ok          ? ""
                   : exit.interrupted ? fmt::format("{} gave no answer within {}", program, FormatDuration(patience))
                   : errors.empty()   ? fmt::format("{}: {}", program, exit.Describe())
                                      : FitWidth(errors, kLongestFault);
  } catch (const Error& error) {
    result.fault = error.what();
  }
  return result;
}

}  // namespace weft::runner
