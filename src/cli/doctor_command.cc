#include "cli/connection.h"
#include "cli/terminal.h"
#include "weft/base/environment.h"
#include "weft/runner/doctor.h"

namespace weft::cli {
namespace {

struct DoctorFlags {
  std::string work, config, token_file;
  bool sandbox = false;
  bool json = false;
};

std::vector<runner::Checkup> CheckDaemon(const DoctorFlags& flags) try {
  return runner::CheckLink(FindDaemon("runner.token", flags.token_file.empty() ? "" : ReadToken(flags.token_file)));
} catch (const Error& error) {
  return {{"daemon", runner::Health::kFault, error.what(),
           "give this the WEFT_URL, WEFT_PIN and WEFT_TOKEN that the runner will have"}};
}

int Examine(const DoctorFlags& flags) {
  std::vector<runner::Checkup> checks = CheckDaemon(flags);
  std::ranges::move(
      runner::CheckMachine({.work = flags.work.empty() ? CacheHome() / "runners" : Path(flags.work),
                            .settings = flags.config.empty() ? runner::Settings() : runner::ReadSettings(flags.config),
                            .sandbox = flags.sandbox}),
      std::back_inserter(checks));
  const auto faults = std::ranges::count(checks, runner::Health::kFault, &runner::Checkup::health);
  const auto warnings = std::ranges::count(checks, runner::Health::kWarning, &runner::Checkup::health);
  if (flags.json) PrintJson({{"checks", checks}});
  for (const runner::Checkup& check : flags.json ? std::vector<runner::Checkup>() : checks) {
    constexpr std::array kColours = {Colour::kNone, Colour::kYellow, Colour::kRed};
    Out().Say(fmt::format("{:8} {:11} {}", NameOf(check.health), check.name, check.finding),
              kColours.at(static_cast<size_t>(check.health)));
    if (!check.remedy.empty()) Out().Say(fmt::format("{:20} To fix: {}", "", check.remedy));
  }
  if (!flags.json)
    Out().Say(fmt::format("{}, {}. A runner {} work here.", Count(faults, "fault"), Count(warnings, "warning"),
                          faults > 0 ? "cannot" : "can"));
  return faults > 0 ? kWorkFailed : kFine;
}

}  // namespace

void AddDoctorCommand(Commands& commands) {
  auto [command, flags] =
      commands.Add<DoctorFlags>("doctor", "Check this machine and its link to the daemon, as for a runner", Examine);
  command.add_option("--work", flags.work, "The runner's work folder")->type_name("DIR");
  command.add_option("--config", flags.config, "Its settings file")->type_name("FILE");
  command.add_option("--token-file", flags.token_file, "Its token, in place of WEFT_TOKEN")->type_name("FILE");
  command.add_flag("--sandbox", flags.sandbox, "It is to run with --sandbox");
  AddJsonFlag(command, flags.json);
}

}  // namespace weft::cli
