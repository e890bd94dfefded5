// Starting the workflows of a commit.
#include <algorithm>

#include "forge/project.h"
#include "weft/base/limits.h"
#include "weft/git/graph.h"
#include "weft/matrix/plan.h"

namespace weft::forge {
namespace {

bool IsFilesFault(const Error& error) { return error.kind() == Error::kInvalid || error.kind() == Error::kTooLarge; }

std::shared_ptr<const std::vector<WorkflowFile>> WorkflowsAt(Project& project, const std::string& sha) {
  constexpr size_t kCommitsKept = 2;
  for (const auto& [commit, files] : project.workflows) {
    if (commit == sha) return files;
  }
  const std::shared_ptr<git::Mirror> mirror = project.Mirror();
  const auto files = std::make_shared<std::vector<WorkflowFile>>();
  for (const std::string& name : git::Graph(*mirror).WorkflowNames(sha)) {
    try {
      if (const auto text =
              mirror->ReadFile(sha, fmt::format("{}/{}", git::kWorkflowsFolder, name), CurrentLimits().file_bytes))
        files->push_back({name, *text, matrix::LoadWorkflow(name, *text)});
    } catch (const Error& error) {
      if (!IsFilesFault(error)) throw;
      files->push_back({.name = name, .fault = error.what()});
    }
  }
  project.workflows.emplace_front(sha, files);
  project.workflows.resize(std::min(project.workflows.size(), kCommitsKept));
  return files;
}

// No client's Idempotency-Key has a line break.
std::string RunKey(const Project& project, const std::string& key, const WorkflowFile& file) {
  return fmt::format("{}\n{}\n{}", project.repo, key, file.name);
}

// It would cancel the later push's run, or deploy over it.
bool ComesTooLate(const Project& project, const Occasion& occasion, const WorkflowFile& file) {
  const bool takes_turns =
      file.workflow->concurrency != nullptr ||
      std::ranges::any_of(file.workflow->jobs, [](const workflow::Job& job) { return job.concurrency != nullptr; });
  return takes_turns && !occasion.later_key.empty() &&
         project.Read().RunWithKey(RunKey(project, occasion.later_key, file));
}

void StartWorkflow(Project& project, const Occasion& occasion, const WorkflowFile& file) {
  const expr::Value payload = occasion.cause.payload;
  const std::string& sender = payload["sender"]["login"].text();
  const engine::Submission submission{.text = file.text,
                                      .path = file.name,
                                      .repo = project.repo,
                                      .event = occasion.occurrence.event,
                                      .actor = sender.empty() ? "weft" : sender,
                                      .idempotency_key = RunKey(project, occasion.key, file),
                                      .clearance = occasion.clearance,
                                      .cause = occasion.cause};
  try {
    if (file.workflow && IsTriggeredBy(*file.workflow, occasion.occurrence) && !ComesTooLate(project, occasion, file))
      project.engine.Submit(submission);
  } catch (const Error& error) {
    if (!IsFilesFault(error)) throw;
    project.engine.RecordRefusal(submission, error.what());
  }
  if (!file.workflow && occasion.shows_faults) project.engine.RecordRefusal(submission, file.fault);
}

}  // namespace

void StartWorkflows(Project& project, const Occasion& occasion) {
  const auto files = WorkflowsAt(project, occasion.cause.revision.sha);
  for (const WorkflowFile& file : *files) StartWorkflow(project, occasion, file);
}

// However many of a schedule's times have passed since the last look, it runs once.
void StartSchedules(Project& project) {
  const Time now = Now();
  store::Sighting looked = project.Read().SightingOf(project.repo, "schedule");
  const std::shared_ptr<git::Mirror> mirror = project.Mirror();
  const auto due_at = [&](const git::Revision& tip) {
    std::vector<std::pair<WorkflowFile, workflow::DueSchedule>> due;
    const auto files = WorkflowsAt(project, tip.sha);
    for (const WorkflowFile& file : *files) {
      if (!file.workflow) continue;
      for (const auto& schedule : SchedulesDue(*file.workflow, ParseTime(looked.value), now))
        due.emplace_back(file, schedule);
    }
    return due;
  };
  // Polling keeps the mirror current enough to tell whether anything is due.
  git::Revision tip{project.link.polls() ? git::Graph(*mirror).TipOf(mirror->DefaultBranch()) : ""};
  try {
    if (tip.sha.empty() || !due_at(tip).empty()) tip = mirror->Resolve("");
  } catch (const Error& error) {
    if (error.kind() != Error::kNotFound) throw;  // it is still empty
  }
  if (tip.sha.empty()) return;
  for (const auto& [file, schedule] : due_at(tip)) {
    StartWorkflow(project,
                  {{"schedule"},
                   {tip, {{"schedule", schedule.cron}}},
                   fmt::format("schedule {} {}", schedule.cron, schedule.minute)},
                  file);
  }
  looked.value = FormatTime(now);
  project.engine.store().WriteSoon([looked](store::Writer& writer) { writer.PutSighting(looked); });
}

}  // namespace weft::forge
