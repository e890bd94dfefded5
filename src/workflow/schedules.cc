#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <algorithm>
#include <array>
#include <bitset>

#include "weft/base/text.h"
#include "weft/workflow/events.h"
#include "workflow/triggers.h"

namespace weft::workflow {
namespace {

struct CronField {
  const char* name;
  int least;
  int most;
  std::string_view words;  // three letters for each value from `least`
};

constexpr std::array<CronField, 5> kCronFields = {{{"minute", 0, 59},
                                                   {"hour", 0, 23},
                                                   {"day", 1, 31},
                                                   {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
                                                   {"weekday", 0, 6, "sun mon tue wed thu fri sat"}}};

using CronValues = std::bitset<60>;

std::optional<int64_t> ReadCronValue(const std::string& text, const CronField& field) {
  const std::vector<std::string> words = SplitList(field.words, " ");
  const auto word = std::ranges::find(words, ToLower(text));
  const auto value = word != words.end() ? field.least + (word - words.begin()) : ParseInteger(text);
  return value >= field.least && value <= field.most ? value : std::nullopt;
}

// Empty if the term is malformed. A range may wrap around, as in fri-mon.
CronValues ReadCronTerm(const std::string& term, const CronField& field) {
  const size_t slash = term.find('/');
  const int64_t step = slash != std::string::npos ? ParseInteger(term.substr(slash + 1)).value_or(0) : 1;
  const std::string range = term.substr(0, slash);
  const size_t dash = range.find('-');
  const auto first = range == "*" ? field.least : ReadCronValue(range.substr(0, dash), field);
  const bool open_ended = range == "*" || (dash == std::string::npos && slash != std::string::npos);
  const auto last = open_ended ? field.most : ReadCronValue(range.substr(dash + 1), field);
  CronValues values;
  if (!first || !last || step <= 0) return values;
  const int count = field.most - field.least + 1;
  for (int64_t ahead = 0; ahead <= (*last - *first + count) % count; ahead += std::min<int64_t>(step, count))
    values.set(field.least + (*first - field.least + ahead) % count);
  return values;
}

struct Schedule {
  Schedule(const Node& entry, Diagnostics& diagnostics) {
    const Node& cron = *entry.Find("cron");
    const std::vector<std::string> fields = SplitList(cron.text(), " \t");
    if (fields.size() != kCronFields.size()) {
      diagnostics.Add(cron.Fault("'cron' takes five fields: minute, hour, day, month and weekday"));
      return;
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      const CronField& field = kCronFields[i];
      for (const std::string& term : SplitList(fields[i], ",")) {
        const CronValues more = ReadCronTerm(term, field);
        values[i] |= more;
        if (more.any()) continue;
        diagnostics.Add(cron.Fault(
            fmt::format("'{}' is no {} for 'cron', which takes {} to {}", term, field.name, field.least, field.most)));
      }
    }
    either_day = !fields[2].starts_with('*') && !fields[4].starts_with('*');
    const Node* named = entry.Find("timezone");
    // The library takes anything else for the path of a file.
    const bool plain = TextOf(named).find_first_of(".:") == std::string::npos && !TextOf(named).starts_with('/');
    if (named != nullptr && !(plain && cctz::load_time_zone(named->text(), &zone)))
      diagnostics.Add(named->Fault(fmt::format("'{}' is no time zone, such as Europe/Paris", named->text())));
  }

  bool Names(cctz::civil_minute time) const {
    const bool day = values[2][time.day()],
               weekday = values[4][(static_cast<int>(cctz::get_weekday(cctz::civil_day(time))) + 1) % 7];
    return values[0][time.minute()] && values[1][time.hour()] && values[3][time.month()] &&
           (either_day ? day || weekday : day && weekday);
  }

  std::array<CronValues, 5> values;
  bool either_day = false;
  cctz::time_zone zone;
};

}  // namespace

void CheckSchedule(const Node& entry, Diagnostics& diagnostics) { const Schedule read(entry, diagnostics); }

// By the zone's own minutes, so that those which summer time skips are still due.
std::vector<DueSchedule> SchedulesDue(const Workflow& workflow, Time after, Time until) {
  std::vector<DueSchedule> due;
  const Node* entries = Find(workflow.document->root.Find("on"), "schedule");
  for (size_t i = 0; entries != nullptr && i < entries->items.size(); ++i) {
    Diagnostics none;
    const Schedule schedule(entries->items[i], none);
    const cctz::civil_minute last_seen(cctz::convert(std::max(after, until - std::chrono::days(366)), schedule.zone));
    cctz::civil_minute minute(cctz::convert(until, schedule.zone));
    while (minute > last_seen && !schedule.Names(minute)) --minute;
    if (minute <= last_seen) continue;
    const cctz::time_zone utc = cctz::utc_time_zone();
    due.push_back({TextOf(entries->items[i].Find("cron")), cctz::format("%FT%H:%M", cctz::convert(minute, utc), utc)});
  }
  return due;
}

}  // namespace weft::workflow
