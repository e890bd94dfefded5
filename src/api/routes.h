#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "api/documents.h"
#include "weft/history/import.h"

namespace weft::api {

struct Route {
  // Where the handler runs.
  enum Lane {
    kLoop,    // it reads a row or two
    kQuery,   // it reads a lot, and few of these should run at once
    kSlow,    // it waits for a commit
    kRemote,  // it may wait for another machine, which must not hold up the rest
  };
  enum Body { kNoBody, kText, kWorkflow, kFile };

  // What a request with `wait` waits on: the run or the job that the path's id names, any verdict, or anything at all.
  enum Subject { kNothing, kRunEnd, kRun, kJob, kVerdict, kAnything };

  std::string method;
  std::string pattern;  // a path, with * for each part that is captured
  std::function<net::Response(Call&)> handler;
  Lane lane = kQuery;
  Body body = kNoBody;
  Subject subject = kNothing;
  model::Role role = model::Role::kAdmin;
  bool only_reads = false;     // although it is no GET
  bool keeps_to_repo = false;  // its path names nothing, and its handler heeds the token's repository
};

using Routes = std::vector<Route>;

inline Route KeepingToRepo(Route route) {
  route.keeps_to_repo = true;
  return route;
}

inline Route OnlyReading(Route route) {
  route.only_reads = true;
  return route;
}

// Opens each GET to the role `read`, and the others to `submit`.
inline Routes ForUsers(Routes routes) {
  for (Route& route : routes) route.role = route.method == "GET" ? model::Role::kRead : model::Role::kSubmit;
  return routes;
}

// The documents of runs that are being polled, ready to send. For the loop's thread.
class RunCache {
 public:
  net::Response Get(Call& call);
  void Forget(model::RunId run) { entries_.erase(run); }

 private:
  struct Entry {
    net::Fields headers;
    std::string body;
    bool completed = false;
    Time made_at;
  };
  std::unordered_map<model::RunId, Entry> entries_;
};

net::Response CurrentRun(const Call& call, model::RunId id, int status);
net::Response ArtifactsReply(const Call& call, model::RunId run, const std::string& api_root);
net::Response ArtifactReply(const Call& call, int64_t id);

// The lines of a job's log that the query asks for.
net::Response LogReply(Call& call, model::JobId id, bool timestamps);

Routes RunRoutes(RunCache& cache);
Routes WorkflowRoutes();
Routes JobRoutes();
Routes LogRoutes();
Routes HistoryRoutes(history::Importer& importer, const std::atomic<int64_t>& activity);
Routes BenchmarkRoutes();
Routes AnalysisRoutes();
Routes RunnerRoutes();
Routes RepositoryRoutes();
Routes AccessRoutes();
Routes VerdictRoutes();

// For other programs: gh, Prometheus, and whatever shows a README.
Routes GitHubRoutes();
Route MetricsRoute();
Route BadgeRoute();

// Describes those of `tables` that are for users under /api/v1.
Route OpenApiRoute(const std::vector<Routes>& tables);

// For running jobs: Weft's own built-in actions, and the clients that GitHub's actions bundle.
Routes StepRoutes();
Routes ToolkitRoutes();

}  // namespace weft::api
