#include "runner/step_run.h"

#include <poll.h>

#include <array>

#include "runner/container/containers.h"
#include "runner/glob.h"
#include "runner/job_gpus.h"
#include "runner/output_reader.h"
#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"

namespace weft::runner {
namespace {

CommandFiles TakeCommandFiles(Job& job) {
  if (const std::lock_guard lock(job.mutex); job.spare_files) return *std::exchange(job.spare_files, std::nullopt);
  return CommandFiles(job.NewFile());
}

Environment StepVariables(const StepRun& run) {
  Environment variables = {{"CI", "true"}};
  for (const auto& [name, value] : run.context.values.Find("env")->members()) variables[name] = value.ToString();
  for (const auto& [name, value] : run.job.defaults) variables[name] = value;
  const expr::Value& github = *run.context.values.Find("github");
  for (const char* name : {"action", "action_path", "action_repository", "action_ref"}) {
    if (!github[name].is_null()) variables["GITHUB_" + ToUpper(name)] = github[name].text();
  }
  return variables;
}

// What a step left running may go on writing. Without a reader it would block, or die of SIGPIPE.
void KeepReading(Job& job, Descriptor pipe, std::unique_ptr<OutputReader> reader) {
  const std::lock_guard lock(job.mutex);
  job.pipe_readers.emplace_back([pipe = std::move(pipe), reader = std::move(reader)](const std::stop_token& stop) {
    std::array<char, 1 << 16> buffer{};
    for (int last_reads = 64; last_reads > 0; last_reads -= stop.stop_requested() ? 1 : 0) {
      pollfd polled{pipe.get(), POLLIN, 0};
      if (poll(&polled, 1, stop.stop_requested() ? 0 : 50) <= 0) continue;
      const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
      if (count <= 0) break;
      reader->Feed({buffer.data(), static_cast<size_t>(count)});
    }
    reader->Close();
  });
}

void ReadCommandFiles(StepRun& run, CommandFiles files, StepProducts& products) {
  Job& job = run.job;
  if (files.Untouched()) {
    // Something that still runs knows their names, and could write to them during a later step.
    const std::lock_guard lock(job.mutex);
    if (!HasChildren() && !job.containers->in_use()) job.spare_files = std::move(files);
    return;
  }
  try {
    if (const std::string summary = files.Summary(); !summary.empty()) job.reporter.AddSummary(summary);
  } catch (const Error& error) {
    run.Warn(fmt::format("The step's summary is left out: {}", error.what()));
  }
  try {
    files.ReadInto(products);
  } catch (const Error& error) {
    job.reporter.Annotate({.annotation_level = "failure", .message = error.what(), .step = run.number});
    products.failed = true;
  }
}

void ApplyProducts(StepRun& run, const StepProducts& products) {
  Exports allowed{.path = products.exports.path};
  for (const auto& [name, value] : products.exports.env) {
    if (EqualsIgnoreCase(name, "NODE_OPTIONS")) {
      run.Warn("NODE_OPTIONS cannot be set through $GITHUB_ENV; set it in 'env'.");
    } else {
      allowed.env.Set(name, value);
    }
  }
  run.scope->exports->Add(allowed);
  run.outputs.Merge(products.outputs);
  if (products.state.empty()) return;
  const std::lock_guard lock(run.job.mutex);
  run.job.action_states[run.key].Merge(products.state);
}

}  // namespace

expr::Context Scope::Context(const expr::Object& step_env) const {
  const bool cancelled = job.urge != Urge::kGo;
  const bool own_failed = action ? failed : job.failed.load();
  expr::Context context{.values = job.contexts,
                        .status = {!own_failed && !Stopping(), own_failed && !Stopping(), cancelled || Stopping()},
                        .hash_files = [&workspace = job.folders.workspace](const std::vector<std::string>& patterns) {
                          return HashFiles(patterns, workspace);
                        }};
  expr::Object all_env = exports->all.env;
  all_env.Merge(env);
  all_env.Merge(step_env);
  expr::Object about_job = job.job_context;
  about_job.Set("status", cancelled ? "cancelled" : job.failed ? "failure" : "success");
  context.values.Merge({{"env", std::move(all_env)}, {"steps", steps}, {"job", std::move(about_job)}});
  if (!action) return context;
  expr::Object github = job.contexts.Find("github")->members();
  github.Set("action_path", action->folder.native());
  if (!action->local) github.Merge({{"action_repository", action->origin.repo}, {"action_ref", action->origin.ref}});
  context.values.Merge({{"github", std::move(github)}, {"inputs", inputs}});
  return context;
}

void StepRun::Checkpoint() const {
  if (urge() != Urge::kGo) throw Interrupted();
}

Path StepRun::Home() const {
  if (const expr::Value& set = (*context.values.Find("env"))["HOME"]; !set.text().empty()) return set.text();
  const auto inherited = job.slot.inherited.find("HOME");
  const bool own = job.confined || job.containers->holds_job() || inherited == job.slot.inherited.end();
  return own ? job.folders.home : Path(inherited->second);
}

expr::Object EvaluateEnv(const workflow::Node* node, const expr::Context& context) {
  expr::Object env = expr::Object::CaseSensitive();
  const expr::Value values = workflow::Evaluate(node, context);
  env.Merge(values.members());
  return env;
}

std::string SearchPath(const StepRun& run, const std::string& rest) {
  const std::vector<std::string>& added = run.scope->exports->all.path;
  return added.empty() ? rest : fmt::format("{}:{}", fmt::join(added.rbegin(), added.rend(), ":"), rest);
}

Environment WithHostEnvironment(const StepRun& run, Environment environment) {
  AddGpuVariables(run.job, run.job.slot.setup.enclosure == SlotSetup::kSandbox, environment);
  environment.insert(run.job.slot.inherited.begin(), run.job.slot.inherited.end());
  environment["PATH"] = SearchPath(run, environment["PATH"]);
  return environment;
}

void RunStepProcess(StepRun& run, const std::function<StepProcess(Environment)>& make) {
  Job& job = run.job;
  CommandFiles files = TakeCommandFiles(job);
  Environment variables = StepVariables(run);
  files.AddTo(variables);
  const auto is_set = [&](const char* name) {
    return variables.contains(name) && EqualsIgnoreCase(variables[name], "true");
  };
  auto reader = std::make_unique<OutputReader>(OutputReader::Setting{job.reporter, job.matchers, job.folders.workspace,
                                                                     run.number, job.debug,
                                                                     is_set("ACTIONS_ALLOW_UNSECURE_COMMANDS")});
  const StepProcess process = make(std::move(variables));
  Exit exit =
      RunProcess(process.launch, {[&](std::string_view bytes) { reader->Feed(bytes); }, run.urge, process.also_signal});
  reader->Close();
  StepProducts products = std::move(reader->products);
  if (exit.held_pipe) KeepReading(job, std::move(exit.held_pipe), std::move(reader));
  ReadCommandFiles(run, std::move(files), products);
  ApplyProducts(run, products);
  job.reporter.AddUsage(run.number, exit, !process.also_signal);
  if (exit.interrupted) throw Interrupted();
  if (!exit.ok())
    job.reporter.Annotate({.annotation_level = "failure", .message = exit.Describe(), .step = run.number});
  if (!exit.ok() || products.failed) throw StepFailed();
}

void RunInJob(StepRun& run, std::vector<std::string> words, const Path& folder, const Environment& more) {
  RunStepProcess(run, [&](Environment environment) {
    for (const auto& [name, value] : more) environment[name] = value;
    environment["HOME"] = run.Home();
    if (run.job.containers->holds_job()) return run.job.containers->Enter(run, words, folder, std::move(environment));
    return StepProcess{{std::move(words), WithHostEnvironment(run, std::move(environment)), folder, run.job.confined}};
  });
}

}  // namespace weft::runner
