#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "runner/exports.h"
#include "runner/problem_matchers.h"
#include "runner/reporter.h"

namespace weft::runner {

// A line such as "::error file=a.cc,line=3::message".
struct WorkflowCommand {
  std::string name;
  std::map<std::string, std::string> properties;
  std::string data;
};
std::optional<WorkflowCommand> ParseWorkflowCommand(std::string_view line);

// Takes a step's output as it comes, follows the workflow commands in it and logs the rest.
class OutputReader {
 public:
  struct Setting {
    Reporter& reporter;
    ProblemMatchers& matchers;
    Path workspace;
    int step = 0;
    bool debug = false;
    bool allow_set_env = false;  // ACTIONS_ALLOW_UNSECURE_COMMANDS
  };

  explicit OutputReader(Setting setting) : setting_(std::move(setting)) {}

  void Feed(std::string_view bytes);

  // Ends a last line that has no newline.
  void Close();

  StepProducts products;

 private:
  void TakeLines(std::string_view lines);
  bool Follow(const WorkflowCommand& command);
  void Annotate(const std::string& level, WorkflowCommand command);
  void Export(WorkflowCommand command);

  Setting setting_;
  std::string partial_;
  std::optional<std::string> resume_word_;
  bool echo_ = false;
};

}  // namespace weft::runner
