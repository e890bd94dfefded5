#pragma once

#include <string>

#include "weft/engine/keys.h"
#include "weft/expr/value.h"
#include "weft/model/run.h"
#include "weft/store/store.h"

namespace weft::engine {

/// On whose behalf a repository is read.
struct Borrower {
  std::string repo;     ///< The run's own.
  bool trusted = true;  ///< Whether it may read registered ones that take no credentials and are not shared.
};

/// What a running job may reach.
struct Grant {
  model::JobId job = 0;
  model::RunId run = 0;
  model::Origin origin;  ///< Of the run.
  std::string default_ref;
  std::string base_ref;  ///< Of a pull request.
  bool ad_hoc = false;
  Borrower borrower;
  bool vouched = false;  ///< Its code is the repository's own, or an admin submitted it.
  expr::Value fork;      ///< Of a fork's pull request: its `head`, as it was approved.
};

/// What a job's GITHUB_TOKEN may do. It travels sealed, so the job cannot change it.
struct ForgeTicket {
  model::JobId job = 0;
  bool only_reads = false;
  std::vector<expr::Value> permissions;  ///< As written for each caller, and then for the job; or null.
};
BOOST_DESCRIBE_STRUCT(ForgeTicket, (), (job, only_reads, permissions))

/// Throws kDenied once the job has ended, unless it is being reproduced.
Grant GrantOf(const store::Store& store, const JobClaim& claim);

}  // namespace weft::engine
