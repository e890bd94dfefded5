#include "weft/cli/main.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "cli/commands.h"
#include "cli/self_description.h"
#include "cli/terminal.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/runner/runner.h"
#include "weft/workflow/diagnostics.h"

namespace weft::cli {
namespace {

// A log message may quote what users wrote.
class SafeMessage : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/, spdlog::memory_buf_t& line) override {
    line.append(SafeName({message.payload.data(), message.payload.size()}));
  }
  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<SafeMessage>(); }
};

// CLI11 lists the words that it could not place. The first of them is usually a misspelling.
std::string ExplainUsageError(const CLI::App& root, const CLI::ParseError& error) {
  const CLI::App* command = &root;
  std::string words = "weft";
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    words += " " + command->get_name();
  }
  std::string message = error.what();
  if (error.get_name() == "ConversionError") message += ": it takes a number, such as an id from `weft status`";
  if (const std::vector<std::string> unplaced = root.remaining(true); !unplaced.empty()) {
    const std::string word = unplaced[0].substr(0, unplaced[0].find('='));
    std::vector<std::string> known;
    for (const CLI::App* inner : command->get_subcommands({})) known.push_back(inner->get_name());
    const char* kind = word.starts_with('-') ? "has no flag" : known.empty() ? "has no use for" : "has no command";
    for (const CLI::Option* option : command->get_options()) known.push_back(option->get_name());
    message = fmt::format("`{}` {} '{}'{}", words, kind, word, DidYouMean(word, known));
    if (word.starts_with('-') && !word.starts_with("--")) message += "; put -- before a value that starts with a dash";
  }
  return fmt::format("{} (see `{} --help`)", message, words);
}

int ParseAndRun(int argc, char** argv) {
  CLI::App app("Weft runs GitHub Actions workflows on your own machines, and shows where the time went.", "weft");
  app.set_version_flag("--version", fmt::format("weft {}", Version()));
  app.require_subcommand(0, 1);
  Commands commands(app);
  for (const auto add : {AddFileCommands, AddRunCommand, AddServiceCommands, AddRepositoryCommands, AddControlCommands,
                         AddResultCommands, AddHistoryCommands, AddImportCommand, AddBenchCommands, AddSimulateCommand,
                         AddReproduceCommand, AddVerdictCommands, AddMaintainerCommands, AddRunnersCommand,
                         AddDoctorCommand, AddAdminCommands}) {
    add(commands);
  }
  if (argc > 1 && (argv[1] == kManualCommand || argv[1] == kCompleteCommand)) {
    Out().Write(argv[1] == kManualCommand ? ManualPage(app) : Completions(app, {argv + 2, argv + argc}));
    return kFine;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw Error(Error::kInvalid, "{}", ExplainUsageError(app, error));
  }
  if (commands.chosen()) return commands.chosen()();
  Err().Write(app.help());
  return kNotDone;
}

}  // namespace

int Main(int argc, char** argv) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("weft"));
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<SafeMessage>('*').set_pattern("%Y-%m-%d %H:%M:%S %l: %*");
  spdlog::set_formatter(std::move(formatter));
  spdlog::set_level(spdlog::level::warn);
  try {
    if (argc != 2 || argv[1] != runner::kSlotCommand) return ParseAndRun(argc, argv);
    runner::RunSlot();
    return kFine;
  } catch (const workflow::InvalidFile& invalid) {
    PrintDiagnostics(invalid.diagnostics());
  } catch (const std::exception& error) {
    PrintError(error.what());
  }
  return kNotDone;
}

}  // namespace weft::cli
