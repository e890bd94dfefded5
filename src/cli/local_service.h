#pragma once

#include <memory>
#include <optional>

#include "weft/api/service.h"
#include "weft/runner/runner.h"

namespace weft::cli {

// Options for the runner that lives in the same process as its engine. It also takes jobs that ask for ubuntu-*.
runner::Options BuiltInRunner(engine::Engine& engine, api::Service& service, const Path& data, runner::Options options);

// The daemon's engine and API on a thread of this process, on a free loopback port.
class LocalService {
 public:
  // It lasts until the process ends. With `runner`, it returns once that has joined.
  static LocalService& Start(engine::Options options, std::optional<runner::Options> runner = std::nullopt);

  engine::Engine& engine() { return engine_; }
  net::Endpoint endpoint();

 private:
  explicit LocalService(engine::Options options);

  net::Loop loop_;
  engine::Engine engine_;
  api::Service service_;
  std::unique_ptr<runner::Runner> runner_;
};

}  // namespace weft::cli
