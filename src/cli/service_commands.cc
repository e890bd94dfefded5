// serve and runner: the commands that go on until they are stopped.
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include <spdlog/spdlog.h>

#include "cli/listening.h"
#include "cli/local_service.h"
#include "cli/terminal.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/net/certificate.h"
#include "weft/pools/keeper.h"

namespace weft::cli {
namespace {

constexpr const char* kAboutSandbox = "Show each job only the system's folders, its workspace and its GPUs";

// Ends the process from inside the loop, with threads still at work: see main.
[[noreturn]] void Leave(const std::optional<Error>& error) {
  if (error) PrintError(error->what());
  std::_Exit(error ? kNotDone : kFine);
}

// Not a pipe, which has been read and is gone; nor what this user cannot reach anyway.
std::vector<Path> ThoseToHide(const std::vector<Path>& paths) {
  std::vector<Path> hidden;
  for (const Path& path : paths) {
    std::error_code unreachable;
    const bool is_folder = std::filesystem::is_directory(path, unreachable);
    if ((is_folder || std::filesystem::is_regular_file(path, unreachable)) &&
        access(path.c_str(), is_folder ? X_OK : R_OK) == 0)
      hidden.push_back(std::filesystem::absolute(path));
  }
  return hidden;
}

struct ServeFlags {
  std::string data, config, runner_config;
  ListenFlags listen;
  bool sandbox = false;
  bool trust_jobs = false;
  int slots = 0;
  std::vector<std::string> labels, gpus;
};

// Each runner and each waiting client holds a descriptor, and the usual soft limit is 1,024.
void RaiseDescriptorLimit(size_t connections) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 2 * connections + 1024));
  setrlimit(RLIMIT_NOFILE, &limit);
}

int Serve(const ServeFlags& flags) {
  spdlog::set_level(spdlog::level::info);
  std::signal(SIGPIPE, SIG_IGN);
  mallopt(M_ARENA_MAX, 4);    // or each thread that once held a large reply keeps that much
  prctl(PR_SET_DUMPABLE, 0);  // its memory holds every secret
  const Path data = flags.data.empty() ? DaemonFolder() : Path(flags.data);
  runner::Options built_in{
      .name = HostName() + "-built-in",
      .labels = flags.labels,
      .slots = flags.slots,
      .settings = flags.runner_config.empty() ? runner::Settings() : runner::ReadSettings(flags.runner_config),
      .confine_hosted_jobs = true,
      .sandbox = flags.sandbox,
      .on_stopped = Leave};
  net::Loop loop;
  std::unique_ptr<runner::Runner> runner;
  loop.OnSignals({SIGINT, SIGTERM}, [&](int /*signal*/) { runner ? runner->Abort() : Leave(std::nullopt); });
  engine::Engine engine(loop, {data, flags.config.empty() ? engine::Settings() : engine::ReadSettings(flags.config)});
  RaiseDescriptorLimit(engine.settings().max_connections);
  const api::Listening listening = ChooseListening(flags.listen, engine);
  api::Service service(loop, engine, listening);
  const std::string pin = listening.certificate.empty() ? "" : net::Fingerprint(listening.certificate);
  PublishAddress(data, service.local_url(), pin);
  std::vector<Path> secrets = {data, flags.listen.key, flags.config};
  std::ranges::transform(engine.settings().webhooks, std::back_inserter(secrets), &engine::Webhook::secret_file);
  secrets = ThoseToHide(secrets);
  bool announced = false;
  const auto announce = [&] {
    if (!std::exchange(announced, true)) Out().Write(fmt::format("listening on {}\n", service.url()));
  };
  if (flags.slots > 0) {
    if (!flags.trust_jobs) built_in.hidden = secrets;
    built_in.on_joined = announce;
    built_in.machine = runner::DetectMachine(flags.gpus);
    std::ranges::move(built_in.machine.Labels(), std::back_inserter(built_in.labels));
    runner = std::make_unique<runner::Runner>(loop, BuiltInRunner(engine, service, data, built_in));
  } else {
    loop.Post(announce);
  }
  spdlog::info("the data folder is {}; admin.token and runner.token there open this daemon",
               engine.store().folder().string());
  if (!pin.empty() && flags.listen.certificate.empty())
    spdlog::info("its certificate is self-signed, so other machines need WEFT_PIN={}", pin);
  const pools::Keeper keeper(engine, {service.public_url(), flags.listen.certificate.empty() ? pin : ""}, secrets);
  loop.Run();
  return kFine;
}

struct RunnerFlags {
  runner::Options options{.name = HostName(), .slots = 0};
  std::string work, config, token_file, memory;
  std::vector<std::string> gpus;
  std::optional<double> cpus;
  std::vector<std::string> hide;
  std::optional<double> time_limit;
  bool trust_jobs = false;
};

int Work(const RunnerFlags& flags) {
  spdlog::set_level(spdlog::level::info);
  std::signal(SIGPIPE, SIG_IGN);
  runner::Options options = flags.options;
  if (!flags.config.empty()) options.settings = runner::ReadSettings(flags.config);
  options.daemon = FindDaemon("runner.token", flags.token_file.empty() ? "" : ReadToken(flags.token_file));
  std::vector<Path> secrets = {DaemonFolder(), flags.token_file};
  secrets.insert(secrets.end(), flags.hide.begin(), flags.hide.end());
  if (!flags.trust_jobs) options.hidden = ThoseToHide(secrets);
  options.work = flags.work.empty() ? CacheHome() / "runners" / net::EncodeComponent(options.name) : Path(flags.work);
  options.disposable = options.disposable || options.ephemeral;
  std::optional<ScratchPath> own_folder;
  if (options.disposable && flags.work.empty())
    options.work = own_folder.emplace(std::filesystem::temp_directory_path()).path();
  if (flags.time_limit) options.ends_at = Now() + FromSeconds(*flags.time_limit);
  if (options.ephemeral) options.slots = 1;
  options.machine = runner::DetectMachine(flags.gpus);
  model::Hardware& hardware = options.machine.hardware;
  hardware.cpus = flags.cpus.value_or(hardware.cpus);
  if (!flags.memory.empty()) hardware.memory_bytes = workflow::ParseMemory(flags.memory).value();
  std::ranges::move(options.machine.Labels(), std::back_inserter(options.labels));
  const auto is_hosted = [](const std::string& label) { return ToLower(label).starts_with("ubuntu-"); };
  if (!options.sandbox && std::ranges::any_of(options.labels, is_hosted)) {
    spdlog::warn(
        "jobs for ubuntu-* expect a throwaway machine, and get this user's home folder and sudo; see --sandbox");
  }
  if (options.slots == 0) options.slots = std::max(1, static_cast<int>(hardware.gpus.size()));
  options.on_stopped = [url = options.daemon.url, &own_folder](const std::optional<Error>& error) {
    own_folder.reset();
    if (!error || error->kind() != Error::kDenied ||
        std::string_view(error->what()).find("token") == std::string_view::npos)
      Leave(error);
    Leave(Error(Error::kDenied,
                "the daemon at {} refuses this token: set WEFT_TOKEN to what runner.token holds in its data folder, or "
                "to one from `weft token add --role runner`",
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
  AddListenFlags(serve, daemon.listen);
  serve.add_option("--config", daemon.config, "The settings file")->type_name("FILE");
  serve.add_option("--slots", daemon.slots, "Also run this many jobs at once on this machine")
      ->check(CLI::Range(0, 1024));
  AddList(serve, "--labels", daemon.labels, "A,B", "More labels for those slots")->needs("--slots");
  AddList(serve, "--gpus", daemon.gpus, "0,1", kAboutGpus)->needs("--slots");
  serve.add_option("--runner-config", daemon.runner_config, "A runner's settings file, for those slots")
      ->type_name("FILE")
      ->needs("--slots");
  serve.add_flag("--sandbox", daemon.sandbox, kAboutSandbox)->needs("--slots");
  serve
      .add_flag("--trust-jobs", daemon.trust_jobs,
                "Let those jobs read the data folder, and so use sudo and containers")
      ->needs("--slots");

  auto [runner, flags] = commands.Add<RunnerFlags>("runner", "Run the daemon's jobs on this machine", Work);
  AddRepeated(runner, "--labels", flags.options.labels, "A,B",
              "What `runs-on` may ask of it; those of its machine are added")
      ->delimiter(',');
  runner.add_option("--name", flags.options.name, "Its name (default: the host's)")->type_name("NAME");
  runner.add_option("--slots", flags.options.slots, "Jobs to run at once (default: 1, or one for each GPU)")
      ->check(CLI::Range(1, 1024));
  AddList(runner, "--gpus", flags.gpus, "0,1", kAboutGpus);
  runner.add_option("--cpus", flags.cpus, "Cores for jobs that ask for some (default: all)")
      ->check(CLI::PositiveNumber);
  runner.add_option("--memory", flags.memory, "Memory for jobs that ask for some (default: all)")
      ->type_name("SIZE")
      ->check([](const std::string& size) {
        return workflow::ParseMemory(size) ? "" : "give a size with its unit, such as 64GB";
      });
  runner.add_option("--work", flags.work, "Where jobs run (default: ~/.cache/weft/runners/NAME)")->type_name("DIR");
  runner.add_option("--config", flags.config, "The settings file")->type_name("FILE");
  runner
      .add_option("--token-file", flags.token_file, "Its token, in place of WEFT_TOKEN; the file is hidden from jobs")
      ->type_name("FILE");
  runner.add_flag("--ephemeral", flags.options.ephemeral, "Run one job and leave. It implies --disposable")
      ->excludes("--slots");
  runner.add_flag("--disposable", flags.options.disposable,
                  "It will not be back: the daemon forgets it, and its default work folder is in TMPDIR and removed");
  runner.add_option("--time-limit", flags.time_limit, "Take no job that is expected to end later than this from now")
      ->type_name("SECONDS")
      ->check(CLI::PositiveNumber);
  AddRepeated(runner, "--hide", flags.hide, "PATH", "Hide this from jobs, if it exists here");
  runner.add_flag("--sandbox", flags.options.sandbox, kAboutSandbox);
  runner.add_flag("--trust-jobs", flags.trust_jobs,
                  "Hide neither those nor this user's daemon's data folder from jobs");
}

}  // namespace weft::cli
