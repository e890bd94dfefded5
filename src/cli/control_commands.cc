// submit, cancel and rerun: the commands that make a daemon do something.
#include <algorithm>
#include <thread>

#include "cli/pairs.h"
#include "cli/terminal.h"
#include "cli/watch.h"
#include "cli/workflow_files.h"
#include "weft/base/crypto.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/git/checkout.h"
#include "weft/git/remote.h"

namespace weft::cli {
namespace {

struct ControlFlags {
  Target target;
  bool wait = false;
  bool verbose = false;
};

void AddWaitFlags(CLI::App& command, ControlFlags& flags) {
  command.add_flag("--wait", flags.wait, "Show its progress until it ends, and exit 1 unless it passes");
  command.add_flag("-v,--verbose", flags.verbose, "Stream every job's log to standard error")->needs("--wait");
  AddTargetFlags(command, flags.target, false);
}

int Conclude(Connection& daemon, const Json& run, const ControlFlags& flags, const std::string& sentence) {
  if (flags.wait) {
    Err().Say(sentence);
    const std::string& data = flags.target.data;
    return WatchRun(daemon, run.at("id"),
                    {flags.target.json, flags.verbose, false, data.empty() ? "" : " --data " + data});
  }
  flags.target.json ? PrintJson(run) : Out().Say(sentence);
  return kFine;
}

struct SubmitFlags : ControlFlags {
  std::string file, repo, ref, event;
  std::vector<std::string> inputs;
};

// The name under which the daemon knows this checkout; empty if it does not.
std::string RegisteredAs(Connection& daemon, const git::Checkout& checkout, const std::string& wanted) {
  std::vector<std::string> urls = checkout.urls;
  urls.insert(urls.begin(), checkout.root);
  const Json repositories = daemon.GetAll("/repos", "repositories");
  for (const std::string& url : urls) {
    for (const Json& repository : repositories) {
      std::string name = repository.at("name");
      if (git::SameRepository(url, repository.at("url").get<std::string>()) &&
          (wanted.empty() || EqualsIgnoreCase(name, wanted)))
        return name;
    }
  }
  return "";
}

// The key makes it safe to send again when the answer is lost.
Json PostRun(Connection& daemon, const std::string& route, const std::string& text) {
  const net::Call call{.method = "POST",
                       .target = route,
                       .headers = {{"Idempotency-Key", Hex(RandomBytes(16))}},
                       .body = text,
                       .patience = std::chrono::hours(1)};  // a first clone can take long
  constexpr int kTries = 4;
  for (int tries = 1;; ++tries) {
    try {
      return ParseJson(daemon.Send(call).body);
    } catch (const Error& error) {
      if (error.kind() != Error::kUnavailable || tries == kTries) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(250 * tries));
    }
  }
}

int ConcludeSubmission(Connection& daemon, const Json& run, const ControlFlags& flags) {
  const model::Run record = run;
  const std::string source = record.repo ? fmt::format(" of {} at {:.12}", *record.repo, *record.head_sha) : "";
  return Conclude(
      daemon, run, flags,
      fmt::format("Submitted run {}: {}{}{}", record.id, record.name, source, record.ad_hoc ? " (ad hoc)" : ""));
}

int Submit(const SubmitFlags& flags) {
  const WorkflowFile file = OpenWorkflow(flags.file);
  Connection daemon = Connection::To(flags.target);
  net::Fields query = {
      {"path", flags.file == "-" ? "" : Path(flags.file).filename()}, {"event", flags.event}, {"actor", UserName()}};
  for (const auto& [name, value] : ParsePairFlags("--input", flags.inputs))
    query.emplace_back("input." + name, value.text());
  const std::optional<git::Checkout> checkout = git::FindCheckout(std::filesystem::current_path());
  const std::string own = checkout ? RegisteredAs(daemon, *checkout, flags.repo) : "";
  const bool at_head = !own.empty() && (flags.ref.empty() || flags.ref == "HEAD");
  query.insert(query.end(), {{"repo", own.empty() ? flags.repo : own},
                             {"ref", at_head ? checkout->ref : flags.ref},
                             {"sha", at_head ? checkout->sha : ""}});
  if (checkout && own.empty() && flags.repo.empty()) {
    Err().Say("The daemon does not know this checkout, so the run has no repository; see `weft repo add`.",
              Colour::kYellow);
  }
  Json run;
  try {
    run = PostRun(daemon, net::WithQuery("/runs", query), file.bytes);
  } catch (const Error& error) {
    if (!at_head || error.kind() != Error::kNotFound) throw;
    throw Error(error.kind(),
                "the daemon cannot fetch HEAD ({:.12}) from {}: push it first, or choose another with --ref",
                checkout->sha, own);
  }
  return ConcludeSubmission(daemon, run, flags);
}

int Dispatch(const SubmitFlags& flags) {
  Connection daemon = Connection::To(flags.target);
  const std::string route = RepoTarget{.repo = flags.repo}.Route(
      fmt::format("workflows/{}/dispatches", net::EncodeComponent(Path(flags.file).filename().native())));
  const Json wanted = {{"ref", flags.ref}, {"inputs", expr::ToJson(ParsePairFlags("--input", flags.inputs))}};
  return ConcludeSubmission(daemon, PostRun(daemon, net::WithQuery(route, {{"actor", UserName()}}), DumpJson(wanted)),
                            flags);
}

struct CancelFlags : ControlFlags {
  model::RunId run = 0;
  model::JobId job = 0;
  bool force = false;
};

void CheckJobOfRun(Connection& daemon, model::JobId job, model::RunId run) {
  if (daemon.Get(fmt::format("/jobs/{}", job)).at("run_id") != run)
    throw Error(Error::kInvalid, "job {} is not of run {}", job, run);
}

int Cancel(const CancelFlags& flags) {
  Connection daemon = Connection::To(flags.target);
  if (flags.job != 0) CheckJobOfRun(daemon, flags.job, flags.run);
  const std::string route = flags.job != 0 ? fmt::format("/jobs/{}", flags.job) : fmt::format("/runs/{}", flags.run);
  const Json run = daemon.Post(fmt::format("{}/cancel?force={}", route, flags.force));
  const auto conclusion =
      (flags.job != 0 ? daemon.Get(route) : run).at("conclusion").get<std::optional<model::Conclusion>>();
  const std::string state = !conclusion ? "is being cancelled"
                            : conclusion == model::Conclusion::kCancelled
                                ? "is cancelled"
                                : fmt::format("had ended already: {}", NameOf(*conclusion));
  return Conclude(
      daemon, run, flags,
      fmt::format("{} {} {}", flags.job != 0 ? "Job" : "Run", flags.job != 0 ? flags.job : flags.run, state));
}

struct RerunFlags : ControlFlags {
  model::RunId run = 0;
  model::JobId job = 0;
  bool failed = false;
  bool debug = false;
};

int Rerun(const RerunFlags& flags) {
  Connection daemon = Connection::To(flags.target);
  if (flags.job != 0) CheckJobOfRun(daemon, flags.job, flags.run);
  const Json run = daemon.Post(
      flags.job != 0 ? fmt::format("/jobs/{}/rerun?debug={}", flags.job, flags.debug)
                     : fmt::format("/runs/{}/rerun?failed={}&debug={}", flags.run, flags.failed, flags.debug));
  const std::string part = flags.job != 0 ? fmt::format("job {} of ", flags.job)
                           : flags.failed ? "the failed jobs of "
                                          : "";
  return Conclude(daemon, run, flags, fmt::format("Rerunning {}run {}", part, flags.run));
}

}  // namespace

void AddControlCommands(Commands& commands) {
  auto [submit, submitted] = commands.Add<SubmitFlags>("submit", "Send a workflow to the daemon", Submit);
  submit.add_option("FILE", submitted.file, "The workflow")->required();
  submit.add_option("--repo", submitted.repo, "A registered repository (default: this checkout's)")
      ->type_name("OWNER/NAME");
  submit.add_option("--ref", submitted.ref, "A branch, tag or commit (default: HEAD, or else the default branch)")
      ->type_name("REF");
  submit.add_option("--event", submitted.event, "The event to run as (default: push)")->type_name("NAME");
  AddRepeated(submit, "--input", submitted.inputs, "K=V", "An input of workflow_dispatch or workflow_call");
  AddLimitsFlag(submit);
  AddWaitFlags(submit, submitted);

  auto [dispatch, dispatched] =
      commands.Add<SubmitFlags>("dispatch", "Start a repository's workflow that has workflow_dispatch", Dispatch);
  dispatch.add_option("WORKFLOW", dispatched.file, "Its file's name")->required();
  dispatch.add_option("--repo", dispatched.repo, "A registered repository")->type_name("OWNER/NAME")->required();
  dispatch.add_option("--ref", dispatched.ref, "A branch or tag (default: the default branch)")->type_name("REF");
  AddRepeated(dispatch, "--input", dispatched.inputs, "K=V", "One of its inputs");
  AddWaitFlags(dispatch, dispatched);

  auto [cancel, cancelled] = commands.Add<CancelFlags>("cancel", "Cancel a run, or one of its jobs", Cancel);
  cancel.add_option("RUN", cancelled.run, "The run's id")->required();
  cancel.add_option("--job", cancelled.job, "Just this job; the rest of the run goes on")->type_name("ID");
  cancel.add_flag("--force", cancelled.force, "Kill its jobs at once, clean-up steps too");
  AddTargetFlags(cancel, cancelled.target, false);

  auto [rerun, again] = commands.Add<RerunFlags>("rerun", "Run a run, or part of it, again", Rerun);
  rerun.add_option("RUN", again.run, "The run's id")->required();
  rerun.add_flag("--failed", again.failed, "Just the jobs that failed or were cancelled, and those that need them");
  rerun.add_option("--job", again.job, "Just this job, and those that need it")->type_name("ID")->excludes("--failed");
  rerun.add_flag("--debug", again.debug, "Turn step debugging on");
  AddWaitFlags(rerun, again);
}

}  // namespace weft::cli
