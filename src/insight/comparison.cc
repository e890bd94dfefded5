#include "weft/insight/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::insight {
namespace {

constexpr size_t kChangesShown = 10;

template <typename Timed>
Duration TimeOf(const Timed& timed) {
  return timed.started_at && timed.completed_at ? *timed.completed_at - *timed.started_at : Duration(0);
}

Duration Growth(const Change& change) { return change.after_ms - change.before_ms; }

// Steps are matched by name, since one that is added moves the numbers of the rest; and those left over by number,
// since a name may hold a commit. A name that differs from leg to leg gathers under the first that stood at its place.
class StepChanges {
 public:
  void Add(const model::Job& before, const model::Job& after) {
    std::multimap<std::string, const model::Step*> earlier;
    for (const model::Step& step : before.steps) earlier.emplace(step.name, &step);
    std::vector<const model::Step*> renamed;
    for (const model::Step& step : after.steps) {
      const auto same = earlier.lower_bound(step.name);
      if (same == earlier.end() || same->first != step.name) {
        renamed.push_back(&step);
        continue;
      }
      Tally(after.key, step.number, step.name, TimeOf(*earlier.extract(same).mapped()), TimeOf(step));
    }
    for (const model::Step* step : renamed) {
      const auto same = std::ranges::find(earlier, step->number, [](const auto& left) { return left.second->number; });
      Tally(after.key, step->number, step->name,
            same != earlier.end() ? TimeOf(*earlier.extract(same).mapped()) : Duration(0), TimeOf(*step));
    }
    for (const auto& [name, gone] : earlier) Tally(after.key, -gone->number, name, TimeOf(*gone), Duration(0));
  }

  std::vector<Change> All() const {
    std::vector<Change> all;
    all.reserve(changes_.size());
    for (const auto& [place, change] : changes_) all.push_back(change);
    return all;
  }

 private:
  void Tally(const std::string& job, int number, const std::string& name, Duration before, Duration after) {
    Change& change = changes_.try_emplace({job, number}, Change{job, name}).first->second;
    ++change.legs;
    change.before_ms += before;
    change.after_ms += after;
  }

  std::map<std::pair<std::string, int>, Change> changes_;
};

std::string Difference(const Change& change) {
  const Duration growth = Growth(change);
  const std::string sign = growth < Duration(0) ? "-" : "+";
  const double part = std::chrono::duration<double>(std::chrono::abs(growth)) / std::max(change.before_ms, Duration(1));
  return sign + FormatDuration(std::chrono::abs(growth)) +
         (change.before_ms > Duration(0) ? fmt::format(" ({}{:.0f}%)", sign, 100 * part) : " (new)");
}

// The greatest slow-downs, and then the few greatest gains.
std::string ChangesText(const char* title, const std::vector<Change>& changes, const Display& display) {
  Table table({{"Job", Table::kShrinks},
               {"Step", Table::kShrinks},
               {"Before", Table::kRight},
               {"After", Table::kRight},
               {"Change", Table::kRight}});
  for (size_t i = 0; i < changes.size(); ++i) {
    const Change& change = changes[i];
    const bool slower = Growth(change) > Duration(0);
    if (Growth(change) == Duration(0) || (slower ? i >= kChangesShown : changes.size() - i > 3)) continue;
    table.Add({change.job,
               change.step,
               FormatDuration(change.before_ms),
               FormatDuration(change.after_ms),
               {Difference(change), slower ? Colour::kRed : Colour::kGreen}});
  }
  return table.empty() ? "" : fmt::format("\n{}\n{}", display.Paint(Colour::kBold, title), table.ToText(display));
}

}  // namespace

Comparison CompareRuns(const RunWithJobs& before, const RunWithJobs& after, Time now) {
  const auto wall = [&](const model::Run& run) { return run.completed_at.value_or(now) - run.created_at; };
  Comparison comparison{{.before_ms = wall(before.run), .after_ms = wall(after.run)}};
  // Without the file's name, so that a workflow which was renamed still compares.
  const auto key_of = [](const model::Job& job) { return job.identity.substr(job.identity.find('/') + 1); };
  std::map<std::string, const model::Job*> earlier;
  std::set<std::string> left_out;
  for (const model::Job& job : before.jobs) earlier[key_of(job)] = &job;
  StepChanges steps;
  for (const model::Job& job : after.jobs) {
    const auto found = earlier.find(key_of(job));
    if (found == earlier.end() || job.conclusion != model::Conclusion::kSuccess ||
        found->second->conclusion != job.conclusion) {
      if (job.started_at) left_out.insert(job.name);
      continue;
    }
    const Change& change = comparison.jobs.emplace_back(Change{job.name, "", 1, TimeOf(*found->second), TimeOf(job)});
    ++comparison.total.legs;
    comparison.total.before_ms += change.before_ms;
    comparison.total.after_ms += change.after_ms;
    steps.Add(*found->second, job);
    earlier.erase(found);
  }
  for (const auto& [key, job] : earlier) {
    if (job->started_at) left_out.insert(job->name);
  }
  comparison.steps = steps.All();
  comparison.left_out.assign(left_out.begin(), left_out.end());
  for (std::vector<Change>* changes : {&comparison.jobs, &comparison.steps})
    std::ranges::stable_sort(*changes, std::greater(), Growth);
  return comparison;
}

std::string ComparisonText(const Comparison& comparison, const Display& display) {
  const auto line = [](const std::string& what, const Change& change) {
    return fmt::format("{} {} against {}: {}\n", what, FormatDuration(change.after_ms),
                       FormatDuration(change.before_ms), Difference(change));
  };
  std::string text = line("Wall time", comparison.wall);
  text +=
      comparison.jobs.empty()
          ? "No job passed in both runs.\n"
          : line(fmt::format("The {} that passed in both took", Count(comparison.total.legs, "job")), comparison.total);
  text += ChangesText("By job", comparison.jobs, display) +
          ChangesText("By step, over all legs", comparison.steps, display);
  if (comparison.left_out.empty()) return text;
  return text + "\n" +
         SafeName(
             fmt::format("Left out, as they did not pass in both: {}.", ListInWords(comparison.left_out, "and", 5))) +
         "\n";
}

}  // namespace weft::insight
