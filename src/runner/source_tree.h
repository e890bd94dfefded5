#pragma once

#include <string>
#include <vector>

#include "runner/daemon_client.h"

namespace weft::runner {

struct TreeOptions {
  enum Submodules { kNone, kTopLevel, kRecursive };

  bool clean = true;
  Submodules submodules = kNone;
  std::vector<std::string> sparse;
  bool sparse_cone = true;
};

// Makes `folder` a checkout of what `request` names, fetching only what it lacks, and returns the daemon's answer.
protocol::SourceReply FillTree(Job& job, DaemonClient& daemon, const Path& folder, protocol::SourceRequest request,
                               const TreeOptions& options);

}  // namespace weft::runner
