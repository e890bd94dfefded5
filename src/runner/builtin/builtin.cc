#include "runner/builtin/builtin.h"

#include <algorithm>
#include <array>
#include <climits>

#include <re2/re2.h>

#include "weft/base/text.h"
#include "weft/runner/lint.h"

namespace weft::runner {
namespace {

constexpr std::array<Builtin, 7> kBuiltins = {{
    {"actions/checkout",
     "repository ref token ssh-key ssh-known-hosts ssh-strict ssh-user persist-credentials path clean filter "
     "sparse-checkout sparse-checkout-cone-mode fetch-depth fetch-tags show-progress lfs submodules set-safe-directory "
     "github-server-url allow-unsafe-pr-checkout",
     Checkout},
    {"actions/upload-artifact",
     "name path if-no-files-found retention-days compression-level overwrite include-hidden-files archive",
     UploadArtifact, "path"},
    {"actions/upload-artifact/merge",
     "name pattern separate-directories retention-days compression-level delete-merged include-hidden-files",
     MergeArtifacts},
    {"actions/download-artifact",
     "name artifact-ids path pattern merge-multiple github-token repository run-id skip-decompress digest-mismatch",
     DownloadArtifact},
    {"actions/cache",
     "path key restore-keys upload-chunk-size enableCrossOsArchive fail-on-cache-miss lookup-only save-always",
     RestoreAndSaveCache, "path key"},
    {"actions/cache/restore", "path key restore-keys enableCrossOsArchive fail-on-cache-miss lookup-only", RestoreCache,
     "path key"},
    {"actions/cache/save", "path key upload-chunk-size enableCrossOsArchive", SaveCache, "path key"},
}};

int MajorVersion(const workflow::Uses& uses) {
  static const RE2 kVersion(R"((?:@v|#\s*(?:\S*[=@])?v?)(\d{1,3})\b)");
  std::string_view rest = std::string_view(uses.node->source->text).substr(uses.node->offset);
  int major = 0;
  return RE2::PartialMatch(std::string(TakeLine(rest)), kVersion, &major) ? major : INT_MAX;
}

std::vector<workflow::Diagnostic> FindUnknownInputs(const workflow::Step& step, const std::vector<std::string>& known) {
  std::vector<workflow::Diagnostic> unknown;
  for (const workflow::Entry& entry : EntriesOf(step.with)) {
    const std::string name = entry.key.text();
    const auto same = [&](const std::string& other) { return EqualsIgnoreCase(name, other); };
    if (name.starts_with("${{") || std::ranges::any_of(known, same)) continue;
    unknown.push_back(entry.key.Fault(fmt::format("the action has no input '{}'{}", name, DidYouMean(name, known))));
  }
  return unknown;
}

}  // namespace

Inputs::Inputs(const StepRun& run, expr::Value given)
    : step_(*run.step), given_(std::move(given)), major_(MajorVersion(step_.uses)) {}

std::string Inputs::Text(std::string_view name, std::string_view fallback) const {
  const std::string_view text = Trim(given_[name].text());
  return std::string(text.empty() ? fallback : text);
}

bool Inputs::Flag(std::string_view name, bool fallback) const {
  const std::string text = ToLower(Text(name));
  if (!text.empty() && text != "true" && text != "false")
    Refuse(name, fmt::format("must be true or false, not '{}'", text));
  return text.empty() ? fallback : text == "true";
}

int64_t Inputs::Number(std::string_view name, int64_t fallback) const {
  const std::optional<int64_t> number = ParseInteger(Text(name, std::to_string(fallback)));
  if (!number || *number < 0) Refuse(name, fmt::format("must be a whole number, not '{}'", Text(name)));
  return *number;
}

std::string Inputs::Required(std::string_view name) const {
  if (Text(name).empty()) Refuse(name, "must be given");
  return Text(name);
}

void Inputs::Refuse(std::string_view name, const std::string& why) const {
  const workflow::Node* place = Find(step_.with, name);
  (place != nullptr ? place : step_.uses.node)->Fail(fmt::format("'{}' of {} {}", name, step_.uses.repository, why));
}

const Builtin* FindBuiltin(const workflow::Uses& uses) {
  if (uses.kind != workflow::Uses::kRemote) return nullptr;
  const std::string name = ToLower(uses.path.empty() ? uses.repository : uses.repository + "/" + uses.path);
  const auto* found = std::ranges::find(kBuiltins, name, &Builtin::name);
  return found != kBuiltins.end() ? found : nullptr;
}

void RunBuiltin(const Builtin& builtin, StepRun& run, const expr::Value& with) {
  WarnOfUnknownInputs(run, SplitList(builtin.inputs, " "));
  builtin.run(run, Inputs(run, with));
}

void WarnOfUnknownInputs(const StepRun& run, const std::vector<std::string>& known) {
  for (const workflow::Diagnostic& unknown : FindUnknownInputs(*run.step, known)) run.Warn(unknown.Headline());
}

void LintBuiltinActions(const workflow::Workflow& workflow, workflow::Diagnostics& diagnostics) {
  for (const workflow::Job& job : workflow.jobs) {
    for (const workflow::Step& step : job.steps) {
      const Builtin* builtin = step.kind == workflow::Step::kUses ? FindBuiltin(step.uses) : nullptr;
      if (builtin == nullptr || !diagnostics.wants_warnings() || (step.with != nullptr && step.with->expression))
        continue;
      std::vector<workflow::Diagnostic> found = FindUnknownInputs(step, SplitList(builtin->inputs, " "));
      for (const std::string& name : SplitList(builtin->required, " ")) {
        if (found.empty() && Find(step.with, name) == nullptr)
          found.push_back(step.uses.node->Fault(fmt::format("the action needs the input '{}'", name)));
      }
      for (workflow::Diagnostic& warning : found) {
        warning.severity = workflow::Severity::kWarning;
        diagnostics.Add(std::move(warning));
      }
    }
  }
}

}  // namespace weft::runner
