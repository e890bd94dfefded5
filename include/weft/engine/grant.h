#pragma once

#include <string>

#include "weft/model/run.h"
#include "weft/store/store.h"

namespace weft::engine {

/// What a running job may reach.
struct Grant {
  model::JobId job = 0;
  model::RunId run = 0;
  model::Origin origin;  ///< Of the run.
  std::string default_ref;
  std::string base_ref;  ///< Of a pull request.
  bool ad_hoc = false;
};

/// Throws kDenied once the job has ended.
Grant GrantOf(const store::Store& store, model::JobId job);

}  // namespace weft::engine
