#pragma once

#include <memory>
#include <optional>

#include "cli/commands.h"
#include "weft/api/service.h"
#include "weft/git/checkout.h"
#include "weft/runner/runner.h"

namespace weft::cli {

// The flags of the commands that run jobs on the user's own machine.
struct LocalFlags {
  std::vector<std::string> secrets, gpus;
  std::string secret_file, runner_config;
  bool host = false;

  expr::Object Secrets() const;
  runner::Options RunnerOptions() const;
};
void AddLocalFlags(CLI::App& command, LocalFlags& flags);

// What runs here call the repository of a checkout.
std::string NameOfCheckout(const git::Checkout& checkout);

// Options for the runner that lives in the same process as its engine. It also takes jobs that ask for ubuntu-*.
runner::Options BuiltInRunner(engine::Engine& engine, api::Service& service, const Path& data, runner::Options options);

// The daemon's engine and API on a thread of this process, on a free loopback port.
class LocalService {
 public:
  // It lasts until the process ends. With `runner`, it returns once that has joined.
  static LocalService& Start(engine::Options options, std::optional<runner::Options> runner = std::nullopt);

  // Null if none has been started.
  static LocalService* Running() { return running_; }

  engine::Engine& engine() { return engine_; }
  net::Endpoint endpoint();

 private:
  explicit LocalService(engine::Options options);

  static inline LocalService* running_ = nullptr;  // never destroyed: see main

  net::Loop loop_;
  engine::Engine engine_;
  api::Service service_;
  std::unique_ptr<runner::Runner> runner_;
};

}  // namespace weft::cli
