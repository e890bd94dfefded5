// history and open: the page's views in a terminal, and the way to the page.
#include <fnmatch.h>
#include <spawn.h>
#include <unistd.h>

#include "cli/connection.h"
#include "cli/local_service.h"
#include "cli/terminal.h"
#include "weft/base/environment.h"
#include "weft/history/summaries.h"
#include "weft/history/views.h"
#include "weft/insight/timing.h"

namespace weft::cli {
namespace {

struct HistoryFlags : RepoTarget {
  std::string job, branch;
  int commits = 30;
};

std::string DurationOrNothing(std::optional<Duration> duration) { return duration ? FormatDuration(*duration) : ""; }

std::string DescribeSlowdown(const std::optional<history::Slowdown>& slowdown) {
  if (!slowdown) return "";
  return fmt::format("{} to {} at {:.8}", FormatDuration(slowdown->before_ms), FormatDuration(slowdown->after_ms),
                     slowdown->sha);
}

void PrintCommits(const history::Grid& grid) {
  Table table({{"Commit"},
               {"Title", Table::kShrinks},
               {"First run (UTC)"},
               {"Runs"},
               {"Passed", Table::kRight},
               {"Others", Table::kShrinks}});
  for (const history::GridRow& row : grid.commits) {
    std::vector<std::string> others;
    for (const auto& [letters, word] : {std::pair<std::string_view, const char*>("ft", "failed"),
                                        {"x", "flaky"},
                                        {"a", "allowed to fail"},
                                        {"c", "cancelled"},
                                        {"k", "skipped"},
                                        {"r", "running"},
                                        {"q", "queued"}}) {
      const auto count = std::ranges::count_if(
          row.states, [&, wanted = letters](char state) { return wanted.find(state) != std::string::npos; });
      if (count > 0) others.push_back(fmt::format("{} {}", count, word));
    }
    const size_t failure = row.states.find_first_of("ft");
    table.Add(
        {row.sha.substr(0, 8),
         row.title,
         FormatMinute(row.created_at),
         fmt::format("{}{}", fmt::join(std::span(row.runs).first(std::min<size_t>(row.runs.size(), 3)), ", "),
                     row.runs.size() > 3 ? ", ..." : ""),
         std::to_string(std::ranges::count(row.states, 's')),
         {fmt::format("{}", fmt::join(others, ", ")), failure != std::string::npos ? Colour::kRed : Colour::kNone}});
  }
  Out().Write(table.ToText(Out().display()));
}

void PrintTrends(const std::vector<history::Trend>& trends) {
  Table table({{"Job", Table::kShrinks},
               {"Attempts", Table::kRight},
               {"Passed", Table::kRight},
               {"Median", Table::kRight},
               {"Latest", Table::kRight},
               {"Queued", Table::kRight},
               {"Got slower"}});
  std::map<std::string, int> uses;
  for (const history::Trend& trend : trends) ++uses[trend.name];
  for (const history::Trend& trend : trends) {
    table.Add({uses[trend.name] > 1 ? trend.identity : trend.name,
               std::to_string(trend.attempts),
               {fmt::format("{:.0f}%", trend.pass_rate == 1 ? 100 : std::min(99.0, 100 * trend.pass_rate.value_or(0))),
                trend.pass_rate < 1 ? Colour::kRed : Colour::kNone},
               DurationOrNothing(trend.median_ms),
               DurationOrNothing(trend.latest_ms),
               DurationOrNothing(trend.median_queued_ms),
               {DescribeSlowdown(trend.slowdown), Colour::kYellow}});
  }
  Out().Write(table.ToText(Out().display()));
}

void PrintPoints(const history::Trend& trend) {
  Table table({{"Commit"},
               {"Title", Table::kShrinks},
               {"Job", Table::kRight},
               {"Result"},
               {"Queued", Table::kRight},
               {"Ran", Table::kRight}});
  for (auto point = trend.points.rbegin(); point != trend.points.rend(); ++point) {
    table.Add({point->sha.substr(0, 8),
               point->title,
               std::to_string(point->job_id),
               {std::string(NameOf(point->conclusion)), insight::ColourOf(point->conclusion)},
               FormatDuration(point->queued_ms),
               FormatDuration(point->duration_ms)});
  }
  Out().Write("\n" + table.ToText(Out().display()));
}

int ShowCommits(const HistoryFlags& flags, Connection& daemon, history::Trends trends) {
  const Json grid = daemon.Get(
      net::WithQuery(flags.Route("grid"), {{"branch", flags.branch}, {"per_page", std::to_string(flags.commits)}}));
  if (flags.target.json) {
    Json both = grid;
    both["trends"] = trends.jobs;
    PrintJson(both);
    return kFine;
  }
  if (grid.at("commits").empty()) {
    Out().Say(fmt::format("'{}' has no runs yet. Start one with `weft submit`, or load GitHub's with `weft import`.",
                          trends.branch));
    return kFine;
  }
  PrintCommits(grid);
  std::erase_if(trends.jobs, [](const history::Trend& trend) { return trend.pass_rate == 1 && !trend.slowdown; });
  std::ranges::stable_sort(trends.jobs, {}, &history::Trend::pass_rate);
  if (trends.jobs.empty()) return kFine;
  Out().Write("\nJobs that failed or got slower in those commits:\n");
  PrintTrends(trends.jobs);
  return kFine;
}

int ShowHistory(HistoryFlags flags) {
  Connection daemon = flags.Connect();
  net::Fields query = {{"branch", flags.branch}, {"commits", std::to_string(flags.commits)}};
  history::Trends trends = daemon.Get(net::WithQuery(flags.Route("trends"), query));
  if (flags.job.empty()) return ShowCommits(flags, daemon, std::move(trends));
  const std::string wanted =
      ParseInteger(flags.job) ? daemon.Get("/jobs/" + flags.job).at("identity").get<std::string>() : flags.job;
  std::vector<std::string> names;
  std::erase_if(trends.jobs, [&](const history::Trend& trend) {
    names.insert(names.end(), {trend.name, trend.key});
    return std::ranges::none_of(
        std::array{trend.identity, trend.name, trend.key, trend.workflow + "/" + trend.key},
        [&](const std::string& name) { return name == wanted || fnmatch(wanted.c_str(), name.c_str(), 0) == 0; });
  });
  if (trends.jobs.empty()) {
    throw Error(Error::kNotFound, "no job '{}' has a result in the last {} of '{}'{}", flags.job,
                Count(trends.commits, "commit"), trends.branch, DidYouMean(flags.job, names));
  }
  query.emplace_back("identity", trends.jobs[0].identity);
  if (trends.jobs.size() == 1) trends.jobs[0] = daemon.Get(net::WithQuery(flags.Route("trends/job"), query));
  flags.target.json ? PrintJson(trends) : PrintTrends(trends.jobs);
  if (!flags.target.json && trends.jobs.size() == 1) PrintPoints(trends.jobs[0]);
  return kFine;
}

struct OpenFlags {
  Target target;
  std::optional<model::RunId> run;
  bool print = false;
};

int OpenPage(const OpenFlags& flags) {
  Connection daemon = Connection::To(flags.target);
  const std::string path = flags.run ? fmt::format("/runs/{}", *flags.run) : "/";
  if (flags.run) daemon.Get(path);
  std::string url = fmt::format("{}{}#ticket={}", daemon.endpoint().url, path,
                                daemon.Post("/session/tickets").at("ticket").get<std::string>());
  flags.target.json ? PrintJson({{"url", url}}) : Out().Say(url);
  Err().Say("That link signs you in once, within five minutes.", Colour::kDim);
  if (!flags.print && !(Getenv("DISPLAY") + Getenv("WAYLAND_DISPLAY")).empty()) {
    std::string opener = "xdg-open";
    const std::array<char*, 3> words = {opener.data(), url.data(), nullptr};
    posix_spawnp(nullptr, words[0], nullptr, nullptr, words.data(), environ);
  }
  if (LocalService::Running() == nullptr) return kFine;
  Err().Say("It is served until you press Ctrl-C. Meanwhile `weft run` keeps its results in another folder.",
            Colour::kDim);
  for (;;) pause();
}

}  // namespace

void AddHistoryCommands(Commands& commands) {
  auto [history, flags] =
      commands.Add<HistoryFlags>("history", "Show how a branch's commits and jobs have fared", ShowHistory);
  history.add_option("JOB", flags.job, "A job's id or name, or a glob over names or WORKFLOW_FILE/JOB_ID");
  history.add_option("--branch", flags.branch, "The branch (default: the default branch)")->type_name("NAME");
  history.add_option("--commits", flags.commits, "How far back (default: 30)")->check(CLI::Range(1, 200));
  AddRepoFlags(history, flags, true);

  auto [open, open_flags] = commands.Add<OpenFlags>("open", "Open the page in a browser, signed in", OpenPage);
  open.add_option("RUN", open_flags.run, "A run's id");
  open.add_flag("--print", open_flags.print, "Just print the link");
  AddTargetFlags(open, open_flags.target, true);
}

}  // namespace weft::cli
