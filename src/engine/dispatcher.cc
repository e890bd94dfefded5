#include "engine/dispatcher.h"

#include <spdlog/spdlog.h>

#include "engine/assignment.h"
#include "engine/calls.h"
#include "engine/saved_runs.h"
#include "weft/base/text.h"

namespace weft::engine {

// One event's outcome. The writer's thread reads the records and fills `ridden`; the rest is the loop's.
struct Dispatcher::Batch {
  Rider rider;
  std::optional<model::RunId> ridden;
  scheduler::Effects effects;
  std::vector<std::pair<Sender, std::string>> orders;
};

Dispatcher::Dispatcher(net::Loop& loop, Engine& engine, bool standalone)
    : loop_(loop),
      engine_(engine),
      standalone_(standalone),
      scheduler_({.first_job_id = engine.store().Read().LastJobId() + 1,
                  .runner_timeout = engine.settings().runner_timeout,
                  .cancel_timeout = engine.settings().cancel_timeout,
                  .queue_timeout = engine.settings().queue_timeout,
                  .ageing = engine.settings().ageing,
                  .pools = engine.settings().pools,
                  .skip_unserved = standalone}),
      last_run_id_(engine.store().Read().LastRunId()),
      timer_(loop) {}

void Dispatcher::Restore() {
  scheduler::Restored restored;
  std::vector<scheduler::CancelRun> orphans;
  SavedRuns saved(engine_.store().Read());
  for (const model::RunId id : engine_.store().Read().UnfinishedRuns()) {
    try {
      scheduler::SavedRun run = saved.Load(id);
      // What the backup knows as queued may have run since.
      if (engine_.keys().instance_is_new() && !engine_.options().only_reads) {
        orphans.push_back({id, "The daemon was restored from a backup that was made during this run.", true});
      } else if (run.spec.transient) {
        orphans.push_back({id, "The process that ran it was stopped.", true});
      } else if (standalone_) {
        continue;
      }
      restored.runs.push_back(std::move(run));
    } catch (const Error& error) {
      if (error.kind() == Error::kSystem || error.kind() == Error::kFull) throw;
      if (!standalone_) Abandon(id, error.what());
    }
  }
  for (const std::string& name : engine_.store().Read().DrainedRunners()) Handle(scheduler::RunnerDrained{name});
  if (!restored.runs.empty()) Handle(std::move(restored));
  for (const scheduler::CancelRun& cancel : orphans) Handle(cancel);
}

// A workflow that was read once may be past a limit that has been lowered since.
void Dispatcher::Abandon(model::RunId run, const std::string& cause) {
  const std::string reason = fmt::format("The daemon could not take this run up after a restart: {}", cause);
  spdlog::error("run {}: {}", run, reason);
  Handle(std::nullopt, {[=, this, now = Now()](store::Writer& writer) {
           writer.AbandonRun(run, reason, now);
           AddNotices(writer, writer.Run(run));
           return run;
         }});
}

void Dispatcher::Handle(std::optional<scheduler::Event> event, Rider rider) {
  const auto batch = std::make_shared<Batch>(Batch{std::move(rider)});
  if (const Duration leap = TimeSkipped() - time_skipped_; leap > std::chrono::seconds(1)) {
    time_skipped_ += leap;
    armed_for_.reset();
    Handle(scheduler::ClockLeapt{leap});
  }
  if (event) batch->effects = scheduler_.Handle(std::move(*event), Now());
  for (scheduler::Fetch& request : batch->effects.fetches) FetchElsewhere(std::move(request));
  for (const auto& [run, cause] : batch->effects.unreadable) Abandon(run, cause);
  ArmTimer();
  tallier_.Count(batch->effects);
  engine_.store().Write(
      [this, &records = *batch](store::Writer& writer) {
        if (records.rider.change) records.ridden = records.rider.change(writer);
        for (const scheduler::RunRecord& record : records.effects.runs) {
          writer.UpdateRun(record.run, record.state);
          AddNotices(writer, record.run);
        }
        for (scheduler::JobChange& change : records.effects.jobs)
          change.whole ? writer.PutJob(change.Complete()) : writer.MoveJob(change.Complete());
      },
      [this, batch] { loop_.PostBehind([this, batch] { Release(*batch); }); });
  PrepareOrders(*batch);  // while the disk works
}

void Dispatcher::AddNotices(store::Writer& writer, const model::Run& run) const {
  for (const Webhook& hook : engine_.settings().webhooks) {
    if (!hook.Wants(run)) continue;
    const std::string key = fmt::format("{}-{}-{}", engine_.keys().instance(), run.id, writer.Revision(run.id));
    writer.AddLetter({.repo = hook.Id(), .tray = store::Tray::kNotice, .key = key, .body = DumpJson(run)});
  }
}

void Dispatcher::FetchElsewhere(scheduler::Fetch request) {
  fetchers_.Post([this, request = std::move(request)] {
    loop_.Post([this, answer = FetchCall(request, engine_.sources())]() mutable {
      Rider keep_text;
      if (answer.workflow) {
        keep_text.change = [called = answer](store::Writer& writer) {
          writer.AddWorkflowText(called.origin.digest, called.workflow->source().text);
          return std::nullopt;
        };
      }
      Handle(std::move(answer), std::move(keep_text));
    });
  });
}

void Dispatcher::PrepareOrders(Batch& batch) {
  for (const scheduler::Assign& assign : std::exchange(batch.effects.assignments, {})) {
    try {
      protocol::Assignment assignment = MakeAssignment(assign, engine_.variables(), engine_.keys());
      assignment.token = engine_.keys().JobToken(assign.run, {assign.job});
      assignment.certificate = certificate;
      std::string bytes = protocol::Encode(std::move(assignment));
      if (bytes.size() > net::kMaxMessageBytes) {
        throw Error(Error::kTooLarge,
                    "The job's workflow and the outputs that it needs are together past the limit of {}.",
                    FormatBytes(net::kMaxMessageBytes));
      }
      batch.orders.emplace_back(find_sender(assign.runner), std::move(bytes));
    } catch (const std::exception& error) {
      loop_.Post([this, failure = scheduler::JobFinished{
                            assign.runner, assign.job, model::Conclusion::kFailure, error.what(), {}, Now()}] {
        Handle(failure);
      });
    }
  }
  for (const scheduler::Stop& stop : batch.effects.stops) {
    batch.orders.emplace_back(find_sender(stop.runner), protocol::Encode(protocol::Stop{stop.job, stop.force}));
  }
}

void Dispatcher::Release(Batch& batch) {
  for (auto& [send, bytes] : batch.orders) send(std::move(bytes));
  for (const auto& [run, state] : batch.effects.runs) {
    if (run.conclusion) spdlog::info("run {} ended: {}", run.id, NameOf(*run.conclusion));
    if (on_change) on_change(run.id, run.conclusion.has_value());
    if (batch.ridden == run.id) batch.ridden.reset();
  }
  if (on_change && batch.ridden) on_change(*batch.ridden, false);
  if (batch.rider.committed) batch.rider.committed();
}

// A deadline that has moved away is left to fire for nothing, which is cheaper than moving the timer for each job.
void Dispatcher::ArmTimer() {
  const std::optional<Time> next = scheduler_.NextDeadline();
  if (!next || (armed_for_ && *armed_for_ <= *next)) return;
  armed_for_ = next;
  timer_.Start(std::max(*next - Now(), Duration(1)), [this] {
    armed_for_.reset();
    Handle(scheduler::Tick{});
  });
}

void Dispatcher::Submit(Draft draft, const std::string& idempotency_key, std::function<void(model::RunId)> stored) {
  const std::pair workflow(draft.run.repo.value_or(""), draft.run.path);
  int number = 0;
  {
    const store::Reader reader = engine_.store().Read();
    const auto unsaved = unsaved_keys_.find(idempotency_key);
    if (const auto first = unsaved != unsaved_keys_.end() ? unsaved->second : reader.RunWithKey(idempotency_key)) {
      return Handle(std::nullopt, {.committed = [stored, first] { stored(*first); }});
    }
    number = 1 + (unsaved_numbers_.contains(workflow) ? unsaved_numbers_[workflow]
                                                      : reader.LastRunNumber(draft.run.repo, draft.run.path));
  }
  draft.spec.transient = standalone_;
  scheduler::Submitted event = NumberRun(std::move(draft), last_run_id_ + 1, number);
  const model::RunId id = ++last_run_id_;
  unsaved_numbers_[workflow] = number;
  if (!idempotency_key.empty()) unsaved_keys_[idempotency_key] = id;
  spdlog::info("run {} submitted: {}", id, event.run.path);
  Rider rider{[this, event, idempotency_key](store::Writer& writer) {
                const scheduler::Instance& root = event.spec.root;
                writer.AddRun(event.run, DumpJson(event.spec), idempotency_key);
                root.workflow ? writer.AddWorkflowText(root.origin.digest, root.workflow->source().text)
                              : writer.UpdateRun(event.run, "");
                AddNotices(writer, event.run);
                return event.run.id;
              },
              [=, this] {
                unsaved_keys_.erase(idempotency_key);
                if (unsaved_numbers_[workflow] == number) unsaved_numbers_.erase(workflow);
                stored(id);
              }};
  const bool refused = event.run.conclusion.has_value();
  Handle(refused ? std::nullopt : std::optional<scheduler::Event>(std::move(event)), std::move(rider));
}

}  // namespace weft::engine
