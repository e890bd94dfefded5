#include <algorithm>

#include "matrix/rules.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/matrix/plan.h"
#include "weft/workflow/evaluate.h"

namespace weft::matrix {
namespace {

using workflow::Diagnostics;

// What the file alone tells of a matrix: a part that reads a context counts as one unknown value.
expr::Value FixedPart(const workflow::Node& matrix) {
  if (workflow::ReadsOnly(&matrix, {})) return workflow::Evaluate(&matrix, {});
  expr::Object fixed;
  for (const auto& [key, value] : matrix.entries) {
    if (key.text().starts_with("${{")) return {};
    if (workflow::ReadsOnly(&value, {})) {
      fixed.Set(key.text(), workflow::Evaluate(&value, {}));
    } else if (key.text() != "exclude") {
      fixed.Set(key.text(), expr::Array{expr::Object{{"unknown", true}}});
    }
  }
  return matrix.entries.empty() ? expr::Value() : fixed;
}

void CheckMatrices(const workflow::Workflow& workflow, Diagnostics& diagnostics) {
  size_t legs = 0;
  for (const workflow::Job& job : workflow.jobs) {
    const workflow::Node* node = Find(job.strategy, "matrix");
    if (node == nullptr || node->faulty) continue;
    try {
      if (const expr::Value fixed = FixedPart(*node); !fixed.is_null()) legs += CheckMatrix(fixed, *node, diagnostics);
    } catch (const workflow::InvalidFile& fault) {
      for (const workflow::Diagnostic& diagnostic : fault.diagnostics()) diagnostics.Add(diagnostic);
    }
    const size_t most = CurrentLimits().legs;
    if (legs <= most) continue;
    return diagnostics.Add(
        node->Fault(fmt::format("with this matrix the file passes the limit of {} legs ('max_legs')", most)));
  }
}

// Every key that any leg has, and below each the keys of its object values. A list is `open`: it may hold anything.
struct KnownKeys {
  std::map<std::string, KnownKeys> below;
  std::vector<std::string> names;
  bool open = false;

  void Add(const expr::Value& value) {
    open = open || value.kind() == expr::Value::kArray;
    for (const auto& [key, member] : value.members()) AddKey(key).Add(member);
  }

  KnownKeys& AddKey(const std::string& key) {
    const auto [place, added] = below.try_emplace(ToLower(key));
    if (added) names.push_back(key);
    return place->second;
  }
};

void WarnOfMissingKeys(const workflow::Job& job, Diagnostics& diagnostics) {
  const workflow::Node* node = MatrixSource(job);
  if (job.strategy != nullptr && (job.strategy->faulty || node == job.strategy || IsDynamic(job))) return;
  KnownKeys known;
  const expr::Value matrix = workflow::Evaluate(node, {});
  for (const auto& [key, values] : matrix.members()) {
    if (key == "exclude") continue;
    for (const expr::Value& value : values.items()) (IsAxis(key) ? known.AddKey(key) : known).Add(value);
  }
  workflow::ForEachReference(job.node, [&](const workflow::Node& place, const expr::Reference& reference) {
    const std::vector<std::string>& path = reference.path;
    if (!EqualsIgnoreCase(path[0], "matrix") || !diagnostics.wants_warnings()) return;
    const KnownKeys* level = &known;
    for (auto part = path.begin() + 1; part != path.end() && *part != "*" && !level->open; ++part) {
      if (const auto found = level->below.find(ToLower(*part)); found != level->below.end()) {
        level = &found->second;
        continue;
      }
      const std::string advice = node == nullptr ? "; this job has no matrix" : DidYouMean(*part, level->names);
      return diagnostics.Add(place.Warning(
          fmt::format("no leg has {}, so it is always empty{}", fmt::join(path.begin(), part + 1, "."), advice),
          reference.offset));
    }
  });
}

}  // namespace

workflow::WorkflowPtr LoadWorkflow(std::string name, std::string_view bytes) {
  Diagnostics diagnostics;
  workflow::WorkflowPtr workflow = workflow::ReadWorkflow(std::move(name), bytes, diagnostics);
  CheckMatrices(*workflow, diagnostics);
  diagnostics.ThrowIfErrors();
  return workflow;
}

workflow::WorkflowPtr CheckWorkflow(std::string name, std::string_view bytes, Diagnostics& diagnostics) {
  workflow::WorkflowPtr workflow = workflow::ReadWorkflow(std::move(name), bytes, diagnostics);
  CheckMatrices(*workflow, diagnostics);
  workflow::Lint(*workflow, diagnostics);
  for (const workflow::Job& job : workflow->jobs) {
    try {
      WarnOfMissingKeys(job, diagnostics);
    } catch (const workflow::InvalidFile&) {  // CheckMatrices has reported it
    }
  }
  return workflow;
}

}  // namespace weft::matrix
