#include <algorithm>

#include "history/catalogue.h"
#include "weft/history/import.h"
#include "weft/simulation/simulation.h"

namespace weft::history {

simulation::Recording RecordImportedRun(engine::Engine& engine, const model::Run& run) {
  const auto refusal = [&](const std::string& why) {
    return Error(Error::kConflict, "run {} was imported, and cannot be simulated: {}", run.id, why);
  };
  const auto known = Catalogue(engine.sources().Open(*run.repo, {*run.repo})).WorkflowOf(run, {});
  if (!known->root.workflow) throw refusal(fmt::format("the repository has no workflow '{}'", run.path));
  scheduler::SavedRun saved{run, {.root = known->root, .github = expr::Object{{"event_name", run.event}}}};
  saved.jobs = engine.store().Read().JobRecords(run.id);
  std::erase_if(saved.jobs, [](const model::JobRecord& record) { return !record.job.started_at; });
  std::vector<std::string>& selected = saved.spec.selection.jobs;
  for (model::JobRecord& record : saved.jobs) {
    model::Job& job = record.job;
    const auto legs = known->by_name.find(job.name);
    if (legs == known->by_name.end() || std::ranges::count(legs->second, job.identity, &KnownLeg::identity) == 0)
      throw refusal(fmt::format("'{}' is no leg that {} gives without running", job.name, run.path));
    job.runner_name = DumpJson(job.labels);  // hosted runners each take one job, and say nothing of a pool's size
    const std::string below = job.identity.substr(run.path.size() + 1);
    const std::string id = below.substr(0, below.find_first_of("[/#"));
    if (std::ranges::count(selected, id) == 0) selected.push_back(id);
  }
  simulation::Recording recording = simulation::RecordRun(saved);
  recording.callees = known->callees;
  int played = 0;
  for (const simulation::PoolUse& pool : simulation::Simulate(recording, {}).pools) played += pool.jobs;
  if (run.conclusion == model::Conclusion::kSuccess && played != std::ssize(saved.jobs))
    throw refusal(fmt::format("{} jobs ran, and {} gives {}", saved.jobs.size(), run.path, played));
  return recording;
}

}  // namespace weft::history
