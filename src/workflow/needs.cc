#include "workflow/needs.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "weft/base/text.h"

namespace weft::workflow {
namespace {

// Depth first, on a stack of its own: a chain may be as long as the file.
void ReportCycles(const std::vector<Job>& jobs, Diagnostics& diagnostics) {
  enum Mark { kNew, kOnPath, kDone };
  struct Visit {
    size_t job;
    size_t next_need = 0;
  };
  std::vector<Mark> marks(jobs.size(), kNew);
  for (size_t start = 0; start < jobs.size(); ++start) {
    std::vector<Visit> path;
    if (marks[start] == kNew) path.push_back({start});
    while (!path.empty()) {
      const size_t current = path.back().job;
      const bool exhausted = path.back().next_need == jobs[current].needs.size();
      marks[current] = exhausted ? kDone : kOnPath;
      if (exhausted) {
        path.pop_back();
        continue;
      }
      const size_t need = jobs[current].needs[path.back().next_need++];
      if (marks[need] == kNew) path.push_back({need});
      if (marks[need] != kOnPath) continue;
      std::string cycle;
      for (auto step = std::ranges::find(path, need, &Visit::job); step != path.end(); ++step) {
        cycle += jobs[step->job].id + " -> ";
      }
      diagnostics.Add(jobs[need].node->Find("needs")->Fault(
          fmt::format("these jobs wait for each other, so none can start: {:.1000}{}", cycle, jobs[need].id)));
    }
  }
}

}  // namespace

void LinkNeeds(Workflow& workflow, Diagnostics& diagnostics) {
  std::unordered_map<std::string, size_t> index;
  for (const Job& job : workflow.jobs) index.emplace(ToLower(job.id), index.size());
  for (Job& job : workflow.jobs) {
    const Node* needs = job.node->Find("needs");
    if (needs == nullptr || needs->faulty) continue;
    std::unordered_set<size_t> seen;
    for (const Node* need : needs->AsList()) {
      const std::string id = need->text();
      if (const auto found = index.find(ToLower(id)); found == index.end()) {
        const std::string advice = id.find(',') != std::string::npos ? fmt::format("; did you mean [{}]?", id)
                                                                     : DidYouMean(id, workflow.JobIds());
        diagnostics.Add(
            need->Fault(fmt::format("'{}' needs '{}', which is no job of this file{}", job.id, id, advice)));
      } else if (seen.insert(found->second).second) {
        job.needs.push_back(found->second);
      }
    }
  }
  ReportCycles(workflow.jobs, diagnostics);
}

}  // namespace weft::workflow
