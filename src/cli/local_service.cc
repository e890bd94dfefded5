#include "cli/local_service.h"

#include <future>
#include <thread>

#include "cli/connection.h"
#include "cli/pairs.h"

namespace weft::cli {

expr::Object LocalFlags::Secrets() const { return GatherVariables(secret_file, "--secret", secrets); }

runner::Options LocalFlags::RunnerOptions() const {
  return {.name = "local",
          .machine = runner::DetectMachine(gpus),
          .settings = runner_config.empty() ? runner::Settings() : runner::ReadSettings(runner_config),
          .confine_hosted_jobs = !host};
}

void AddLocalFlags(CLI::App& command, LocalFlags& flags) {
  AddRepeated(command, "--secret", flags.secrets, "NAME[=VALUE]", "A secret; without a value, from the environment");
  command.add_option("--secret-file", flags.secret_file, "Secrets, as NAME=VALUE lines")->type_name("FILE");
  AddList(command, "--gpus", flags.gpus, "0,1", kAboutGpus);
  command.add_flag("--host", flags.host, "Let jobs for ubuntu-* use your home folder and sudo");
  command.add_option("--runner-config", flags.runner_config, "A runner's settings file")->type_name("FILE");
}

std::string NameOfCheckout(const git::Checkout& checkout) {
  for (const std::string& url : checkout.urls) {
    if (std::string name = git::RepositoryName(url); !name.empty()) return name;
  }
  return "local/" + checkout.root.filename().string();
}

runner::Options BuiltInRunner(engine::Engine& engine, api::Service& service, const Path& data,
                              runner::Options options) {
  options.daemon = {service.OpenInnerUrl(), engine.tokens().AddBuiltIn()};
  options.labels.emplace_back("ubuntu-*");
  options.work = data / "work";
  return options;
}

LocalService::LocalService(engine::Options options)
    : engine_(loop_, std::move(options)), service_(loop_, engine_, {"127.0.0.1:0"}) {}

net::Endpoint LocalService::endpoint() {
  return {service_.local_url(), ReadToken(engine_.store().folder() / "admin.token")};
}

LocalService& LocalService::Start(engine::Options options, std::optional<runner::Options> runner) {
  const Path data = options.data;
  options.standalone = true;
  LocalService* service = running_ = new LocalService(std::move(options));
  PublishAddress(data, service->service_.local_url());
  const auto joined = std::make_shared<std::promise<void>>();
  if (runner) {
    runner->short_lived = true;
    const auto settled = std::make_shared<bool>(false);
    runner->on_stopped = [=](const std::optional<Error>& error) {
      if (error && !std::exchange(*settled, true)) joined->set_exception(std::make_exception_ptr(*error));
    };
    runner->on_joined = [=] {
      if (!std::exchange(*settled, true)) joined->set_value();
    };
    service->runner_ = std::make_unique<runner::Runner>(
        service->loop_, BuiltInRunner(service->engine_, service->service_, data, *runner));
  }
  std::thread([service] { service->loop_.Run(); }).detach();
  if (runner) joined->get_future().get();
  return *service;
}

}  // namespace weft::cli
