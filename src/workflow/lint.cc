#include <algorithm>
#include <unordered_set>

#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"
#include "weft/workflow/workflow.h"

namespace weft::workflow {
namespace {

bool IsAmong(std::string_view word, const std::vector<std::string>& words) {
  return std::ranges::any_of(words, [&](const std::string& other) { return EqualsIgnoreCase(word, other); });
}

// Text that whoever opens an issue, a pull request or a branch can choose freely.
bool IsStrangersText(const std::vector<std::string>& path) {
  static const std::vector<std::string> kFreeText =
      SplitList("title body message page_name email head_branch display_title", " ");
  static const std::vector<std::string> kFreeEnds =
      SplitList("head.ref head.label author.name committer.name repo.default_branch", " ");
  if (!EqualsIgnoreCase(path[0], "github") || path.size() < 2) return false;
  if (EqualsIgnoreCase(path[1], "head_ref")) return true;
  if (!EqualsIgnoreCase(path[1], "event") || path.size() < 4 || EqualsIgnoreCase(path[2], "inputs")) return false;
  return IsAmong(path.back(), kFreeText) || IsAmong(path[path.size() - 2] + "." + path.back(), kFreeEnds);
}

struct KnownNames {
  std::vector<std::string> spellings;
  std::unordered_set<std::string> lower_case;

  void Add(const std::string& name) {
    if (lower_case.insert(ToLower(name)).second) spellings.push_back(name);
  }
};

class JobLinter {
 public:
  JobLinter(const Workflow& workflow, const Job& job, const KnownNames& inputs, Diagnostics& diagnostics)
      : workflow_(workflow), job_(job), inputs_(inputs), diagnostics_(diagnostics) {}

  void Run() {
    CheckCondition(job_.condition);
    for (const size_t need : job_.needs) needs_.Add(workflow_.jobs[need].id);
    CheckSteps(job_.steps);
    ForEachReference(job_.node, [&](const Node& node, const expr::Reference& reference) {
      CheckName(node, reference, "needs", needs_, "this job does not need");
      CheckName(node, reference, "steps", step_ids_, "this job has no step with the id");
      CheckName(node, reference, "inputs", inputs_, "this workflow has no input");
    });
  }

 private:
  void CheckCondition(const Node* condition) {
    if (condition == nullptr || !condition->expression || condition->expression->AsLone() != nullptr) return;
    if (!diagnostics_.wants_warnings()) return;
    const std::string text = condition->text();
    const std::string_view trimmed = Trim(text);
    const bool only_space =
        condition->expression->parts().size() == 1 && trimmed.starts_with("${{") && trimmed.ends_with("}}");
    diagnostics_.Add(condition->Warning(
        only_space
            ? "this 'if' is always true: the line break or space beside ${{ }} makes it a string; drop the ${{ }}"
            : "this 'if' is always true: text outside ${{ }} makes it a string; put all of it in one ${{ }}"));
  }

  void CheckSteps(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      if (!step.id.empty()) step_ids_.Add(step.id);
      CheckCondition(step.condition);
      CheckSteps(step.parallel);
      const bool runs_script = EqualsIgnoreCase(step.uses.repository, "actions/github-script");
      ForEachReference(runs_script ? Find(step.with, "script") : step.run,
                       [&](const Node& node, const expr::Reference& reference) { CheckPasting(node, reference); });
    }
  }

  void CheckPasting(const Node& node, const expr::Reference& reference) {
    if (!reference.reaches_result || !IsStrangersText(reference.path) || !diagnostics_.wants_warnings()) return;
    diagnostics_.Add(node.Warning(
        fmt::format("anyone can choose the text of {}, and here it becomes code; pass it in 'env' and read \"${}\"",
                    fmt::join(reference.path, "."), ToUpper(reference.path.back())),
        reference.offset));
  }

  void CheckName(const Node& node, const expr::Reference& reference, std::string_view context, const KnownNames& known,
                 std::string_view complaint) {
    const std::vector<std::string>& path = reference.path;
    if (path.size() < 2 || !EqualsIgnoreCase(path[0], context) || path[1] == "*") return;
    if (!diagnostics_.wants_warnings() || known.lower_case.contains(ToLower(path[1]))) return;
    diagnostics_.Add(node.Warning(fmt::format("{}.{} is always empty: {} '{}'{}", context, path[1], complaint, path[1],
                                              DidYouMean(path[1], known.spellings)),
                                  reference.offset));
  }

  const Workflow& workflow_;
  const Job& job_;
  const KnownNames& inputs_;
  Diagnostics& diagnostics_;
  KnownNames needs_, step_ids_;
};

}  // namespace

void Lint(const Workflow& workflow, Diagnostics& diagnostics) {
  KnownNames inputs;
  for (const Node* trigger : {workflow.dispatch, workflow.call}) {
    for (const Entry& input : EntriesOf(Find(trigger, "inputs"))) inputs.Add(input.key.text());
  }
  for (const Job& job : workflow.jobs) {
    if (!diagnostics.wants_warnings()) return;
    JobLinter(workflow, job, inputs, diagnostics).Run();
    for (Diagnostic& warning : FindUnhonouredKeys(workflow, job)) diagnostics.Add(std::move(warning));
  }
}

std::vector<Diagnostic> FindUnhonouredKeys(const Workflow& workflow, const Job& job) {
  std::vector<Diagnostic> warnings;
  if (const Node* token = Find(PermissionsOf(workflow, job), "id-token"); TextOf(token) == "write") {
    warnings.push_back(token->Warning("Weft issues no OIDC tokens: a step that asks for one under 'id-token' fails"));
  }
  if (job.environment != nullptr) {
    warnings.push_back(job.environment->Warning(
        "'environment' picks this job's secrets and variables, but Weft waits for no approval or protection rule"));
  }
  if (const Node* snapshot = job.node->Find("snapshot")) {
    warnings.push_back(snapshot->Warning("Weft makes no machine images: 'snapshot' has no effect"));
  }
  return warnings;
}

}  // namespace weft::workflow
