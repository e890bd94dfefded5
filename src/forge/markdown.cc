#include "forge/markdown.h"

#include <algorithm>
#include <array>
#include <span>

#include <re2/re2.h>

#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::forge {
namespace {

using insight::FailureClass;

constexpr size_t kLongestSpan = 400;
constexpr size_t kLongestSection = 9000;  // all together stay within a comment's 65,536 characters
constexpr size_t kLinesOfAFailure = 5;

std::string RunUrl(const std::string& base_url, model::RunId run) { return fmt::format("{}/runs/{}", base_url, run); }

std::string Bulleted(const std::vector<std::string>& items, size_t longest) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    if (text.size() + items[i].size() > longest) return text + fmt::format("- and {} more\n", items.size() - i);
    text += "- " + items[i] + "\n";
  }
  return text;
}

std::string FailureItem(const std::string& base_url, const insight::Failure& failure) {
  std::string text = FailureLine(base_url, failure);
  const size_t shown = std::min(failure.findings.size(), failure.blocks ? kLinesOfAFailure : 1);
  for (const model::Finding& finding : std::span(failure.findings).first(shown)) {
    if (finding.text.empty() || (finding.text == failure.signature && shown == 1)) continue;
    text += fmt::format("\n  - [line {0}]({1}#L{0}): {2}", finding.line + 1, LogUrl(base_url, *failure.job_id),
                        Code(finding.text));
  }
  if (failure.findings.size() > shown) text += fmt::format("\n  - and {} more", failure.findings.size() - shown);
  for (const insight::Evidence& evidence : failure.evidence) {
    if (!failure.job_id) break;
    text += "\n  - " + Plain(evidence.text);
    if (evidence.job_id) text += fmt::format(" ([log]({}))", LogUrl(base_url, *evidence.job_id));
  }
  return text;
}

std::string FailureSections(const ReportParts& parts) {
  constexpr std::array kTitles = {"New failures", "Gave no verdict, and need a rerun", "Flaky", "Broken on trunk",
                                  "Unstable"};
  std::map<std::pair<bool, FailureClass>, std::vector<std::string>> sections;
  for (const insight::Failure& failure : parts.triage.failures)
    sections[{!failure.blocks, failure.kind}].push_back(FailureItem(parts.base_url, failure));
  std::string text;
  for (const auto& [key, items] : sections) {
    const auto [excused, kind] = key;
    const std::string title = fmt::format(
        "{} ({})",
        excused && kind == FailureClass::kInfra ? "Cancelled, and not required" : kTitles.at(static_cast<size_t>(kind)),
        items.size());
    text += excused ? fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n", title,
                                  Bulleted(items, kLongestSection / 2))
                    : fmt::format("\n**{}**\n\n{}", title, Bulleted(items, 2 * kLongestSection));
  }
  return text;
}

std::string Tally(const model::Counts& counts) {
  std::vector<std::string> parts;
  for (const auto& [count, state] : {std::pair(counts.success, "passed"),
                                     {counts.failure + counts.timed_out, "failed"},
                                     {counts.cancelled, "cancelled"},
                                     {counts.skipped, "skipped"},
                                     {counts.queued + counts.in_progress, "to go"}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, state));
  }
  return parts.empty() ? "" : fmt::format(" Jobs: {}.", fmt::join(parts, ", "));
}

}  // namespace

std::string Code(std::string_view text) {
  // Other bots read a comment's source, where a code span hides nothing.
  const std::string safe =
      ReplaceAll(SafeName(ReplaceAll(FirstCharacters(text, kLongestSpan), "\n", " ")), "@", "@\u2060");
  std::string fence = "`";
  while (safe.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 || safe.empty() ? " " : "", safe);
}

std::string Plain(std::string_view text) {
  static const RE2 kWords(R"([A-Za-z'](?:[A-Za-z0-9 ,']|\. |: )*\.?|\d+ [a-z](?:[A-Za-z0-9 ,']|\. )*\.?)");
  return RE2::FullMatch({text.data(), text.size()}, kWords) && text.size() <= kLongestSpan ? std::string(text)
                                                                                           : Code(text);
}

std::string LogUrl(const std::string& base_url, model::JobId job) { return fmt::format("{}/jobs/{}", base_url, job); }

std::string FailureLine(const std::string& base_url, const insight::Failure& failure) {
  const std::string link =
      fmt::format("[{}]({})", Code(failure.name),
                  failure.job_id ? LogUrl(base_url, *failure.job_id) : RunUrl(base_url, failure.run_id));
  if (!failure.job_id) return link + ": " + Code(failure.evidence.at(0).text);
  return failure.findings.empty() ? link : link + ": " + Code(failure.findings[0].signature);
}

std::string IncidentLine(const model::Incident& incident) {
  static const RE2 kUrl(R"(https?://[\w.~:/?#!$&*+,;=%-]+)");
  const std::string title = Code(incident.title);
  return fmt::format("Incident{}: {}", incident.blocking ? ", which blocks merges" : "",
                     RE2::FullMatch(incident.url, kUrl) ? fmt::format("[{}]({})", title, incident.url) : title);
}

std::string ReportComment(const ReportParts& parts) {
  constexpr std::array kHeadlines = {"✅ You may merge", "⏳ Pending", "❌ Blocked"};
  const insight::Triage& triage = parts.triage;
  const bool counts = parts.counts || triage.unfinished == 0;
  std::string text = fmt::format("{}\n### {}\n\n", kReportMarker, kHeadlines.at(static_cast<size_t>(triage.verdict)));
  if (triage.verdict == insight::Verdict::kMergeable && !triage.failures.empty())
    text += "No failure here is this change's doing. ";
  text += fmt::format("Commit {}, {} {}.{}\n", triage.sha,
                      triage.merge_base ? fmt::format("merge base {} on", *triage.merge_base) : "for",
                      Code(triage.base), counts ? Tally(triage.counts) : "");
  std::vector<std::string> notes;
  if (!parts.merge_waits_for.empty()) notes.push_back(fmt::format("The merge waits for {}.", parts.merge_waits_for));
  for (const model::Incident& incident : triage.incidents) notes.push_back(IncidentLine(incident));
  for (const insight::Obstacle& obstacle : triage.obstacles) notes.push_back(Plain(obstacle.text));
  if (parts.pull.hold == store::Hold::kApproval)
    notes.push_back(
        fmt::format("It will run on your machines. Read it, and then comment `@weft approve {}`.", triage.sha));
  if (!notes.empty()) text += "\n" + Bulleted(notes, kLongestSection / 2);
  text += FailureSections(parts);
  std::vector<std::string> runs;
  for (const model::Run& run : parts.runs) {
    runs.push_back(fmt::format("[{0} on {1}]({2}), [artifacts]({2}#artifacts)", Code(run.name), Code(run.event),
                               RunUrl(parts.base_url, run.id)));
  }
  return runs.empty() ? text : text + "\n**Runs**\n\n" + Bulleted(runs, kLongestSection / 2);
}

}  // namespace weft::forge
