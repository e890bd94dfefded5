#include "weft/engine/grant.h"

#include "weft/scheduler/events.h"

namespace weft::engine {

Grant GrantOf(const store::Store& store, const JobClaim& claim) {
  const model::JobId job = claim.job;
  const store::Reader reader = store.Read();
  const model::Job record = reader.Job(job);
  if (record.status != model::Status::kInProgress && !claim.reproducing_until)
    throw Error(Error::kDenied, "job {} has ended, and its token with it", job);
  const scheduler::RunSpec spec = ParseJson(reader.Internals(record.run_id).spec);
  const auto as_ref = [](const expr::Value& branch) {
    return branch.text().empty() ? "" : "refs/heads/" + branch.text();
  };
  return {.job = job,
          .run = record.run_id,
          .origin = spec.root.origin,
          .default_ref = as_ref(spec.github["event"]["repository"]["default_branch"]),
          .base_ref = as_ref(spec.github["base_ref"]),
          .ad_hoc = reader.Run(record.run_id).ad_hoc,
          .borrower = {spec.root.origin.repo, spec.clearance.other_repositories && claim.trusted},
          .vouched = spec.clearance.secrets && !claim.reproducing_until,
          .fork = spec.clearance.foreign ? spec.github["event"]["pull_request"]["head"] : expr::Value()};
}

}  // namespace weft::engine
