#include "weft/base/text.h"
#include "workflow/file_schemas.h"

namespace weft::workflow {
namespace {

struct EventForm {
  const char* name;
  const char* activity_types;
  const char* filters;
};

constexpr const char* kEditTypes = "created edited deleted";
constexpr const char* kChangeFilters = "branches branches-ignore paths paths-ignore";
constexpr const char* kPullRequestTypes =
    "opened synchronize reopened closed edited assigned unassigned labeled unlabeled converted_to_draft locked "
    "unlocked enqueued dequeued milestoned demilestoned ready_for_review review_requested review_request_removed "
    "auto_merge_enabled auto_merge_disabled stacked";

constexpr EventForm kEvents[] = {
    {"push", "", "branches branches-ignore tags tags-ignore paths paths-ignore"},
    {"pull_request", kPullRequestTypes, kChangeFilters},
    {"pull_request_target", kPullRequestTypes, kChangeFilters},
    {"merge_group", "checks_requested", "branches branches-ignore"},
    {"workflow_run", "requested in_progress completed", "workflows branches branches-ignore"},
    {"repository_dispatch", "", "types"},
    {"release", "published unpublished created edited deleted prereleased released", ""},
    {"branch_protection_rule", kEditTypes, ""},
    {"check_run", "created completed rerequested requested_action", ""},
    {"check_suite", "completed", ""},
    {"create", "", ""},
    {"delete", "", ""},
    {"deployment", "", ""},
    {"deployment_status", "", ""},
    {"discussion",
     "created edited deleted transferred pinned unpinned labeled unlabeled locked unlocked category_changed "
     "answered unanswered",
     ""},
    {"discussion_comment", kEditTypes, ""},
    {"fork", "", ""},
    {"gollum", "", ""},
    {"image_version", "created ready deleted", "names versions"},
    {"issue_comment", kEditTypes, ""},
    {"issues",
     "opened edited deleted transferred pinned unpinned closed reopened assigned unassigned labeled unlabeled locked "
     "unlocked milestoned demilestoned field_added field_removed typed untyped",
     ""},
    {"label", kEditTypes, ""},
    {"milestone", "created closed opened edited deleted", ""},
    {"page_build", "", ""},
    {"project", "created closed reopened edited deleted", ""},
    {"project_card", "created moved converted edited deleted", ""},
    {"project_column", "created updated moved deleted", ""},
    {"public", "", ""},
    {"pull_request_comment", kEditTypes, ""},
    {"pull_request_review", "submitted edited dismissed", ""},
    {"pull_request_review_comment", kEditTypes, ""},
    {"registry_package", "published updated", ""},
    {"status", "", ""},
    {"watch", "started", ""},
};

Schema::Ptr EventSchema(const EventForm& event) {
  using namespace schema;
  std::vector<Schema::Property> properties;
  if (*event.activity_types != '\0')
    properties.push_back({"types", OneOrMore(Choice(SplitList(event.activity_types, " ")))});
  for (const std::string& filter : SplitList(event.filters, " ")) properties.push_back({filter, OneOrMore(Word())});
  return properties.empty() ? Null() : Null() | Mapping(fmt::format("the event '{}'", event.name), properties);
}

Schema::Ptr DispatchSchema() {
  using namespace schema;
  const Ptr input = Mapping("an input", {{"description", String()},
                                         {"type", Choice({"string", "boolean", "number", "choice", "environment"})},
                                         {"required", Boolean()},
                                         {"default", String() | Boolean() | Number()},
                                         {"options", ListOf(String())}});
  return Null() | Mapping("the event 'workflow_dispatch'", {{"inputs", MapOf(input)}});
}

Schema::Ptr CallSchema() {
  using namespace schema;
  const Ptr input = Mapping(
      "an input", {{"description", String()},
                   {"type", Choice({"string", "boolean", "number"}), kRequired},
                   {"required", Boolean()},
                   {"default", WithExpressions({{"github", "inputs", "vars"}}, String() | Boolean() | Number())}});
  const Ptr secret = Null() | Mapping("a secret", {{"description", String()}, {"required", Boolean()}});
  const Ptr output =
      Mapping("an output", {{"description", String()},
                            {"value", WithExpressions({{"github", "inputs", "vars", "jobs"}}, String()), kRequired}});
  return Null() | Mapping("the event 'workflow_call'",
                          {{"inputs", MapOf(input)}, {"secrets", MapOf(secret)}, {"outputs", MapOf(output)}});
}

}  // namespace

Schema::Ptr TriggersSchema() {
  using namespace schema;
  std::vector<Schema::Property> events;
  for (const EventForm& event : kEvents) events.push_back({event.name, EventSchema(event)});
  events.insert(events.begin() + 2,
                {{"workflow_dispatch", DispatchSchema()},
                 {"workflow_call", CallSchema()},
                 {"schedule", ListOf(Mapping("a schedule", {{"cron", Word(), kRequired}, {"timezone", Word()}}))}});
  std::vector<std::string> names;
  names.reserve(events.size());
  for (const Schema::Property& event : events) names.push_back(event.key);
  return OneOrMore(Choice(names)) | Mapping("'on'", events);
}

}  // namespace weft::workflow
