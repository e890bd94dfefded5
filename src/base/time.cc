#include "weft/base/time.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include <fmt/compile.h>

#include "weft/base/error.h"

namespace weft {

namespace {

using Nanoseconds = std::chrono::nanoseconds;

Nanoseconds SteadyTime() { return std::chrono::steady_clock::now().time_since_epoch(); }

// In this order, so that a pause between the two readings cannot pass for a leap.
Nanoseconds SystemClockLead() {
  const Nanoseconds system = std::chrono::system_clock::now().time_since_epoch();
  return system - SteadyTime();
}

const Nanoseconds kFirstLead = SystemClockLead();

Nanoseconds GreatestLead() {
  static std::atomic<Nanoseconds> greatest = kFirstLead;
  const Nanoseconds lead = SystemClockLead();
  Nanoseconds known = greatest;
  while (known < lead && !greatest.compare_exchange_weak(known, lead)) continue;
  return std::max(known, lead);
}

}  // namespace

Time Now() { return Time(std::chrono::floor<Duration>(GreatestLead() + SteadyTime())); }
Duration TimeSkipped() { return std::chrono::floor<Duration>(GreatestLead() - kFirstLead); }

std::string FormatTime(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z"), static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
}

std::string FormatMinute(Time time) { return FormatTime(time).substr(0, 16).replace(10, 1, " "); }

Time ParseTime(std::string_view text) {
  std::chrono::system_clock::time_point time;
  if (!cctz::parse("%Y-%m-%dT%H:%M:%E*S%Ez", std::string(text), cctz::utc_time_zone(), &time))
    throw Error(Error::kInvalid, "'{}' is not a time such as 2025-01-06T12:00:00Z", text);
  return std::chrono::floor<Duration>(time);
}

std::string FormatDuration(Duration duration) {
  const int64_t ms = duration.count();
  if (ms == 0) return "0s";
  if (ms < 1000) return fmt::format("{}ms", ms);
  if (const int64_t tenths = (ms + 50) / 100; tenths < 100 && tenths % 10 != 0) {
    return fmt::format("{}.{}s", tenths / 10, tenths % 10);
  }
  const int64_t seconds = (ms + 500) / 1000;
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m {}s", seconds / 60, seconds % 60);
  return fmt::format("{}h {}m {}s", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

Duration FromSeconds(double seconds) {
  constexpr double kTenYears = 10 * 365 * 86400.0;
  return Duration(std::isnan(seconds) ? 0 : std::llround(std::clamp(seconds, 0.0, kTenYears) * 1000));
}

}  // namespace weft
