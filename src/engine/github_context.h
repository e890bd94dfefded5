#pragma once

#include <string>

#include "weft/engine/engine.h"
#include "weft/expr/value.h"
#include "weft/git/mirror.h"
#include "weft/model/run.h"

namespace weft::engine {

// What started a run.
struct Trigger {
  std::string event;
  std::string actor;
  std::string workflow_name;
  git::Commit commit;
  std::string default_branch;
  std::string clone_url;
  expr::Value inputs;
  store::Link link;
  Cause cause;
};

// The `github` context, but for the run's numbers and what differs from job to job. What no forge
// has sent of its payload is made from the commit.
expr::Value GithubContext(const Trigger& trigger, const model::Origin& origin, const Settings& settings);

}  // namespace weft::engine
