#include "weft/history/import.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "history/catalogue.h"
#include "history/github_jobs.h"
#include "weft/base/text.h"
#include "weft/history/summaries.h"
#include "weft/judge/judge.h"

namespace weft::history {
namespace {

using model::Conclusion;

constexpr size_t kJobsInCommit = 2000;  // running jobs' results wait for a commit

std::string KeyOf(const std::string& repo, int64_t github_run) {
  return fmt::format("import\n{}\n{}", ToLower(repo), github_run);
}

// What a file adds to one run.
struct Addition {
  std::string key;
  model::Run run;                 // with an id if it is stored already
  std::vector<model::Job> older;  // stored already
  std::vector<GitHubJob> jobs;
  std::vector<KnownLeg> legs;  // for each of `jobs`
};

// When failed jobs run again, GitHub lists the others under the new attempt too, with new ids and the old times.
void KeepNewJobs(Addition& addition, std::unordered_set<int64_t> ids) {
  std::map<std::tuple<std::string, std::optional<Time>, std::optional<Time>>, int> attempts;
  const auto is_copy = [&](const model::Job& job) {
    return attempts.try_emplace({job.name, job.started_at, job.completed_at}, job.run_attempt).first->second !=
           job.run_attempt;
  };
  std::ranges::for_each(addition.older, is_copy);
  std::ranges::sort(addition.jobs, {}, [](const GitHubJob& one) { return std::pair(one.job.run_attempt, one.id); });
  std::erase_if(addition.jobs, [&](const GitHubJob& one) { return !ids.insert(one.id).second || is_copy(one.job); });
}

// Which of the legs of one name each job is, counted from 0. An attempt at fewer than all is at those that had failed.
std::vector<size_t> OrdinalsOf(const Addition& addition) {
  std::map<std::string_view, std::vector<const model::Job*>> latest;  // for each leg of that name
  for (const model::Job& job : addition.older) {
    std::vector<const model::Job*>& legs = latest[job.name];
    if (legs.empty() || legs.back()->identity != job.identity) legs.push_back(&job);
    if (legs.back()->run_attempt < job.run_attempt) legs.back() = &job;
  }
  std::map<std::pair<int, std::string_view>, std::vector<size_t>> attempts;
  for (size_t i = 0; i < addition.jobs.size(); ++i)
    attempts[{addition.jobs[i].job.run_attempt, addition.jobs[i].job.name}].push_back(i);
  std::vector<size_t> ordinals(addition.jobs.size());
  for (const auto& [attempt, jobs] : attempts) {
    std::vector<const model::Job*>& legs = latest[attempt.second];
    std::vector<size_t> open;
    for (size_t leg = 0; leg < legs.size(); ++leg) {
      if (legs[leg]->run_attempt != attempt.first) open.push_back(leg);
    }
    if (jobs.size() < open.size())
      std::stable_partition(open.begin(), open.end(),
                            [&](size_t leg) { return legs[leg]->conclusion != Conclusion::kSuccess; });
    for (size_t i = 0; i < jobs.size(); ++i) {
      const size_t ordinal = ordinals[jobs[i]] = i < open.size() ? open[i] : legs.size();
      legs.resize(std::max(legs.size(), ordinal + 1));
      legs[ordinal] = &addition.jobs[jobs[i]].job;
    }
  }
  return ordinals;
}

int64_t Identify(Addition& addition, Catalogue& catalogue) {
  model::Run& run = addition.run;
  std::vector<std::string> names;
  names.reserve(addition.jobs.size());
  for (const GitHubJob& one : addition.jobs) names.push_back(one.job.name);
  const std::shared_ptr<const KnownWorkflow> known = catalogue.WorkflowOf(run, names);
  run.path = known->path;
  if (known->root.workflow) run.name = known->root.workflow->name;
  if (run.name.empty()) run.name = run.path;
  if (run.display_title.empty()) run.display_title = catalogue.TitleOf(*run.head_sha);
  if (run.display_title.empty()) run.display_title = run.name;
  const std::vector<size_t> ordinals = OrdinalsOf(addition);
  int64_t matched = 0;
  for (GitHubJob& one : addition.jobs) {
    model::Job& job = one.job;
    KnownLeg& leg = addition.legs.emplace_back(known->Identify(job.name, ordinals[addition.legs.size()]));
    std::tie(job.key, job.path, job.identity) = std::tie(leg.key, leg.path, leg.identity);
    job.matrix = std::move(leg.matrix);
    if (job.labels.empty()) job.labels = leg.labels;
    matched += leg.within.empty() ? 0 : 1;
  }
  return matched;
}

// REQUIRES: ids, and earlier attempts first.
void LinkNeeds(Addition& addition) {
  std::map<std::string, std::vector<const model::Job*>> by_end;  // of each job's legs
  for (size_t i = 0; i < addition.jobs.size(); ++i) {
    for (const std::string& place : addition.legs[i].within) by_end[place].push_back(&addition.jobs[i].job);
  }
  for (auto& [place, legs] : by_end) std::ranges::sort(legs, {}, &model::Job::completed_at);
  for (size_t i = 0; i < addition.jobs.size(); ++i) {
    model::Job& job = addition.jobs[i].job;
    std::optional<Time> latest;
    for (const std::string& need : addition.legs[i].needs) {
      const std::vector<const model::Job*>& legs = by_end[need];
      const auto after = std::ranges::upper_bound(legs, job.started_at, {}, &model::Job::completed_at);
      if (after == legs.begin() || after[-1]->completed_at < latest) continue;
      std::tie(job.waited_for, latest) = std::tie(after[-1]->id, after[-1]->completed_at);
    }
    job.ready_at = std::max(job.ready_at, latest);
  }
}

// Completes the run, and returns the ids of its latest attempts.
std::set<model::JobId> Conclude(Addition& addition) {
  model::Run& run = addition.run;
  std::map<std::string_view, const model::Job*> latest;
  const auto note = [&](const model::Job& job) {
    const model::Job*& known = latest[job.identity];
    if (known == nullptr || known->run_attempt < job.run_attempt) known = &job;
    run.run_attempt = std::max(run.run_attempt, job.run_attempt);
    run.created_at = std::min(run.created_at, job.created_at);
    run.completed_at = std::max(run.completed_at, job.completed_at);
  };
  std::ranges::for_each(addition.older, note);
  std::ranges::for_each(addition.jobs, note, &GitHubJob::job);
  std::set<model::JobId> ids;
  run.counts = {};
  for (const auto& [identity, job] : latest) {
    // A matrix that was skipped as one job may have run as legs since.
    const auto leg = latest.lower_bound(job->identity + "[");
    if (!job->started_at && leg != latest.end() && leg->first.starts_with(job->identity + "[")) continue;
    ids.insert(job->id);
    ++run.counts.For(*job);
  }
  run.conclusion = run.counts.failure + run.counts.timed_out > 0 ? Conclusion::kFailure
                   : run.counts.cancelled > 0                    ? Conclusion::kCancelled
                                                                 : Conclusion::kSuccess;
  return ids;
}

void Save(store::Writer& writer, Addition& addition, const GitHubJobs& file) {
  const std::set<model::JobId> latest = Conclude(addition);
  const model::Run& run = addition.run;
  if (addition.older.empty()) writer.AddRun(run, "{}", addition.key);
  writer.UpdateRun(run, "");
  for (const model::Job& job : addition.older) {
    if (!latest.contains(job.id)) writer.MarkReplaced(job.id);
  }
  for (size_t i = 0; i < addition.jobs.size(); ++i) {
    GitHubJob& one = addition.jobs[i];
    const model::JobId id = one.job.id;
    const bool failed = model::IsFailure(one.job.conclusion);
    writer.AddImportedJob({std::move(one.job), addition.legs[i].place, latest.contains(id), false, "{}", "{}"}, one.id,
                          file.StepsOf(one));
    // Without its log there is no signature, so it can count as a flaky job and yet excuse nothing.
    const std::string what = one.failed_step.empty() ? "It failed on GitHub"
                                                     : fmt::format("The step '{}' failed on GitHub", one.failed_step);
    if (failed) writer.PutDiagnosis(id, {.findings = {{what, true}}});
  }
  for (const auto& [failure, pass] : judge::FindFlips(writer, run)) writer.MarkFlip(failure, pass);
  Summarize(writer, run.id);
}

void SaveAll(engine::Engine& engine, std::vector<Addition> additions, const GitHubJobs& file) {
  int64_t runs = 0, jobs = 0;
  for (const Addition& addition : additions) {
    runs += addition.older.empty() ? 1 : 0;
    jobs += std::ssize(addition.jobs);
  }
  engine.store().CheckHasRoom();
  auto [next_run, next_job] = engine.ReserveIds(runs, jobs);
  for (Addition& addition : additions) {
    if (addition.older.empty()) addition.run.id = next_run++;
    for (GitHubJob& one : addition.jobs) std::tie(one.job.id, one.job.run_id) = std::pair(next_job++, addition.run.id);
    LinkNeeds(addition);
  }
  engine.store().Commit([&](store::Writer& writer) {
    for (Addition& addition : additions) Save(writer, addition, file);
  });
}

}  // namespace

ImportResult Importer::Import(const std::string& repo, const Path& path, const std::string& name) {
  const std::lock_guard lock(mutex_);
  GitHubJobs file(path, name, engine_.store().ScratchFolder());
  const std::shared_ptr<git::Mirror> mirror = engine_.sources().Open(repo, {repo});
  try {
    mirror->Resolve("");
  } catch (const Error& error) {
    // Without the workflows, jobs would be stored for good as legs that nothing matches.
    if (error.kind() != Error::kNotFound && git::Graph(*mirror).TipOf(mirror->DefaultBranch()).empty()) throw;
  }
  Catalogue catalogue(mirror);
  ImportResult result;
  std::vector<Addition> batch;
  size_t batched = 0;
  const auto save = [&] {
    SaveAll(engine_, std::exchange(batch, {}), file);
    batched = 0;
    on_change();
  };
  for (auto& [github_id, given] : file.runs) {
    result.unfinished_runs += given.unfinished ? 1 : 0;
    if (given.unfinished) continue;
    Addition addition{KeyOf(repo, github_id), std::move(given.run), {}, std::move(given.jobs)};
    addition.run.repo = repo;
    if (addition.run.base_branch && addition.run.base_branch->empty())
      addition.run.base_branch = mirror->DefaultBranch();
    std::unordered_set<int64_t> stored_ids;
    if (const store::Reader reader = engine_.store().Read(); const auto stored = reader.RunWithKey(addition.key)) {
      addition.run = reader.Run(*stored);
      addition.older = reader.Jobs(*stored, {}, true).items;
      for (const int64_t id : reader.GitHubIds(*stored)) stored_ids.insert(id);
    }
    result.known_jobs +=
        std::ranges::count_if(addition.jobs, [&](const GitHubJob& one) { return stored_ids.contains(one.id); });
    KeepNewJobs(addition, std::move(stored_ids));
    if (addition.jobs.empty()) continue;
    ++result.runs;
    result.jobs += std::ssize(addition.jobs);
    result.matched_jobs += Identify(addition, catalogue);
    batched += addition.jobs.size();
    batch.push_back(std::move(addition));
    if (batched >= kJobsInCommit) save();
  }
  if (!batch.empty()) save();
  return result;
}

int Importer::AttemptsOf(const std::string& repo, int64_t github_run) const {
  const store::Reader reader = engine_.store().Read();
  const std::optional<model::RunId> stored = reader.RunWithKey(KeyOf(repo, github_run));
  return stored ? reader.Run(*stored).run_attempt : 0;
}

}  // namespace weft::history
