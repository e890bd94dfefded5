#include "git/history.h"

#include <algorithm>
#include <iterator>

#include "git/disk.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

IdSet ParseIdLines(std::string_view text) {
  IdSet ids;
  while (!text.empty()) {
    if (const std::string_view line = TakeLine(text); IsWholeId(line)) ids.emplace(line);
  }
  return ids;
}

std::vector<std::string> TipCommits(git_repository* repository, const History& history) {
  std::vector<std::string> commits;
  for (const std::string& tip : history.tips) {
    if (std::string sha = PeelToCommit(repository, tip); !sha.empty()) commits.push_back(std::move(sha));
  }
  return commits;
}

/// Stops where the histories meet, so that its cost does not grow with their length. It cannot walk shallow ones.
std::vector<std::string> CommitsSince(git_repository* repository, const History& wanted, const History& held) {
  constexpr std::string_view kAction = "walk the history";
  Handle<git_revwalk, git_revwalk_free> walk;
  Check(git_revwalk_new(Out(walk), repository), kAction);
  for (const auto& [history, mark] : {std::pair(&wanted, &git_revwalk_push), std::pair(&held, &git_revwalk_hide)}) {
    for (const std::string& sha : TipCommits(repository, *history)) {
      const git_oid id = ParseId(sha);
      Check(mark(walk.get(), &id), kAction);
    }
  }
  std::vector<std::string> commits;
  for (git_oid id;;) {
    const int status = git_revwalk_next(&id, walk.get());
    if (status == GIT_ITEROVER) return commits;
    Check(status, kAction);
    commits.push_back(FormatId(&id));
  }
}

}  // namespace

History History::Of(const std::string& sha, const Pack& pack) {
  History history{.tips = {sha}, .shallow = {pack.shallow.begin(), pack.shallow.end()}};
  for (const auto& [name, id] : pack.refs) history.tips.insert(id);
  return history;
}

History History::Parse(std::string_view text) {
  const size_t divide = std::min(text.find("shallow"), text.size());
  return {ParseIdLines(text.substr(0, divide)), ParseIdLines(text.substr(divide))};
}

std::string History::Format() const { return IdLines(tips) + "shallow\n" + IdLines(shallow); }

std::string HoldingWord(const std::string& sha, const History& history) {
  return sha + "-" + Hex(Sha256(history.Format())).substr(0, 40);
}

std::string HeldCommit(std::string_view word) {
  const bool sound = word.size() > 40 && word[40] == '-' && IsWholeId(word.substr(0, 40)) && IsWholeId(word.substr(41));
  return sound ? std::string(word.substr(0, 40)) : "";
}

Ancestry WalkHistory(git_repository* repository, const History& history, int depth) {
  Ancestry found;
  std::vector<std::string> level = TipCommits(repository, history);
  for (int distance = 1; !level.empty(); ++distance) {
    std::vector<std::string> next;
    for (const std::string& sha : level) {
      if (!found.commits.insert(sha).second) continue;
      const std::vector<std::string> parents = ParentsOf(LoadCommit(repository, sha).get());
      if (distance != depth && !history.shallow.contains(sha)) {
        next.insert(next.end(), parents.begin(), parents.end());
      } else if (!parents.empty()) {
        found.shallow.insert(sha);
      }
    }
    level = std::move(next);
  }
  return found;
}

std::vector<std::string> MissingCommits(git_repository* repository, const History& wanted, const History& held) {
  if (wanted.shallow.empty() && held.shallow.empty()) return CommitsSince(repository, wanted, held);
  std::vector<std::string> missing;
  std::ranges::set_difference(WalkHistory(repository, wanted).commits, WalkHistory(repository, held).commits,
                              std::back_inserter(missing));
  return missing;
}

std::vector<std::string> ParentsOf(const git_commit* commit) {
  std::vector<std::string> parents(git_commit_parentcount(commit));
  for (size_t i = 0; i < parents.size(); ++i) parents[i] = FormatId(git_commit_parent_id(commit, i));
  return parents;
}

IdSet ShallowCommitsOf(git_repository* repository) {
  return ParseIdLines(ReadIfPlain(Path(git_repository_commondir(repository)) / "shallow"));
}

std::string IdLines(const IdSet& ids) {
  std::string text;
  for (const std::string& id : ids) text += id + "\n";
  return text;
}

}  // namespace weft::git
