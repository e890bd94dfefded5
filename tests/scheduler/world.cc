#include "scheduler/world.h"

#include <algorithm>

#include "weft/matrix/plan.h"

namespace weft::scheduler {

void Apply(JobChange& change, std::map<model::JobId, model::JobRecord>& records) {
  const model::JobRecord& record = change.Complete();
  if (change.whole) return void(records[record.job.id] = record);
  model::JobRecord& stored = records.at(record.job.id);
  model::CopyProgress(record.job, stored.job);
  stored.state = record.state;
}

model::RunId World::Submit(const std::string& text, const model::Selection& selection) {
  const auto id = static_cast<model::RunId>(specs_.size() + 1);
  const workflow::WorkflowPtr workflow = matrix::LoadWorkflow("ci.yml", "on: push\n" + text);
  specs_[id] = {
      .root = {workflow, {.repo = repo, .path = "ci.yml"}, {}, matrix::EvaluateConcurrency(workflow->concurrency, {})},
      .selection = selection,
      .policy = workflow::ReadPolicy("weft.yml", policy).jobs,
      .history = std::make_shared<const History>(history)};
  Handle(Submitted{{.id = id, .path = "ci.yml"}, specs_[id]});
  return id;
}

void World::Handle(Event event) {
  now += Duration(1);
  Effects effects = scheduler_->Handle(std::move(event), now);
  for (const RunRecord& record : effects.runs) runs[record.run.id] = record;
  for (JobChange& change : effects.jobs) Apply(change, jobs);
  for (const Assign& assign : effects.assignments) assigned[assign.job] = assign;
  Deliver(effects);
  for (const Fetch& request : effects.fetches) {
    hold_calls ? fetching.push_back(request) : Answer(request);
  }
}

void World::Deliver(const Effects& effects) {
  for (const Stop& stop : effects.stops) {
    if (machines[stop.runner].online) stops[stop.job] = stop;
  }
  for (const Assign& assign : effects.assignments) {
    if (!machines[assign.runner].online) continue;  // the message is lost
    machines[assign.runner].jobs.insert(assign.job);
    ++starts[assign.job];
  }
}

void World::Answer(const Fetch& request) {
  const std::string& path = request.frame->job->uses->path;
  workflow::WorkflowPtr& workflow = loaded_[path];
  if (!workflow)
    workflow =
        matrix::LoadWorkflow(path, (called.at(path).starts_with("on:") ? "" : "on: workflow_call\n") + called.at(path));
  Handle(Fetched{request.job, workflow, {.path = path, .digest = path}});
}

void World::Join(const std::string& name, std::vector<std::string> labels, int slots, model::Hardware hardware) {
  machines[name] = {{.name = name,
                     .session = FormatTime(now),
                     .labels = std::move(labels),
                     .slots = slots,
                     .hardware = std::move(hardware)}};
  Rejoin(name);
}

void World::Rejoin(const std::string& name) {
  Machine& machine = machines.at(name);
  machine.online = true;
  machine.hello.holding.assign(machine.jobs.begin(), machine.jobs.end());
  Handle(machine.hello);
}

void World::Leave(const std::string& name) {
  machines.at(name).online = false;
  Handle(RunnerLeft{name, now});
}

void World::Finish(model::JobId id, Conclusion conclusion, const expr::Object& outputs) {
  const std::string runner = assigned.at(id).runner;
  machines.at(runner).jobs.erase(id);
  Handle(JobFinished{runner, id, conclusion, "", outputs, now + Duration(1)});
}

void World::Finish(const std::string& name, Conclusion conclusion, const expr::Object& outputs) {
  Finish(Job(name).id, conclusion, outputs);
}

void World::Pass(Duration time) {
  now += time;
  if (scheduler_->NextDeadline().value_or(Time::max()) <= now) Handle(Tick{});
}

SavedRun World::Load(model::RunId id) {
  SavedRun saved{runs.at(id).run, specs_.at(id), runs.at(id).state, {}, loaded_};
  for (const auto& [job, record] : jobs) {
    if (record.job.run_id == id && record.latest) saved.jobs.push_back(record);
  }
  return saved;
}

void World::RunAgain(Rerun rerun) {
  if (!scheduler_->HasRun(rerun.run)) rerun.saved = Load(rerun.run);
  Handle(std::move(rerun));
}

void World::Restart() {
  options_.first_job_id = jobs.empty() ? 1 : jobs.rbegin()->first + 1;
  scheduler_ = std::make_unique<Scheduler>(options_);
  fetching.clear();
  for (auto& [name, machine] : machines) machine.online = false;
  Restored restored;
  for (const auto& [id, record] : runs) {
    if (!record.run.conclusion) restored.runs.push_back(Load(id));
  }
  Handle(std::move(restored));
}

const model::Job& World::Job(const std::string& name) const {
  const auto found =
      std::find_if(jobs.rbegin(), jobs.rend(), [&](const auto& entry) { return entry.second.job.name == name; });
  if (found == jobs.rend()) throw Error(Error::kNotFound, "no job is named '{}'", name);
  return found->second.job;
}

std::string World::States(model::RunId run) const {
  std::map<std::string, std::string> by_place;
  for (const auto& [id, record] : jobs) {
    const model::Job& job = record.job;
    if (job.run_id != run || !record.latest || record.call) continue;
    by_place[record.place] =
        fmt::format("{}={}", job.name, job.conclusion ? NameOf(*job.conclusion) : NameOf(job.status));
  }
  std::string text;
  for (const auto& [place, state] : by_place) text += (text.empty() ? "" : ", ") + state;
  return text;
}

}  // namespace weft::scheduler
