#include "weft/engine/engine.h"

#include "engine/dispatcher.h"
#include "engine/runner_links.h"
#include "engine/saved_runs.h"

namespace weft::engine {
namespace {

// Hands the scheduler an event from another thread, and waits until what it did is on disk.
void HandleAndWait(Dispatcher& dispatcher, const std::function<std::optional<scheduler::Event>()>& make_event) {
  dispatcher.Await<void>([&](const auto& promise) {
    dispatcher.Handle(make_event(), {.committed = [promise] { promise->set_value(); }});
  });
}

}  // namespace

Engine::Engine(net::Loop& loop, Options options)
    : options_(std::move(options)),
      store_(options_.data),
      keys_(store_.folder()),
      sources_(store_, keys_, options_.settings),
      variables_(store_, keys_, options_.variables),
      artifacts_(store_),
      caches_(store_, options_.settings),
      dispatcher_(std::make_unique<Dispatcher>(loop, *this, options_.standalone)),
      links_(std::make_unique<RunnerLinks>(loop, *dispatcher_, options_.settings.runner_timeout)) {
  dispatcher_->Restore();
}

Engine::~Engine() = default;

model::RunId Engine::Submit(const Submission& submission) {
  // Before anything can fail: a repeat has its answer even if the remote has gone since.
  if (!submission.idempotency_key.empty()) {
    if (const auto first = store_.Read().RunWithKey(submission.idempotency_key)) return *first;
  }
  store_.CheckWritable();
  Draft draft = PrepareRun(submission, settings(), sources_, variables_);
  return dispatcher_->Await<model::RunId>([&](const auto& promise) {
    dispatcher_->Submit(std::move(draft), submission.idempotency_key,
                        [promise](model::RunId id) { promise->set_value(id); });
  });
}

void Engine::Cancel(model::RunId run, bool force) {
  store_.Read().Run(run);
  store_.CheckWritable();
  HandleAndWait(*dispatcher_, [&] { return scheduler::CancelRun{run, "The run was cancelled.", force}; });
}

void Engine::Rerun(model::RunId run, bool failed_only, std::optional<model::JobId> job) {
  store_.CheckWritable();
  // One at a time, or a run could be read, rerun by another, and then rebuilt from what was read.
  const std::lock_guard lock(rerun_mutex_);
  bool handled = false;
  HandleAndWait(*dispatcher_, [&]() -> std::optional<scheduler::Event> {
    handled = dispatcher_->scheduler().HasRun(run);
    if (!handled) return std::nullopt;  // the wait still makes sure that its last records are on disk
    return scheduler::Rerun{run, failed_only, job};
  });
  if (handled) return;
  scheduler::SavedRun saved = SavedRuns(store_.Read()).Load(run);
  HandleAndWait(*dispatcher_, [&] { return scheduler::Rerun{run, failed_only, job, std::move(saved)}; });
}

std::vector<model::Runner> Engine::Runners() {
  return dispatcher_->Await<std::vector<model::Runner>>(
      [&](const auto& promise) { promise->set_value(dispatcher_->scheduler().Runners()); });
}

void Engine::ExplainWaits(std::vector<model::Job>& jobs) {
  const auto is_queued = [](const model::Job& job) { return job.status == model::Status::kQueued; };
  if (std::ranges::none_of(jobs, is_queued)) return;
  dispatcher_->Await<void>([&](const auto& promise) {
    for (model::Job& job : jobs) {
      if (is_queued(job)) job.reason = dispatcher_->scheduler().WhyWaiting(job.id);
    }
    promise->set_value();
  });
}

void Engine::AcceptRunner(std::unique_ptr<net::Channel> channel) { links_->Accept(std::move(channel)); }

void Engine::OnChange(std::function<void(model::RunId, bool)> listener) {
  dispatcher_->on_change = std::move(listener);
}

}  // namespace weft::engine
