#include "cli/workflow_files.h"

#include "cli/terminal.h"
#include "weft/base/files.h"
#include "weft/base/unicode.h"
#include "weft/engine/settings.h"
#include "weft/git/checkout.h"
#include "weft/matrix/pairing.h"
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

// Against the workflows beside it.
void CheckPolicyFile(const std::string& path, std::string_view bytes, workflow::Diagnostics& diagnostics) {
  const workflow::PolicyFile policy = workflow::ReadPolicy(path, bytes);
  const Path folder = Path(path).parent_path() / "workflows";
  if (!std::filesystem::is_directory(folder)) {
    return diagnostics.Add(policy.document->root.Warning(
        "there is no folder 'workflows' beside this file, so the jobs that it names are not checked"));
  }
  std::map<std::string, workflow::WorkflowPtr> workflows;
  for (const Path file : YamlFilesIn(folder)) {
    workflow::WorkflowPtr& workflow = workflows[file.filename()];
    try {
      workflow = matrix::LoadWorkflow(file, workflow::ReadYamlBytes(file));
    } catch (const Error&) {  // which are that file's to report
    }
  }
  matrix::CheckPolicy(policy, workflows, diagnostics);
}

}  // namespace

std::vector<std::string> YamlFilesIn(const Path& folder) {
  std::error_code unreadable;
  std::set<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (entry.path().extension() == ".yml" || entry.path().extension() == ".yaml") files.insert(entry.path());
  }
  return {files.begin(), files.end()};
}

std::string ReadInput(const std::string& path, size_t limit) { return ReadFile(InputPath(path), limit); }

expr::Value ReadJsonObject(const std::string& path, std::string_view holding) {
  const std::string bytes = ReadInput(path, CurrentLimits().value_bytes);
  const std::string text = DecodeText(bytes);
  try {
    if (!IsFaithful(text, bytes)) throw Error(Error::kInvalid, "this is not UTF-8; save the file as UTF-8");
    expr::Value object = expr::ParseJsonValue(text);
    if (object.kind() == expr::Value::kObject) return object;
    throw Error(Error::kInvalid, "it must hold an object of {}", holding);
  } catch (const Error& error) {
    throw Error(error.kind(), "{}: {}", path, error.what());
  }
}

void AddLimitsFlag(CLI::App& command) {
  const auto apply = [](const std::string& path) { SetLimits(engine::ReadSettings(path).limits); };
  command.add_option_function<std::string>("--config", apply, "The daemon's settings file, for its limits")
      ->type_name("FILE");
}

std::vector<workflow::Diagnostic> CheckFile(const std::string& path) {
  const std::string bytes = workflow::ReadYamlBytes(InputPath(path));
  workflow::Diagnostics diagnostics;
  try {
    const bool among_workflows =
        std::filesystem::absolute(path).lexically_normal().parent_path().filename() == "workflows";
    if (Path(path).stem() == "action" && !among_workflows) {
      workflow::ReadAction(path, bytes);
    } else if (Path(path).stem() == "weft" && !among_workflows) {
      CheckPolicyFile(path, bytes, diagnostics);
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

std::optional<Path> PolicyBeside(const std::string& workflow_path) {
  const Path folder = Path(workflow_path).parent_path();
  if (std::filesystem::absolute(folder / "x").lexically_normal().parent_path().filename() != "workflows") return {};
  const Path policy = (folder / ".." / Path(workflow::kPolicyPath).filename()).lexically_normal();
  if (std::filesystem::exists(policy)) return policy;
  if (const Path misnamed = Path(policy).replace_extension(".yaml"); std::filesystem::exists(misnamed))
    Err().Say(fmt::format("{} is not read: name it {}.", misnamed.string(), policy.string()), Colour::kYellow);
  return {};
}

void WarnOfPolicy(const Path& path) {
  workflow::Diagnostics diagnostics;
  CheckPolicyFile(path, workflow::ReadYamlBytes(path), diagnostics);
  std::vector<workflow::Diagnostic> found = diagnostics.Sorted();
  for (workflow::Diagnostic& one : found) one.severity = workflow::Severity::kWarning;
  PrintDiagnostics(found);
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
