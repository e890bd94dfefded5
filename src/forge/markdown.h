#pragma once

#include <string>

#include "weft/insight/triage.h"
#include "weft/store/forge_records.h"

// The text of comments. Whatever users chose goes through Code or Plain, and so is no markup, link or mention.
namespace weft::forge {

constexpr const char* kReportMarker = "<!-- weft:report -->";

std::string Code(std::string_view text);

// As it is if it is only words, and otherwise as Code.
std::string Plain(std::string_view text);

std::string LogUrl(const std::string& base_url, model::JobId job);
std::string FailureLine(const std::string& base_url, const insight::Failure& failure);
std::string IncidentLine(const model::Incident& incident);

struct ReportParts {
  const std::string& base_url;
  const store::Pull& pull;
  const insight::Triage& triage;
  std::vector<model::Run> runs;
  std::string merge_waits_for;
  bool counts = true;  // without them it changes less often
};
std::string ReportComment(const ReportParts& parts);

}  // namespace weft::forge
