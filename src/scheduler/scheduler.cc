#include "weft/scheduler/scheduler.h"

#include "scheduler/machine.h"
#include "weft/base/text.h"

namespace weft::scheduler {

Scheduler::Scheduler(const Options& options) : machine_(std::make_unique<Machine>(options)) {}
Scheduler::~Scheduler() = default;

Effects Scheduler::Handle(Event event, Time now) { return machine_->Handle(std::move(event), now); }
std::optional<Time> Scheduler::NextDeadline() const { return machine_->NextDeadline(); }
bool Scheduler::HasRun(model::RunId run) const { return machine_->HasRun(run); }

bool Scheduler::HasJobsOn(const std::string& runner) const {
  const auto known = machine_->fleet().runners().find(runner);
  return known != machine_->fleet().runners().end() && !known->second.jobs.empty();
}

bool Scheduler::MayJoin(const std::string& runner, const std::string& token) const {
  return !HasJobsOn(runner) || machine_->fleet().runners().at(runner).token == token;
}

std::string Scheduler::WhyWaiting(model::JobId job) const { return machine_->WhyWaiting(job); }

std::optional<Time> Scheduler::ExpectedEndOfJob(model::JobId job, Time now) {
  return machine_->ExpectedEndOfJob(job, now);
}
std::optional<Time> Scheduler::ExpectedEndOfRun(model::RunId run, Time now) {
  return machine_->ExpectedEndOfRun(run, now);
}

std::vector<model::Runner> Scheduler::Runners() const {
  std::vector<model::Runner> runners;
  for (const auto& [name, runner] : machine_->fleet().runners()) {
    std::vector<std::string> labels = runner.labels;
    for (const std::string& label : runner.offer.labels) {  // those of its pools
      if (std::ranges::none_of(labels, [&](const std::string& own) { return EqualsIgnoreCase(own, label); }))
        labels.push_back(label);
    }
    runners.push_back({name, std::move(labels), runner.slots, static_cast<int>(runner.jobs.size()),
                       runner.online ? "online" : "offline", runner.online || runner.drained ? runner.WhyPaused() : "",
                       runner.hardware.gpus, runner.hardware.cpus, runner.hardware.memory_bytes});
  }
  return runners;
}

std::vector<Shortage> Scheduler::Shortages() const { return machine_->fleet().Shortages(); }
void Scheduler::SetPoolNews(const std::string& pool, std::string news) { machine_->SetPoolNews(pool, std::move(news)); }

model::JobId Scheduler::ReserveJobIds(int64_t count) { return machine_->ReserveJobIds(count); }

std::optional<model::Origin> CalledOrigin(const model::JobRecord& record) {
  const auto callee = record.job.labels.empty() ? ParseJson(record.plan).get<LegPlan>().callee : nullptr;
  return callee ? std::optional(callee->origin) : std::nullopt;
}

expr::Value OutputsOf(const model::JobRecord& record) { return ParseJson(record.state).get<LegState>().outputs; }

Assign AssignmentOf(SavedRun saved, model::JobId job) { return Machine({}).AssignmentOf(saved, job); }

}  // namespace weft::scheduler
