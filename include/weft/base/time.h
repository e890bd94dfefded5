#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace weft {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

/// The system's time. If the clock is set back, this goes on from where it was, so that no duration is negative.
Time Now();

/// How far Now has leapt in all: because the clock was set forward, or the machine slept.
Duration TimeSkipped();

/// RFC 3339 in UTC with milliseconds: "2025-01-06T12:00:00.000Z".
std::string FormatTime(Time time);

/// For people, in UTC: "2025-01-06 12:00".
std::string FormatMinute(Time time);

/// Reads RFC 3339. Throws on anything else.
Time ParseTime(std::string_view text);

/// For people: "12ms", "1.5s", "45s", "9m 40s", "8h 11m 46s".
std::string FormatDuration(Duration duration);

/// Seconds with a fraction, as settings and queries give them. Saturates at ten years.
Duration FromSeconds(double seconds);

}  // namespace weft
