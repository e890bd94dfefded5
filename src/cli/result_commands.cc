// status, logs, timing and artifacts: the commands that read what a daemon has recorded.
#include <fcntl.h>
#include <fnmatch.h>

#include "cli/outcome.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "weft/base/text.h"
#include "weft/insight/comparison.h"
#include "weft/insight/timing.h"
#include "weft/runner/archive.h"

namespace weft::cli {
namespace {

struct StatusFlags {
  Target target;
  std::optional<model::RunId> run;
  std::string repo;
  int limit = 20;
};

Table::Cell StateCell(model::Status status, std::optional<model::Conclusion> conclusion) {
  return {StateOf(status, conclusion), insight::ColourOf(conclusion)};
}

std::string Elapsed(std::optional<Time> start, std::optional<Time> end) {
  return start ? FormatDuration(std::max(end.value_or(Now()) - *start, Duration(0))) : "";
}

void PrintTable(const Table& table, const std::string& if_empty) {
  table.empty() ? Out().Say(if_empty) : Out().Write(table.ToText(Out().display()));
}

void PrintRuns(const Json& runs) {
  Table table({{"Run", Table::kRight},
               {"State"},
               {"Workflow", Table::kShrinks},
               {"Repository", Table::kShrinks},
               {"Branch", Table::kShrinks},
               {"Commit"},
               {"Submitted (UTC)"},
               {"Took", Table::kRight},
               {"Ends in", Table::kRight},
               {"Jobs", Table::kShrinks}});
  for (const Json& document : runs) {
    const model::Run run = document;
    table.Add({std::to_string(run.id), StateCell(run.status, run.conclusion), run.name, run.repo.value_or(""),
               run.head_branch.value_or(""), run.head_sha.value_or("").substr(0, 8), FormatMinute(run.created_at),
               Elapsed(run.created_at, run.completed_at), TimeLeft(document), DescribeCounts(run.counts)});
  }
  PrintTable(table, "No runs yet. Start one with `weft submit FILE`.");
}

// What is worth knowing of the step that a job is at, or failed at.
std::string DescribeStep(const model::Step& step) {
  const std::string fate = step.out_of_memory ? ": out of memory" : step.signal ? ": " + *step.signal : "";
  return fmt::format("At \"{}\"{}", step.name, fate);
}

void PrintRun(const Json& document) {
  const model::Run run = document;
  Out().Say(fmt::format("Run {}: {}, {}", run.id, run.name, StateOf(run.status, run.conclusion)), Colour::kBold);
  if (run.repo)
    Out().Say(fmt::format("{} {} at {:.12}: {}", *run.repo, run.head_branch.value_or("commit"), *run.head_sha,
                          run.display_title));
  Out().Say(fmt::format(
      "{} in {}. {}{}", DescribeCounts(run.counts), Elapsed(run.created_at, run.completed_at),
      TimeLeft(document).empty() ? "" : fmt::format("It should end in about {}. ", TimeLeft(document)), run.reason));
  Table table({{"Job", Table::kRight},
               {"Name", Table::kShrinks},
               {"State"},
               {"Runner", Table::kShrinks},
               {"Ran", Table::kRight},
               {"Ends in", Table::kRight},
               {"Note", Table::kShrinks}});
  for (const Json& listed : document.at("jobs")) {
    const model::Job job = listed;
    const auto telling = std::ranges::find_if(job.steps, [](const model::Step& step) {
      return step.status == model::Status::kInProgress || step.conclusion == model::Conclusion::kFailure;
    });
    table.Add(
        {std::to_string(job.id), job.name + (job.run_attempt > 1 ? fmt::format(" (attempt {})", job.run_attempt) : ""),
         StateCell(job.status, job.conclusion), job.runner_name.value_or(""), Elapsed(job.started_at, job.completed_at),
         TimeLeft(listed), job.reason.empty() && telling != job.steps.end() ? DescribeStep(*telling) : job.reason});
  }
  Out().Write("\n" + table.ToText(Out().display()));
}

int ShowStatus(const StatusFlags& flags) {
  Connection daemon = Connection::To(flags.target);
  const Json document =
      flags.run
          ? RunWithJobs(daemon, *flags.run)
          : daemon.Get(net::WithQuery("/runs", {{"repo", flags.repo}, {"per_page", std::to_string(flags.limit)}}));
  if (flags.target.json) {
    PrintJson(document);
  } else {
    flags.run ? PrintRun(document) : PrintRuns(document.at("workflow_runs"));
  }
  return kFine;
}

struct LogsFlags {
  Target target;
  model::JobId job = 0;
  std::optional<int64_t> step, tail;
  bool follow = false;
  bool timestamps = false;
};

// Known beforehand, so that following can go on from wherever it is cut off.
int64_t FirstLine(Connection& daemon, const LogsFlags& flags) {
  const model::Job job = daemon.Get(fmt::format("/jobs/{}", flags.job));
  const auto step = std::ranges::find(job.steps, flags.step.value_or(0), &model::Step::number);
  const auto [first, end] =
      step != job.steps.end() ? std::pair(step->first_line, step->end_line) : std::pair(int64_t{0}, job.log_lines);
  return std::max(first, end - flags.tail.value_or(end));
}

int ShowLogs(const LogsFlags& flags) {
  Connection daemon = Connection::To(flags.target);
  std::string all;
  const auto show = [&](std::string_view lines) {
    flags.target.json ? void(all += lines) : Out().Write(ShowLog(Out(), lines));
  };
  const net::Fields query = {{"step", flags.step ? std::to_string(*flags.step) : ""},
                             {"timestamps", flags.timestamps ? "true" : "false"}};
  const auto with = [&](const net::Fields& more) {
    net::Fields both = query;
    both.insert(both.end(), more.begin(), more.end());
    return both;
  };
  LogPosition position =
      flags.follow
          ? LogPosition{FirstLine(daemon, flags)}
          : StreamLog(daemon, flags.job, with({{"tail", flags.tail ? std::to_string(*flags.tail) : ""}}), show);
  const auto show_and_count = [&](std::string_view lines) {
    position.line += std::ranges::count(lines, '\n');
    show(lines);
  };
  const auto read_on = [&] {
    position =
        StreamLog(daemon, flags.job, with({{"from", std::to_string(position.line)}, {"wait", "30"}}), show_and_count);
  };
  while (flags.follow && !position.ended) ThroughOutages(read_on, [](std::string_view notice) { Err().Write(notice); });
  if (flags.target.json) PrintJson({{"job_id", flags.job}, {"log", all}});
  if (position.line == 0 && !flags.target.json) {
    const model::Job job = daemon.Get(fmt::format("/jobs/{}", flags.job));
    const bool imported = daemon.Get(fmt::format("/runs/{}", job.run_id)).at("imported");
    Err().Say(imported ? fmt::format("'{}' was imported without its log.", job.name)
                       : fmt::format("'{}' has no log: it is {}. {}", job.name, StateOf(job.status, job.conclusion),
                                     job.reason));
  }
  return kFine;
}

struct TimingFlags {
  Target target;
  model::RunId run = 0;
  std::optional<model::RunId> versus;
  bool csv = false;
  bool markdown = false;
};

int ShowTiming(const TimingFlags& flags) {
  const Json timing =
      Connection::To(flags.target)
          .Get(fmt::format("/runs/{}/timing{}", flags.run, flags.versus ? fmt::format("/vs/{}", *flags.versus) : ""));
  if (flags.target.json) {
    PrintJson(timing);
  } else if (flags.versus) {
    Out().Write(insight::ComparisonText(timing, Out().display()));
  } else {
    Out().Write(flags.csv        ? insight::TimingCsv(timing)
                : flags.markdown ? insight::TimingMarkdown(timing)
                                 : insight::TimingText(timing, Out().display()));
  }
  return kFine;
}

struct ArtifactsFlags {
  Target target;
  model::RunId run = 0;
  std::string name, download;
};

void DownloadTo(Connection& daemon, const model::Artifact& artifact, const Path& folder) {
  if (!IsWithin(folder / artifact.name, folder))
    throw Error(Error::kInvalid, "'{}' is no artifact name", artifact.name);
  MakeFolders(folder);
  const ScratchPath zip(folder);
  const Descriptor file = OpenFile(zip.path(), O_WRONLY | O_CREAT | O_EXCL);
  daemon.Send({.target = fmt::format("/artifacts/{}/zip", artifact.id),
               .sink = [&](std::string_view bytes) { WriteAll(file.get(), bytes, zip.path()); }});
  const auto files = static_cast<int64_t>(runner::ExtractZip(zip.path(), folder / artifact.name));
  Err().Say(fmt::format("Wrote {} to {}", Count(files, "file"), (folder / artifact.name).string()));
}

int ShowArtifacts(const ArtifactsFlags& flags) {
  Connection daemon = Connection::To(flags.target);
  Json chosen = Json::array();
  Table table({{"Id", Table::kRight}, {"Name", Table::kShrinks}, {"Size", Table::kRight}, {"Job", Table::kRight}});
  for (const Json& listed : daemon.GetAll(fmt::format("/runs/{}/artifacts", flags.run), "artifacts")) {
    const model::Artifact artifact = listed;
    if (!flags.name.empty() && fnmatch(flags.name.c_str(), artifact.name.c_str(), 0) != 0) continue;
    if (!flags.download.empty()) DownloadTo(daemon, artifact, std::filesystem::absolute(flags.download));
    table.Add({std::to_string(artifact.id), artifact.name, FormatBytes(artifact.size_in_bytes),
               std::to_string(artifact.job_id)});
    chosen.push_back(listed);
  }
  if (chosen.empty() && !flags.name.empty())
    throw Error(Error::kNotFound, "run {} has no artifact '{}'", flags.run, flags.name);
  flags.target.json ? PrintJson({{"total_count", chosen.size()}, {"artifacts", chosen}})
                    : PrintTable(table, fmt::format("Run {} has no artifacts.", flags.run));
  return kFine;
}

}  // namespace

void AddResultCommands(Commands& commands) {
  auto [status, status_flags] =
      commands.Add<StatusFlags>("status", "List runs, or one run's jobs and why they wait", ShowStatus);
  status.add_option("RUN", status_flags.run, "A run's id");
  status.add_option("--repo", status_flags.repo, "List just this repository's runs")->type_name("OWNER/NAME");
  status.add_option("--limit", status_flags.limit, "Runs to list (default: 20)")->check(CLI::Range(1, 1000));
  AddTargetFlags(status, status_flags.target, true);

  auto [logs, logs_flags] = commands.Add<LogsFlags>("logs", "Print a job's log", ShowLogs);
  logs.add_option("JOB", logs_flags.job, "The job's id")->required();
  logs.add_flag("-f,--follow", logs_flags.follow, "Go on until the job ends");
  logs.add_option("--step", logs_flags.step, "Just the step with this number")->type_name("N");
  logs.add_option("--tail", logs_flags.tail, "Just this many of the last lines")->type_name("N");
  logs.add_flag("--timestamps", logs_flags.timestamps, "Start each line with its time");
  AddTargetFlags(logs, logs_flags.target, true);

  auto [timing, timing_flags] = commands.Add<TimingFlags>("timing", "Show where a run's time went", ShowTiming);
  timing.add_option("RUN", timing_flags.run, "The run's id")->required();
  AddTargetFlags(timing, timing_flags.target, true);
  timing.add_flag("--csv", timing_flags.csv, "Print a row for each job as CSV")->excludes("--json");
  timing.add_flag("--markdown", timing_flags.markdown, "Print Markdown")->excludes("--json", "--csv");
  timing.add_option("--vs", timing_flags.versus, "Rank what got slower since this other run")
      ->type_name("RUN")
      ->excludes("--csv", "--markdown");

  auto [artifacts, wanted] =
      commands.Add<ArtifactsFlags>("artifacts", "List or download a run's artifacts", ShowArtifacts);
  artifacts.add_option("RUN", wanted.run, "The run's id")->required();
  artifacts.add_option("--name", wanted.name, "Just those whose name fits")->type_name("GLOB");
  artifacts.add_option("--download", wanted.download, "Unpack each into a folder of its name under DIR")
      ->type_name("DIR");
  AddTargetFlags(artifacts, wanted.target, true);
}

}  // namespace weft::cli
