#include "forge/agent.h"

#include <spdlog/spdlog.h>

namespace weft::forge {
namespace {

// A forge may tell of a commit a little before it serves it.
bool IsHopeless(const Error& error, const store::Letter& letter) {
  if (error.kind() == Error::kNotFound)
    return Now() - letter.created_at > std::chrono::minutes(letter.tray == store::Tray::kEvent ? 2 : 1440);
  return error.kind() == Error::kInvalid || error.kind() == Error::kTooLarge;
}

}  // namespace

Agent::Agent(engine::Engine& engine, judge::Judge& judge, const store::Repository& repository, std::unique_ptr<Api> api,
             std::string base_url, std::function<void()> on_change)
    : project_{engine, judge, repository.name, repository.link, std::move(base_url), std::move(api)} {
  project_.on_change = [this, on_change = std::move(on_change)] {
    Wake();
    if (on_change) on_change();
  };
}

void Agent::LookAround() {
  if (project_.api && project_.link.polls()) project_.agenda.Try("polling the forge", [&] { PollForge(project_); });
}

void Agent::Start() {
  chore_.Start([this](const std::stop_token& /*stop*/) {
    Round();
    return Chore::Rest{.most = project_.agenda.NextRound() - Now()};
  });
}

void Agent::Repeat(const std::string& task, Duration period, const std::function<void()>& work) {
  project_.agenda.Try(task, [&] {
    work();
    project_.agenda.PutOff(task, period);
  });
}

void Agent::Empty(store::Tray tray, void (*handle)(Project&, const store::Letter&)) {
  project_.agenda.Try(fmt::format("each {}", NameOf(tray)), [&] {
    for (const int64_t id : project_.Read().Letters(project_.repo, tray)) {
      if (tray == store::Tray::kReply && !project_.MayWrite()) return;
      project_.agenda.TryItem(fmt::format("{} {}", NameOf(tray), id), [&] {
        const store::Letter letter = project_.Read().LetterById(id);
        try {
          handle(project_, letter);
        } catch (const Error& error) {
          if (!IsHopeless(error, letter)) throw;
          spdlog::warn("{}: dropped the {} '{}': {}", project_.repo, NameOf(tray), letter.subject, error.what());
        }
        project_.Commit([&](store::Writer& writer) {
          writer.FinishLetter(id);
          if (letter.sha.find_first_not_of('0') != std::string::npos) writer.AskForReport(project_.repo, letter.sha);
        });
      });
    }
  });
}

void Agent::Round() {
  using namespace std::chrono_literals;
  Project& project = project_;
  const store::Link& link = project.link;
  const Duration poll = FromSeconds(link.poll_seconds);
  project.agenda.BeginRound();
  if (app())
    Repeat("signing in", 5min, [&] { project.engine.sources().RenewPassword(project.repo, app()->OwnToken()); });
  // What webhooks have told comes first, since it says more than a poll.
  Empty(store::Tray::kEvent, HandleEvent);
  if (link.polls()) Repeat("polling", poll, [&] { PollRefs(project); });
  if (link.triggers()) Repeat("schedules", 60050ms - Now().time_since_epoch() % 1min, [&] { StartSchedules(project); });
  if (!project.api) return;
  if (link.polls()) Repeat("polling the forge", poll, [&] { PollForge(project); });
  if (project.api->pace().ReadAt() > Now()) return project.agenda.WakeBy(project.api->pace().ReadAt());
  Empty(store::Tray::kCommand, HandleCommand);
  Empty(store::Tray::kReply, SendReply);
  project.agenda.Try("merging", [&] {
    for (const store::Merge& merge : project.Read().Merges(project.repo))
      project.agenda.TryItem(fmt::format("the merge of #{}", merge.number), [&] { AdvanceMerge(project, merge); });
  });
  project.agenda.Try("reporting", [&] { SendReports(project); });
}

}  // namespace weft::forge
