// Steps inside containers.
#include <csignal>

#include "runner/container/containers.h"
#include "runner/container/node_mounts.h"
#include "runner/job_gpus.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

// Of what the machine gives a step, only the way out to the network and the settings' own variables apply inside.
void AddMachineVariables(const Job& job, Environment& environment) {
  for (const auto& variable : job.slot.inherited) {
    if (ToUpper(variable.first).ends_with("_PROXY")) environment.insert(variable);
  }
  for (const auto& variable : job.slot.setup.settings.env) {
    if (variable.first != "PATH") environment.insert(variable);
  }
}

}  // namespace

StepProcess Containers::Enter(const StepRun& run, const Words& words, const Path& folder,
                              Environment environment) const {
  AddMachineVariables(job_, environment);
  AddGpuVariables(job_, job_container_has_gpus_, environment);
  environment["PATH"] = SearchPath(run, environment.contains("PATH") ? environment["PATH"] : container_path_);
  // A signal to the engine's client stays outside, so the step's processes are found inside by a mark.
  const std::string mark = environment["RUNNER_TRACKING_ID"] = Hex(RandomBytes(12));
  const auto signal_inside = [this, mark](int signal) {
    const std::string script = fmt::format(
        R"(for p in /proc/[0-9]*; do grep -qs "RUNNER_TRACKING_ID={}" "$p/environ" && kill -{} "${{p#/proc/}}"; done)",
        mark, signal);
    engine_->Try({"exec", job_container_, "sh", "-c", script});
  };
  return {engine_->Command({"exec", "--workdir", folder}, environment, Words{job_container_} + words), signal_inside};
}

Words Containers::NodeCommand(const StepRun& run, const std::string& node) {
  const std::lock_guard lock(mutex_);
  Words& command = node_commands_[node];
  if (!command.empty()) return command;
  std::vector<Words> candidates = MountedNodeCommands(node);
  candidates.insert(candidates.begin(), {"node"});
  for (const Words& candidate : candidates) {
    run.Checkpoint();
    const auto path = engine_->Try(Words{"exec", job_container_} + candidate + Words{"-p", "process.execPath"});
    if (path) return command = candidate.size() == 1 ? Words{*path} : candidate;
  }
  return {""};
}

std::string Containers::ImageFor(StepRun& run, const ContainerStep& step) {
  const std::lock_guard lock(mutex_);
  const Path dockerfile = step.folder / step.image;
  std::string& image = images_[dockerfile];
  if (image.empty() && step.image.starts_with("docker://")) {
    engine_->Pull(run, step.image.substr(9), {});
    image = step.image.substr(9);
  } else if (image.empty()) {
    const std::string tag = fmt::format("localhost/weft-action:{:.24}", Hex(Sha256(dockerfile.native())));
    const Launch build = engine_->Command(Words{"build", "--tag", tag, "--file", dockerfile} + engine_->Limits() +
                                          Words{dockerfile.parent_path()});
    run.Log(fmt::format("##[group]Build {}\n{}\n##[endgroup]", step.image, engine_->Require(build, &run)));
    image = tag;
  }
  return last_image_ = image;
}

void Containers::RunStep(StepRun& run, const ContainerStep& step) {
  Prepare(*run.step->uses.node);
  const std::string image = ImageFor(run, step);
  const std::string name = fmt::format("{}-{}", name_, Hex(RandomBytes(4)));
  // Images are written for these two paths.
  Words before = Words{"run",       "--rm",
                       "--name",    name,
                       "--workdir", "/github/workspace",
                       "-v",        job_.folders.workspace.native() + ":/github/workspace",
                       "-v",        job_.folders.home.native() + ":/github/home"} +
                 Membership() + Mounts() + WithOwnGpus(job_, engine_->is_podman(), {});
  if (!step.entrypoint.empty()) before = before + Words{"--entrypoint", step.entrypoint};
  RunStepProcess(run, [&](Environment environment) {
    for (const auto& [variable, value] : step.environment) environment[variable] = value;
    environment.insert(step.fallback_environment.begin(), step.fallback_environment.end());
    AddMachineVariables(job_, environment);
    AddGpuVariables(job_, GetsGpus(job_, {}), environment);
    environment["GITHUB_WORKSPACE"] = "/github/workspace";
    environment["HOME"] = "/github/home";
    // Its first process ignores signals that it has no handler for, so the last resort comes early.
    const auto signal_inside = [this, name](int signal) {
      engine_->Try({"kill", "--signal", signal == SIGINT ? "INT" : "KILL", name});
    };
    return StepProcess{engine_->Command(before, environment, Words{image} + step.arguments), signal_inside};
  });
}

}  // namespace weft::runner
