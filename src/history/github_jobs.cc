#include "history/github_jobs.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "history/json_file.h"
#include "weft/base/text.h"
#include "weft/git/mirror.h"
#include "weft/store/steps.h"

namespace weft::history {
namespace {

using model::Conclusion;
using Value = boost::json::value;

template <typename T>
T Needed(std::optional<T> value, const char* key) {
  if (!value) throw Error(Error::kInvalid, "'{}' is missing", key);
  return *value;
}

std::optional<std::string> IfAny(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

std::optional<Time> TimeIn(const Value* object, const char* key) try {
  const std::string text = TextIn(object, key);
  // Some clients write the year 1 for a time that is not set.
  return text.empty() || text.starts_with("0001-") ? std::nullopt : std::optional(ParseTime(text));
} catch (const Error& error) {
  throw Error(error.kind(), "in '{}', {}", key, error.what());
}

Conclusion ConclusionIn(const Value& object) {
  const std::string name = TextIn(&object, "conclusion");
  if (name == "neutral") return Conclusion::kSuccess;
  if (name == "startup_failure") return Conclusion::kFailure;
  if (name.empty() || name == "stale" || name == "action_required") return Conclusion::kCancelled;
  return FromName<Conclusion>(name);
}

std::vector<model::Step> ReadSteps(const boost::json::array& given) {
  std::vector<model::Step> steps;
  for (const Value& one : given) {
    const int64_t number = IntegerIn(&one, "number").value_or(std::ssize(steps) + 1);
    const bool ended = MemberOf(&one, "conclusion") != nullptr;
    steps.push_back({static_cast<int>(std::clamp<int64_t>(number, 1, INT32_MAX)), TextIn(&one, "name"),
                     ended ? model::Status::kCompleted : model::Status::kQueued,
                     ended ? std::optional(ConclusionIn(one)) : std::nullopt, TimeIn(&one, "started_at"),
                     TimeIn(&one, "completed_at")});
  }
  return steps;
}

// `weft import --github` adds the run's own object to each job, as `run`.
model::Run ReadRunOf(const Value& job) {
  const Value* run = MemberOf(&job, "run");
  const std::string sha = ToLower(Needed(IfAny(TextIn(&job, "head_sha")), "head_sha"));
  if (!git::IsCommitId(sha)) throw Error(Error::kInvalid, "'head_sha' must be a commit's 40 digits, not '{:.50}'", sha);
  const std::string path = TextIn(run, "path");
  model::Run read{
      .name = TextIn(&job, "workflow_name"),
      .display_title = TextIn(run, "display_title"),
      .path = Path(path.substr(0, path.find('@'))).filename(),
      .event = IfAny(TextIn(run, "event")).value_or("unknown"),
      .actor = TextIn(MemberOf(run, "actor"), "login"),
      .head_sha = sha,
      .head_branch = IfAny(TextIn(&job, "head_branch")),
      .run_number = static_cast<int>(std::clamp<int64_t>(IntegerIn(run, "run_number").value_or(0), 0, INT32_MAX / 2)),
      .status = model::Status::kCompleted,
      .imported = true,
      .created_at = TimeIn(run, "created_at").value_or(Time::max())};
  const boost::json::array& pulls = ListIn(run, "pull_requests");
  if (read.event.starts_with("pull_request"))
    read.base_branch = pulls.empty() ? "" : TextIn(MemberOf(&pulls[0], "base"), "ref");
  return read;
}

model::Job ReadFinishedJob(const Value& given) {
  model::Job job{
      .name = Needed(IfAny(TextIn(&given, "name")), "name"),
      .status = model::Status::kCompleted,
      .conclusion = ConclusionIn(given),
      .run_attempt = static_cast<int>(std::clamp<int64_t>(IntegerIn(&given, "run_attempt").value_or(1), 1, INT32_MAX)),
      .runner_name = IfAny(TextIn(&given, "runner_name")),
      .ready_at = TimeIn(&given, "created_at"),
      .started_at = TimeIn(&given, "started_at"),
      .completed_at = TimeIn(&given, "completed_at")};
  for (const Value& label : ListIn(&given, "labels")) {
    if (!label.is_string()) throw Error(Error::kInvalid, "'labels' must be a list of strings");
    job.labels.emplace_back(label.get_string());
  }
  job.created_at = Needed(job.ready_at ? job.ready_at : job.started_at, "started_at");
  // GitHub gives a start to jobs that never had a runner, and some of them end before it.
  const bool never_ran =
      job.conclusion == Conclusion::kSkipped ||
      (job.conclusion == Conclusion::kCancelled &&
       (!job.started_at || !job.completed_at || (!job.runner_name && ListIn(&given, "steps").empty())));
  if (never_ran) job.started_at.reset();
  if (!never_ran) job.created_at = std::min(job.created_at, Needed(job.started_at, "started_at"));
  job.ready_at = job.created_at;
  job.completed_at =
      std::max(never_ran ? job.completed_at.value_or(job.created_at) : Needed(job.completed_at, "completed_at"),
               job.started_at.value_or(job.created_at));
  return job;
}

// A reply, a list of jobs or of replies, or a job.
void ForEachJob(const Value& value, const std::function<void(const Value&)>& visit) {
  if (MemberOf(&value, "workflow_runs") != nullptr)
    throw Error(Error::kInvalid, "this is a list of runs: import the replies of their 'jobs_url', or use --github");
  if (!value.is_array() && MemberOf(&value, "jobs") == nullptr) return visit(value);
  size_t number = 0;
  for (const Value& item : value.is_array() ? value.get_array() : ListIn(&value, "jobs")) {
    try {
      ++number;
      ForEachJob(item, visit);
    } catch (const Error& error) {
      throw Error(error.kind(), "item {} of the list: {}", number, error.what());
    }
  }
}

}  // namespace

GitHubJobs::GitHubJobs(const Path& file, const std::string& name, const Path& scratch_folder)
    : steps_path_(scratch_folder), steps_(OpenFile(steps_path_.path(), O_RDWR | O_CREAT, 0600)) {
  constexpr size_t kPiece = 1 << 20;
  std::string piece(kPiece, '\0'), unwritten;
  int64_t offset = 0;
  const auto add = [&](const Value& given) {
    if (!given.is_object()) throw Error(Error::kInvalid, "a job must be an object, as GitHub's API gives it");
    if (MemberOf(&given, "databaseId") != nullptr)
      throw Error(Error::kInvalid, "this is from `gh run view`, which leaves out too much: use `gh api`, or --github");
    if (MemberOf(&given, "id") == nullptr && MemberOf(&given, "message") != nullptr)
      throw Error(Error::kInvalid, "this is a refusal of GitHub's: {:.200}", TextIn(&given, "message"));
    GitHubJob job{Needed(IntegerIn(&given, "id"), "id")};
    try {
      const auto [run, is_new] = runs.try_emplace(Needed(IntegerIn(&given, "run_id"), "run_id"));
      model::Run told = ReadRunOf(given);
      if (is_new) run->second.run = std::move(told);
      if (IfAny(TextIn(&given, "status")).value_or(MemberOf(&given, "conclusion") != nullptr ? "completed" : "") !=
          "completed")
        return void(run->second.unfinished = true);
      job.job = ReadFinishedJob(given);
      const std::vector<model::Step> read = ReadSteps(ListIn(&given, "steps"));
      if (const auto failed = std::ranges::find(read, Conclusion::kFailure, &model::Step::conclusion);
          failed != read.end())
        job.failed_step = failed->name;
      const std::string steps = store::PackSteps(read);
      job.steps_offset = std::exchange(offset, offset + std::ssize(steps));
      job.steps_size = steps.size();
      if ((unwritten += steps).size() >= kPiece)
        WriteAll(steps_.get(), std::exchange(unwritten, ""), steps_path_.path());
      run->second.jobs.push_back(std::move(job));
    } catch (const Error& error) {
      throw Error(error.kind(), "in the job with the id {}: {}", job.id, error.what());
    }
  };
  bool is_empty = true;
  const Descriptor source = OpenFile(file, O_RDONLY);
  ForEachDocument(
      name, [&] { return std::string_view(piece.data(), ReadSome(source.get(), piece.data(), kPiece, file)); },
      [&](const Value& document) {
        is_empty = false;
        ForEachJob(document, add);
      });
  if (is_empty) throw Error(Error::kInvalid, "{} is empty", name);
  WriteAll(steps_.get(), unwritten, steps_path_.path());
}

std::string GitHubJobs::StepsOf(const GitHubJob& job) const {
  std::string steps(job.steps_size, '\0');
  if (pread(steps_.get(), steps.data(), steps.size(), job.steps_offset) != std::ssize(steps))
    throw ErrnoError("cannot read " + steps_path_.path().string());
  return steps;
}

}  // namespace weft::history
