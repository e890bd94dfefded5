#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "forge/agenda.h"
#include "forge/api.h"
#include "weft/judge/judge.h"
#include "weft/workflow/events.h"

// One repository, and the work that its agent does for it. Each group of functions is in the file that it names.
namespace weft::forge {

struct WorkflowFile {
  std::string name;
  std::string text;
  workflow::WorkflowPtr workflow;  // null if it has a fault
  std::string fault;
};

struct Project {
  store::Reader Read() const { return engine.store().Read(); }
  std::shared_ptr<git::Mirror> Mirror() const { return engine.sources().Open(repo, {repo}); }

  // Another round follows, since this may have left more to do.
  void Commit(const store::Store::Change& change) const {
    engine.store().Commit(change);
    on_change();
  }

  // False if the forge's pace does not allow it yet. A round then begins when it does.
  bool MayWrite(bool detail = false) {
    const Time turn = api->pace().WriteAt(detail);
    if (turn > Now()) agenda.WakeBy(turn);
    return turn <= Now();
  }

  engine::Engine& engine;
  judge::Judge& judge;
  const std::string repo;
  const store::Link link;
  const std::string base_url;
  const std::unique_ptr<Api> api;  // null without a forge
  std::function<void()> on_change;
  Agenda agenda{repo};
  std::deque<std::pair<std::string, std::shared_ptr<const std::vector<WorkflowFile>>>> workflows;  // of a few commits
};

// workflows.cc
struct Occasion {
  workflow::Occurrence occurrence;
  engine::Cause cause;
  std::string key;  // each workflow runs once for it
  scheduler::Clearance clearance;
  bool shows_faults = false;  // a file that cannot be read becomes a failed run
  std::string later_key;      // of a later push to the same ref that came first
};
void StartWorkflows(Project& project, const Occasion& occasion);
void StartSchedules(Project& project);

// events.cc
void HandleEvent(Project& project, const store::Letter& letter);
void NoteIssue(Project& project, const expr::Value& issue, bool deleted = false);
constexpr const char* kIncidentLabel = "ci: sev";

// pushes.cc
void HandlePush(Project& project, const expr::Value& payload);
bool AsksToSkip(const git::Commit& commit);
constexpr const char* kDependabot = "dependabot[bot]";  // it runs strangers' code, and so gets no secrets

// pulls.cc
store::Pull PullOf(const std::string& repo, const expr::Value& document);
void HandlePull(Project& project, const std::string& event, const expr::Value& payload);
std::optional<store::Letter> NewsOf(const store::Reader& reader, const std::string& repo, const expr::Value& document);
store::Pull RefreshPull(Project& project, int64_t number);
void StartAgain(store::Writer& writer, const store::Pull& pull, const std::string& action);
void ApprovePull(store::Writer& writer, const std::string& repo, int64_t number, const std::string& sha);

// polling.cc
void PollRefs(Project& project);
void PollForge(Project& project);

// commands.cc
struct Command {
  int64_t comment_id = 0;
  std::string login;
  Time written_at;  // by the forge's clock, in whole seconds
  Time received_at;
  std::vector<std::string> words;

  // Whether its writer can have seen the pull request as it is now.
  bool Postdates(const store::Pull& pull) const {
    return pull.head_since <= written_at && pull.seen_at <= std::min(written_at + std::chrono::seconds(1), received_at);
  }
};
BOOST_DESCRIBE_STRUCT(Command, (), (comment_id, login, written_at, received_at, words))

std::optional<store::Letter> CommandIn(const std::string& repo, const expr::Value& comment, int64_t number);
void HandleCommand(Project& project, const store::Letter& letter);
store::Letter Reply(const std::string& repo, int64_t number, const std::string& key, const std::string& text);
void SendReply(Project& project, const store::Letter& letter);

// merging.cc
void BeginMerge(Project& project, store::Merge merge, const store::Pull& pull, const Command& command, bool ignoring);
void AdvanceMerge(Project& project, store::Merge merge);
void EndMerge(Project& project, const store::Merge& merge, bool merged, const std::string& text);
std::string MergeTask(int64_t number);

// stacks.cc. These throw kConflict with what is wrong with the stack.
std::vector<store::MergePart> PartsOfStack(Project& project, const store::Pull& top, const std::string& trunk);
void CheckTestedAlone(Project& project, const store::MergePart& part, const std::string& trunk);
std::string PickStack(Project& project, const store::Merge& merge);

// reports.cc
constexpr const char* kGateContext = "weft/gate";
void SendReports(Project& project);

}  // namespace weft::forge
