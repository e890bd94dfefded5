#include "api/routes.h"
#include "weft/base/text.h"
#include "weft/history/views.h"

namespace weft::api {
namespace {

constexpr int kUsualCommits = 100, kMostCommits = 500;

store::Branch WantedBranch(const Call& call) { return call.BranchOf(call.RepoWithHistory(), call.Text("branch")); }

net::Response ListBranches(Call& call) {
  const store::Branch trunk = call.BranchOf(call.RepoWithHistory(), "");
  return ListReply(call, "branches", call.Read().Branches(trunk.repo), {{"default_branch", trunk.name}});
}

net::Response GetGrid(Call& call) {
  call.AllowOnly({"branch", "per_page", "page"});
  const int64_t size = call.Within("per_page", 50, 200);
  return JsonReply(history::ReadGrid(call.engine.store(), WantedBranch(call),
                                     {(call.Within("page", 1, INT32_MAX) - 1) * size, size}));
}

net::Response GetTrends(Call& call) {
  call.AllowOnly({"branch", "commits"});
  return JsonReply(history::ReadTrends(call.engine.store(), WantedBranch(call),
                                       call.Within("commits", kUsualCommits, kMostCommits)));
}

net::Response GetTrendOfJob(Call& call) {
  call.AllowOnly({"branch", "commits", "identity"});
  const std::string identity = call.Text("identity");
  if (identity.empty()) throw Error(Error::kInvalid, "give the job's 'identity'");
  const history::Trends trends = history::ReadTrends(call.engine.store(), WantedBranch(call),
                                                     call.Within("commits", kUsualCommits, kMostCommits), identity);
  if (trends.jobs.empty())
    throw Error(Error::kNotFound, "that job has no result in the last {} of '{}'", Count(trends.commits, "commit"),
                trends.branch);
  return JsonReply(trends.jobs[0]);
}

net::Response GetPools(Call& call) {
  call.AllowOnly({"repo", "days"});
  return JsonReply(
      history::ReadPoolUses(call.engine.store(), call.WantedRepo(), call.Within("days", 7, 90), call.engine.Runners()));
}

}  // namespace

Routes HistoryRoutes(history::Importer& importer, const std::atomic<int64_t>& activity) {
  const auto get_activity = [&activity](Call& call) {
    const int64_t serial = activity;
    call.pending = call.Integer("since") == serial;
    return JsonReply({{"serial", serial}});
  };
  const auto get_imported = [&importer](Call& call) {
    const std::string repo = call.Repo();
    std::vector<int> attempts;
    for (const std::string& id : SplitList(call.Text("run_ids"), ",")) {
      if (!ParseInteger(id)) throw Error(Error::kInvalid, "'run_ids' takes GitHub's ids of runs, not '{}'", id);
      attempts.push_back(importer.AttemptsOf(repo, *ParseInteger(id)));
    }
    return JsonReply({{"attempts", attempts}});
  };
  const auto import = [&importer](Call& call) {
    call.AllowOnly({"name"});
    const history::ImportResult result =
        importer.Import(call.Repo(), call.upload->path(), call.Text("name").empty() ? "body" : call.Text("name"));
    call.about = Count(result.jobs, "job");
    return JsonReply(result);
  };
  Routes routes = ForUsers(
      {KeepingToRepo({"GET", "/api/v1/activity", get_activity, Route::kLoop, Route::kNoBody, Route::kAnything}),
       KeepingToRepo({"GET", "/api/v1/pools", GetPools}),
       {"GET", "/api/v1/repos/*/*/branches", ListBranches},
       {"GET", "/api/v1/repos/*/*/grid", GetGrid},
       {"GET", "/api/v1/repos/*/*/trends", GetTrends},
       {"GET", "/api/v1/repos/*/*/trends/job", GetTrendOfJob}});
  routes.push_back({"GET", "/api/v1/repos/*/*/imports", get_imported});
  routes.push_back({"POST", "/api/v1/repos/*/*/imports", import, Route::kRemote, Route::kFile});
  return routes;
}

}  // namespace weft::api
