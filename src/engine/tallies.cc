#include "weft/engine/tallies.h"

namespace weft::engine {

void Histogram::Add(Duration duration) {
  for (size_t i = 0; i < kSeconds.size(); ++i) within[i] += duration <= std::chrono::seconds(kSeconds[i]) ? 1 : 0;
  ++count;
  sum += duration;
}

void Tallier::Count(const scheduler::Effects& effects) {
  for (const scheduler::Assign& assign : effects.assignments) started_.insert(assign.job);
  for (const scheduler::JobChange& change : effects.jobs) {
    const model::Job& job = change.record.job;
    if (!job.conclusion || started_.erase(job.id) == 0 || !job.started_at) continue;
    ++tallies_.jobs[*job.conclusion];
    tallies_.queued.Add(*job.started_at - job.ready_at.value_or(*job.started_at));
    tallies_.ran.Add(job.completed_at.value_or(*job.started_at) - *job.started_at);
  }
  for (const scheduler::RunRecord& record : effects.runs) {
    if (record.run.conclusion) ++tallies_.runs[*record.run.conclusion];
  }
}

}  // namespace weft::engine
