#include "engine/calls.h"

#include "engine/intake.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/matrix/plan.h"
#include "weft/workflow/inputs.h"

namespace weft::engine {
namespace {

constexpr size_t kDeepestCall = 10;

void CheckCallChain(const std::vector<model::Origin>& callers, const model::Origin& called) {
  std::vector<std::string> cycle;
  for (const model::Origin& caller : callers) {
    const bool same =
        EqualsIgnoreCase(caller.repo, called.repo) && caller.sha == called.sha && caller.path == called.path;
    if (same || !cycle.empty()) cycle.push_back(Path(caller.path).filename());
  }
  if (!cycle.empty())
    throw Error(Error::kInvalid, "the workflow calls itself: {} -> {}", fmt::join(cycle, " -> "), cycle[0]);
  if (callers.size() >= kDeepestCall) {
    throw Error(Error::kInvalid, "workflows call each other past the limit of {} levels", kDeepestCall);
  }
}

std::pair<model::Origin, std::string> FetchCalled(const scheduler::Fetch& request, Sources& sources) {
  const workflow::Uses& uses = *request.frame->job->uses;
  const Borrower borrower{request.callers.front().repo, request.clearance.other_repositories};
  model::Origin origin = request.frame->origin;
  if (uses.kind == workflow::Uses::kRemote) {
    origin = {uses.repository, uses.ref, sources.Pin(request.run, borrower, uses.repository, uses.ref)};
  } else if (origin.repo.empty()) {
    throw Error(Error::kInvalid, "this run has no repository to read {} from", uses.path);
  }
  origin.path = Path(uses.path).lexically_normal();
  CheckCallChain(request.callers, origin);
  const std::shared_ptr<git::Mirror> mirror = sources.Open(origin.repo, borrower);
  auto text = mirror->ReadFile(mirror->Resolve(origin.sha).sha, origin.path, CurrentLimits().file_bytes);
  if (!text) throw Error(Error::kNotFound, "commit {:.12} of {} has no file {}", origin.sha, origin.repo, origin.path);
  return {origin, std::move(*text)};
}

}  // namespace

scheduler::Fetched FetchCall(const scheduler::Fetch& request, Sources& sources) {
  const workflow::Job& job = *request.frame->job;
  try {
    scheduler::Fetched called{request.job};
    std::string text;
    try {
      std::tie(called.origin, text) = FetchCalled(request, sources);
    } catch (const Error& error) {
      job.uses->node->Fail(error.what());
    }
    called.workflow = matrix::LoadWorkflow(Path(called.origin.path).filename(), text);
    called.origin.digest = DigestOf(*called.workflow);
    workflow::Diagnostics diagnostics;
    workflow::CheckCall(job, *called.workflow, diagnostics);
    diagnostics.ThrowIfErrors();
    return called;
  } catch (const std::exception& error) {
    return {.job = request.job, .fault = error.what()};
  }
}

}  // namespace weft::engine
