// `weft reproduce`: one leg of a recorded run, on this machine.
#include <atomic>
#include <csignal>

#include "cli/connection.h"
#include "cli/local_service.h"
#include "cli/terminal.h"
#include "weft/base/environment.h"
#include "weft/base/text.h"
#include "weft/insight/timing.h"

namespace weft::cli {
namespace {

std::atomic<int> interruptions = 0;

struct ReproduceFlags {
  Target target;
  LocalFlags local;
  model::JobId job = 0;
  std::string work;
  bool debug = false;
};

// Whatever is in it from an earlier try is replaced, so it has to be a folder of this command's.
Path ClaimWorkFolder(const ReproduceFlags& flags) {
  const Path folder = flags.work.empty() ? CacheHome() / "reproduced" / std::to_string(flags.job) : Path(flags.work);
  const Path mark = folder / "reproduced";
  if (std::filesystem::exists(folder) && !std::filesystem::is_empty(folder) && !std::filesystem::exists(mark)) {
    throw Error(Error::kConflict, "{} is not empty: name a new folder", folder.string());
  }
  MakePrivateFolder(folder);
  WriteFile(mark, "");
  return std::filesystem::canonical(folder);
}

int Reproduce(const ReproduceFlags& flags) {
  Connection daemon = Connection::To(flags.target);
  // The source of a `weft run` is still in its checkout.
  if (const auto checkout = git::FindCheckout(std::filesystem::current_path());
      checkout && LocalService::Running() != nullptr) {
    LocalService::Running()->engine().sources().Borrow(NameOfCheckout(*checkout), checkout->root);
  }
  const model::Job job = daemon.Get(fmt::format("/jobs/{}", flags.job));
  const Json recipe = daemon.Post(fmt::format("/jobs/{}/reproduction", flags.job));
  protocol::Assignment assignment = recipe;
  assignment.workflow = recipe.at("workflow");
  assignment.debug = flags.debug;
  const expr::Value secrets = flags.local.Secrets();
  expr::Object contexts = assignment.contexts.members(), github = assignment.contexts["github"].members();
  github.Set("token", secrets["GITHUB_TOKEN"].text());
  contexts.Merge({{"secrets", secrets}, {"github", std::move(github)}});
  assignment.contexts = std::move(contexts);
  runner::Options options = flags.local.RunnerOptions();
  options.daemon = daemon.endpoint();
  options.work = ClaimWorkFolder(flags);
  const std::optional<Descriptor> lock = TryLockFolder(options.work);
  if (!lock)
    throw Error(Error::kConflict, "a job is being reproduced in {} already: name another folder with --work",
                options.work.string());

  Err().Say(fmt::format("Reproducing '{}' of run {}{}. It asks for {}.", job.name, job.run_id,
                        assignment.origin.sha.empty() ? "" : fmt::format(" at {:.12}", assignment.origin.sha),
                        ListInWords(job.labels)),
            Colour::kBold);
  if (options.machine.hardware.gpus.size() < assignment.gpus.size()) {
    Err().Say(fmt::format("It had {}, and this machine has {}.", Count(std::ssize(assignment.gpus), "GPU"),
                          options.machine.hardware.gpus.size()),
              Colour::kYellow);
  }
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int /*signal*/) { ++interruptions; });
  std::signal(SIGPIPE, SIG_IGN);
  const auto [finish, workspace] = runner::Reproduce(
      options, std::move(assignment), [](std::string_view lines) { Err().Write(ShowLog(Err(), lines)); },
      [] { return interruptions.load(); });
  if (flags.target.json) {
    PrintJson({{"conclusion", finish.conclusion},
               {"reason", finish.reason},
               {"outputs", finish.outputs},
               {"workspace", workspace}});
  } else {
    Out().Say(fmt::format("Here: {}. On {}: {}.", NameOf(finish.conclusion), job.runner_name.value_or("record"),
                          job.conclusion ? NameOf(*job.conclusion) : NameOf(job.status)),
              insight::ColourOf(finish.conclusion));
    Out().Say("The workspace is kept: " + workspace.string());
  }
  return finish.conclusion == model::Conclusion::kSuccess ? kFine : kWorkFailed;
}

}  // namespace

void AddReproduceCommand(Commands& commands) {
  auto [command, flags] = commands.Add<ReproduceFlags>(
      "reproduce", "Run one job of a recorded run on this machine, and keep its workspace", Reproduce);
  command.add_option("JOB", flags.job, "The job's id")->required();
  command.add_option("--work", flags.work, "Where it runs (default: ~/.cache/weft/reproduced/JOB)")->type_name("DIR");
  command.add_flag("--debug", flags.debug, "Turn step debugging on");
  AddLocalFlags(command, flags.local);
  AddTargetFlags(command, flags.target, true);
}

}  // namespace weft::cli
