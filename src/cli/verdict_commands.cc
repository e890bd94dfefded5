// triage, gate, flaky and culprit.
#include <thread>

#include "cli/lists.h"
#include "cli/terminal.h"
#include "weft/insight/triage.h"
#include "weft/judge/judge.h"

namespace weft::cli {
namespace {

struct TriageFlags : RepoTarget {
  std::string ref, base;
  bool wait = false;
  std::optional<double> timeout;
};

void PrintFailure(const Json& failure, size_t most_lines) {
  const bool blocks = failure.at("blocks");
  const std::string place =
      failure.at("job_id").is_null() ? "run " + failure.at("run_id").dump() : "job " + failure.at("job_id").dump();
  Out().Write("\n");
  Out().Say(fmt::format("{}: {} ({})", ReplaceAll(failure.at("class").get<std::string>(), "_", " "),
                        failure.at("name").get<std::string>(), place),
            blocks ? Colour::kRed : Colour::kYellow);
  const std::vector<model::Finding> findings = failure.at("findings");
  for (size_t i = 0; i < std::min(findings.size(), most_lines); ++i) {
    const model::Finding& finding = findings[i];
    if (finding.generic) Out().Say("  " + finding.signature);
    if (!finding.text.empty()) Out().Say(fmt::format("  line {}: {}", finding.line + 1, finding.text));
  }
  if (findings.size() > most_lines) Out().Say(fmt::format("  and {} more", findings.size() - most_lines));
  for (const insight::Evidence evidence : failure.at("evidence"))
    Out().Say("  " + evidence.text + (evidence.job_id ? fmt::format(" See job {}.", *evidence.job_id) : ""),
              Colour::kDim);
}

void PrintTriage(const Json& document, bool all) {
  const insight::Triage triage = document;
  const Colour colour = triage.verdict == insight::Verdict::kMergeable ? Colour::kGreen
                        : triage.verdict == insight::Verdict::kPending ? Colour::kYellow
                                                                       : Colour::kRed;
  Out().Say(fmt::format("{:.12} is {}. {}", triage.sha, NameOf(triage.verdict), triage.summary), colour);
  if (triage.merge_base) Out().Say(fmt::format("It is compared with {:.12} on {}.", *triage.merge_base, triage.base));
  for (const model::Incident& incident : triage.incidents) {
    Out().Say(Trim(fmt::format("Incident {}{}: {} {}", incident.id, incident.blocking ? ", which blocks merges" : "",
                               incident.title, incident.url)),
              incident.blocking ? Colour::kRed : Colour::kYellow);
  }
  for (const insight::Obstacle& obstacle : triage.obstacles) {
    if (!triage.summary.ends_with(obstacle.text)) Out().Say(obstacle.text);
  }
  for (const Json& failure : document.at("failures")) {
    if (all || failure.at("blocks") == true) PrintFailure(failure, all ? 10 : 1);
  }
}

Json AskForTriage(const TriageFlags& flags, Connection& daemon, const std::string& ref, Duration wait) {
  return daemon.Get(
      net::WithQuery(flags.Route(fmt::format("commits/{}/triage", net::EncodeComponent(ref))),
                     {{"base", flags.base}, {"wait", std::to_string(std::chrono::duration<double>(wait).count())}}));
}

int ShowTriage(const TriageFlags& flags) {
  Connection daemon = Connection::To(flags.target);
  const Json triage = AskForTriage(flags, daemon, flags.ref, {});
  flags.target.json ? PrintJson(triage) : PrintTriage(triage, true);
  return kFine;
}

int AskGate(const TriageFlags& flags) {
  constexpr Duration kLongestPoll = std::chrono::seconds(30);
  Connection daemon = Connection::To(flags.target);
  const Time deadline = Now() + FromSeconds(flags.wait ? flags.timeout.value_or(1e12) : 0);
  Json triage = AskForTriage(flags, daemon, flags.ref, {});
  for (std::string said; triage.at("verdict") == "pending" && Now() < deadline;) {
    if (std::exchange(said, triage.at("summary")) != said) Err().Say("Waiting. " + said);
    try {
      triage = AskForTriage(flags, daemon, triage.at("sha"), std::clamp(deadline - Now(), Duration(0), kLongestPoll));
    } catch (const Error& error) {
      if (error.kind() != Error::kUnavailable) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(500));  // the daemon may be restarting
    }
  }
  flags.target.json ? PrintJson(triage) : PrintTriage(triage, false);
  return triage.at("verdict") == "mergeable" ? kFine : triage.at("verdict") == "pending" ? kStillPending : kWorkFailed;
}

struct FlakyFlags : RepoTarget {
  int days = 14;
  int limit = 20;
};

int ShowFlaky(const FlakyFlags& flags) {
  const Json ranks =
      Connection::To(flags.target).Get(flags.Route(fmt::format("flaky?days={}&per_page={}", flags.days, flags.limit)));
  if (flags.target.json) {
    PrintJson(ranks);
    return kFine;
  }
  if (ranks.at("jobs").empty())
    Out().Say(fmt::format("No job has both failed and passed on one commit in the last {}.", Count(flags.days, "day")));
  for (const auto& [key, title] : {std::pair("jobs", "Job"), {"tests", "Test or error"}}) {
    Table table({{title, Table::kShrinks},
                 {"Flips", Table::kRight},
                 {"Commits", Table::kRight},
                 {"Last job", Table::kRight},
                 {"When (UTC)"}});
    for (const model::Flakiness one : ranks.at(key))
      table.Add({one.name, std::to_string(one.flips), std::to_string(one.commits), std::to_string(one.last_job_id),
                 FormatMinute(one.last_at)});
    if (!table.empty()) Out().Write((std::string_view(key) == "tests" ? "\n" : "") + table.ToText(Out().display()));
  }
  return kFine;
}

struct CulpritFlags : RepoTarget {
  std::string job, branch;
};

int ShowCulprits(const CulpritFlags& flags) {
  const Json culprits =
      Connection::To(flags.target)
          .GetAll(net::WithQuery(flags.Route("culprits"), {{"job", flags.job}, {"branch", flags.branch}}), "culprits");
  if (flags.target.json) return PrintItems(flags.target, culprits, "culprits", {});
  if (culprits.empty())
    Out().Say(flags.job.empty() ? "No job is broken there." : "It is not broken there: its latest result is a pass.",
              Colour::kGreen);
  for (const judge::Culprit culprit : culprits) {
    Out().Say(fmt::format("{} has failed since {} (job {})", culprit.name, culprit.first_bad, culprit.job_id),
              Colour::kRed);
    Out().Say(fmt::format("  {}, by {}", culprit.title, culprit.author));
    if (culprit.signature) Out().Say("  " + *culprit.signature);
    Out().Say(culprit.last_good ? fmt::format("  It last passed on {:.12}.", *culprit.last_good)
                                : "  It has no pass before that.",
              Colour::kDim);
    if (culprit.untested.empty()) continue;
    std::vector<std::string> between = culprit.untested;
    for (std::string& sha : between) sha.resize(12);
    Out().Say(fmt::format("  It did not run on {} between those, which may be to blame: {}",
                          Count(std::ssize(between), "commit"), ListInWords(between)),
              Colour::kYellow);
  }
  return kFine;
}

}  // namespace

void AddVerdictCommands(Commands& commands) {
  for (const bool gate : {false, true}) {
    auto [command, flags] =
        gate ? commands.Add<TriageFlags>(
                   "gate", "Say whether a commit may merge: exit 0, or 1 if blocked, or 3 if pending", AskGate)
             : commands.Add<TriageFlags>("triage", "Show whose fault each failure of a commit is", ShowTriage);
    command.add_option("REF", flags.ref, "A commit, branch or tag, or refs/pull/N/head")->required();
    command
        .add_option("--base", flags.base,
                    "What it is to merge into (default: its pull request's base, or the default branch)")
        ->type_name("REF");
    if (gate) command.add_flag("--wait", flags.wait, "Wait while it is pending");
    if (gate)
      command.add_option("--timeout", flags.timeout, "For this long at most")->type_name("SECONDS")->needs("--wait");
    AddRepoFlags(command, flags);
  }

  auto [flaky, flaky_flags] =
      commands.Add<FlakyFlags>("flaky", "Rank the jobs and tests that fail and pass on the same code", ShowFlaky);
  flaky.add_option("--days", flaky_flags.days, "How far back to look (default: 14)")->check(CLI::Range(1, 3650));
  flaky.add_option("--limit", flaky_flags.limit, "How many of each to show (default: 20)")->check(CLI::Range(1, 1000));
  AddRepoFlags(flaky, flaky_flags);

  auto [culprit, culprit_flags] =
      commands.Add<CulpritFlags>("culprit", "Name the commit with which a job broke on trunk", ShowCulprits);
  culprit.add_option("JOB", culprit_flags.job,
                     "A job's id or name, or WORKFLOW_FILE/JOB_ID (default: all that are broken)");
  culprit.add_option("--branch", culprit_flags.branch, "The trunk (default: the default branch)")->type_name("NAME");
  AddRepoFlags(culprit, culprit_flags);
}

}  // namespace weft::cli
