// `weft runners`: list, drain and resume.
#include "cli/connection.h"
#include "cli/terminal.h"
#include "weft/base/text.h"

namespace weft::cli {
namespace {

int ShowRunners(const Target& target) {
  const Json runners = Connection::To(target).GetAll("/runners", "runners");
  Table table({{"Runner"}, {"State"}, {"Busy", Table::kRight}, {"Labels", Table::kShrinks}});
  std::string notes;
  for (const model::Runner& runner : runners.get<std::vector<model::Runner>>()) {
    const bool paused = runner.status == "online" && !runner.paused.empty();
    table.Add({runner.name,
               {paused ? "paused" : runner.status, paused || !runner.flag.empty() ? Colour::kYellow
                                                   : runner.status == "online"    ? Colour::kGreen
                                                                                  : Colour::kRed},
               fmt::format("{}/{}", runner.busy, runner.slots),
               fmt::format("{}", fmt::join(runner.labels, ", "))});
    if (!runner.paused.empty()) notes += fmt::format("'{}' takes no jobs: {}.\n", runner.name, runner.paused);
    if (!runner.flag.empty()) notes += fmt::format("'{}' is suspect: {}\n", runner.name, runner.flag);
  }
  if (target.json) {
    PrintJson({{"total_count", runners.size()}, {"runners", runners}});
    return kFine;
  }
  table.empty() ? Out().Say("No runner has joined. Start one with `weft runner --labels A,B`.")
                : Out().Write(table.ToText(Out().display()));
  for (const std::string& note : SplitList(notes, "\n")) Out().Say(note, Colour::kYellow);
  return kFine;
}

struct DrainFlags {
  Target target;
  std::string name;
};

void AddDrainCommand(Commands& commands, CLI::App& parent, const std::string& verb, const char* about) {
  const auto act = [verb](const DrainFlags& flags) {
    const Json reply =
        Connection::To(flags.target).Post(fmt::format("/runners/{}/{}", net::EncodeComponent(flags.name), verb));
    const model::Runner runner = reply;
    flags.target.json       ? PrintJson(reply)
    : runner.paused.empty() ? Out().Say(fmt::format("'{}' takes jobs again", runner.name))
                            : Out().Say(fmt::format("'{}' takes no jobs: {}. It has {} to finish.", runner.name,
                                                    runner.paused, Count(runner.busy, "job")));
    return kFine;
  };
  auto [command, flags] = commands.Add<DrainFlags>(verb, about, act, &parent);
  command.add_option("NAME", flags.name, "The runner's name")->required();
  AddTargetFlags(command, flags.target, false);
}

}  // namespace

void AddRunnersCommand(Commands& commands) {
  auto [runners, target] =
      commands.Add<Target>("runners", "List the daemon's runners, or drain or resume one", ShowRunners);
  AddTargetFlags(runners, target, false);
  runners.require_subcommand(0, 1);
  auto [list, list_target] = commands.Add<Target>("list", "List them", ShowRunners, &runners);
  AddTargetFlags(list, list_target, false);
  AddDrainCommand(commands, runners, "drain", "Let one finish its jobs and take no more, until it is resumed");
  AddDrainCommand(commands, runners, "resume", "Let it take jobs again");
}

}  // namespace weft::cli
