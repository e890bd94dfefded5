// Following the runs as they change.
#include "weft/judge/judge.h"

#include <spdlog/spdlog.h>

#include "judge/diagnoser.h"

namespace weft::judge {
namespace {

// For workflow_run. The keys keep each from being told twice.
void AnnounceRun(store::Writer& writer, const model::Run& run) {
  const auto announce = [&](const char* action, const std::string& occasion) {
    writer.AddLetter({.repo = *run.repo,
                      .key = fmt::format("run {} {} {}", run.id, action, occasion),
                      .subject = "workflow_run",
                      .body = DumpJson({{"action", action}, {"workflow_run", run}})});
  };
  announce("requested", "");
  if (run.status == model::Status::kInProgress) announce("in_progress", "");
  if (run.completed_at) announce("completed", FormatTime(*run.completed_at));
}

}  // namespace

std::vector<std::pair<model::JobId, model::JobId>> FindFlips(const store::Reader& reader, const model::Run& run) {
  std::vector<std::pair<model::JobId, model::JobId>> flips;
  const std::vector<store::Attempt> failures = reader.UnflippedFailures(run);
  if (failures.empty()) return flips;
  std::unordered_map<std::string, model::JobId> passed;
  for (const model::Run& other : reader.RunsOfCommit(*run.repo, *run.head_sha)) {
    // Under another event, the same job may well do something else.
    if (other.path != run.path || other.event != run.event || other.base_sha != run.base_sha ||
        other.imported != run.imported)
      continue;
    for (const store::Attempt& attempt : reader.Attempts(other.id)) {
      if (attempt.passed) passed[attempt.identity] = attempt.id;
    }
  }
  for (const store::Attempt& failure : failures) {
    if (passed.contains(failure.identity)) flips.emplace_back(failure.id, passed[failure.identity]);
  }
  return flips;
}

Judge::Judge(engine::Engine& engine) : engine_(engine), diagnoser_(std::make_unique<Diagnoser>(engine.store())) {}
Judge::~Judge() = default;

void Judge::Start(std::function<void(const std::string&)> on_change) {
  on_change_ = std::move(on_change);
  chore_.Start([this](const std::stop_token& /*stop*/) { return Work(); });
}

Chore::Rest Judge::Work() {
  const Time began = Now();
  try {
    CatchUp();
  } catch (const std::exception& error) {
    spdlog::warn("cannot judge the latest results: {}", error.what());
    return Chore::For(std::chrono::seconds(5));
  }
  // Running jobs come first: this takes a fifth of a core at most.
  return {std::clamp(4 * (Now() - began), Duration(100), Duration(1000))};
}

void Judge::CatchUp() {
  const std::lock_guard lock(catching_up_);
  const std::vector<store::UnjudgedRun> runs = engine_.store().Read().UnjudgedRuns();
  for (const store::UnjudgedRun& unjudged : runs) Review(unjudged);
}

void Judge::Review(const store::UnjudgedRun& unjudged) {
  store::Store& store = engine_.store();
  const model::Run run = store.Read().Run(unjudged.id);
  const std::string& repo = *run.repo;
  const std::optional<store::Repository> registered = store.Read().FindRepository(repo);
  const std::vector<model::JobId> failed = store.Read().UndiagnosedJobs(run.id);
  std::vector<std::string> patterns;
  try {
    if (registered && !failed.empty()) patterns = PolicyOf(repo, "").signatures;
    if (!patterns.empty()) diagnoser_->RulesFor(patterns);
  } catch (const Error&) {  // a verdict will say so
    patterns.clear();
  }
  constexpr size_t kDiagnosesInCommit = 64;
  for (size_t next = 0; next < failed.size();) {
    std::map<model::JobId, model::Diagnosis> batch;
    for (; next < failed.size() && batch.size() < kDiagnosesInCommit; ++next)
      batch[failed[next]] = diagnoser_->Examine(failed[next], patterns);
    store.Commit([&](store::Writer& writer) {
      for (const auto& [job, diagnosis] : batch) writer.PutDiagnosis(job, diagnosis);
    });
  }
  const auto flips = FindFlips(store.Read(), run);
  store.Commit([&](store::Writer& writer) {
    for (const auto& [failure, pass] : flips) writer.MarkFlip(failure, pass);
    writer.MarkJudged(unjudged);
    writer.AskForReport(repo, *run.head_sha);
    // Only a failure, a flip, or a pass that may follow a failure can change what other commits are told.
    if (!run.base_branch && (run.conclusion || !failed.empty() || !flips.empty()))
      writer.AskForAllReports(repo, run.head_branch);
    if (registered && registered->link.triggers()) AnnounceRun(writer, run);
  });
  on_change_(repo);
}

std::vector<model::Finding> Judge::FindingsOf(model::JobId job) {
  if (!model::IsFailure(engine_.store().Read().Job(job).conclusion)) return {};
  const std::optional<model::Diagnosis> stored = engine_.store().Read().DiagnosisOf(job);
  return (stored ? *stored : diagnoser_->Examine(job, {})).findings;
}

void Judge::Reconsider(const std::string& repo, const store::Store::Change& change) {
  engine_.store().Commit([&](store::Writer& writer) {
    change(writer);
    writer.AskForAllReports(repo);
  });
  on_change_(repo);
}

}  // namespace weft::judge
