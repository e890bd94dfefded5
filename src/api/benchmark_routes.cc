#include "api/routes.h"
#include "weft/base/text.h"
#include "weft/history/benchmarks.h"

namespace weft::api {
namespace {

history::BenchmarkScope WantedScope(const Call& call) {
  const store::Branch branch = call.BranchOf(call.RepoWithHistory(), call.Text("branch"));
  if (call.Text("benchmark").empty() || call.Text("device").empty())
    throw Error(Error::kInvalid, "give a 'benchmark' and a 'device', with their 'mode' and 'dtype' if they have any");
  return {
      branch.repo, branch.name, {call.Text("benchmark"), call.Text("mode"), call.Text("dtype"), call.Text("device")}};
}

// A commit's id or its start; or a branch, for its last commit that has run.
std::string MeasuredSha(const store::Reader& reader, history::BenchmarkScope scope, const std::string& device,
                        const std::string& ref) {
  if (ref.empty()) return "";
  if (!device.empty()) scope.configuration.device = device;
  std::vector<std::string> found = reader.MeasuredCommits(scope.repo, scope.configuration, ref, Time::max(), 1);
  // A trunk may be measured nightly. Any other branch is asked about for its last commit.
  const std::vector<std::string> last =
      ref == scope.branch || found.empty() ? found : reader.CommitsOf({scope.repo, ref, true}, 1);
  if (!last.empty()) found = last;
  if (found.empty() && ref.size() >= 4) found = reader.MeasuredCommitsLike(scope.repo, ToLower(ref));
  if (found.size() > 1) throw Error(Error::kInvalid, "'{}' starts more than one commit's id: give more digits", ref);
  if (found.empty()) {
    throw Error(Error::kNotFound, "no commit or branch '{}' has results of {} on {}", ref,
                scope.configuration.benchmark, scope.configuration.device);
  }
  return found[0];
}

net::Response ListConfigurations(Call& call) {
  Json all = Json::array();
  for (const auto& [configuration, last_at] : call.Read().Configurations(call.RepoWithHistory())) {
    all.push_back(configuration);
    all.back()["last_at"] = last_at;
  }
  return ListReply(call, "configurations", all);
}

net::Response GetBenchmarkHistory(Call& call) {
  call.AllowOnly({"benchmark", "mode", "dtype", "device", "branch", "commits", "model"});
  return JsonReply(history::ReadBenchmarkHistory(call.Read(), WantedScope(call), call.Within("commits", 50, 500),
                                                 call.Text("model")));
}

net::Response GetBenchmarkComparison(Call& call) {
  call.AllowOnly({"benchmark", "mode", "dtype", "device", "branch", "head", "base", "base_device"});
  const history::BenchmarkScope scope = WantedScope(call);
  const store::Reader reader = call.Read();
  const std::string base_device = call.Text("base_device");
  return JsonReply(
      history::CompareBenchmarks(reader, scope, MeasuredSha(reader, scope, "", call.Text("head")),
                                 {MeasuredSha(reader, scope, base_device, call.Text("base")), base_device}));
}

}  // namespace

Routes BenchmarkRoutes() {
  return ForUsers({{"GET", "/api/v1/repos/*/*/benchmarks", ListConfigurations},
                   {"GET", "/api/v1/repos/*/*/benchmarks/history", GetBenchmarkHistory},
                   {"GET", "/api/v1/repos/*/*/benchmarks/comparison", GetBenchmarkComparison}});
}

}  // namespace weft::api
