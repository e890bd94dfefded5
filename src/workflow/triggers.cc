#include "workflow/triggers.h"

#include <algorithm>
#include <array>

#include "weft/base/text.h"
#include "workflow/file_schemas.h"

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

bool IsCronValue(const std::string& text, const CronField& field) {
  if (const auto number = ParseInteger(text)) return *number >= field.least && *number <= field.most;
  const std::vector<std::string> words = SplitList(field.words, " ");
  return std::ranges::find(words, ToLower(text)) != words.end();
}

bool IsCronTerm(const std::string& term, const CronField& field) {
  const size_t slash = term.find('/');
  if (slash != std::string::npos && ParseInteger(term.substr(slash + 1)).value_or(0) <= 0) return false;
  const std::string range = term.substr(0, slash);
  const size_t dash = range.find('-');
  return range == "*" || (IsCronValue(range.substr(0, dash), field) && IsCronValue(range.substr(dash + 1), field));
}

void CheckCron(const Node& cron, Diagnostics& diagnostics) {
  const std::vector<std::string> fields = SplitList(cron.text(), " \t");
  if (fields.size() != kCronFields.size()) {
    return diagnostics.Add(cron.Fault("'cron' takes five fields: minute, hour, day, month and weekday"));
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    const CronField& field = kCronFields[i];
    for (const std::string& term : SplitList(fields[i], ",")) {
      if (IsCronTerm(term, field)) continue;
      diagnostics.Add(cron.Fault(
          fmt::format("'{}' is no {} for 'cron', which takes {} to {}", term, field.name, field.least, field.most)));
    }
  }
}

void CheckFilters(const Node& event, Diagnostics& diagnostics) {
  for (const std::string filter : {"branches", "tags", "paths"}) {
    const Node* ignore = event.Find(filter + "-ignore");
    if (ignore == nullptr || event.Find(filter) == nullptr) continue;
    diagnostics.Add(ignore->Warning(fmt::format(
        "GitHub does not take '{0}' and '{0}-ignore' together; put patterns that start with ! in '{0}'", filter)));
  }
}

void CheckChoices(const Node* dispatch, Diagnostics& diagnostics) {
  for (const auto& [name, input] : EntriesOf(Find(dispatch, "inputs"))) {
    if (TextOf(input.Find("type")) == "choice" && input.Find("options") == nullptr) {
      diagnostics.Add(name.Fault(fmt::format("the choice '{}' has no 'options'", name.text())));
    }
  }
}

}  // namespace

const std::vector<std::string>& EventNames() {
  const auto& properties = WorkflowSchema().shapes[0].properties;
  return std::ranges::find(properties, "on", &Schema::Property::key)->value->choices;
}

void ReadTriggers(Workflow& workflow, Diagnostics& diagnostics) {
  const Node* on = workflow.document->root.Find("on");
  if (on == nullptr) return;
  for (const Node* event : on->AsList()) {
    if (event->kind == Node::Kind::kString) workflow.events.push_back(event->text());
  }
  for (const auto& [name, event] : on->entries) {
    workflow.events.push_back(name.text());
    CheckFilters(event, diagnostics);
  }
  workflow.dispatch = on->Find("workflow_dispatch");
  workflow.call = on->Find("workflow_call");
  CheckChoices(workflow.dispatch, diagnostics);
  if (const Node* schedule = on->Find("schedule")) {
    for (const Node& entry : schedule->items) {
      if (const Node* cron = entry.Find("cron"); cron != nullptr && !cron->faulty) CheckCron(*cron, diagnostics);
    }
  }
}

}  // namespace weft::workflow
