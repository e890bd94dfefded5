// ghstack: each pull request shows one of the author's commits, which are on the branch gh/USER/N/orig.
#include <algorithm>

#include <re2/re2.h>

#include "forge/project.h"
#include "weft/git/graph.h"

namespace weft::forge {
namespace {

constexpr size_t kTallestStack = 100;

int64_t PullNamedIn(const std::string& sha, const git::Commit& commit) {
  static const RE2 kTrailer(R"((?m)^Pull[- ]Request(?:[- ]resolved)?: \S+/pulls?/(\d+)\s*$)");
  int64_t number = 0;
  if (commit.parents.size() != 1 || commit.message.find("[ghstack-poisoned]") != std::string::npos ||
      !RE2::PartialMatch(commit.message, kTrailer, &number)) {
    throw Error(Error::kConflict, "The commit {:.12} of this stack is not one that ghstack has submitted.", sha);
  }
  return number;
}

}  // namespace

std::vector<store::MergePart> PartsOfStack(Project& project, const store::Pull& top, const std::string& trunk) {
  if (top.fork) throw Error(Error::kConflict, "A stack has to be in the repository itself.");
  const std::shared_ptr<git::Mirror> mirror = project.Mirror();
  const std::string original =
      mirror->Resolve(fmt::format("refs/heads/{}/orig", top.head_branch.substr(0, top.head_branch.rfind('/')))).sha;
  const git::Graph graph(*mirror);
  const std::string tip = graph.TipOf(trunk), bottom = graph.MergeBase(tip, original);
  std::vector<store::MergePart> parts;
  size_t height = 0;
  for (std::string sha = original; sha != bottom; sha = graph.FirstParent(sha)) {
    if (bottom.empty() || ++height > kTallestStack)
      throw Error(Error::kConflict, "This stack is not within {} commits of {}.", kTallestStack, trunk);
    const store::Pull pull = RefreshPull(project, PullNamedIn(sha, mirror->Describe(sha)));
    if (!pull.open) {
      const std::string picked = graph.CherryPick(sha, tip);
      if (!picked.empty() && graph.TreeOf(picked) == graph.TreeOf(tip)) continue;  // it has landed
      throw Error(Error::kConflict, "Pull request {} is closed, and still in this stack. Rebase it.", pull.number);
    }
    // What lands has to be what was tested, and to change no more than what reviewers were shown.
    const std::string shown_from = graph.MergeBase(graph.TipOf(pull.base_branch), mirror->Resolve(pull.head_sha).sha);
    if (pull.fork || shown_from.empty() || project.judge.TrunkOf(pull) != trunk ||
        graph.TreeOf(pull.head_sha) != graph.TreeOf(sha) ||
        graph.TreeOf(shown_from) != graph.TreeOf(graph.FirstParent(sha))) {
      throw Error(Error::kConflict, "Pull request {} is not in step with its commit in this stack. Run ghstack again.",
                  pull.number);
    }
    parts.insert(parts.begin(), {pull.number, pull.head_sha, pull.base_branch, sha});
  }
  if (parts.empty() || parts.back().number != top.number || parts.back().sha != top.head_sha)
    throw Error(Error::kConflict, "This pull request is not the top of its own stack. Run ghstack again.");
  return parts;
}

// Its base branch is the author's, and may have held something more when the test merge was made.
void CheckTestedAlone(Project& project, const store::MergePart& part, const std::string& trunk) {
  const git::Graph graph(*project.Mirror());
  for (const insight::RunResults& results : project.judge.ResultsOf(project.repo, part.sha)) {
    const std::optional<std::string>& base = results.run.base_sha;
    if (!base || graph.Contains(part.sha, *base) || graph.Contains(graph.TipOf(trunk), *base)) continue;
    throw Error(Error::kConflict, "#{} was tested with commits that would not land. Run ghstack again.", part.number);
  }
}

std::string PickStack(Project& project, const store::Merge& merge) {
  const std::shared_ptr<git::Mirror> mirror = project.Mirror();
  std::string tip = mirror->Resolve("refs/heads/" + merge.trunk).sha;
  const git::Graph graph(*mirror);
  for (const store::MergePart& part : merge.parts) {
    const std::string picked = graph.CherryPick(part.original, tip);
    if (picked.empty()) throw Error(Error::kConflict, "Pull request {} conflicts with {}.", part.number, merge.trunk);
    if (graph.TreeOf(picked) != graph.TreeOf(tip)) tip = picked;
  }
  return tip;
}

}  // namespace weft::forge
