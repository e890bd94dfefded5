#include "runner/container/engine.h"

#include <sys/resource.h>
#include <unistd.h>

#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

// A job's value for one of these must not steer the engine's own program.
bool SteersEngine(const std::string& name) {
  const std::string upper = ToUpper(name);
  for (const char* prefix : {"DOCKER_HOST", "DOCKER_CO", "DOCKER_TLS", "DOCKER_CERT", "CONTAINER", "PODMAN", "BUILDAH",
                             "STORAGE_", "XDG_", "LD_"}) {
    if (upper.starts_with(prefix)) return true;
  }
  return name == "PATH" || name == "HOME" || name == "TMPDIR" || name == "USER" || name == "GODEBUG";
}

std::string RegistryOf(const std::string& image) {
  const std::string first = image.substr(0, image.find('/'));
  const bool is_host = first != image && (first.find_first_of(".:") != std::string::npos || first == "localhost");
  return is_host && first != "docker.io" ? first : "https://index.docker.io/v1/";
}

}  // namespace

ContainerEngine::ContainerEngine(Slot& slot, const workflow::Node& asker) : program_(slot.container_engine) {
  // A container could mount whatever is being kept from the job.
  if (slot.setup.enclosure != SlotSetup::kOpen) {
    asker.Fail(
        fmt::format("this needs a container, which the runner '{}' cannot give: {}", slot.setup.runner_name,
                    slot.setup.enclosure == SlotSetup::kSandbox
                        ? "it runs with --sandbox"
                        : "it hides the daemon's files from jobs; use a runner of another user, or --trust-jobs"));
  }
  if (!program_.empty()) return;
  const std::string& chosen = slot.setup.settings.container_engine;
  for (const std::string& candidate : chosen.empty() ? Words{"docker", "podman"} : Words{chosen}) {
    program_ = FindProgram(candidate, slot.inherited.at("PATH"));
    if (program_.empty() || !Try({"version"})) continue;  // Docker's client may be here without its daemon
    slot.container_engine = program_;
    return;
  }
  asker.Fail(fmt::format("this needs a container, and the runner '{}' has no working {}", slot.setup.runner_name,
                         chosen.empty() ? "Docker or Podman" : chosen));
}

// As root, Podman asks for limits of its own choosing, and fails where this process may not have them.
Words ContainerEngine::Limits() const {
  if (!is_podman() || geteuid() != 0) return {};
  rlimit files{}, processes{};
  getrlimit(RLIMIT_NOFILE, &files);
  getrlimit(RLIMIT_NPROC, &processes);
  const rlim_t most_pids = ParseInteger(Trim(ReadFile("/proc/sys/kernel/pid_max"))).value();
  return {"--ulimit", fmt::format("nofile={0}:{0}", std::min<rlim_t>(files.rlim_max, 1 << 20)), "--ulimit",
          fmt::format("nproc={0}:{0}", std::min(processes.rlim_max, most_pids))};
}

Launch ContainerEngine::Command(const Words& before, const Environment& passed, const Words& after) const {
  Launch launch{Words{program_} + before, OwnEnvironment()};
  for (const auto& [name, value] : passed) {
    launch.words.insert(launch.words.end(), {"-e", SteersEngine(name) ? fmt::format("{}={}", name, value) : name});
    if (!SteersEngine(name)) launch.environment[name] = value;
  }
  launch.words = launch.words + after;
  return launch;
}

std::string ContainerEngine::Require(const Launch& launch, const StepRun* run) const {
  constexpr auto kLongestQuietCommand = std::chrono::minutes(2);
  const auto deadline = StepClock::now() + kLongestQuietCommand;
  std::string output, errors;
  const Exit exit = RunProcess(
      launch,
      {.on_output = [&](std::string_view bytes) { output += bytes; },
       .urge = [&] { return run != nullptr                ? run->urge()
                            : StepClock::now() < deadline ? Urge::kGo
                                                          : Urge::kKill; },
       .on_errors = [&](std::string_view bytes) { errors += bytes; }});
  if (run != nullptr && exit.interrupted) throw Interrupted();
  if (!exit.ok())
    throw Error(Error::kSystem, "`{} {}` failed: {}", Path(program_).filename().string(), launch.words.at(1),
                Trim(errors + output));
  return std::string(Trim(output));
}

std::optional<std::string> ContainerEngine::Try(const Words& arguments) const {
  try {
    return Require(Command(arguments));
  } catch (const Error&) {
    return std::nullopt;
  }
}

void ContainerEngine::Pull(const StepRun& run, const std::string& image, const expr::Value& credentials) const {
  if (image.starts_with('-')) throw Error(Error::kInvalid, "'{}' is no image", image);
  const std::optional<std::string> tags = Try({"image", "inspect", "--format", "{{.RepoTags}}", image});
  // An image that was built here has no registry, and one named by digest cannot have changed.
  if (tags && (tags->find("localhost/") != std::string::npos || image.find('@') != std::string::npos)) return;
  Launch pull = Command({"pull", image});
  const ScratchPath login(run.job.slot.setup.folder);
  if (!credentials["password"].text().empty()) {
    MakePrivateFolder(login.path());
    const std::string basic = Base64(credentials["username"].text() + ":" + credentials["password"].text());
    WriteFile(login.path() / "config.json", DumpJson({{"auths", {{RegistryOf(image), {{"auth", basic}}}}}}));
    pull.environment["DOCKER_CONFIG"] = login.path();
    pull.environment["REGISTRY_AUTH_FILE"] = login.path() / "config.json";
  }
  run.Log("Pulling " + image);
  try {
    Require(pull, &run);
  } catch (const Error& error) {
    if (!tags) throw;
    run.Log(fmt::format("Using the copy that is here. {}", error.what()));
  }
}

}  // namespace weft::runner
