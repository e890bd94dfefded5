// serve and runner: the commands that go on until they are stopped.
#include <malloc.h>
#include <sys/resource.h>

#include <csignal>

#include <spdlog/spdlog.h>

#include "cli/connection.h"
#include "cli/local_service.h"
#include "cli/terminal.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"

namespace weft::cli {
namespace {

// Ends the process from inside the loop, with threads still at work: see main.
[[noreturn]] void Leave(const std::optional<Error>& error) {
  if (error) PrintError(error->what());
  std::_Exit(error ? kNotDone : kFine);
}

struct ServeFlags {
  std::string data, config, runner_config;
  std::string listen = kDefaultAddress;
  int slots = 0;
  std::vector<std::string> labels;
};

// Each runner and each waiting client holds a descriptor, and the usual soft limit is 1,024.
void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

int Serve(const ServeFlags& flags) {
  spdlog::set_level(spdlog::level::info);
  std::signal(SIGPIPE, SIG_IGN);
  mallopt(M_ARENA_MAX, 4);  // or each thread that once held a large reply keeps that much
  RaiseDescriptorLimit();
  const Path data = flags.data.empty() ? DaemonFolder() : Path(flags.data);
  runner::Options built_in{
      .name = HostName(),
      .labels = flags.labels,
      .slots = flags.slots,
      .settings = flags.runner_config.empty() ? runner::Settings() : runner::ReadSettings(flags.runner_config),
      .confine_hosted_jobs = true,
      .on_stopped = Leave};
  net::Loop loop;
  std::unique_ptr<runner::Runner> runner;
  loop.OnSignals({SIGINT, SIGTERM}, [&](int /*signal*/) { runner ? runner->Abort() : Leave(std::nullopt); });
  engine::Engine engine(loop, {data, flags.config.empty() ? engine::Settings() : engine::ReadSettings(flags.config)});
  const api::Service service(loop, engine, flags.listen);
  PublishUrl(data, service.local_url());
  bool announced = false;
  const auto announce = [&] {
    if (!std::exchange(announced, true)) Out().Write(fmt::format("listening on {}\n", service.url()));
  };
  spdlog::info("the data folder is {}; admin.token and runner.token there open this daemon",
               engine.store().folder().string());
  if (!service.loopback_only())
    spdlog::warn("this is plain HTTP: keep it to a network that you trust, or put a TLS proxy in front");
  if (flags.slots > 0) {
    built_in.on_joined = announce;
    runner = std::make_unique<runner::Runner>(loop, BuiltInRunner(engine, service, data, built_in));
  } else {
    loop.Post(announce);
  }
  loop.Run();
  return kFine;
}

struct RunnerFlags {
  runner::Options options{.name = HostName(), .slots = 0};
  std::string work, config;
};

int Work(const RunnerFlags& flags) {
  spdlog::set_level(spdlog::level::info);
  std::signal(SIGPIPE, SIG_IGN);
  runner::Options options = flags.options;
  if (!flags.config.empty()) options.settings = runner::ReadSettings(flags.config);
  options.daemon = FindDaemon("runner.token");
  options.work = flags.work.empty() ? CacheHome() / "runners" / net::EncodeComponent(options.name) : Path(flags.work);
  if (options.slots == 0) options.slots = std::max(1, static_cast<int>(options.gpus.size()));
  options.on_stopped = [url = options.daemon.url](const std::optional<Error>& error) {
    if (!error || error->kind() != Error::kDenied ||
        std::string_view(error->what()).find("token") == std::string_view::npos)
      Leave(error);
    Leave(Error(Error::kDenied,
                "the daemon at {} refuses this token: set WEFT_TOKEN to what runner.token holds in its data folder",
                url));
  };
  net::Loop loop;
  std::unique_ptr<runner::Runner> runner;
  bool asked = false;
  loop.OnSignals({SIGINT, SIGTERM}, [&](int /*signal*/) {
    if (std::exchange(asked, true)) return runner->Abort();
    if (const auto jobs = static_cast<int64_t>(runner->job_count()); jobs > 0) {
      spdlog::info("finishing {} first; a second signal kills them", Count(jobs, "job"));
    }
    runner->Drain();
  });
  runner = std::make_unique<runner::Runner>(loop, std::move(options));
  loop.Run();
  return kFine;
}

}  // namespace

void AddServiceCommands(Commands& commands) {
  auto [serve, daemon] = commands.Add<ServeFlags>("serve", "Run the daemon", Serve);
  serve.add_option("--data", daemon.data, "The data folder (default: ~/.local/share/weft/daemon)")->type_name("DIR");
  serve.add_option("--listen", daemon.listen, fmt::format("Port 0 picks a free one (default: {})", kDefaultAddress))
      ->type_name("HOST:PORT");
  serve.add_option("--config", daemon.config, "The settings file")->type_name("FILE");
  serve.add_option("--slots", daemon.slots, "Also run this many jobs at once on this machine")
      ->check(CLI::Range(0, 1024));
  AddRepeated(serve, "--labels", daemon.labels, "A,B", "More labels for those slots")->delimiter(',')->needs("--slots");
  serve.add_option("--runner-config", daemon.runner_config, "A runner's settings file, for those slots")
      ->type_name("FILE")
      ->needs("--slots");

  auto [runner, flags] = commands.Add<RunnerFlags>("runner", "Run the daemon's jobs on this machine", Work);
  AddRepeated(runner, "--labels", flags.options.labels, "A,B",
              "What `runs-on` may ask of it; self-hosted, linux and the architecture are added")
      ->delimiter(',');
  runner.add_option("--name", flags.options.name, "Its name (default: the host's)")->type_name("NAME");
  runner.add_option("--slots", flags.options.slots, "Jobs to run at once (default: 1, or one for each GPU)")
      ->check(CLI::Range(1, 1024));
  AddRepeated(runner, "--gpus", flags.options.gpus, "0,1", "Devices to divide among the slots")->delimiter(',');
  runner.add_option("--work", flags.work, "Where jobs run (default: ~/.cache/weft/runners/NAME)")->type_name("DIR");
  runner.add_option("--config", flags.config, "The settings file")->type_name("FILE");
}

}  // namespace weft::cli
