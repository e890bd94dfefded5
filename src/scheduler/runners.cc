#include <algorithm>

#include "scheduler/machine.h"

namespace weft::scheduler {

void Machine::Dispatch() {
  for (RunState* run : dirty_runs_) {
    if (!std::exchange(run->to_rank, false)) continue;
    Rethink(*run, fleet_);
    for (Leg& leg : run->legs) {
      if (leg.stage == Stage::kReady) Requeue(leg);
    }
  }
  while (std::optional<Fleet::Match> match = fleet_.NextMatch(now_)) {
    Leg& leg = *match->leg;
    Runner& runner = *match->runner;
    leg.queued.unlink();
    leg.stage = Stage::kRunning;
    leg.session = runner.session;
    leg.token = runner.token;
    leg.preemptible = runner.offer.preemptible;
    leg.job.status = leg.node->scope->run->record.status = model::Status::kInProgress;
    leg.job.runner_name = runner.name;
    leg.job.gpus = match->hold.gpus;
    leg.job.started_at = now_;
    match->hold.expected_end = now_ + leg.estimate;
    fleet_.Occupy(runner, leg.job.id, std::move(match->hold));
    ArmDeadline(leg);
    Touch(leg);
    effects_.assignments.push_back(AssignmentFor(leg));
  }
}

void Machine::Lose(Runner& runner, const std::vector<JobId>& jobs, const std::string& reason) {
  // Marked first: otherwise one would cancel the rest by 'fail-fast', and hide what became of them.
  for (const JobId job : jobs) {
    Leg* leg = RunningOn(runner, job);
    if (leg == nullptr || leg->stopping) continue;
    leg->stopping = Stopping{Conclusion::kFailure, reason, now_};
    leg->preempted = leg->preemptible;
  }
  for (const JobId job : jobs) {
    JobFinished lost{.runner = runner.name, .job = job, .conclusion = Conclusion::kCancelled, .at = now_};
    On(lost);
  }
}

void Machine::LoseAll(Runner& runner, const std::string& reason) {
  std::vector<JobId> jobs;
  for (const auto& [job, hold] : runner.jobs) jobs.push_back(job);
  Lose(runner, jobs, reason);
}

Leg* Machine::RunningOn(const Runner& runner, JobId job) {
  const auto found = legs_.find(job);
  Leg* leg = found != legs_.end() ? found->second : nullptr;
  return leg != nullptr && leg->stage == Stage::kRunning && leg->job.runner_name == runner.name ? leg : nullptr;
}

void Machine::On(RunnerJoined& event) {
  Runner& runner = fleet_.Named(event.name);
  ExpectBack(runner, std::nullopt);
  const std::set<JobId> holding(event.holding.begin(), event.holding.end());
  fleet_.Detach(runner);
  static_cast<RunnerJoined&>(runner) = std::move(event);
  runner.online = true;
  fleet_.Attach(runner);
  std::vector<JobId> lost;
  for (const auto& [job, hold] : runner.jobs) {
    if (holding.contains(job)) continue;
    // The same process keeps a job until its end is acknowledged, so this one never reached it.
    if (Leg* leg = RunningOn(runner, job); leg != nullptr && leg->session == runner.session && !leg->stopping) {
      effects_.assignments.push_back(AssignmentFor(*leg));
    } else {
      lost.push_back(job);
    }
  }
  for (const JobId job : holding) {
    const Leg* leg = RunningOn(runner, job);
    if (leg == nullptr || leg->stopping) effects_.stops.push_back({runner.name, job, leg == nullptr});
    fleet_.Occupy(runner, job, {runner.hardware.gpus, true});  // if it was written off, it may have any of them
  }
  Lose(runner, lost, fmt::format("The runner '{}' was restarted while it ran this job.", runner.name));
}

void Machine::On(RunnerPaused& event) {
  Runner& runner = fleet_.Named(event.name);
  fleet_.Detach(runner);
  runner.pause = event.why;
  fleet_.Attach(runner);
}

void Machine::On(RunnerDrained& event) {
  Runner& runner = fleet_.Named(event.name);
  fleet_.Detach(runner);
  runner.drained = event.drained;
  fleet_.Attach(runner);
}

void Machine::On(RunnerLeft& event) {
  Runner& runner = fleet_.Named(event.name);
  fleet_.Detach(runner);
  runner.online = false;
  if (event.expelled) LoseAll(runner, fmt::format("The token of the runner '{}' was revoked.", runner.name));
  if (!runner.jobs.empty()) ExpectBack(runner, event.last_heard);
  ForgetIfGone(runner);
}

void Machine::On(RunnerGone& event) {
  Runner* runner = fleet_.Find(event.name);
  if (runner == nullptr) return;
  fleet_.Detach(*runner);
  ExpectBack(*runner, std::nullopt);
  LoseAll(*runner, fmt::format("The runner '{}' was lost: its allocation has ended.", runner->name));
  fleet_.Forget(*runner);
}

void Machine::ForgetIfGone(Runner& runner) {
  if (runner.disposable && !runner.online && !runner.drained && runner.jobs.empty()) fleet_.Forget(runner);
}

void Machine::On(JobFinished& event) {
  Runner* runner = fleet_.Find(event.runner);
  if (runner == nullptr || !fleet_.Vacate(*runner, event.job)) return;
  Leg* leg = RunningOn(*runner, event.job);
  if (leg == nullptr) {
    if (const auto retired = legs_.find(event.job); retired != legs_.end()) MarkStopped(*retired->second);
    return;
  }
  if (event.conclusion != Conclusion::kCancelled)
    runner->failures_in_a_row = event.conclusion == Conclusion::kSuccess ? 0 : runner->failures_in_a_row + 1;
  leg->outputs = std::move(event.outputs);
  const Time at = std::clamp(event.at, *leg->job.started_at, now_);
  // A machine that is being taken away signals the runner and its jobs alike, and they fail of that.
  if (event.conclusion == Conclusion::kFailure && leg->preemptible && runner->pause == model::kDraining &&
      !leg->stopping) {
    leg->preempted = true;
    event.reason = fmt::format("The runner '{}' was preempted while it ran this job.", runner->name);
  }
  // A job that ended by itself before the stop reached it keeps its own result.
  if (leg->stopping && event.conclusion == Conclusion::kCancelled) {
    return Finish(*leg, leg->stopping->conclusion, leg->stopping->reason, at);
  }
  Finish(*leg, event.conclusion, std::move(event.reason), at);
}

}  // namespace weft::scheduler
