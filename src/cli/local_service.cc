#include "cli/local_service.h"

#include <future>
#include <thread>

#include "cli/connection.h"

namespace weft::cli {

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
  static LocalService* service = nullptr;  // never destroyed: see main
  const Path data = options.data;
  options.standalone = true;
  service = new LocalService(std::move(options));
  PublishAddress(data, service->service_.local_url());
  const auto joined = std::make_shared<std::promise<void>>();
  if (runner) {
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
  std::thread([] { service->loop_.Run(); }).detach();
  if (runner) joined->get_future().get();
  return *service;
}

}  // namespace weft::cli
