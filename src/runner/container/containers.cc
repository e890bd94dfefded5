#include "runner/container/containers.h"

#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "runner/container/node_mounts.h"
#include "runner/job_gpus.h"
#include "runner/step_list.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"

namespace weft::runner {
namespace {

// A container may be given as a bare image.
std::string ImageOf(const expr::Value& spec) {
  const std::string& image = (spec.is_scalar() ? spec : spec["image"]).text();
  return image.starts_with("docker://") ? image.substr(9) : image;
}

}  // namespace

void Containers::Prepare(const workflow::Node& asker) {
  const std::lock_guard lock(mutex_);
  if (engine_) return;
  engine_.emplace(job_.slot, asker);
  in_use_ = true;
  name_ = "weft-" + Hex(Sha256(job_.slot.setup.folder)).substr(0, 12);
  RemoveLabelled();  // what a slot that was killed left here
  MakeFolders(job_.folders.home);
  MakeFolders(job_.folders.actions);
  // The checkout is the runner's, and git refuses another user's repository.
  WriteFile(job_.folders.home / ".gitconfig", "[safe]\n\tdirectory = *\n");
}

void Containers::RemoveLabelled() const {
  const Words ids =
      SplitList(engine_->Try({"ps", "--all", "--quiet", "--filter", "label=" + name_}).value_or(""), "\n");
  if (!ids.empty()) engine_->Try((engine_->is_podman() ? Words{"rm", "-fv", "--time", "0"} : Words{"rm", "-fv"}) + ids);
  if (has_network_ || !ids.empty()) engine_->Try({"network", "rm", name_});
}

Words Containers::Membership() const {
  return engine_->Limits() + Words{"--label", name_} +
         (has_network_ ? Words{"--network", name_} + service_hosts_ : Words());
}

Words Containers::Mounts() const {
  Words mounts;
  for (const Path& folder : {job_.folders.root, job_.folders.actions, Path(job_.slot.setup.settings.tool_cache)}) {
    mounts = mounts + Words{"-v", fmt::format("{0}:{0}", folder.native())};
  }
  for (const std::string& mount : job_.slot.setup.settings.container_mounts) mounts = mounts + Words{"-v", mount};
  return mounts;
}

std::string Containers::Create(const StepRun& run, const expr::Value& spec, const Words& options,
                               const Words& command) {
  engine_->Pull(run, ImageOf(spec), spec["credentials"]);
  Words before = Words{"run", "--detach"} + Membership() + options;
  for (const expr::Value& port : spec["ports"].items()) before = before + Words{"-p", port.text()};
  for (const expr::Value& volume : spec["volumes"].items()) {
    // Docker makes a missing folder of the host, and Podman does not.
    const std::string source = volume.text().substr(0, volume.text().find(':'));
    if (source.starts_with('/') && source != volume.text() && !std::filesystem::exists(source)) MakeFolders(source);
    before = before + Words{"-v", volume.text()};
  }
  Environment environment = {{"CI", "true"}, {"GITHUB_ACTIONS", "true"}};
  for (const auto& [name, value] : spec["env"].members()) environment[name] = value.text();
  const std::string output =
      engine_->Require(engine_->Command(before, environment, Words{ImageOf(spec)} + command), &run);
  return output.substr(output.rfind('\n') + 1);
}

expr::Object Containers::PublishedPorts(const std::string& id) const {
  expr::Object ports;
  for (const std::string& line : SplitList(engine_->Try({"port", id}).value_or(""), "\n")) {  // 80/tcp -> 0.0.0.0:32768
    ports.Set(line.substr(0, line.find('/')), line.substr(line.rfind(':') + 1));
  }
  return ports;
}

void Containers::StartService(const StepRun& run, const std::string& name, const expr::Value& spec) {
  Words options = SplitWords(spec["options"].text());
  if (AsksForGpus(options)) options = WithOwnGpus(job_, engine_->is_podman(), options);
  options = options + Words{"--network-alias", name};
  if (!spec["entrypoint"].text().empty()) options = options + Words{"--entrypoint", spec["entrypoint"].text()};
  const std::string id = services_[name] = Create(run, spec, options, SplitWords(spec["command"].text()));
  // Podman resolves aliases only if its DNS plug-in is installed.
  const std::string address =
      engine_->Try({"inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", id})
          .value_or("");
  if (!address.empty()) service_hosts_ = service_hosts_ + Words{"--add-host", fmt::format("{}:{}", name, address)};
  run.Log(fmt::format("Started the service '{}' from {}", name, ImageOf(spec)));
}

void Containers::AwaitHealth(const StepRun& run, const std::string& name, const std::string& id) const {
  const Json config =
      ParseJson(engine_->Require(engine_->Command({"inspect", "--format", "{{json .Config}}", id}), &run));
  const expr::Value check = expr::FromJson(config)["Healthcheck"];
  if (check["Test"].items().empty() || check["Test"].items()[0].text() == "NONE") return;
  const auto interval = std::chrono::nanoseconds(static_cast<int64_t>(check["Interval"].ToNumber()));
  for (auto next_check = StepClock::now();; std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
    run.Checkpoint();
    // Without systemd, Podman runs no checks by itself. They keep their pace, so that the retries last as long.
    if (engine_->is_podman() && StepClock::now() >= next_check) {
      engine_->Try({"healthcheck", "run", id});
      next_check = StepClock::now() + interval;
    }
    const expr::Value state =
        expr::ParseJsonValue(engine_->Require(engine_->Command({"inspect", "--format", "{{json .State}}", id}), &run));
    const std::string health = (state["Health"].is_null() ? state["Healthcheck"] : state["Health"])["Status"].text();
    if (health == "healthy") return run.Log(fmt::format("The service '{}' is healthy", name));
    if (health == "unhealthy" || !state["Running"].Truthy()) {
      throw Error(Error::kSystem, "the service '{}' {}", name,
                  health == "unhealthy" ? "failed its health check" : "has exited");
    }
  }
}

void Containers::StartJobContainer(const StepRun& run, const expr::Value& spec) {
  const Words own = SplitWords(spec["options"].text());
  job_container_has_gpus_ = GetsGpus(job_, own);
  const Words options = Mounts() + NodeMounts(job_) + Words{"--workdir", job_.folders.root, "--entrypoint", "tail"} +
                        WithOwnGpus(job_, engine_->is_podman(), own);
  const std::string id = Create(run, spec, options, {"-f", "/dev/null"});
  const std::string probe = engine_->Require(engine_->Command({"exec", id, "sh", "-c", "id -u; echo \"$PATH\""}), &run);
  std::string_view lines = probe;
  if (TakeLine(lines) != "0") {
    // The image's user is not the runner's, and has to write the workspace and the command files.
    umask(0);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(job_.folders.root))
      chmod(entry.path().c_str(), 0777);
  }
  container_path_ = TakeLine(lines);
  job_container_ = id;
  run.Log("Started the job's container from " + ImageOf(spec));
}

void Containers::Start(const std::shared_ptr<Scope>& scope) {
  const workflow::Job& definition = *job_.definition;
  if (definition.container == nullptr && definition.services == nullptr) return;
  const expr::Value container = workflow::Evaluate(definition.container, scope->Context());
  const expr::Value all_services = workflow::Evaluate(definition.services, scope->Context());
  expr::Object services;
  for (const auto& [name, spec] : all_services.members()) {
    if (!ImageOf(spec).empty()) services.Set(name, spec);
  }
  if (ImageOf(container).empty() && services.empty()) return;
  const workflow::Node& asker = *(services.empty() ? definition.container : definition.services);
  const auto start = [&](StepRun& run) {
    Prepare(asker);
    const workflow::Node* at_fault = &asker;
    try {
      if (!services.empty()) {
        engine_->Try({"network", "rm", name_});
        engine_->Require(engine_->Command({"network", "create", name_}), &run);
        has_network_ = true;
      }
      for (const auto& [name, spec] : services) StartService(run, name, spec);
      expr::Object about_services;
      for (const auto& [name, id] : services_) {
        AwaitHealth(run, name, id);
        about_services.Set(name, expr::Object{{"id", id}, {"network", name_}, {"ports", PublishedPorts(id)}});
      }
      at_fault = definition.container;
      if (!ImageOf(container).empty()) StartJobContainer(run, container);
      job_.job_context.Merge(
          {{"container", expr::Object{{"id", job_container_}, {"network", has_network_ ? name_ : ""}}},
           {"services", std::move(about_services)}});
    } catch (const Error& error) {
      at_fault->Fail(error.what());
    }
  };
  RunExtraStep({.scope = scope, .name = "Initialize containers", .only_on_success = true, .run = start});
  // Never on the host instead.
  if (job_.failed || job_.urge != Urge::kGo) throw Interrupted();
}

void Containers::Remove() {
  if (!engine_) return;
  for (const auto& [name, id] : services_) {
    std::string log;
    RunProcess(engine_->Command({"logs", "--tail", "1000", id}), {[&](std::string_view bytes) { log += bytes; }});
    job_.reporter.Log(fmt::format("##[group]Log of the service '{}'\n{}\n##[endgroup]", name, Trim(log)));
  }
  // The owner of the job's folder, as a container sees it, is the runner under every kind of user mapping.
  const Words give_back = {"-c",
                           R"(chown -hR $(stat -c %u:%g "$0") "$@")",
                           job_.folders.root,
                           job_.folders.root,
                           job_.folders.actions,
                           job_.slot.setup.settings.tool_cache};
  if (geteuid() != 0 && holds_job()) {
    engine_->Try(Words{"exec", "--user", "0", job_container_, "sh"} + give_back);
  } else if (geteuid() != 0 && !last_image_.empty()) {
    engine_->Try(Words{"run", "--rm", "--label", name_, "--user", "0", "--entrypoint", "sh"} + Mounts() +
                 Words{last_image_} + give_back);
  }
  RemoveLabelled();
  umask(job_.slot.file_mask);
}

}  // namespace weft::runner
