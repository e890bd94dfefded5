#include "judge/trunk.h"

#include <algorithm>

#include "weft/base/limits.h"

namespace weft::judge {
namespace {

constexpr int kFarthestBaseline = 50;
constexpr auto kFlipsCount = std::chrono::days(14);

}  // namespace

workflow::GatePolicy GatePolicyAt(const git::Mirror& mirror, const std::string& sha) {
  const auto text =
      sha.empty() ? std::nullopt : mirror.ReadFile(sha, workflow::kPolicyPath, CurrentLimits().file_bytes);
  return text ? workflow::ReadPolicy(workflow::kPolicyPath, *text).gate : workflow::GatePolicy();
}

const std::string& Trunk::ParentOf(const std::string& sha) {
  const auto [known, added] = parents_.try_emplace(sha);
  if (added) known->second = graph_.FirstParent(sha);
  return known->second;
}

bool Trunk::Contains(const std::string& sha) {
  const auto [known, added] = merge_bases_.try_emplace(sha);
  if (added) known->second = graph_.MergeBase(tip_, sha);
  return known->second == sha;
}

// A commit of the base itself is compared with the one before, or it would excuse all its own failures.
std::string Trunk::StartFor(const std::string& head, const std::optional<std::string>& merged_with) {
  if (merged_with && merged_with != head && Contains(*merged_with)) return *merged_with;
  return Contains(head) ? ParentOf(head) : merge_bases_.at(head);
}

const std::vector<store::Attempt>& Trunk::AttemptsAt(const std::string& sha, const std::string& path,
                                                     const std::string& identity) {
  static const std::vector<store::Attempt> kNone;
  const auto [known, added] = attempts_.try_emplace({sha, path});
  for (const model::Run& run : added ? reader_.RunsOfCommit(repo_, sha) : std::vector<model::Run>()) {
    if (run.path != path || run.base_branch) continue;
    for (store::Attempt& attempt : reader_.Attempts(run.id))
      known->second[std::move(attempt.identity)].push_back({attempt.id, "", attempt.passed});
  }
  const auto found = known->second.find(identity);
  if (found == known->second.end()) return kNone;
  std::ranges::sort(found->second, std::greater(), &store::Attempt::id);
  return found->second;
}

std::optional<Trunk::Baseline> Trunk::BaselineOf(const model::Run& run, const model::Result& job) {
  std::string sha = StartFor(*run.head_sha, run.base_sha);
  for (int back = 0; back <= kFarthestBaseline && !sha.empty(); ++back, sha = ParentOf(sha)) {
    for (const store::Attempt& attempt : AttemptsAt(sha, run.path, job.identity)) {
      if (attempt.passed) return Baseline{sha, attempt.id};
      if (model::Diagnosis failure = DiagnosisOf(attempt.id); failure.gave_verdict)
        return Baseline{sha, attempt.id, std::move(failure)};
    }
  }
  return std::nullopt;
}

std::optional<model::Flip> Trunk::FlipOf(const model::Result& job, const std::string& signature) {
  const auto [known, added] = flips_.try_emplace(signature);
  if (added) known->second = reader_.FlipsOf(repo_, signature, Now() - kFlipsCount);
  const auto found =
      std::ranges::find_if(known->second, [&, matrix = model::MatrixOf(job.identity)](const model::Flip& flip) {
        return model::MatrixOf(flip.identity) == matrix && Contains(flip.sha);
      });
  return found != known->second.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace weft::judge
