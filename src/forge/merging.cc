// A merge, from its command until it lands or fails. Each step may be done twice.
#include <algorithm>

#include "forge/markdown.h"
#include "forge/project.h"
#include "weft/base/text.h"
#include "weft/git/graph.h"

namespace weft::forge {
namespace {

constexpr size_t kMostNamedChecks = 30;

bool IsStack(const store::Merge& merge) { return !merge.parts.at(0).original.empty(); }

void Update(Project& project, store::Merge& merge, const std::string& waiting, bool cleared) {
  if (merge.waiting == waiting && merge.cleared == cleared) return;
  std::tie(merge.waiting, merge.cleared) = std::tie(waiting, cleared);
  project.Commit([&](store::Writer& writer) {
    writer.PutMerge(merge);
    for (const store::MergePart& part : merge.parts) writer.AskForReport(project.repo, part.sha);
  });
}

// What the verdict holds against a part, by identity. What has none cannot be ignored.
std::vector<std::pair<std::string, std::string>> Objections(const Project& project, const insight::Triage& triage) {
  std::vector<std::pair<std::string, std::string>> objections;
  for (const insight::Failure& failure : triage.failures) {
    if (failure.blocks) objections.emplace_back(failure.identity, FailureLine(project.base_url, failure));
  }
  for (const insight::Obstacle& obstacle : triage.obstacles) {
    if (obstacle.blocks) objections.emplace_back(obstacle.identity, Plain(obstacle.text));
  }
  for (const model::Incident& incident : triage.incidents) {
    if (incident.blocking) objections.emplace_back("", IncidentLine(incident));
  }
  return objections;
}

std::string Listed(std::vector<std::string> lines) {
  if (const size_t count = lines.size(); count > kMostNamedChecks) {
    lines.resize(kMostNamedChecks);
    lines.push_back(fmt::format("and {} more", count - kMostNamedChecks));
  }
  return fmt::format("\n\n- {}", fmt::join(lines, "\n- "));
}

// Throws kConflict with why the merge has failed, in Markdown.
void CheckUnmoved(const store::MergePart& part, const store::Pull& pull) {
  if (!pull.open) throw Error(Error::kConflict, "#{} was closed.", part.number);
  if (pull.head_sha != part.sha)
    throw Error(Error::kConflict, "The head of #{} moved from {:.12} to {:.12}.", part.number, part.sha, pull.head_sha);
  if (pull.base_branch != part.base_branch) throw Error(Error::kConflict, "The base of #{} was changed.", part.number);
}

// These two return what the merge waits for, if anything.
std::string WaitForChecks(Project& project, const store::Merge& merge) {
  std::string waiting;
  for (const store::MergePart& part : merge.parts) {
    const store::Pull pull = project.Read().FindPull(project.repo, part.number).value();
    CheckUnmoved(part, pull);
    if (!merge.forced_for.empty()) continue;
    if (IsStack(merge)) CheckTestedAlone(project, part, merge.trunk);
    const insight::Triage triage = project.judge.Assess(pull);
    std::vector<std::string> lines;
    for (const auto& [identity, line] : Objections(project, triage)) {
      if (identity.empty() || std::ranges::find(part.ignored, identity) == part.ignored.end()) lines.push_back(line);
    }
    if (!lines.empty()) throw Error(Error::kConflict, "These block #{}:{}", part.number, Listed(std::move(lines)));
    if (triage.unfinished > 0 || !std::ranges::all_of(triage.obstacles, &insight::Obstacle::blocks))
      waiting = fmt::format("the checks of #{}", part.number);
  }
  return waiting;
}

std::string WaitForReviews(Project& project, const store::Merge& merge, int needed) {
  for (const store::MergePart& part : merge.parts) {
    const store::Pull pull = RefreshPull(project, part.number);
    CheckUnmoved(part, pull);
    if (expr::FromJson(ParseJson(pull.document))["draft"].Truthy())
      throw Error(Error::kConflict, "#{} is a draft.", part.number);
    const Reviews reviews = project.api->ReviewsOf(part.number);
    if (!reviews.objecting.empty())
      throw Error(Error::kConflict, "{} asked for changes to #{}.", Plain(ListInWords(reviews.objecting)), part.number);
    if (const int64_t lacking = needed - std::ssize(reviews.approving); lacking > 0)
      return fmt::format("{} of #{}", Count(lacking, "more approval"), part.number);
  }
  return "";
}

// Branch protection may require it.
bool GateIsOpen(const Project& project, const store::MergePart& part) {
  return std::ranges::any_of(
      project.Read().PostedStatuses(project.repo, part.sha),
      [](const store::CommitStatus& status) { return status.context == kGateContext && status.state == "success"; });
}

// Whether by an earlier step whose answer was lost, or by someone else.
bool HasLanded(Project& project, const store::Merge& merge) {
  if (IsStack(merge)) {
    const std::shared_ptr<git::Mirror> mirror = project.Mirror();
    return !merge.landing.empty() &&
           git::Graph(*mirror).Contains(mirror->Resolve("refs/heads/" + merge.trunk).sha, merge.landing);
  }
  try {
    const store::Pull pull = RefreshPull(project, merge.number);
    return !pull.open && pull.head_sha == merge.parts[0].sha &&
           !expr::FromJson(ParseJson(pull.document))["merged_at"].is_null();
  } catch (const Error& error) {
    if (error.kind() != Error::kNotFound) throw;
    return false;
  }
}

// Returns why the forge will not take it yet.
std::optional<std::string> Land(Project& project, store::Merge& merge, const std::string& method) {
  try {
    if (!IsStack(merge)) {
      auto refusal = project.api->MergePull(merge.number, merge.parts[0].sha, method);
      const std::shared_ptr<git::Mirror> mirror = project.Mirror();
      if (refusal &&
          git::Graph(*mirror).Merge(mirror->Resolve("refs/heads/" + merge.trunk).sha, merge.parts[0].sha).empty())
        throw Error(Error::kConflict, "it conflicts with {}", merge.trunk);
      return refusal;
    }
    merge.landing = PickStack(project, merge);
    project.Commit([&](store::Writer& writer) { writer.PutMerge(merge); });
    try {
      project.Mirror()->Push(merge.landing, merge.trunk);
    } catch (const Error& error) {
      const std::shared_ptr<git::Mirror> mirror = project.Mirror();
      const bool overtaken =
          !git::Graph(*mirror).Contains(merge.landing, mirror->Resolve("refs/heads/" + merge.trunk).sha);
      if (!overtaken || error.kind() != Error::kConflict) throw;
      return error.what();
    }
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() == Error::kUnavailable || error.kind() == Error::kFull || error.kind() == Error::kSystem) throw;
    throw Error(Error::kConflict, "{}", Plain(error.what()));
  }
}

void Conclude(Project& project, const store::Merge& merge) {
  for (const store::MergePart& part : merge.parts) {
    if (IsStack(merge)) project.api->ClosePull(part.number);
    RefreshPull(project, part.number);
  }
  EndMerge(project, merge, true,
           IsStack(merge) ? fmt::format("The stack is on {} as of {}.", Code(merge.trunk), merge.landing)
                          : fmt::format("{} was merged into {}.", merge.parts[0].sha, Code(merge.trunk)));
}

// A forced merge may be what mends a broken policy. Then one approval has to do.
workflow::GatePolicy PolicyForMerge(Project& project, const store::Merge& merge) {
  try {
    return project.judge.PolicyOf(project.repo, merge.trunk);
  } catch (const workflow::InvalidFile&) {
    return {.approvals = 1};
  }
}

void Step(Project& project, store::Merge& merge) {
  if (IsStack(merge) && HasLanded(project, merge)) return Conclude(project, merge);
  if (const Duration most = project.engine.settings().merge_timeout; Now() - merge.asked_at > most)
    throw Error(Error::kConflict, "It waited {} for {}.", FormatDuration(most),
                merge.waiting.empty() ? "the forge" : merge.waiting);
  if (const std::string waiting = WaitForChecks(project, merge); !waiting.empty())
    return Update(project, merge, waiting, false);
  const std::string task = MergeTask(merge.number);
  if (!project.agenda.IsDue(task)) return;
  const workflow::GatePolicy policy = PolicyForMerge(project, merge);
  if (const std::string waiting = WaitForReviews(project, merge, policy.approvals); !waiting.empty()) {
    project.agenda.BackOff(task);
    return Update(project, merge, waiting, false);
  }
  if (!merge.cleared) Update(project, merge, "", true);
  if (!std::ranges::all_of(merge.parts, [&](const store::MergePart& part) { return GateIsOpen(project, part); }))
    return project.agenda.BackOff(task);
  if (const auto refusal = Land(project, merge, policy.merge_method)) {
    project.agenda.BackOff(task);
    return HasLanded(project, merge) ? Conclude(project, merge)
                                     : Update(project, merge, "the forge, which says " + Code(*refusal), true);
  }
  Conclude(project, merge);
}

}  // namespace

std::string MergeTask(int64_t number) { return fmt::format("asking about the merge of #{}", number); }

void BeginMerge(Project& project, store::Merge merge, const store::Pull& pull, const Command& command, bool ignoring) {
  if (project.Read().HasLetter(Reply(project.repo, merge.number, fmt::format("{} started", merge.comment_id), "")))
    return;
  project.Mirror()->Resolve("");
  merge.trunk = project.judge.TrunkOf(pull);
  try {
    merge.parts = judge::IsStackBranch(pull.base_branch)
                      ? PartsOfStack(project, pull, merge.trunk)
                      : std::vector<store::MergePart>{{pull.number, pull.head_sha, pull.base_branch}};
  } catch (const Error& error) {
    if (error.kind() != Error::kConflict && error.kind() != Error::kNotFound) throw;
    return EndMerge(project, merge, false, Plain(error.what()));
  }
  std::vector<std::string> names, ignored;
  for (store::MergePart& part : merge.parts) {
    if (!command.Postdates(project.Read().FindPull(project.repo, part.number).value()))
      return EndMerge(project, merge, false,
                      fmt::format("#{} may have changed since that comment. Look at it, and ask again.", part.number));
    names.push_back(IsStack(merge) ? fmt::format("#{} at {:.12}", part.number, part.sha) : part.sha);
    if (!ignoring) continue;
    for (const auto& [identity, line] :
         Objections(project, project.judge.Assess(project.Read().FindPull(project.repo, part.number).value()))) {
      if (identity.empty()) continue;
      part.ignored.push_back(identity);
      ignored.push_back(line);
    }
  }
  const std::string text = fmt::format(
      "**Merge started.** {} will land in {} {}{}", ListInWords(names, "and then", names.size()), Code(merge.trunk),
      merge.forced_for.empty() ? "once the checks and reviews allow."
                               : fmt::format("without its checks, for the reason {}.", Code(merge.forced_for)),
      ignored.empty() ? "" : " These are ignored:" + Listed(ignored));
  project.agenda.Hasten(MergeTask(merge.number));
  project.Commit([&](store::Writer& writer) {
    writer.PutMerge(merge);
    writer.AddLetter(Reply(project.repo, merge.number, fmt::format("{} started", merge.comment_id), text));
  });
}

void AdvanceMerge(Project& project, store::Merge merge) {
  try {
    Step(project, merge);
  } catch (const Error& error) {
    if (error.kind() == Error::kNotFound) return EndMerge(project, merge, false, Plain(error.what()));
    if (error.kind() != Error::kConflict) throw;
    HasLanded(project, merge) ? Conclude(project, merge) : EndMerge(project, merge, false, error.what());
  }
}

void EndMerge(Project& project, const store::Merge& merge, bool merged, const std::string& text) {
  project.engine.audit().Note("", "", fmt::format("merge {}#{} for {}", project.repo, merge.number, merge.asked_by),
                              merged ? "merged" : "failed");
  project.Commit([&](store::Writer& writer) {
    writer.RemoveMerge(merge);
    const auto tell = [&](int64_t number) {
      writer.AddLetter(Reply(project.repo, number, fmt::format("{} ended {}", merge.comment_id, number),
                             fmt::format("**{}.** {}", merged ? "Merged" : "Merge failed", text)));
    };
    tell(merge.number);
    for (const store::MergePart& part : merge.parts) {
      writer.AskForReport(project.repo, part.sha);
      if (merged) tell(part.number);
    }
  });
}

}  // namespace weft::forge
