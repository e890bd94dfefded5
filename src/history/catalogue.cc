#include "history/catalogue.h"

#include <algorithm>

#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/matrix/plan.h"
#include "weft/model/identity.h"

namespace weft::history {
namespace {

constexpr size_t kDeepestCall = 10, kMostKnownLegs = 10'000, kMostShelves = 64;

std::string WithPosition(const std::string& place, size_t position) { return fmt::format("{}{:05x}", place, position); }

std::string WithOrdinal(const std::string& identity, size_t ordinal) {
  return ordinal == 0 ? identity : fmt::format("{}#{}", identity, ordinal + 1);
}

}  // namespace

// GitHub writes "job (a, b)" for a leg. The axes' names are lost, and their order is all there is.
KnownLeg KnownWorkflow::Identify(const std::string& name, size_t ordinal) const {
  if (const auto found = by_name.find(name); found != by_name.end() && ordinal < found->second.size())
    return found->second[ordinal];
  const size_t open =
      name.ends_with(')') && name.find(") / ") == std::string::npos ? name.find(" (") : std::string::npos;
  KnownLeg leg{.key = name.substr(0, open), .path = path, .place = fmt::format("~{} {}", name, ordinal)};
  if (open != std::string::npos) {
    for (const std::string& value : SplitList(name.substr(open + 2, name.size() - open - 3), ","))
      leg.matrix[fmt::format("axis {}", leg.matrix.size() + 1)] = value;
  }
  leg.identity = WithOrdinal(model::IdentityOf(path, leg.key, leg.matrix), ordinal);
  return leg;
}

Catalogue::Catalogue(std::shared_ptr<git::Mirror> mirror)
    : mirror_(std::move(mirror)), graph_(*mirror_), tip_(graph_.TipOf(mirror_->DefaultBranch())) {}

std::string Catalogue::TitleOf(const std::string& sha) const {
  const std::string message = graph_.Has(sha) ? mirror_->Describe(sha).message : "";
  return message.substr(0, message.find('\n'));
}

scheduler::Instance Catalogue::Read(const std::string& sha, const std::string& path) {
  const auto [known, added] = workflows_.try_emplace(graph_.IdAt(sha, path) + path);
  try {
    if (const auto text = added ? mirror_->ReadFile(sha, path, CurrentLimits().file_bytes) : std::nullopt) {
      known->second = matrix::LoadWorkflow(Path(path).filename(), *text);
      for (workflow::Job& job : std::const_pointer_cast<workflow::Workflow>(known->second)->jobs)
        job.condition = nullptr;
    }
  } catch (const Error&) {  // its jobs are then known by their names alone
  }
  return {known->second, {.path = path}, expr::Object()};
}

void Catalogue::AddLegs(KnownWorkflow& known, const std::string& sha, const scheduler::Instance& instance,
                        const KnownLeg& caller, const std::string& prefix) {
  const std::vector<matrix::PlannedJob> plan = matrix::Plan(*instance.workflow);
  for (size_t index = 0; index < plan.size(); ++index) {
    const workflow::Job& job = instance.workflow->jobs[index];
    KnownLeg bare{job.id,
                  Path(instance.origin.path).filename(),
                  model::IdentityOf(caller.identity, job.id, {}),
                  Json::object(),
                  {},
                  WithPosition(caller.place, index),
                  caller.within,
                  caller.needs};
    bare.within.push_back(bare.place);
    for (const size_t need : job.needs) bare.needs.push_back(WithPosition(caller.place, need));
    const bool calls = job.uses && job.uses->kind != workflow::Uses::kRemote && caller.within.size() < kDeepestCall;
    const scheduler::Instance callee = calls ? Read(sha, job.uses->path) : scheduler::Instance();
    std::map<std::string, size_t> ordinals;
    size_t position = 0;
    for (const matrix::PlannedLeg& planned : plan[index].legs) {
      KnownLeg leg = bare;
      leg.matrix = planned.matrix;
      leg.identity = model::IdentityOf(caller.identity, job.id, leg.matrix);
      leg.identity = WithOrdinal(leg.identity, ordinals[leg.identity]++);
      leg.labels = planned.runs_on.value_or(std::vector<std::string>());
      leg.place = WithPosition(bare.place, position++);
      if (!planned.name || known.by_name.size() + known.callees.size() > kMostKnownLegs) continue;
      if (callee.workflow) {
        known.callees[leg.identity] = callee;
        AddLegs(known, sha, callee, leg, prefix + *planned.name + " / ");
      } else {
        known.by_name[prefix + *planned.name].push_back(std::move(leg));
      }
    }
    // A job that was skipped has this name.
    known.by_name.try_emplace(prefix + (job.name != nullptr ? job.name->text() : job.id), std::vector{std::move(bare)});
  }
}

const Catalogue::Shelf& Catalogue::ShelfAt(const std::string& sha) {
  const std::string folder(git::kWorkflowsFolder);
  if (shelves_.size() > kMostShelves) shelves_.clear();
  const auto [shelf, added] = shelves_.try_emplace(sha.empty() ? "" : graph_.IdAt(sha, folder));
  if (!added || shelf->first.empty()) return shelf->second;
  for (const std::string& name : graph_.WorkflowNames(sha)) {
    KnownWorkflow known{name, Read(sha, fmt::format("{}/{}", folder, name))};
    if (!known.root.workflow) continue;
    AddLegs(known, sha, known.root, {.identity = name}, "");
    shelf->second.push_back(std::make_shared<const KnownWorkflow>(std::move(known)));
  }
  return shelf->second;
}

// Names need not be unique, and under `run-name` GitHub gives jobs the run's title in place of the workflow's.
std::shared_ptr<const KnownWorkflow> Catalogue::WorkflowOf(const model::Run& run,
                                                           const std::vector<std::string>& job_names) {
  std::pair<bool, size_t> best_fit(false, job_names.size() / 2);
  std::shared_ptr<const KnownWorkflow> best;
  for (const auto& known : ShelfAt(graph_.Has(*run.head_sha) ? *run.head_sha : tip_)) {
    if (known->path == run.path) return known;
    const workflow::Workflow& workflow = *known->root.workflow;
    const bool named = run.name == workflow.name || Path(run.name).filename() == known->path;
    if (!run.path.empty() || (!named && workflow.run_name == nullptr && !run.name.empty())) continue;
    const std::pair<bool, size_t> fit(named, std::ranges::count_if(job_names, [&](const std::string& name) {
                                        return known->by_name.contains(name);
                                      }));
    if (fit > best_fit) std::tie(best, best_fit) = std::tie(known, fit);
  }
  if (best) return best;
  const std::string named =
      run.name.starts_with(git::kWorkflowsFolder) ? Path(run.name).filename().string() : ReplaceAll(run.name, "/", " ");
  return std::make_shared<const KnownWorkflow>(KnownWorkflow{!run.path.empty() ? run.path
                                                             : named.empty()   ? "workflow"
                                                                               : named});
}

}  // namespace weft::history
