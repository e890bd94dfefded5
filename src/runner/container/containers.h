#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runner/container/engine.h"

namespace weft::runner {

// One run of a Docker action.
struct ContainerStep {
  std::string image;  // docker://NAME, or a Dockerfile in `folder`
  Path folder;
  std::string entrypoint;
  Words arguments;
  Environment environment;
  Environment fallback_environment;  // for names that the workflow does not set
};

// A job's containers: its own, its services' and its Docker actions'. The job's folders have the same paths inside
// them as outside, so no path in an expression, an output or a log needs translating.
class Containers {
 public:
  explicit Containers(Job& job) : job_(job) {}

  // Starts `services` and `container` as a step of their own, and waits until they are healthy.
  void Start(const std::shared_ptr<Scope>& scope);

  // Logs what the services wrote, makes all files the runner's again, and removes everything.
  void Remove();

  bool in_use() const { return in_use_; }
  bool holds_job() const { return !job_container_.empty(); }

  // These two REQUIRE holds_job().
  StepProcess Enter(const StepRun& run, const Words& words, const Path& folder, Environment environment) const;

  // The container's own Node.js, or else this machine's `node`. One empty word if there is neither.
  Words NodeCommand(const StepRun& run, const std::string& node);

  void RunStep(StepRun& run, const ContainerStep& step);

 private:
  void Prepare(const workflow::Node& asker);
  void RemoveLabelled() const;
  std::string Create(const StepRun& run, const expr::Value& spec, const Words& options, const Words& command);
  void StartService(const StepRun& run, const std::string& name, const expr::Value& spec);
  void AwaitHealth(const StepRun& run, const std::string& name, const std::string& id) const;
  expr::Object PublishedPorts(const std::string& id) const;
  void StartJobContainer(const StepRun& run, const expr::Value& spec);
  std::string ImageFor(StepRun& run, const ContainerStep& step);
  Words Membership() const;
  Words Mounts() const;

  Job& job_;
  std::mutex mutex_;  // for Docker actions in background steps
  std::atomic<bool> in_use_ = false;
  std::optional<ContainerEngine> engine_;
  std::string name_;  // of the job's network, and the label on all its containers
  bool has_network_ = false;
  std::map<std::string, std::string> services_;
  Words service_hosts_;
  std::string job_container_;
  bool job_container_has_gpus_ = false;
  std::string container_path_;
  std::map<std::string, Words> node_commands_;
  std::map<std::string, std::string> images_;
  std::string last_image_;
};

}  // namespace weft::runner
