#include "scheduler/machine.h"

namespace weft::scheduler {
namespace {

// Most changes are a start or an end, and copy none of what is large.
void Describe(Leg& leg, JobChange& change) {
  const model::Job& from = leg.job;
  model::JobRecord& record = change.record;
  change.whole = std::exchange(leg.replanned, false);
  record.latest = leg.latest;
  record.call = leg.inner != nullptr;
  record.runner_token = leg.token;
  if (leg.inner != nullptr) leg.callee_state = *leg.inner;
  if (change.whole) {
    record.job = from;
    record.place = leg.place;
    change.add_state = [state = LegState(leg), plan = LegPlan(leg)](model::JobRecord& target) {
      target.state = DumpJson(state);
      target.plan = DumpJson(plan);
    };
    return;
  }
  model::CopyProgress(from, record.job);
  change.add_state = [state = LegState(leg)](model::JobRecord& target) { target.state = DumpJson(state); };
}

}  // namespace

const model::JobRecord& JobChange::Complete() {
  if (add_state) std::exchange(add_state, nullptr)(record);
  return record;
}

Effects Machine::Handle(Event event, Time now) {
  // A clock that is set back must not put a job's end before its start.
  now_ = std::max(now_, now);
  std::visit([this](auto& specific) { On(specific); }, event);
  Drain();
  Dispatch();
  EmitRecords();
  return std::exchange(effects_, {});
}

void Machine::Drain() {
  for (; !agenda_.empty(); agenda_.pop_front()) agenda_.front()();
}

void Machine::Touch(Leg& leg) {
  if (!std::exchange(leg.dirty, true)) dirty_legs_.push_back(&leg);
  Touch(*leg.node->scope->run);
}

void Machine::Touch(Scope& scope) {
  if (scope.caller != nullptr) return Touch(*scope.caller);
  scope.run->state.clear();
  Touch(*scope.run);
}

void Machine::Touch(RunState& run) {
  if (!std::exchange(run.dirty, true)) dirty_runs_.push_back(&run);
}

void Machine::EmitRecords() {
  effects_.jobs.resize(dirty_legs_.size());
  for (size_t i = 0; i < dirty_legs_.size(); ++i) {
    Leg& leg = *dirty_legs_[i];
    leg.dirty = false;
    if (leg.counted_in != nullptr) --*leg.counted_in;
    const bool shown = leg.latest && leg.inner == nullptr;
    leg.counted_in = shown ? &leg.node->scope->run->record.counts.For(leg.job) : nullptr;
    if (shown) ++*leg.counted_in;
    Describe(leg, effects_.jobs[i]);
  }
  dirty_legs_.clear();
  effects_.runs.reserve(dirty_runs_.size());
  for (RunState* run : dirty_runs_) {
    run->dirty = false;
    run->changed_since_forecast = true;
    if (run->state.empty()) run->state = DumpJson(static_cast<const ScopeState&>(*run->root));
    effects_.runs.push_back({run->record, run->state});
    if (run->record.status != model::Status::kCompleted) continue;
    for (const Leg& leg : run->legs) {
      if (leg.latest) legs_.erase(leg.job.id);
    }
    fleet_.Forget(*run);
    ended_.push_back(std::move(runs_.extract(run->record.id).mapped()));
  }
  dirty_runs_.clear();
  ended_.remove_if([this](const std::unique_ptr<RunState>& run) {
    if (!run->stopping.empty()) return false;
    for (const Leg& leg : run->legs) {
      if (const auto own = legs_.find(leg.job.id); own != legs_.end() && own->second == &leg) legs_.erase(own);
    }
    return true;
  });
}

}  // namespace weft::scheduler
