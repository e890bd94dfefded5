#include "history/commits.h"

#include <algorithm>
#include <numeric>

namespace weft::history {

std::vector<CommitCells> ReadCommits(Summaries& summaries, const store::Branch& branch,
                                     const std::vector<std::string>& shas) {
  constexpr int kMostRunsOfCommit = 200;  // a schedule can run one commit for months
  std::vector<CommitCells> commits;
  for (const std::string& sha : shas) {
    auto& [row, cells] = commits.emplace_back(CommitCells{{.sha = sha, .imported = true}});
    for (store::RunHead& run : summaries.reader().RunsOn(branch, sha, kMostRunsOfCommit)) {
      row.title = std::move(run.display_title);
      row.created_at = run.created_at;
      row.imported = row.imported && run.imported;
      row.runs.push_back(run.id);
      const std::vector<Cell> more = summaries.CellsOf(run.id);
      cells.insert(cells.end(), more.begin(), more.end());
    }
  }
  std::ranges::stable_sort(commits, std::greater(), [](const CommitCells& commit) { return commit.row.created_at; });
  return commits;
}

Column ColumnOf(const Leg& leg) {
  return {leg.identity, leg.name, leg.identity.substr(0, leg.identity.find('/')), leg.key};
}

std::vector<size_t> InViewOrder(const std::vector<Leg>& legs) {
  std::unordered_map<std::string, size_t> families;
  std::vector<std::pair<std::string, size_t>> ranks;
  ranks.reserve(legs.size());
  for (const Leg& leg : legs) {
    const std::string family = leg.identity.substr(0, leg.identity.find('['));
    ranks.emplace_back(ColumnOf(leg).workflow, families.try_emplace(family, families.size()).first->second);
  }
  std::vector<size_t> order(legs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t one, size_t other) { return ranks[one] < ranks[other]; });
  return order;
}

}  // namespace weft::history
