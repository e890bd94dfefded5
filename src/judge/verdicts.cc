// Putting together what one commit's verdict rests on.
#include <algorithm>

#include "judge/trunk.h"
#include "weft/base/text.h"
#include "weft/judge/judge.h"

namespace weft::judge {
namespace {

// A later run of the same workflow and event takes an earlier one's place.
std::vector<model::Run> LatestRuns(std::vector<model::Run> runs) {
  std::map<std::tuple<std::string, std::string, std::optional<std::string>>, model::RunId> latest;
  for (const model::Run& run : runs) latest[{run.path, run.event, run.base_branch}] = run.id;
  std::erase_if(runs, [&](const model::Run& run) {
    return latest.at({run.path, run.event, run.base_branch}) != run.id;
  });
  return runs;
}

// The commit, and what to call it.
std::pair<std::string, std::string> TipOfBase(git::Mirror& mirror, const std::string& base, bool afresh) {
  const auto name = [&] { return base.empty() ? mirror.DefaultBranch() : base; };
  const auto recalled = [&] { return git::Graph(mirror).TipOf(name()); };
  if (std::string tip = afresh ? "" : recalled(); !tip.empty()) return {std::move(tip), name()};
  try {
    std::string tip = mirror.Resolve(base).sha;
    return {std::move(tip), name()};
  } catch (const Error& error) {
    if (error.kind() != Error::kUnavailable || recalled().empty()) throw;
    return {recalled(), name()};
  }
}

std::optional<insight::Obstacle> HoldOf(const store::Pull& pull) {
  if (pull.hold == store::Hold::kApproval)
    return {{"It comes from a fork, and waits for a maintainer to approve this commit."}};
  if (pull.hold == store::Hold::kConflict) return {{fmt::format("It conflicts with {}.", pull.base_branch), true}};
  return std::nullopt;
}

}  // namespace

bool IsStackBranch(const std::string& branch) {
  const std::vector<std::string> parts = SplitList(branch, "/");
  return parts.size() == 4 && parts[0] == "gh" && ParseInteger(parts[2]) && (parts[3] == "base" || parts[3] == "head");
}

std::string Judge::Resolve(const std::string& repo, const std::string& ref) {
  return engine_.sources().Open(repo, {repo})->Resolve(ref).sha;
}

std::string Judge::TrunkOf(const store::Pull& pull) {
  return IsStackBranch(pull.base_branch) ? engine_.sources().Open(pull.repo, {pull.repo})->DefaultBranch()
                                         : pull.base_branch;
}

workflow::GatePolicy Judge::PolicyOf(const std::string& repo, const std::string& branch) {
  const std::shared_ptr<git::Mirror> mirror = engine_.sources().Open(repo, {repo});
  return GatePolicyAt(*mirror, git::Graph(*mirror).TipOf(branch.empty() ? mirror->DefaultBranch() : branch));
}

std::vector<model::Run> Judge::RunsOf(const std::string& repo, const std::string& sha) {
  return LatestRuns(engine_.store().Read().RunsOfCommit(repo, sha));
}

insight::Triage Judge::Assess(const std::string& repo, const std::string& sha, const std::string& base, bool afresh) {
  for (const store::Pull& pull : engine_.store().Read().PullsAt(repo, sha)) {
    if (pull.open && (base.empty() || base == pull.base_branch || base == TrunkOf(pull)))
      return Assess(repo, sha, TrunkOf(pull), afresh, &pull);
  }
  return Assess(repo, sha, IsStackBranch(base) ? "" : base, afresh, nullptr);
}

insight::Triage Judge::Assess(const store::Pull& pull) {
  return Assess(pull.repo, pull.head_sha, TrunkOf(pull), false, &pull);
}

insight::Triage Judge::Assess(const std::string& repo, const std::string& sha, const std::string& base, bool afresh,
                              const store::Pull* pull) {
  CatchUp();
  const std::shared_ptr<git::Mirror> mirror = engine_.sources().Open(repo, {repo});
  insight::Triage triage{.sha = sha};
  std::string tip;
  std::tie(tip, triage.base) = TipOfBase(*mirror, base, afresh);
  workflow::GatePolicy policy;
  try {
    policy = GatePolicyAt(*mirror, tip);
  } catch (const workflow::InvalidFile& fault) {
    triage.obstacles.push_back({fmt::format("The policy on {} is broken: {}", triage.base, fault.what()), true});
  }
  const git::Graph graph(*mirror);
  Trunk trunk(engine_.store().Read(), *diagnoser_, graph, repo, tip, policy.signatures);
  const store::Reader& reader = trunk.reader();
  if (const auto hold = pull != nullptr ? HoldOf(*pull) : std::nullopt) triage.obstacles.push_back(*hold);
  if (reader.HasEventFor(repo, sha)) triage.obstacles.push_back({"Its workflows are being started."});
  std::vector<insight::RunResults> runs;
  std::optional<std::string> merged_with;
  for (const model::Run& run : LatestRuns(reader.RunsOfCommit(repo, sha))) {
    if (pull != nullptr && run.base_branch.value_or(pull->base_branch) != pull->base_branch) continue;
    if (run.base_sha) merged_with = run.base_sha;
    runs.push_back({run, reader.Results(run.id)});
  }
  if (std::string start = trunk.StartFor(sha, merged_with); !start.empty()) triage.merge_base = std::move(start);
  if (!triage.merge_base && graph.Contains(tip, sha)) triage.merge_base = sha;  // it is the first commit
  if (!triage.merge_base && !runs.empty())
    triage.obstacles.push_back({fmt::format("It shares no history with {}.", triage.base), true});
  triage.incidents = reader.Incidents(repo);
  return insight::Classify(std::move(triage), runs, policy, reader.Marks(repo), trunk);
}

}  // namespace weft::judge
