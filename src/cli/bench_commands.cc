// `weft bench`: the numbers that jobs have measured.
#include <cmath>
#include <set>

#include "cli/lists.h"
#include "cli/terminal.h"
#include "weft/history/benchmarks.h"

namespace weft::cli {
namespace {

using history::Change;

struct BenchFlags : RepoTarget {
  store::Configuration wanted;
  std::string head, base, base_device, branch;
  bool all = false;
};

std::string FormatReading(const history::Difference& row, std::optional<double> value) {
  if (!value) return "";
  if (row.metric == "pass_rate")
    return row.model.empty() ? fmt::format("{:.1f}%", 100 * *value) : *value > 0 ? "pass" : "fail";
  const std::string number =
      std::abs(*value) >= 1e4 && std::abs(*value) < 1e7 ? fmt::format("{:.0f}", *value) : fmt::format("{:.4g}", *value);
  return std::string(Trim(number + " " + row.unit));
}

void PrintDifferences(const std::vector<history::Difference>& rows, bool all) {
  Table table({{"Suite"},
               {"Backend"},
               {"Model", Table::kShrinks},
               {"Metric", Table::kShrinks},
               {"Base", Table::kRight},
               {"Head", Table::kRight},
               {"Change", Table::kRight},
               {"Noise", Table::kRight},
               {"Verdict"}});
  for (const history::Difference& row : rows) {
    if (!all && (row.verdict == Change::kSame || row.verdict == Change::kNew)) continue;
    const Colour colour = row.verdict == Change::kRegression    ? Colour::kRed
                          : row.verdict == Change::kImprovement ? Colour::kGreen
                          : row.verdict == Change::kSame        ? Colour::kDim
                                                                : Colour::kYellow;
    table.Add({row.suite,
               row.backend,
               row.model,
               row.aggregate.empty() || row.aggregate == "share" ? row.metric
                                                                 : fmt::format("{} ({})", row.metric, row.aggregate),
               FormatReading(row, row.base),
               FormatReading(row, row.head),
               row.change ? fmt::format("{:+.1f}%", 100 * *row.change) : "",
               row.change ? fmt::format("{:.0f}%", 100 * std::min(row.noise, 1.0)) : "",
               {std::string(NameOf(row.verdict)), colour}});
  }
  if (!table.empty()) Out().Write(table.ToText(Out().display()) + "\n");
}

void PrintComparison(const history::BenchmarkComparison& comparison, bool all) {
  const auto side = [](const history::Side& one) { return fmt::format("{:.8} on {}", one.sha, one.device); };
  Out().Say(
      fmt::format(
          "{}: {}, against {}",
          fmt::join(SplitList(fmt::format("{}\n{}\n{}", comparison.benchmark, comparison.mode, comparison.dtype), "\n"),
                    ", "),
          side(comparison.head), comparison.base ? side(*comparison.base) : "no earlier results"),
      Colour::kBold);
  PrintDifferences(comparison.summaries, true);
  PrintDifferences(comparison.results, all);
}

// "x86_zen" names "cpu (x86_zen)".
bool NamesDevice(const std::string& given, const std::string& device) {
  return device == given || device.ends_with("(" + given + ")");
}

// Of several that are named so, the one of the same kind.
std::string BaseDevice(const std::string& given, const std::string& head,
                       const std::vector<store::Configuration>& all) {
  std::set<std::string> named;
  for (const store::Configuration& one : all) {
    if (!given.empty() && NamesDevice(given, one.device)) named.insert(one.device);
  }
  if (named.empty() || named.contains(given)) return given;
  return named.size() == 1 ? *named.begin() : fmt::format("{} ({})", head.substr(0, head.find(" (")), given);
}

std::vector<store::Configuration> ChosenConfigurations(const BenchFlags& flags,
                                                       const std::vector<store::Configuration>& all) {
  if (all.empty())
    throw Error(Error::kNotFound, "{} has no benchmark results: a job leaves them in $WEFT_BENCHMARKS", flags.repo);
  std::vector<store::Configuration> chosen;
  const store::Configuration& wanted = flags.wanted;
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const store::Configuration& one) {
    const auto fits = [&](auto member) { return (wanted.*member).empty() || wanted.*member == one.*member; };
    return fits(&store::Configuration::benchmark) && fits(&store::Configuration::mode) &&
           fits(&store::Configuration::dtype) && (wanted.device.empty() || NamesDevice(wanted.device, one.device));
  });
  if (chosen.empty())
    throw Error(Error::kNotFound, "no results fit those flags; see `weft bench list --repo {}`", flags.repo);
  return chosen;
}

int CompareBenchmarks(BenchFlags flags) {
  Connection daemon = flags.Connect();
  const std::vector<store::Configuration> all = daemon.GetAll(flags.Route("benchmarks"), "configurations");
  std::vector<history::BenchmarkComparison> comparisons;
  std::vector<std::string> gaps;
  for (const store::Configuration& one : ChosenConfigurations(flags, all)) {
    try {
      comparisons.push_back(daemon.Get(net::WithQuery(
          flags.Route("benchmarks/comparison"), {{"benchmark", one.benchmark},
                                                 {"mode", one.mode},
                                                 {"dtype", one.dtype},
                                                 {"device", one.device},
                                                 {"branch", flags.branch},
                                                 {"head", flags.head},
                                                 {"base", flags.base},
                                                 {"base_device", BaseDevice(flags.base_device, one.device, all)}})));
    } catch (const Error& error) {
      if (error.kind() != Error::kNotFound) throw;
      if (std::ranges::count(gaps, error.what()) == 0) gaps.emplace_back(error.what());
    }
  }
  if (comparisons.empty()) throw Error(Error::kNotFound, "{}", gaps[0]);
  if (std::ranges::none_of(comparisons, [](const history::BenchmarkComparison& one) { return one.base.has_value(); }))
    throw Error(Error::kNotFound, "there are no earlier results to compare {:.12} with: name a commit with --base",
                comparisons[0].head.sha);
  int64_t regressions = 0, of_suites = 0, missing = 0;
  for (const history::BenchmarkComparison& comparison : comparisons) {
    regressions += comparison.regressions;
    of_suites += std::ranges::count(comparison.summaries, Change::kRegression, &history::Difference::verdict);
    missing += std::ranges::count(comparison.results, Change::kMissing, &history::Difference::verdict);
    if (!flags.target.json) PrintComparison(comparison, flags.all);
  }
  for (const std::string& gap : gaps) Err().Say("Not compared: " + gap, Colour::kYellow);
  if (flags.target.json) {
    PrintJson({{"regressions", regressions}, {"missing", missing}, {"comparisons", comparisons}});
  } else {
    Out().Say(fmt::format("{}{}{}.", Count(regressions - of_suites, "regression"),
                          of_suites > 0 ? fmt::format(" in models and {} in suites", of_suites) : "",
                          missing > 0 ? fmt::format(", and {} missing", Count(missing, "result")) : ""),
              regressions > 0 ? Colour::kRed
              : missing > 0   ? Colour::kYellow
                              : Colour::kGreen);
  }
  return regressions > 0 ? kWorkFailed : kFine;
}

}  // namespace

void AddBenchCommands(Commands& commands) {
  CLI::App* group = commands.AddGroup("bench", "Compare the benchmark results that jobs have left");
  const auto list_all = [](RepoTarget flags) {
    Connection daemon = flags.Connect();
    return PrintItems(flags.target, daemon.GetAll(flags.Route("benchmarks"), "configurations"), "configurations",
                      {"benchmark", "mode", "dtype", "device", "last_at"});
  };
  auto [list, list_flags] =
      commands.Add<RepoTarget>("list", "List the benchmarks and devices that have results", list_all, group);
  AddRepoFlags(list, list_flags, true);

  auto [compare, flags] = commands.Add<BenchFlags>(
      "compare", "Compare two commits or devices, and exit 1 on a regression", CompareBenchmarks, group);
  compare.add_option("HEAD", flags.head, "A commit, or a branch for its latest results (default: the default branch)");
  compare
      .add_option("--base", flags.base, "What to compare with (default: the default branch's last results before it)")
      ->type_name("REF");
  compare.add_option("--branch", flags.branch, "In place of the default branch")->type_name("NAME");
  compare.add_option("--benchmark", flags.wanted.benchmark, "Just this benchmark")->type_name("NAME");
  compare.add_option("--mode", flags.wanted.mode, "Just this mode")->type_name("NAME");
  compare.add_option("--dtype", flags.wanted.dtype, "Just this dtype")->type_name("NAME");
  compare.add_option("--device", flags.wanted.device, "Just this device")->type_name("NAME");
  compare.add_option("--base-device", flags.base_device, "Compare with this device, by default on the same commit")
      ->type_name("NAME")
      ->needs("--device");
  compare.add_flag("--all", flags.all, "Also list the results that stayed the same");
  AddRepoFlags(compare, flags, true);
}

}  // namespace weft::cli
