#pragma once

#include <string>

#include "runner/step_run.h"
#include "weft/net/client.h"
#include "weft/protocol/job_routes.h"

namespace weft::runner {

// A job's requests to the daemon; see protocol/job_routes.h. They wait out a daemon that is away for as long as the
// job is not urged to end. A refusal throws its Error.
class DaemonClient {
 public:
  DaemonClient(Job& job, std::function<Urge()> urge);
  explicit DaemonClient(const StepRun& run) : DaemonClient(run.job, run.urge) {}

  // `route` is below kJobRoutes, with its query.
  Json Ask(const std::string& method, const std::string& route, const Json& body = nullptr);
  Json Upload(const std::string& route, const Path& file);
  void Download(const std::string& route, const Path& file);

  // Any pack is written to `pack_file`.
  protocol::SourceReply FetchSource(const protocol::SourceRequest& request, const Path& pack_file);

 private:
  // `prepare` is called before each try.
  net::Reply Send(net::Call call, const std::function<void()>& prepare = {});

  Job& job_;
  const std::function<Urge()> urge_;
  net::Client client_;
};

}  // namespace weft::runner
