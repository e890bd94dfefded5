#include "weft/scheduler/scheduler.h"

#include "scheduler/machine.h"

namespace weft::scheduler {

Scheduler::Scheduler(const Options& options) : machine_(std::make_unique<Machine>(options)) {}
Scheduler::~Scheduler() = default;

Effects Scheduler::Handle(Event event, Time now) { return machine_->Handle(std::move(event), now); }
std::optional<Time> Scheduler::NextDeadline() const { return machine_->NextDeadline(); }
bool Scheduler::HasRun(model::RunId run) const { return machine_->HasRun(run); }

bool Scheduler::MayJoin(const std::string& runner, const std::string& token) const {
  const auto known = machine_->fleet().runners().find(runner);
  return known == machine_->fleet().runners().end() || known->second.jobs.empty() || known->second.token == token;
}

std::string Scheduler::WhyWaiting(model::JobId job) const { return machine_->WhyWaiting(job); }

std::vector<model::Runner> Scheduler::Runners() const {
  std::vector<model::Runner> runners;
  for (const auto& [name, runner] : machine_->fleet().runners()) {
    runners.push_back({name, runner.labels, runner.slots, static_cast<int>(runner.jobs.size()),
                       runner.online ? "online" : "offline"});
  }
  return runners;
}

model::Origin CalledOrigin(const model::JobRecord& record) {
  return ParseJson(record.state).get<LegState>().callee.value().origin;
}

}  // namespace weft::scheduler
