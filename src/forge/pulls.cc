// Following pull requests, and running their heads.
#include "forge/project.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/git/graph.h"

namespace weft::forge {
namespace {

using store::Hold;

bool BringsCode(const std::string& action) { return action == "opened" || action == "synchronize"; }

bool HasMoved(const store::Pull& before, const store::Pull& now) {
  return before.head_sha != now.head_sha || before.base_branch != now.base_branch;
}

store::Letter PullLetter(const store::Pull& pull, const std::string& action, bool asked_for = false) {
  const Json document = ParseJson(pull.document);
  const Json payload = {{"action", action},
                        {"number", pull.number},
                        {"pull_request", document},
                        {"sender", document.value("user", Json())},
                        {"asked_for", asked_for}};
  return {.repo = pull.repo,
          .key = Hex(RandomBytes(16)),
          .subject = "pull_request",
          .sha = pull.open ? pull.head_sha : "",
          .body = DumpJson(payload)};
}

// Returns it as it is now stored; nothing if this is old news of another head.
std::optional<store::Pull> Record(Project& project, const store::Pull& told) {
  std::optional<store::Pull> stored;
  project.Commit([&](store::Writer& writer) {
    const std::optional<store::Pull> before = writer.FindPull(project.repo, told.number);
    const bool moved = !before || HasMoved(*before, told);
    stored = moved ? std::nullopt : before;
    if (before && told.updated_at < before->updated_at) return;
    stored = told;
    if (before) {
      std::tie(stored->approved_sha, stored->comment_id, stored->comment_digest) =
          std::tie(before->approved_sha, before->comment_id, before->comment_digest);
      if (!moved)
        std::tie(stored->head_since, stored->seen_at, stored->hold) =
            std::tie(before->head_since, before->seen_at, before->hold);
      if (moved && stored->approved_sha == stored->head_sha) stored->hold = Hold::kNone;
    }
    if (stored->fork && stored->approved_sha != stored->head_sha) stored->hold = Hold::kApproval;
    writer.PutPull(*stored);
    if (stored->open) writer.AskForReport(project.repo, stored->head_sha);
  });
  return stored;
}

void SetHold(Project& project, const store::Pull& pull, Hold hold) {
  if (pull.hold == hold) return;
  project.Commit([&](store::Writer& writer) {
    store::Pull stored = writer.FindPull(project.repo, pull.number).value();
    stored.hold = hold;
    writer.PutPull(stored);
    writer.AskForReport(project.repo, pull.head_sha);
  });
}

void StartForPull(Project& project, const store::Pull& pull, const std::string& event, const expr::Value& payload) {
  const expr::Value& document = payload["pull_request"];
  const std::string& action = payload["action"].text();
  const std::shared_ptr<git::Mirror> mirror = project.Mirror();
  const git::Revision base = mirror->Resolve("refs/heads/" + pull.base_branch);
  const bool skips = AsksToSkip(mirror->Describe(mirror->Resolve(pull.head_sha).sha)) && !payload["asked_for"].Truthy();
  const git::Graph graph(*mirror);
  const auto changed_paths = [&]() -> std::optional<std::vector<std::string>> {
    const std::string fork_point = graph.MergeBase(base.sha, pull.head_sha);
    return fork_point.empty() || fork_point == pull.head_sha
               ? std::nullopt
               : std::optional(graph.ChangedPaths(fork_point, pull.head_sha));
  };
  const bool once_for_head =
      event == "pull_request" && (BringsCode(action) || action == "reopened" || action == "closed");
  const std::string key = fmt::format("{} {} {} {}", pull.number, pull.head_sha, pull.base_branch,
                                      !once_for_head       ? Hex(Sha256(DumpJson(payload)))
                                      : BringsCode(action) ? ""
                                                           : action);
  const auto start = [&](const std::string& name, const git::Revision& revision, const scheduler::Clearance& clearance,
                         bool merged_here) {
    StartWorkflows(project, {.occurrence = {name, action, base.ref, "", changed_paths},
                             .cause = {revision, payload.members(), pull.head_sha, pull.head_branch, pull.base_branch,
                                       merged_here ? std::optional(base.sha) : std::nullopt},
                             .key = name + " " + key,
                             .clearance = clearance,
                             .shows_faults = name == "pull_request" && BringsCode(action)});
  };
  const bool trusted = !pull.fork && document["user"]["login"].text() != kDependabot;
  const std::string& landed = document["merge_commit_sha"].text();
  if (action == "closed" && !landed.empty() && !document["merged_at"].is_null()) {
    start(event, {mirror->Resolve(landed).sha, base.ref}, {trusted, trusted}, false);
  } else {
    const std::string merged = graph.Merge(base.sha, pull.head_sha);
    if (!merged.empty() && !skips)
      start(event, {merged, fmt::format("refs/pull/{}/merge", pull.number)},
            {.secrets = trusted, .other_repositories = !pull.fork, .foreign = pull.fork}, true);
    if (BringsCode(action) || action == "reopened")
      SetHold(project, pull, merged.empty() ? Hold::kConflict : Hold::kNone);
  }
  if (event == "pull_request") start("pull_request_target", mirror->Resolve(""), {.foreign = pull.fork}, false);
}

}  // namespace

// A head whose repository is gone or unknown counts as a fork's.
store::Pull PullOf(const std::string& repo, const expr::Value& document) {
  const expr::Value &head = document["head"], &base = document["base"];
  const std::string& source = head["repo"]["full_name"].text();
  store::Pull pull{
      .repo = repo,
      .number = IdOf(document["number"]),
      .open = document["state"].text() != "closed",
      // Anyone may open one on Gitea by pushing to refs/for, and its head is then in the repository itself.
      .fork = source.empty() ||
              !EqualsIgnoreCase(source, base["repo"].is_null() ? repo : base["repo"]["full_name"].text()) ||
              IdOf(document["flow"]) != 0 ||
              (head["ref"].text().starts_with("refs/pull/") && document["state"].text() != "closed"),
      .head_sha = head["sha"].text(),
      .head_branch = head["ref"].text(),
      .base_branch = base["ref"].text(),
      .updated_at = document["updated_at"].is_null() ? Now() : ParseTime(document["updated_at"].text()),
      .document = DumpJson(document)};
  pull.head_since = pull.updated_at;
  pull.seen_at = Now();
  pull.hold = pull.fork ? Hold::kApproval : Hold::kNone;
  if (pull.number == 0 || pull.head_sha.size() != 40 || pull.base_branch.empty())
    throw Error(Error::kInvalid, "a pull request lacks its number, head or base");
  return pull;
}

void HandlePull(Project& project, const std::string& event, const expr::Value& payload) {
  store::Pull told = PullOf(project.repo, payload["pull_request"]);
  const std::optional<store::Pull> before = project.Read().FindPull(project.repo, told.number);
  const std::string& action = payload["action"].text();
  const bool opens = event == "pull_request" && BringsCode(action);
  // Another kind of event may be the first to tell of a new head or base.
  if (before && HasMoved(*before, told) && told.open && !opens && told.updated_at >= before->updated_at)
    project.Commit([&](store::Writer& writer) { writer.AddLetter(PullLetter(told, "synchronize")); });
  const std::optional<store::Pull> pull = Record(project, told);
  project.agenda.Hasten(MergeTask(told.number));
  const bool landed = action == "closed" && !payload["pull_request"]["merged_at"].is_null();
  if (pull && (pull->hold != Hold::kApproval || landed) && (pull->open || !opens))
    StartForPull(project, *pull, event, payload);
}

std::optional<store::Letter> NewsOf(const store::Reader& reader, const std::string& repo, const expr::Value& document) {
  const store::Pull now = PullOf(repo, document);
  const std::optional<store::Pull> before = reader.FindPull(repo, now.number);
  if (!before) return now.open ? std::optional(PullLetter(now, "opened")) : std::nullopt;
  if (before->open != now.open) return PullLetter(now, now.open ? "reopened" : "closed");
  return now.open && HasMoved(*before, now) ? std::optional(PullLetter(now, "synchronize")) : std::nullopt;
}

store::Pull RefreshPull(Project& project, int64_t number) {
  const expr::Value document = project.api->GetPull(number);
  store::Pull now = PullOf(project.repo, document);
  if (const auto news = NewsOf(project.Read(), project.repo, document))
    project.Commit([&](store::Writer& writer) { writer.AddLetter(*news); });
  if (const auto before = project.Read().FindPull(project.repo, number))
    now.updated_at = std::max(now.updated_at, before->updated_at);
  return Record(project, now).value();
}

void StartAgain(store::Writer& writer, const store::Pull& pull, const std::string& action) {
  writer.AddLetter(PullLetter(pull, action, true));
}

void ApprovePull(store::Writer& writer, const std::string& repo, int64_t number, const std::string& sha) {
  constexpr size_t kFewestDigits = 12;
  std::optional<store::Pull> pull = writer.FindPull(repo, number);
  if (!pull || !pull->open) throw Error(Error::kNotFound, "Weft knows of no open pull request {} in {}", number, repo);
  if (!pull->fork) throw Error(Error::kConflict, "pull request {} is no fork's, and needs no approval", number);
  if (sha.size() < kFewestDigits || !pull->head_sha.starts_with(ToLower(sha)))
    throw Error(Error::kConflict, "name the commit that you have read, in {} digits or more. The head is now {}",
                kFewestDigits, pull->head_sha);
  if (pull->hold != Hold::kApproval) return;
  StartAgain(writer, *pull, pull->approved_sha.empty() ? "opened" : "synchronize");
  std::tie(pull->approved_sha, pull->hold) = std::pair(pull->head_sha, Hold::kNone);
  writer.PutPull(*pull);
  writer.AskForReport(repo, pull->head_sha);
}

}  // namespace weft::forge
