#pragma once

#include <string>

#include "weft/base/files.h"
#include "weft/base/limits.h"
#include "weft/base/time.h"
#include "weft/scheduler/scheduler.h"
#include "weft/store/records.h"

namespace weft::engine {

/// Things of one kind go once they are this old, and the oldest go while all together are larger than this.
struct Retention {
  Duration age;
  int64_t bytes = 0;
};

/// A pool whose runners the daemon starts and stops.
struct ElasticPool {
  std::string name;
  int min = 0;
  int max = 1;
  bool ephemeral = false;
  Duration idle = std::chrono::minutes(2);
  Duration start_timeout{};  ///< From asking for a machine until its runner has to have joined.
  std::string program;       ///< Weft's, on those machines.
  std::vector<std::string> runner_flags;
  store::Launcher launcher;
};

/// An address that hears of finished runs.
struct Webhook {
  std::string url;
  std::string secret;
  std::vector<std::string> repos;  ///< Empty lists take all.
  std::vector<std::string> branches;
  std::vector<std::string> conclusions;
  Path secret_file;

  std::string Id() const;
  bool Wants(const model::Run& run) const;
};

/// The daemon's settings. configs/settings.yml explains each.
struct Settings {
  Duration runner_timeout = std::chrono::seconds(60);
  Duration cancel_timeout = std::chrono::minutes(5);
  Duration queue_timeout = std::chrono::hours(24);
  Duration ageing = std::chrono::minutes(10);
  Duration merge_timeout = std::chrono::hours(24);
  std::vector<scheduler::NamedPool> pools;
  std::vector<ElasticPool> elastic_pools;  ///< Each is among `pools` too.
  std::vector<Webhook> webhooks;
  bool public_read = false;
  std::string public_url;
  std::string server_url = "https://github.com";
  std::string actions_url = "https://github.com";

  Limits limits;
  int64_t max_request_bytes = 8 << 20;
  int64_t max_upload_bytes = int64_t{50} << 30;
  size_t max_connections = 16384;
  Duration idle_timeout = std::chrono::seconds(60);
  int max_failed_logins = 20;

  Retention logs{std::chrono::days(90), int64_t{100} << 30};
  Retention artifacts{std::chrono::days(90), int64_t{500} << 30};
  Retention caches{std::chrono::days(7), int64_t{10} << 30};  ///< By last use, and for each repository.
  Duration mirror_idle = std::chrono::days(14);
  Duration audit_age = std::chrono::days(400);
  Duration sweep_interval = std::chrono::hours(1);
};

/// Throws workflow::InvalidFile, with the place of each unknown key or bad value.
Settings ReadSettings(const std::string& path);

}  // namespace weft::engine
