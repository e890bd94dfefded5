#include "weft/engine/engine.h"

#include "engine/assignment.h"
#include "engine/dispatcher.h"
#include "engine/janitor.h"
#include "engine/runner_links.h"
#include "engine/saved_runs.h"
#include "weft/base/text.h"

namespace weft::engine {
namespace {

// Hands the scheduler an event from another thread, and waits until what it did is on disk.
void HandleAndWait(Dispatcher& dispatcher, const std::function<std::optional<scheduler::Event>()>& make_event,
                   decltype(Dispatcher::Rider::change) change = {}) {
  dispatcher.Await<void>([&](const auto& promise) {
    dispatcher.Handle(make_event(), {std::move(change), [promise] { promise->set_value(); }});
  });
}

model::RunId SubmitAndWait(Dispatcher& dispatcher, Draft draft, const std::string& key) {
  return dispatcher.Await<model::RunId>([&](const auto& promise) {
    dispatcher.Submit(std::move(draft), key, [promise](model::RunId id) { promise->set_value(id); });
  });
}

}  // namespace

store::CopySummary CopyDataFolder(const Path& from, const Path& to) {
  if (!std::filesystem::exists(from / "secret.key"))
    throw Error(Error::kNotFound, "{} has no secret.key, so it is no whole data folder or backup", from.string());
  return store::CopyData(from, to, {"secret.key", "admin.token", "runner.token", "tls.crt", "tls.key"});
}

Engine::Engine(net::Loop& loop, Options options)
    : options_(std::move(options)),
      store_(options_.data),
      keys_(store_.folder(), !store_.Read().Repositories().empty()),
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
  if (keys_.instance_is_new() && !options_.only_reads) {
    store_.Commit([](store::Writer& /*after what Restore has ended*/) {});
    keys_.SaveInstance();
  }
  if (options_.sweeps) janitor_ = std::make_unique<Janitor>(*this);
}

Engine::~Engine() = default;

model::RunId Engine::Submit(const Submission& submission) {
  // Before anything can fail: a repeat has its answer even if the remote has gone since.
  if (!submission.idempotency_key.empty()) {
    if (const auto first = store_.Read().RunWithKey(submission.idempotency_key)) return *first;
  }
  store_.CheckHasRoom();
  Draft draft = PrepareRun(submission, settings(), sources_, variables_);
  draft.spec.history =
      std::make_shared<const scheduler::History>(store_.Read().Samples(draft.run.repo, draft.run.path));
  return SubmitAndWait(*dispatcher_, std::move(draft), submission.idempotency_key);
}

model::RunId Engine::RecordRefusal(const Submission& submission, const std::string& reason) {
  store_.CheckHasRoom();
  return SubmitAndWait(*dispatcher_, PrepareRefusal(submission, reason), submission.idempotency_key);
}

void Engine::Cancel(model::RunId run, bool force) {
  store_.Read().Run(run);
  store_.CheckWritable();
  HandleAndWait(*dispatcher_, [&] { return scheduler::CancelRun{run, "The run was cancelled.", force}; });
}

void Engine::CancelJob(model::JobId job, bool force) {
  store_.Read().Job(job);
  store_.CheckWritable();
  HandleAndWait(*dispatcher_, [&] { return scheduler::CancelJob{job, force}; });
}

void Engine::Rerun(scheduler::Rerun rerun) {
  store_.CheckHasRoom();
  // One at a time, or a run could be read, rerun by another, and then rebuilt from what was read.
  const std::lock_guard lock(rerun_mutex_);
  bool handled = false;
  HandleAndWait(*dispatcher_, [&]() -> std::optional<scheduler::Event> {
    handled = dispatcher_->scheduler().HasRun(rerun.run);
    if (!handled) return std::nullopt;  // the wait still makes sure that its last records are on disk
    return rerun;
  });
  if (handled) return;
  rerun.saved = Load(rerun.run);
  HandleAndWait(*dispatcher_, [&] { return std::move(rerun); });
}

Engine::Survey Engine::SurveyFleet(const std::map<std::string, std::string>& news) {
  return dispatcher_->Ask([&](scheduler::Scheduler& scheduler) {
    for (const auto& [pool, text] : news) scheduler.SetPoolNews(pool, text);
    return Survey{scheduler.Runners(), scheduler.Shortages()};
  });
}

bool Engine::RetireIfIdle(const std::string& runner) {
  return dispatcher_->Ask([&](scheduler::Scheduler& scheduler) {
    if (scheduler.HasJobsOn(runner)) return false;
    dispatcher_->Handle(scheduler::RunnerDrained{runner});
    return true;
  });
}

void Engine::WriteOff(const std::string& runner) {
  HandleAndWait(*dispatcher_, [&] {
    links_->HangUp(runner);
    return scheduler::RunnerGone{runner};
  });
}

std::pair<model::RunId, model::JobId> Engine::ReserveIds(int64_t runs, int64_t jobs) {
  return dispatcher_->Ask([&](scheduler::Scheduler& scheduler) {
    return std::pair(dispatcher_->ReserveRunIds(runs), scheduler.ReserveJobIds(jobs));
  });
}

scheduler::SavedRun Engine::Load(model::RunId run) {
  const model::Run record = store_.Read().Run(run);
  if (record.imported)
    throw Error(Error::kConflict, "run {} was imported, and so cannot run here: use `weft submit` on its workflow",
                run);
  if (record.conclusion && record.counts.total() == 0)
    throw Error(Error::kConflict, "run {} has no jobs: {}", run, record.reason);
  return SavedRuns(store_.Read()).Load(run);
}

std::vector<model::Runner> Engine::Runners() {
  // A flaky test also passes elsewhere, but does not make up much of any one runner's work.
  constexpr int kFewestToFlag = 2, kOneIn = 5;
  std::vector<model::Runner> runners =
      dispatcher_->Ask([](scheduler::Scheduler& scheduler) { return scheduler.Runners(); });
  for (const store::RunnerRecord& record : store_.Read().RunnersWithSecondOpinions(Now() - std::chrono::days(3))) {
    const auto runner = std::ranges::find(runners, record.name, &model::Runner::name);
    if (runner == runners.end() || record.passed_elsewhere < kFewestToFlag ||
        record.passed_elsewhere * kOneIn < record.jobs)
      continue;
    runner->flag = fmt::format("{} of its last {} failed here and then passed elsewhere.", record.passed_elsewhere,
                               Count(record.jobs, "job"));
  }
  return runners;
}

Tallies Engine::Tallied() {
  return dispatcher_->Ask([&](scheduler::Scheduler& /*on its thread*/) { return dispatcher_->tallies(); });
}

void Engine::Drain(const std::string& runner, bool drained) {
  std::vector<std::string> names;
  for (const model::Runner& known : Runners()) names.push_back(known.name);
  if (std::ranges::find(names, runner) == names.end())
    throw Error(Error::kNotFound, "there is no runner '{}'{}", runner, DidYouMean(runner, names));
  store_.CheckWritable();
  HandleAndWait(
      *dispatcher_,
      [&] {
        return scheduler::RunnerDrained{runner, drained};
      },
      [=](store::Writer& writer) {
        writer.SetDrained(runner, drained);
        return std::nullopt;
      });
}

std::vector<std::optional<Time>> Engine::Explain(std::vector<model::Job>& jobs) {
  std::vector<std::optional<Time>> ends(jobs.size());
  if (std::ranges::all_of(jobs, [](const model::Job& job) { return job.conclusion.has_value(); })) return ends;
  return dispatcher_->Ask([&, now = Now()](scheduler::Scheduler& scheduler) {
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (jobs[i].status == model::Status::kQueued) jobs[i].reason = scheduler.WhyWaiting(jobs[i].id);
      if (jobs[i].status == model::Status::kQueued && jobs[i].reason.empty()) jobs[i].reason = "Its wait is over.";
      if (!jobs[i].conclusion) ends[i] = scheduler.ExpectedEndOfJob(jobs[i].id, now);
    }
    return std::move(ends);
  });
}

std::optional<Time> Engine::ExpectedEnd(const model::Run& run) {
  if (run.conclusion) return std::nullopt;
  return dispatcher_->Ask([&](scheduler::Scheduler& scheduler) { return scheduler.ExpectedEndOfRun(run.id, Now()); });
}

protocol::Assignment Engine::Reproduction(model::JobId job, bool trusted) {
  const model::Job wanted = store_.Read().Job(job);
  scheduler::SavedRun saved = Load(wanted.run_id);
  const auto latest = std::ranges::find(saved.jobs, wanted.identity,
                                        [](const model::JobRecord& record) { return record.job.identity; });
  if (latest == saved.jobs.end())
    throw Error(Error::kConflict, "job {} has been rerun, and its run no longer has that leg", job);
  const model::JobId id = latest->job.id;
  scheduler::Assign assign = scheduler::AssignmentOf(std::move(saved), id);
  assign.clearance.secrets = assign.clearance.forge_token = false;
  assign.attempt = wanted.run_attempt;
  protocol::Assignment assignment = MakeAssignment(assign, variables_, keys_);
  assignment.token = keys_.JobToken(wanted.run_id, {id, Now() + std::chrono::days(1), trusted});
  assignment.reproduction = true;
  assignment.certificate = dispatcher_->certificate;
  return assignment;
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
