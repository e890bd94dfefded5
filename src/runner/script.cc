#include "runner/script.h"

#include <algorithm>
#include <array>

#include "runner/container/containers.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"

namespace weft::runner {
namespace {

struct Shell {
  std::string_view name;
  std::string_view command;
  std::string_view extension;
};

constexpr std::array<Shell, 5> kShells = {{{"bash", "bash --noprofile --norc -e -o pipefail {0}", ".sh"},
                                           {"sh", "sh -e {0}", ".sh"},
                                           {"python", "python {0}", ".py"},
                                           {"pwsh", "pwsh -command \". '{0}'\"", ".ps1"},
                                           {"powershell", "powershell -command \". '{0}'\"", ".ps1"}}};

bool IsInstalled(const StepRun& run, const std::string& program) {
  const expr::Value& set = (*run.context.values.Find("env"))["PATH"];
  return !FindProgram(program, SearchPath(run, set.is_null() ? run.job.slot.inherited.at("PATH") : set.text())).empty();
}

std::string ShellCommand(const StepRun& run, const std::string& shell) {
  const bool in_container = run.job.containers->holds_job();
  if (shell.empty()) return !in_container && IsInstalled(run, "bash") ? "bash -e {0}" : "sh -e {0}";
  if (shell == "python" && !in_container && !IsInstalled(run, "python"))
    return "python3 {0}";  // Debian has no `python`
  if (const auto* known = std::ranges::find(kShells, ToLower(shell), &Shell::name); known != kShells.end()) {
    return std::string(known->command);
  }
  if (shell.find("{0}") != std::string::npos) return shell;
  (run.step->shell != nullptr ? run.step->shell : run.step->run)
      ->Fail(fmt::format(
          "'{0}' is no shell that Weft knows; write a command with {{0}} for the script, as in '{0} {{0}}'", shell));
}

}  // namespace

void RunScript(StepRun& run) {
  const workflow::Step& step = *run.step;
  Job& job = run.job;
  const auto setting = [&](const workflow::Node* node, const std::string& job_default) {
    return node != nullptr || run.scope->action ? workflow::EvaluateText(node, run.context) : job_default;
  };
  std::string script = workflow::EvaluateText(step.run, run.context);
  const std::string command = ShellCommand(run, setting(step.shell, job.shell));
  std::string_view lines = Trim(script);
  run.Log(fmt::format("##[group]Run {}\n{}\nshell: {}\n##[endgroup]", TakeLine(lines), Trim(script), command));

  std::vector<std::string> words = SplitWords(command);
  const std::string program = Path(words.at(0)).filename();
  const auto* kind = std::ranges::find_if(kShells, [&](const Shell& shell) { return program.starts_with(shell.name); });
  const std::string_view extension = kind != kShells.end() ? kind->extension : "";
  if (extension == ".ps1") {
    script = fmt::format(
        "$ErrorActionPreference = 'stop'\n{}\nif (Test-Path variable:LASTEXITCODE) {{ exit $LASTEXITCODE }}", script);
  }
  const Path file = job.NewFile(extension);
  WriteFile(file, script);
  for (std::string& word : words) word = ReplaceAll(word, "{0}", file.native());
  try {
    RunInJob(run, std::move(words), job.folders.workspace / setting(step.working_directory, job.working_directory));
  } catch (const StepFailed&) {
    if (job.confined && !job.containers->holds_job() && script.find("sudo ") != std::string::npos) {
      run.Warn("A job for ubuntu-* cannot use sudo on this machine, unless you pass --host to `weft run`.");
    }
    throw;
  }
}

}  // namespace weft::runner
