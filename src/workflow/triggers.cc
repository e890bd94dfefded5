#include "workflow/triggers.h"

#include <algorithm>

#include "weft/base/text.h"
#include "workflow/file_schemas.h"

namespace weft::workflow {
namespace {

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
      if (!entry.faulty) CheckSchedule(entry, diagnostics);
    }
  }
}

}  // namespace weft::workflow
