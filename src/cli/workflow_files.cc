#include "cli/workflow_files.h"

#include "cli/terminal.h"
#include "weft/base/files.h"
#include "weft/engine/settings.h"
#include "weft/git/checkout.h"
#include "weft/matrix/plan.h"
#include "weft/runner/lint.h"
#include "weft/workflow/action.h"
#include "weft/workflow/inputs.h"

namespace weft::cli {
namespace {

Path InputPath(const std::string& path) { return path == "-" ? "/dev/stdin" : path; }

void CheckCalls(const std::string& path, const workflow::Workflow& caller, workflow::Diagnostics& diagnostics) {
  std::optional<std::optional<git::Checkout>> checkout;  // looked for only if there is a call
  for (const workflow::Job& job : caller.jobs) {
    if (!job.uses || job.uses->kind == workflow::Uses::kRemote || job.node->faulty || job.uses->path.empty()) continue;
    if (!checkout) checkout = git::FindCheckout(std::filesystem::absolute(path).parent_path());
    if (!*checkout) return;
    const Path file = ((*checkout)->root / job.uses->path).lexically_normal();
    try {
      if (std::error_code absent; std::filesystem::equivalent(file, path, absent))
        throw Error(Error::kInvalid, "it is this very file");
      workflow::CheckCall(job, *matrix::LoadWorkflow(file.filename(), workflow::ReadYamlBytes(file)), diagnostics);
    } catch (const Error& error) {
      diagnostics.Add(job.uses->node->Fault(fmt::format("cannot call this workflow: {}", error.what())));
    }
  }
}

}  // namespace

std::string ReadInput(const std::string& path, size_t limit) { return ReadFile(InputPath(path), limit); }

void AddLimitsFlag(CLI::App& command) {
  const auto apply = [](const std::string& path) { SetLimits(engine::ReadSettings(path).limits); };
  command.add_option_function<std::string>("--config", apply, "The daemon's settings file, for its limits")
      ->type_name("FILE");
}

std::vector<workflow::Diagnostic> CheckFile(const std::string& path) {
  const std::string bytes = workflow::ReadYamlBytes(InputPath(path));
  workflow::Diagnostics diagnostics;
  try {
    if (Path(path).stem() == "action" && Path(path).parent_path().filename() != "workflows") {
      workflow::ReadAction(path, bytes);
    } else {
      const workflow::WorkflowPtr read = matrix::CheckWorkflow(path, bytes, diagnostics);
      CheckCalls(path, *read, diagnostics);
      runner::LintBuiltinActions(*read, diagnostics);
    }
  } catch (const workflow::InvalidFile& invalid) {
    return invalid.diagnostics();
  }
  return diagnostics.Sorted();
}

WorkflowFile OpenWorkflow(const std::string& path) {
  WorkflowFile file{workflow::ReadYamlBytes(InputPath(path))};
  workflow::Diagnostics diagnostics;
  file.workflow = matrix::CheckWorkflow(path, file.bytes, diagnostics);
  diagnostics.ThrowIfErrors();
  PrintDiagnostics(diagnostics.Sorted());
  return file;
}

}  // namespace weft::cli
