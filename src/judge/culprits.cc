#include <algorithm>
#include <set>

#include "judge/trunk.h"
#include "weft/base/text.h"
#include "weft/judge/judge.h"

namespace weft::judge {
namespace {

constexpr int kFarthestCulprit = 1000;

struct Suspect {
  std::string path;
  std::string identity;
  std::string name;
};

// The jobs that are meant, from the newest commit on which each workflow has finished.
std::vector<Suspect> FindSuspects(Trunk& trunk, const std::string& repo, std::string sha, const std::string& wanted) {
  constexpr int kFarthestSuspect = 50;
  const auto id = ParseInteger(wanted);
  if (id) {
    const model::Job job = trunk.reader().Job(*id);
    const model::Run run = trunk.reader().Run(job.run_id);
    if (!EqualsIgnoreCase(run.repo.value_or(""), repo)) throw Error(Error::kNotFound, "there is no job {}", *id);
    return {{run.path, job.identity, job.name}};
  }
  std::vector<Suspect> suspects;
  std::vector<std::string> names;
  std::set<std::string> identities, finished;
  for (int back = 0; back < kFarthestSuspect && !sha.empty(); ++back, sha = trunk.ParentOf(sha)) {
    for (const model::Run& run : trunk.reader().RunsOfCommit(repo, sha)) {
      if (run.base_branch || finished.contains(run.path)) continue;
      if (run.conclusion && run.counts.total() > 0 && run.counts.cancelled + run.counts.skipped == 0)
        finished.insert(run.path);
      for (const model::Result& job : trunk.reader().Results(run.id)) {
        if (!identities.insert(job.identity).second) continue;
        names.push_back(job.name);
        if (wanted.empty() || wanted == job.name || wanted == job.key || wanted == job.identity ||
            insight::NamesResult(wanted, run, job))
          suspects.push_back({run.path, job.identity, job.name});
      }
    }
  }
  if (!suspects.empty()) return suspects;
  throw Error(Error::kNotFound, "no job{} has run on that branch's last {} commits{}",
              wanted.empty() ? "" : fmt::format(" '{}'", wanted), kFarthestSuspect, DidYouMean(wanted, names));
}

// A commit on which it passed once is good, whatever else it did there.
std::optional<Culprit> Trace(Trunk& trunk, std::string sha, const Suspect& suspect) {
  Culprit culprit{suspect.name};
  for (int back = 0; back < kFarthestCulprit && !sha.empty(); ++back, sha = trunk.ParentOf(sha)) {
    const std::vector<store::Attempt>& attempts = trunk.AttemptsAt(sha, suspect.path, suspect.identity);
    if (std::ranges::any_of(attempts, &store::Attempt::passed)) {
      culprit.last_good = sha;
      break;
    }
    const auto failed =
        std::ranges::find_if(attempts, [&](const auto& one) { return trunk.DiagnosisOf(one.id).gave_verdict; });
    culprit.untested.push_back(sha);
    if (failed == attempts.end()) continue;
    std::tie(culprit.first_bad, culprit.job_id) = std::tie(sha, failed->id);
    culprit.untested.clear();
  }
  if (culprit.first_bad.empty()) return std::nullopt;
  if (!culprit.last_good) culprit.untested.clear();
  const model::Diagnosis diagnosis = trunk.DiagnosisOf(culprit.job_id);
  const auto specific = std::ranges::find(diagnosis.findings, false, &model::Finding::generic);
  if (specific != diagnosis.findings.end()) culprit.signature = specific->signature;
  return culprit;
}

}  // namespace

std::vector<Culprit> Judge::Culprits(const std::string& repo, const std::string& branch, const std::string& job) {
  CatchUp();
  const std::shared_ptr<git::Mirror> mirror = engine_.sources().Open(repo, {repo});
  const std::string tip = mirror->Resolve(branch).sha;
  const git::Graph graph(*mirror);
  Trunk trunk(engine_.store().Read(), *diagnoser_, graph, repo, tip, GatePolicyAt(*mirror, tip).signatures);
  std::vector<Culprit> culprits;
  for (const Suspect& suspect : FindSuspects(trunk, repo, tip, job)) {
    std::optional<Culprit> culprit = Trace(trunk, tip, suspect);
    if (!culprit) continue;
    const git::Commit commit = mirror->Describe(culprit->first_bad);
    std::string_view message = commit.message;
    culprit->title = TakeLine(message);
    culprit->author = commit.author_name;
    culprits.push_back(std::move(*culprit));
  }
  return culprits;
}

}  // namespace weft::judge
