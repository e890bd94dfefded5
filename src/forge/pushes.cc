#include <re2/re2.h>

#include "forge/project.h"
#include "weft/git/graph.h"

namespace weft::forge {
namespace {

bool IsNoCommit(const std::string& sha) { return sha.find_first_not_of('0') == std::string::npos; }

// Empty if a force push has taken it away. An annotated tag's id is not its commit's.
std::string CommitOrNone(git::Mirror& mirror, const std::string& id) {
  try {
    return IsNoCommit(id) ? "" : mirror.Resolve(id).sha;
  } catch (const Error& error) {
    if (error.kind() != Error::kNotFound) throw;
    return "";
  }
}

// The same for a webhook and a poll. It differs once the ref has been put back, so that a rollback runs again.
std::string PushKey(const store::Sighting& ref, const std::string& sha) {
  return fmt::format("push {} {} {}", ref.name, sha, ref.rewrites);
}

}  // namespace

bool AsksToSkip(const git::Commit& commit) {
  static const RE2 kSkip(R"((?im)\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true\s*\z)");
  return RE2::PartialMatch(commit.message, kSkip);
}

void HandlePush(Project& project, const expr::Value& payload) {
  const std::string &ref = payload["ref"].text(), &before = payload["before"].text(), &after = payload["after"].text();
  if (!ref.starts_with("refs/heads/") && !ref.starts_with("refs/tags/")) return;
  store::Sighting seen = project.Read().SightingOf(project.repo, ref);
  if (IsNoCommit(after)) {
    if (seen.value.empty() || (before != seen.value && !IsNoCommit(before))) return;
    return project.Commit([&](store::Writer& writer) {
      writer.PutSighting({project.repo, ref, "", seen.rewrites + 1});
    });
  }
  const std::shared_ptr<git::Mirror> mirror = project.Mirror();
  const std::string tip = CommitOrNone(*mirror, ref);
  const std::string sha = mirror->Resolve(after).sha, last = CommitOrNone(*mirror, seen.value);
  const std::string previous = CommitOrNone(*mirror, before);
  const git::Graph graph(*mirror);
  const bool forward = seen.value.empty() || graph.Contains(sha, last);
  const bool late = !forward && before != seen.value && sha != tip;
  if (!late && after != seen.value) {
    const auto policy_at = [&](const std::string& commit) { return graph.IdAt(commit, workflow::kPolicyPath); };
    const bool new_policy = !last.empty() && policy_at(last) != policy_at(sha);
    seen = {project.repo, ref, after, seen.rewrites + (forward ? 0 : 1)};
    project.Commit([&](store::Writer& writer) {
      writer.PutSighting(seen);
      if (new_policy) writer.AskForAllReports(project.repo);
    });
  }
  if (AsksToSkip(mirror->Describe(sha))) return;
  const auto changed_paths = [&]() -> std::optional<std::vector<std::string>> {
    const std::string from = IsNoCommit(before) ? graph.MergeBase(graph.TipOf(mirror->DefaultBranch()), sha) : previous;
    const bool first_of_trunk = IsNoCommit(before) && ref == "refs/heads/" + mirror->DefaultBranch();
    return from.empty() || first_of_trunk ? std::nullopt : std::optional(graph.ChangedPaths(from, sha));
  };
  StartWorkflows(project, {.occurrence = {.event = "push", .ref = ref, .changed_paths = changed_paths},
                           .cause = {{sha, ref}, payload.members()},
                           .key = PushKey(seen, sha),
                           .clearance = {.secrets = payload["sender"]["login"].text() != kDependabot &&
                                                    !ref.starts_with("refs/heads/dependabot/")},
                           .shows_faults = true,
                           .later_key = late ? PushKey(seen, last) : ""});
}

}  // namespace weft::forge
