#pragma once

#include <string>

#include "weft/base/time.h"

namespace weft::engine {

/// The daemon's settings. configs/settings.yml explains each.
struct Settings {
  Duration runner_timeout = std::chrono::seconds(60);
  Duration cancel_timeout = std::chrono::minutes(5);
  std::string public_url;
  std::string server_url = "https://github.com";
  std::string actions_url = "https://github.com";
  int64_t max_upload_bytes = int64_t{50} << 30;
  int64_t cache_bytes = int64_t{10} << 30;
  Duration cache_idle = std::chrono::days(7);
};

/// Throws workflow::InvalidFile, with the place of each unknown key or bad value.
Settings ReadSettings(const std::string& path);

}  // namespace weft::engine
