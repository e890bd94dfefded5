#pragma once

#include <string>

#include "weft/engine/keys.h"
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
};

/// Throws kDenied once the job has ended, unless it is being reproduced.
Grant GrantOf(const store::Store& store, const JobClaim& claim);

}  // namespace weft::engine
