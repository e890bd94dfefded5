// `weft simulate`: of a recorded run through the daemon, or of a file and a list of times here.
#include <climits>

#include "cli/connection.h"
#include "cli/pairs.h"
#include "cli/terminal.h"
#include "cli/workflow_files.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/simulation/simulation.h"

namespace weft::cli {
namespace {

struct SimulateFlags {
  Target target;
  std::string subject, times, policy;
  std::vector<std::string> slots, gpus;
  bool needs_leg = false;
};

std::map<std::string, int> ReadCounts(const std::string& flag, const std::vector<std::string>& values) {
  std::map<std::string, int> counts;
  for (const std::string& value : values) {
    const size_t equals = value.rfind('=');
    const auto count = equals != std::string::npos ? ParseInteger(value.substr(equals + 1)) : std::nullopt;
    if (!count || *count < 1 || *count > INT_MAX)
      throw Error(Error::kInvalid, "{} takes a label and a number, as in gpu=8, and not '{}'", flag, value);
    counts[value.substr(0, equals)] = static_cast<int>(*count);
  }
  return counts;
}

// Seconds by name, or what `weft timing --json` printed.
std::map<std::string, Duration> ReadTimes(const std::string& path) {
  const expr::Value all = ReadJsonObject(path, R"(seconds by job name, such as {"build": 580})");
  std::map<std::string, Duration> times;
  for (const expr::Value& job : all["jobs"].items())
    times[job["name"].text()] = FromSeconds(job["duration_ms"].ToNumber() / 1000);
  for (const auto& [name, seconds] : times.empty() ? all.members() : expr::Object()) {
    if (seconds.kind() != expr::Value::kNumber || seconds.ToNumber() < 0)
      throw Error(Error::kInvalid, "{}: the time of '{}' must be a number of seconds", path, name);
    times[name] = FromSeconds(seconds.ToNumber());
  }
  return times;
}

// A file has no pools of its own, so its sizes hold on both sides of the comparison.
simulation::Report SimulateFile(const SimulateFlags& flags, const simulation::WhatIf& what_if) {
  if (flags.times.empty())
    throw Error(Error::kInvalid, "'{}' is no run's id; a workflow file needs --times", flags.subject);
  simulation::Recording recording = simulation::RecordFile(OpenWorkflow(flags.subject).workflow,
                                                           Path(flags.subject).filename(), ReadTimes(flags.times));
  if (const auto policy = PolicyBeside(flags.subject)) {
    WarnOfPolicy(*policy);
    recording.spec.policy = workflow::ReadPolicy(*policy, workflow::ReadYamlBytes(*policy)).jobs;
  }
  simulation::Report report{.baseline = simulation::Simulate(recording, {what_if.slots, what_if.gpus})};
  if (what_if.policy || what_if.needs_leg) report.what_if = simulation::Simulate(recording, what_if);
  return report;
}

int Simulate(const SimulateFlags& flags) {
  simulation::WhatIf what_if{ReadCounts("--slots", flags.slots), ReadCounts("--gpus", flags.gpus), {}, flags.needs_leg};
  net::Fields query = {{"needs_leg", flags.needs_leg ? "true" : "false"}};
  if (!flags.policy.empty()) {
    const workflow::PolicyFile policy = workflow::ReadPolicy(flags.policy, workflow::ReadYamlBytes(flags.policy));
    what_if.policy = policy.jobs;
    query.emplace_back("policy", policy.document->source.text);
  }
  for (const auto& [label, count] : what_if.slots) query.emplace_back("slots." + label, std::to_string(count));
  for (const auto& [label, count] : what_if.gpus) query.emplace_back("gpus." + label, std::to_string(count));
  const bool recorded = ParseInteger(flags.subject) && flags.times.empty();
  const Json report =
      recorded ? Connection::To(flags.target).Get(net::WithQuery("/runs/" + flags.subject + "/simulation", query))
               : Json(SimulateFile(flags, what_if));
  flags.target.json ? PrintJson(report) : Out().Write(simulation::ReportText(report, Out().display()));
  return kFine;
}

}  // namespace

void AddSimulateCommand(Commands& commands) {
  auto [command, flags] = commands.Add<SimulateFlags>(
      "simulate", "Show how long a run would take with other pools or another policy", Simulate);
  command.add_option("RUN", flags.subject, "A finished run's id; or, with --times, a workflow file")->required();
  AddRepeated(command, "--slots", flags.slots, "LABEL=N", "Give the pool with this label that many slots");
  AddRepeated(command, "--gpus", flags.gpus, "LABEL=N", "Give it that many GPUs, and as many slots");
  command.add_flag("--needs-leg", flags.needs_leg, "Pair the legs of matrices wherever they agree");
  command.add_option("--policy", flags.policy, "Use this policy in place of the commit's")->type_name("FILE");
  command.add_option("--times", flags.times, "JSON with each job's seconds by its name")->type_name("FILE");
  AddTargetFlags(command, flags.target, true);
}

}  // namespace weft::cli
