#include "weft/engine/engine.h"

#include "engine/dispatcher.h"
#include "engine/janitor.h"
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

store::CopySummary CopyDataFolder(const Path& from, const Path& to) {
  return store::CopyData(from, to, {"secret.key", "admin.token", "runner.token", "tls.crt", "tls.key"});
}

Engine::Engine(net::Loop& loop, Options options)
    : options_(std::move(options)),
      store_(options_.data),
      keys_(store_.folder()),
      tokens_(store_, keys_),
      audit_(store_),
      sources_(store_, keys_, options_.settings),
      variables_(store_, keys_, options_.variables),
      artifacts_(store_, options_.settings),
      caches_(store_, options_.settings),
      dispatcher_(std::make_unique<Dispatcher>(loop, *this, options_.standalone)),
      links_(std::make_unique<RunnerLinks>(loop, *this, *dispatcher_)) {
  SetLimits(options_.settings.limits);
  dispatcher_->Restore();
  if (keys_.instance_is_new()) {
    store_.Commit([](store::Writer& /*after what Restore has ended*/) {});
    keys_.SaveInstance();
  }
  janitor_ = std::make_unique<Janitor>(*this);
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

model::Token Engine::Revoke(const std::string& token) {
  const auto expel = [&] {
    dispatcher_->Await<void>([&](const auto& promise) {
      links_->ExpelRevoked();
      promise->set_value();
    });
  };
  try {
    model::Token revoked = tokens_.Revoke(token);
    expel();
    return revoked;
  } catch (const Error&) {
    expel();  // it is revoked until the next start, even if that could not be stored
    throw;
  }
}

void Engine::AcceptRunner(std::unique_ptr<net::Channel> channel, CallerPtr caller, std::string address) {
  links_->Accept(std::move(channel), std::move(caller), std::move(address));
}

void Engine::Vouch(std::string certificate) { dispatcher_->certificate = std::move(certificate); }

void Engine::OnChange(std::function<void(model::RunId, bool)> listener) {
  dispatcher_->on_change = std::move(listener);
}

}  // namespace weft::engine
