#include "weft/simulation/recording.h"

#include <algorithm>
#include <set>

#include "simulation/player.h"
#include "weft/base/text.h"

namespace weft::simulation {
namespace {

int MostAtOnce(const std::vector<const model::Job*>& jobs) {
  std::vector<std::pair<Time, int>> changes;  // an end sorts before a start at the same time
  for (const model::Job* job : jobs) changes.insert(changes.end(), {{*job->started_at, 1}, {*job->completed_at, -1}});
  std::ranges::sort(changes);
  int running = 0, most = 1;
  for (const auto& [time, change] : changes) most = std::max(most, running += change);
  return most;
}

// Runners that were asked for the same labels make one pool.
std::vector<Pool> PoolsOf(const std::map<std::string, std::vector<const model::Job*>>& by_runner,
                          const std::map<std::string, int>& known_slots) {
  std::map<std::set<std::string>, int> slots;
  for (const auto& [name, jobs] : by_runner) {
    std::set<std::string> labels;
    for (const model::Job* job : jobs)
      std::ranges::transform(job->labels, std::inserter(labels, labels.end()), ToLower);
    slots[labels] += std::max(MostAtOnce(jobs), known_slots.contains(name) ? known_slots.at(name) : 0);
  }
  std::vector<Pool> pools;
  pools.reserve(slots.size());
  for (const auto& [labels, count] : slots) pools.push_back({{labels.begin(), labels.end()}, count});
  return pools;
}

}  // namespace

bool Recording::IsNamedBy(const workflow::PolicyRule& rule) const {
  const auto names = [&](const workflow::Workflow& workflow, const Path& file) {
    return std::ranges::any_of(workflow.jobs, [&](const workflow::Job& job) {
      return workflow::NamesJob(rule.pattern, file.filename(), job.id);
    });
  };
  return names(*spec.root.workflow, spec.root.origin.path) || std::ranges::any_of(callees, [&](const auto& callee) {
           return names(*callee.second.workflow, callee.second.origin.path);
         });
}

Recording RecordRun(const scheduler::SavedRun& saved, const std::vector<model::Runner>& runners) {
  Recording recording{saved.spec, saved.run.path};
  std::map<std::string, std::vector<const model::Job*>> by_runner;
  for (const model::JobRecord& record : saved.jobs) {
    const model::Job& job = record.job;
    if (const auto origin = scheduler::CalledOrigin(record))
      recording.callees[job.identity] = {saved.workflows.at(origin->digest), *origin};
    const bool ran = job.started_at && job.completed_at;
    RecordedJob& recorded = recording.jobs[job.identity] = {job.name,
                                                            job.labels,
                                                            expr::FromJson(job.matrix),
                                                            {},
                                                            model::IsFailure(job.conclusion),
                                                            scheduler::OutputsOf(record)};
    if (ran && job.conclusion != model::Conclusion::kCancelled) recorded.duration = *job.completed_at - *job.started_at;
    if (ran) by_runner[*job.runner_name].push_back(&job);
  }
  // Where jobs ask for more than a slot, it was that and not the slots that set how many ran at once.
  const bool by_slots = std::ranges::none_of(saved.spec.policy, [&](const workflow::PolicyRule& rule) {
    return (rule.policy.gpus > 1 || rule.policy.cpus || rule.policy.memory_bytes) && recording.IsNamedBy(rule);
  });
  std::map<std::string, int> known_slots;
  for (const model::Runner& runner : runners)
    known_slots[runner.name] =
        by_slots && (runner.gpus.empty() || std::ssize(runner.gpus) >= runner.slots) ? runner.slots : 0;
  recording.pools = PoolsOf(by_runner, known_slots);
  return recording;
}

Recording RecordFile(const workflow::WorkflowPtr& workflow, const std::string& file_name,
                     const std::map<std::string, Duration>& times) {
  Recording recording{
      {.root = {workflow, {.path = file_name}, expr::Object()}, .github = expr::Object{{"event_name", "push"}}},
      file_name};
  const auto time_of = [&](const model::Job& job) {
    if (times.contains(job.name)) return times.at(job.name);
    std::vector<std::string> names;
    names.reserve(times.size());
    for (const auto& [name, time] : times) names.push_back(name);
    throw Error(Error::kNotFound, "there is no time for '{}'{}", job.name, DidYouMean(job.name, names));
  };
  std::map<std::set<std::string>, int> legs;
  for (const auto& [job, pool] : Play(recording, {{{"*", "arm64"}, 1 << 20}}, time_of)) {
    if (model::IsFailure(job.conclusion))
      throw Error(Error::kInvalid, "'{}' takes a recorded run to simulate: {}", job.name, job.reason);
    if (!job.started_at) continue;
    recording.jobs[job.identity] = {job.name, job.labels, expr::FromJson(job.matrix), time_of(job)};
    std::set<std::string> labels;
    std::ranges::transform(job.labels, std::inserter(labels, labels.end()), ToLower);
    ++legs[labels];
  }
  for (const auto& [labels, count] : legs) recording.pools.push_back({{labels.begin(), labels.end()}, count});
  return recording;
}

}  // namespace weft::simulation
