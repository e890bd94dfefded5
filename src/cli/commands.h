#pragma once

#include <functional>
#include <memory>
#include <string>

#include <CLI/CLI.hpp>

#include "weft/base/text.h"

namespace weft::cli {

enum ExitStatus { kFine = 0, kWorkFailed = 1, kNotDone = 2, kStillPending = 3 };

// A command line being put together. Parsing it picks the one action to run.
class Commands {
 public:
  explicit Commands(CLI::App& root) : root_(root) {}

  // Adds a command whose flags are read into the returned struct, and which runs `action` on that.
  template <typename Flags>
  std::pair<CLI::App&, Flags&> Add(const std::string& name, const std::string& about,
                                   std::function<int(const Flags&)> action, CLI::App* parent = nullptr) {
    const auto flags = std::make_shared<Flags>();
    CLI::App* command = (parent != nullptr ? *parent : root_).add_subcommand(name, about);
    // A command within another is heard first, and wins.
    command->callback([this, flags, action] {
      if (!chosen_) chosen_ = [flags, action] { return action(*flags); };
    });
    return {*command, *flags};
  }

  // A command that only holds others.
  CLI::App* AddGroup(const std::string& name, const std::string& about) {
    return root_.add_subcommand(name, about)->require_subcommand(1);
  }

  const std::function<int()>& chosen() const { return chosen_; }

 private:
  CLI::App& root_;
  std::function<int()> chosen_;
};

void AddFileCommands(Commands& commands);
void AddRunCommand(Commands& commands);
void AddServiceCommands(Commands& commands);
void AddControlCommands(Commands& commands);
void AddResultCommands(Commands& commands);
void AddRepositoryCommands(Commands& commands);
void AddVerdictCommands(Commands& commands);
void AddMaintainerCommands(Commands& commands);
void AddAdminCommands(Commands& commands);
void AddRunnersCommand(Commands& commands);
void AddSimulateCommand(Commands& commands);
void AddReproduceCommand(Commands& commands);
void AddDoctorCommand(Commands& commands);
void AddImportCommand(Commands& commands);
void AddHistoryCommands(Commands& commands);
void AddBenchCommands(Commands& commands);

constexpr const char* kAboutGpus = "The devices to give to jobs (default: all that are found)";

inline void AddJsonFlag(CLI::App& command, bool& json) { command.add_flag("--json", json, "Print one JSON document"); }

// A flag that may be given many times, with one value each time.
inline CLI::Option* AddRepeated(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                                const std::string& type, const std::string& about) {
  return command.add_option(name, values, about)->type_name(type)->allow_extra_args(false);
}

// The same, where each value may be a list with commas.
inline CLI::Option* AddList(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                            const std::string& type, const std::string& about) {
  return AddRepeated(command, name, values, type, about)->delimiter(',')->transform([](const std::string& item) {
    return std::string(Trim(item));
  });
}

}  // namespace weft::cli
