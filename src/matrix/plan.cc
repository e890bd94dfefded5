#include "weft/matrix/plan.h"

#include "weft/base/text.h"
#include "weft/matrix/legs.h"
#include "weft/workflow/evaluate.h"

namespace weft::matrix {
namespace {

template <typename Compute>
auto IfKnown(bool knowable, Compute compute) -> std::optional<decltype(compute())> {
  try {
    if (knowable) return compute();
  } catch (const workflow::InvalidFile&) {  // the leg may be guarded by an `if`, so only a run can call this a fault
  }
  return std::nullopt;
}

std::vector<PlannedLeg> PlanLegs(const workflow::Job& job) {
  const std::vector<Combination> combinations = Combine(job, {});
  const bool name_known = workflow::ReadsOnly(job.name, {"matrix", "strategy"});
  const bool labels_known = !job.uses && workflow::ReadsOnly(job.runs_on, {"matrix", "strategy"});
  const bool fail_fast = TextOf(Find(job.strategy, "fail-fast")) != "false";
  const auto max_parallel = ParseInteger(TextOf(Find(job.strategy, "max-parallel"))).value_or(0);
  std::vector<PlannedLeg> legs;
  legs.reserve(combinations.size());
  expr::Context context;
  for (const Combination& combination : combinations) {
    context.values.Set("matrix", combination.values);
    context.values.Set("strategy",
                       StrategyContext(legs.size(), combinations.size(), fail_fast, static_cast<int>(max_parallel)));
    legs.push_back({IfKnown(name_known, [&] { return LegName(job, combination, context); }),
                    combination.values.is_null() ? expr::Object() : combination.values,
                    IfKnown(labels_known, [&] { return EvaluateRunsOn(job, context).labels; })});
  }
  return legs;
}

}  // namespace

std::vector<PlannedJob> Plan(const workflow::Workflow& workflow) {
  std::vector<PlannedJob> jobs;
  for (const workflow::Job& job : workflow.jobs) {
    PlannedJob& planned = jobs.emplace_back(PlannedJob{.id = job.id, .dynamic = IsDynamic(job)});
    for (const size_t need : job.needs) planned.needs.push_back(workflow.jobs[need].id);
    if (job.uses) planned.uses = job.uses->node->text();
    if (!planned.dynamic) planned.legs = PlanLegs(job);
  }
  return jobs;
}

}  // namespace weft::matrix
