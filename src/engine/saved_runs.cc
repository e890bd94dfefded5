#include "engine/saved_runs.h"

#include "weft/base/files.h"
#include "weft/matrix/plan.h"
#include "weft/scheduler/scheduler.h"

namespace weft::engine {

workflow::WorkflowPtr SavedRuns::WorkflowOf(const model::Origin& origin) {
  const std::string name = Path(origin.path).filename();
  workflow::WorkflowPtr& workflow = parsed_[origin.digest + name];
  if (!workflow) workflow = matrix::LoadWorkflow(name, reader_.WorkflowText(origin.digest));
  return workflow;
}

scheduler::SavedRun SavedRuns::Load(model::RunId id) {
  store::RunInternals internals = reader_.Internals(id);
  scheduler::SavedRun saved{reader_.Run(id), ParseJson(internals.spec), std::move(internals.state),
                            reader_.JobRecords(id)};
  saved.spec.root.workflow = WorkflowOf(saved.spec.root.origin);
  for (const model::JobRecord& record : saved.jobs) {
    if (const auto origin = scheduler::CalledOrigin(record)) saved.workflows[origin->digest] = WorkflowOf(*origin);
  }
  auto& history = histories_[{saved.run.repo, saved.run.path}];
  if (!history) history = std::make_shared<const scheduler::History>(reader_.Samples(saved.run.repo, saved.run.path));
  saved.spec.history = history;
  return saved;
}

}  // namespace weft::engine
