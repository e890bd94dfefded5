// Putting together what one commit's verdict rests on.
#include <algorithm>

#include "judge/trunk.h"
#include "weft/base/text.h"
#include "weft/judge/judge.h"

namespace weft::judge {
namespace {

bool WasLeftOut(const model::Result& job) {
  return job.conclusion == model::Conclusion::kSkipped && !model::WasCutOff(job);
}

// Moves the jobs of `earlier` that the later runs left out by their `if` back in: a new label must not erase a failure.
void FillIn(std::vector<insight::RunResults>& later, insight::RunResults earlier) {
  std::vector<model::Result> all = std::exchange(earlier.jobs, {});
  for (insight::RunResults& results : later) {
    std::erase_if(results.jobs, [&](const model::Result& gap) {
      if (!WasLeftOut(gap)) return false;
      const std::string family = model::MatrixOf(gap.identity) + "/";
      const auto fills = [&](const model::Result& job) {
        return !WasLeftOut(job) && (model::MatrixOf(job.identity) + "/").starts_with(family);
      };
      std::ranges::copy_if(all, std::back_inserter(earlier.jobs), fills);
      return std::erase_if(all, fills) > 0;
    });
  }
  if (!earlier.jobs.empty()) later.push_back(std::move(earlier));
}

// A later run of the same workflow and event takes an earlier one's place.
std::vector<insight::RunResults> CountedResults(const store::Reader& reader, const std::string& repo,
                                                const std::string& sha) {
  std::map<std::tuple<std::string, std::string, std::optional<std::string>>, std::vector<insight::RunResults>> kinds;
  const std::vector<model::Run> runs = reader.RunsOfCommit(repo, sha);
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    std::vector<insight::RunResults>& later = kinds[{run->path, run->event, run->base_branch}];
    if (later.empty()) {
      later.push_back({*run, reader.Results(run->id)});
    } else if (std::ranges::any_of(later.front().jobs, WasLeftOut)) {
      FillIn(later, {*run, reader.Results(run->id)});
    }
  }
  std::vector<insight::RunResults> counted;
  for (auto& [kind, results] : kinds) std::ranges::move(results, std::back_inserter(counted));
  std::ranges::sort(counted, {}, [](const insight::RunResults& results) { return results.run.id; });
  return counted;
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

std::vector<insight::RunResults> Judge::ResultsOf(const std::string& repo, const std::string& sha) {
  return CountedResults(engine_.store().Read(), repo, sha);
}

std::vector<model::Run> Judge::RunsOf(const std::string& repo, const std::string& sha) {
  std::vector<model::Run> runs;
  for (insight::RunResults& results : ResultsOf(repo, sha)) runs.push_back(std::move(results.run));
  return runs;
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
  for (insight::RunResults& results : CountedResults(reader, repo, sha)) {
    const model::Run& run = results.run;
    if (pull != nullptr && run.base_branch.value_or(pull->base_branch) != pull->base_branch) continue;
    if (run.base_sha) merged_with = run.base_sha;
    runs.push_back(std::move(results));
  }
  if (std::string start = trunk.StartFor(sha, merged_with); !start.empty()) triage.merge_base = std::move(start);
  if (!triage.merge_base && graph.Contains(tip, sha)) triage.merge_base = sha;  // it is the first commit
  if (!triage.merge_base && !runs.empty())
    triage.obstacles.push_back({fmt::format("It shares no history with {}.", triage.base), true});
  if (runs.empty() && triage.obstacles.empty() && reader.Runs({repo, sha}, {.limit = 0}).total > 0)
    triage.obstacles.push_back({"Its only runs are ad hoc, and those do not count."});
  triage.incidents = reader.Incidents(repo);
  return insight::Classify(std::move(triage), runs, policy, reader.Marks(repo), trunk);
}

}  // namespace weft::judge
