#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"
#include "weft/workflow/workflow.h"

namespace weft::cli {

// A file's bytes; "-" is standard input.
std::string ReadInput(const std::string& path, size_t limit);

// Throws, with `holding` as what it should hold, unless the file is a JSON object.
expr::Value ReadJsonObject(const std::string& path, std::string_view holding);

// --config, for a command that has to read a workflow under the same limits as the daemon.
void AddLimitsFlag(CLI::App& command);

std::vector<std::string> YamlFilesIn(const Path& folder);

// Every fault and trap in a workflow, an action.yml or a weft.yml, with calls checked against the workflows that are at
// hand.
std::vector<workflow::Diagnostic> CheckFile(const std::string& path);

// The policy of the repository whose workflow that is, if it has one.
std::optional<Path> PolicyBeside(const std::string& workflow_path);

// Prints what of a policy names no job or axis, and so will have no effect. Throws InvalidFile if it is malformed.
void WarnOfPolicy(const Path& path);

struct WorkflowFile {
  std::string bytes;
  workflow::WorkflowPtr workflow;
};

// Prints the file's warnings. Throws InvalidFile if it has errors.
WorkflowFile OpenWorkflow(const std::string& path);

}  // namespace weft::cli
