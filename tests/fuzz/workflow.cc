// The input is read as a workflow and as an action.yml.
#include "fuzz/fuzz.h"
#include "weft/base/limits.h"
#include "weft/matrix/expansion.h"
#include "weft/matrix/plan.h"
#include "weft/workflow/action.h"

namespace weft::fuzz {
namespace {

void CheckAndPlan(std::string_view input) {
  workflow::Diagnostics diagnostics;
  const workflow::WorkflowPtr workflow = matrix::CheckWorkflow("ci.yml", input, diagnostics);
  for (const workflow::Diagnostic& diagnostic : diagnostics.Sorted()) diagnostic.Render({});
  if (diagnostics.error_count() > 0) return;
  MayRefuse([&] { DumpJson(matrix::Plan(*workflow)); });
  matrix::Allowance allowance;
  for (const workflow::Job& job : workflow->jobs) MayRefuse([&] { DumpJson(matrix::Expand(job, {}, allowance)); });
}

}  // namespace

void Try(std::string_view input) {
  // Work that is merely near the usual limits would pass for a hang under the sanitizers.
  SetLimits({.yaml_values = 5000, .value_bytes = 64 << 10, .legs = 200});
  MayRefuse([&] { CheckAndPlan(input); });
  MayRefuse([&] { workflow::ReadAction("action.yml", input); });
}

}  // namespace weft::fuzz
