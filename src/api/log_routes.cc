#include <algorithm>

#include <re2/re2.h>

#include "api/logs.h"
#include "api/routes.h"
#include "weft/base/text.h"

namespace weft::api {
namespace {

constexpr size_t kMostListedLines = 10'000, kMostGroups = 100'000;

LineRange WantedLines(const Call& call, const model::Job& job) {
  LineRange range{0, job.log_lines};
  if (const auto number = call.Integer("step", 1)) {
    const auto step = std::ranges::find(job.steps, *number, &model::Step::number);
    if (step == job.steps.end()) throw Error(Error::kNotFound, "job {} has no step {}", job.id, *number);
    range = {step->first_line, std::min(step->end_line, job.log_lines)};
  }
  range.to = std::min(range.to, call.Integer("to").value_or(range.to));
  range.from =
      std::max({range.from, call.Integer("from").value_or(0), range.to - call.Integer("tail").value_or(range.to)});
  range.from = std::min(range.from, range.to);
  return range;
}

// Wraps a handler of the job's log, which it spares those that have expired.
net::Response WithLog(Call& call, model::JobId id,
                      const std::function<net::Response(const model::Job&, LineRange)>& handle) {
  const model::Job job = call.Read().Job(id);
  if (HasExpiredLog(call.engine.store(), job))
    return MessageReply(410, fmt::format("the log of job {} has expired ('log_days', 'logs_gb')", job.id));
  return handle(job, WantedLines(call, job));
}

// Visits the lines that `pattern` matches in, with their numbers, until `visit` returns false.
void Grep(const Call& call, model::JobId job, LineRange range, const RE2& pattern,
          const std::function<bool(int64_t, std::string_view)>& visit) {
  const auto next_piece = LogPieces(call.engine.store(), job, range, false);
  int64_t number = range.from;
  for (std::string piece; !(piece = next_piece()).empty();) {
    std::string_view rest = piece;
    for (re2::StringPiece found; pattern.Match(rest, 0, rest.size(), RE2::UNANCHORED, &found, 1); ++number) {
      const std::string_view before = rest.substr(0, rest.rfind('\n', found.data() - rest.data()) + 1);
      number += std::ranges::count(before, '\n');
      rest.remove_prefix(before.size());
      if (!visit(number, TakeLine(rest))) return;
    }
    number += std::ranges::count(rest, '\n');
  }
}

net::Response GetOutline(Call& call) {
  return WithLog(call, call.Id(), [&](const model::Job& job, LineRange range) {
    static const RE2 kMark(R"(##\[(?:group|endgroup|error)\])", RE2::Latin1);
    std::vector<std::pair<int64_t, std::optional<int64_t>>> groups;
    std::vector<int64_t> errors;
    const auto close = [&](int64_t end) {
      if (!groups.empty() && !groups.back().second) groups.back().second = end;
    };
    Grep(call, job.id, range, kMark, [&](int64_t number, std::string_view line) {
      if (line.starts_with("##[error]") && errors.size() < kMostListedLines) errors.push_back(number);
      if (line.starts_with("##[endgroup]")) close(number + 1);
      if (line.starts_with("##[group]")) close(number);
      if (line.starts_with("##[group]") && groups.size() < kMostGroups) groups.emplace_back(number, std::nullopt);
      return true;
    });
    return JsonReply({{"lines", range.to}, {"groups", groups}, {"errors", errors}});
  });
}

net::Response SearchLog(Call& call) {
  constexpr size_t kLongestQuery = 200;
  const std::string wanted = call.Text("q");
  if (wanted.empty() || wanted.size() > kLongestQuery || wanted.find('\n') != std::string::npos)
    throw Error(Error::kInvalid, "'q' takes one line of 1 to {} bytes", kLongestQuery);
  std::string pattern;
  for (const unsigned char byte : wanted) {
    if (!pattern.empty()) pattern += R"((?:\x1b\[[0-9;:]*m)*)";  // the colour may change within a word
    pattern += fmt::format(R"((?{}i:\x{:02x}))", byte < 0x80 ? "" : "-", byte);
  }
  return WithLog(call, call.Id(), [&](const model::Job& job, LineRange range) {
    static const RE2 kColour(R"(\x1b\[[0-9;:]*m)", RE2::Latin1);
    const RE2 search(pattern, RE2::Latin1);
    std::vector<int64_t> lines;
    Grep(call, job.id, range, search, [&](int64_t number, std::string_view line) {
      std::string plain(line);  // or "32m" would be found in every green line
      if (RE2::GlobalReplace(&plain, kColour, "") == 0 || RE2::PartialMatch(plain, search)) lines.push_back(number);
      return lines.size() <= kMostListedLines;
    });
    const bool truncated = lines.size() > kMostListedLines;
    if (truncated) lines.pop_back();
    return JsonReply({{"lines", lines}, {"truncated", truncated}});
  });
}

}  // namespace

bool HasExpiredLog(const store::Store& store, const model::Job& job) {
  return job.log_lines > 0 && !store.Read().HasWholeLog(job.id);
}

std::function<std::string()> LogPieces(const store::Store& store, model::JobId job, LineRange range, bool timestamps) {
  return [&store, job, rest = range, timestamps]() mutable {
    if (rest.from >= rest.to) return std::string();
    const model::LogChunk chunk = store.Read().LogChunkAt(job, rest.from).value();
    return chunk.Text(std::exchange(rest.from, chunk.first_line + chunk.lines), rest.to, timestamps);
  };
}

net::Response LogReply(Call& call, model::JobId id, bool timestamps) {
  return WithLog(call, id, [&](const model::Job& job, LineRange range) {
    call.pending = range.from == range.to && job.status != model::Status::kCompleted;
    net::Response response = TextReply("");
    response.headers.insert(response.headers.end(),
                            {{"ETag", fmt::format("\"{}-{}-{}\"", job.id, range.to, NameOf(job.status))},
                             {"Weft-Next-Line", std::to_string(range.to)},
                             {"Weft-Job-Status", std::string(NameOf(job.status))}});
    response.pieces = LogPieces(call.engine.store(), job.id, range, timestamps);
    return response;
  });
}

Routes LogRoutes() {
  return ForUsers(
      {{"GET", "/api/v1/jobs/*/log", [](Call& call) { return LogReply(call, call.Id(), call.Flag("timestamps")); },
        Route::kQuery, Route::kNoBody, Route::kJob},
       {"GET", "/api/v1/jobs/*/log/outline", GetOutline},
       {"GET", "/api/v1/jobs/*/log/search", SearchLog}});
}

}  // namespace weft::api
