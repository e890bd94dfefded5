#include "judge/diagnoser.h"

#include <algorithm>
#include <set>

#include "weft/base/crypto.h"

namespace weft::judge {
namespace {

using model::Conclusion;

std::string DigestOfRules(const std::vector<std::string>& own) {
  return own.empty() ? "" : Hex(Sha256(DumpJson(own))).substr(0, 16);
}

std::vector<model::Finding> ScanStep(store::Store& store, const model::Job& job, const model::Step& step,
                                     const insight::SignatureRules& rules) {
  insight::StepScanner scanner(rules);
  for (int64_t line = step.first_line; line < step.end_line;) {
    const std::optional<model::LogChunk> chunk = store.Read().LogChunkAt(job.id, line);
    if (!chunk) return {{"Its log has expired", true}};
    scanner.Read(chunk->Text(line, step.end_line, false), line);
    line = chunk->first_line + chunk->lines;
  }
  std::vector<model::Finding> findings = scanner.Finish(step.name);
  if (step.signal && std::ranges::none_of(findings, &model::Finding::generic))
    findings.push_back(
        {fmt::format("The step '{}' was killed by {}", step.name, *step.signal), true, step.end_line - 1});
  return findings;
}

}  // namespace

std::shared_ptr<const insight::SignatureRules> Diagnoser::RulesFor(const std::vector<std::string>& own) {
  constexpr size_t kMostKept = 16;
  const std::lock_guard lock(mutex_);
  if (rules_.size() > kMostKept) rules_.clear();
  auto& rules = rules_[own];
  if (!rules) rules = std::make_shared<const insight::SignatureRules>(own);
  return rules;
}

model::Diagnosis Diagnoser::Examine(model::JobId id, const std::vector<std::string>& own) {
  const model::Job job = store_.Read().Job(id);
  const auto has_step = [&](Conclusion conclusion) {
    return std::ranges::count(job.steps, conclusion, &model::Step::conclusion) > 0;
  };
  const bool timed_out = job.conclusion == Conclusion::kTimedOut;
  model::Diagnosis diagnosis{
      timed_out || job.reason.empty() || (has_step(Conclusion::kFailure) && !has_step(Conclusion::kCancelled)),
      DigestOfRules(own)};
  if (!diagnosis.gave_verdict) return diagnosis;
  std::set<std::string> seen;
  for (const model::Step& step : job.steps) {
    if (step.conclusion != Conclusion::kFailure && !(timed_out && step.conclusion == Conclusion::kCancelled)) continue;
    for (model::Finding& finding : ScanStep(store_, job, step, *RulesFor(own))) {
      if (seen.insert(finding.signature).second) diagnosis.findings.push_back(std::move(finding));
    }
  }
  if (!job.reason.empty())
    diagnosis.findings.insert(diagnosis.findings.begin(), {job.reason, true, std::max<int64_t>(job.log_lines - 1, 0)});
  return diagnosis;
}

model::Diagnosis Diagnoser::Recall(const store::Reader& reader, model::JobId id, const std::vector<std::string>& own) {
  std::optional<model::Diagnosis> stored = reader.DiagnosisOf(id);
  if (stored && (stored->rules == DigestOfRules(own) || !reader.HasWholeLog(id))) return std::move(*stored);
  model::Diagnosis fresh = Examine(id, own);
  store_.Write([=](store::Writer& writer) { writer.PutDiagnosis(id, fresh); }, {});
  return fresh;
}

}  // namespace weft::judge
