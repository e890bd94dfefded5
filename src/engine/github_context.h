#pragma once

#include <string>

#include "weft/engine/settings.h"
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
};

// The `github` context, but for the run's numbers and what differs from job to job. No forge sent an event, so its
// payload is made from the commit.
expr::Value GithubContext(const Trigger& trigger, const model::Origin& origin, const Settings& settings);

}  // namespace weft::engine
