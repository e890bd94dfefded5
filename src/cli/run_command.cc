// `weft run`: the daemon's engine and a runner, in this process, for one run.
#include <algorithm>
#include <cmath>
#include <future>

#include "cli/local_service.h"
#include "cli/pairs.h"
#include "cli/terminal.h"
#include "cli/watch.h"
#include "cli/workflow_files.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/git/checkout.h"
#include "weft/matrix/legs.h"
#include "weft/matrix/plan.h"

namespace weft::cli {
namespace {

struct RunFlags {
  std::string file;
  int slots = 0;
  LocalFlags local;
  std::vector<std::string> labels, inputs, variables;
  std::string event = "push";
  model::Selection selection;
  std::string variable_file, data, config, actions_url;
  WatchOptions watch;
};

void CheckSelection(const model::Selection& selection, const workflow::Workflow& workflow) {
  for (const std::string& id : selection.jobs) {
    if (workflow.FindJob(id) != nullptr) continue;
    const std::string advice = DidYouMean(id, workflow.JobIds());
    throw Error(Error::kInvalid, "the workflow has no job '{}'{}", id,
                advice.empty() ? "; it has " + ListInWords(workflow.JobIds()) : advice);
  }
  ParsePairFlags("--matrix", selection.matrix);
  if (selection.matrix.empty()) return;
  const std::vector<matrix::PlannedJob> jobs = matrix::Plan(workflow);
  if (std::ranges::any_of(jobs, [](const matrix::PlannedJob& job) { return job.dynamic || job.uses; })) return;
  for (const std::string& term : selection.matrix) {
    const std::string axis = term.substr(0, term.find('='));
    std::set<std::string> values;
    for (const matrix::PlannedJob& job : jobs) {
      for (const matrix::PlannedLeg& leg : job.legs) {
        if (const auto value = matrix::AxisValue(leg.matrix, axis)) values.insert(*value);
      }
    }
    const auto is_wanted = [&](const std::string& value) {
      return EqualsIgnoreCase(value, term.substr(axis.size() + 1));
    };
    if (std::ranges::any_of(values, is_wanted)) continue;
    throw Error(Error::kInvalid, "no leg has {}: {}", term,
                values.empty() ? fmt::format("no matrix has the axis '{}'", axis)
                               : "its values are " + ListInWords({values.begin(), values.end()}));
  }
}

// A dynamic or called matrix shows its legs only as it runs.
void CheckSelectionWasMet(const model::Selection& selection, const std::vector<model::JobRecord>& records) {
  for (const std::string& term : selection.matrix) {
    const auto has_axis = [&](const model::JobRecord& record) {
      return matrix::AxisValue(expr::FromJson(record.job.matrix), term.substr(0, term.find('='))).has_value();
    };
    if (std::ranges::none_of(records, has_axis)) throw Error(Error::kInvalid, "no leg of that run has {}", term);
  }
}

// Two runs at once cannot share the default folder, so the second takes one beside it.
Path ChooseDataFolder(const std::string& given) {
  if (!given.empty()) return given;
  for (int number = 1;; ++number) {
    Path folder = number == 1 ? LocalFolder() : Path(fmt::format("{}-{}", LocalFolder().native(), number));
    MakePrivateFolder(folder);
    if (!TryLockFolder(folder)) continue;
    if (number > 1)
      Err().Say(fmt::format("Another run is under way, so this one's results go to {}.", folder.string()),
                Colour::kYellow);
    return folder;
  }
}

int RunHere(const RunFlags& flags) {
  const WorkflowFile file = OpenWorkflow(flags.file);
  CheckSelection(flags.selection, *file.workflow);
  if (const auto policy = PolicyBeside(flags.file)) WarnOfPolicy(*policy);
  engine::Submission submission{.text = file.bytes,
                                .path = flags.file == "-" ? "workflow.yml" : flags.file,
                                .event = flags.event,
                                .inputs = ParsePairFlags("--input", flags.inputs),
                                .selection = flags.selection,
                                .actor = UserName()};
  engine::Options options{
      .settings = flags.config.empty() ? engine::Settings() : engine::ReadSettings(flags.config),
      .variables = {flags.local.Secrets(), GatherVariables(flags.variable_file, "--var", flags.variables)}};
  if (!flags.actions_url.empty()) {
    options.settings.actions_url = std::filesystem::is_directory(flags.actions_url)
                                       ? std::filesystem::canonical(flags.actions_url).string()
                                       : flags.actions_url;
  }
  runner::Options runner = flags.local.RunnerOptions();
  runner.labels = flags.labels;
  runner.slots = flags.slots > 0 ? flags.slots : static_cast<int>(std::ceil(runner.machine.hardware.cpus));
  options.sweeps = flags.data.empty() || !flags.config.empty();
  const Path data = options.data = ChooseDataFolder(flags.data);
  // libgit2 takes about as long to start as the store does.
  auto found = std::async(std::launch::async, git::FindCheckout, std::filesystem::current_path());
  LocalService& service = LocalService::Start(std::move(options), runner);

  if (const auto checkout = found.get()) {
    submission.repo = NameOfCheckout(*checkout);
    submission.snapshot = service.engine().sources().Borrow(submission.repo, checkout->root)->Snapshot();
    submission.edited = submission.snapshot->sha != checkout->sha;
  }
  const model::RunId run = service.engine().Submit(submission);
  WatchOptions watch = flags.watch;
  watch.local = true;
  watch.target_flags = data == LocalFolder() ? " --local" : " --data " + data.string();
  Connection connection(service.endpoint());
  const int status = WatchRun(connection, run, watch);
  if (status == kFine) CheckSelectionWasMet(flags.selection, service.engine().store().Read().JobRecords(run));
  return status;
}

}  // namespace

void AddRunCommand(Commands& commands) {
  auto [run, flags] =
      commands.Add<RunFlags>("run", "Run a workflow on this machine, with your uncommitted edits", RunHere);
  run.add_option("FILE", flags.file, "The workflow")->required();
  run.add_option("--slots", flags.slots, "Jobs to run at once (default: one for each core)")
      ->check(CLI::Range(1, 1024));
  AddList(run, "--labels", flags.labels, "A,B", "Also take jobs that ask for these labels");
  run.add_option("--event", flags.event, "The event to run as (default: push)")->type_name("NAME");
  AddRepeated(run, "--input", flags.inputs, "K=V", "An input of workflow_dispatch or workflow_call");
  AddRepeated(run, "--job", flags.selection.jobs, "ID", "Run just this job, and those that it needs");
  AddRepeated(run, "--matrix", flags.selection.matrix, "K=V", "Run just the legs with this value");
  AddLocalFlags(run, flags.local);
  AddRepeated(run, "--var", flags.variables, "NAME[=VALUE]", "A value for the vars context");
  run.add_option("--var-file", flags.variable_file, "Variables, as NAME=VALUE lines")->type_name("FILE");
  run.add_option("--actions-url", flags.actions_url, "Where OWNER/NAME actions come from: a URL or a folder")
      ->type_name("URL");
  run.add_option("--config", flags.config, "The daemon's settings file")->type_name("FILE");
  run.add_option("--data", flags.data, "Where results, caches and work trees are kept")->type_name("DIR");
  run.add_flag("-v,--verbose", flags.watch.verbose, "Stream every job's log to standard error");
  AddJsonFlag(run, flags.watch.json);
}

}  // namespace weft::cli
