#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weft/base/time.h"
#include "weft/net/http.h"

namespace weft::forge {

/// Reads a repository's finished runs from GitHub's API, newest first. It waits out rate limits, and short outages.
struct PastRuns {
  void Read() const;

  net::Endpoint api;
  std::string repo;
  Time since;

  /// For each of these runs, the latest attempt that the reader has already; 0 for none.
  std::function<std::vector<int>(const std::vector<int64_t>& runs)> known_attempts;

  /// Takes whole runs, as a job on each line, with the run's own object under `run`.
  std::function<void(const std::string& lines)> take;

  std::function<void(const std::string& why)> on_wait;
};

}  // namespace weft::forge
