#include "api/operations.h"

#include "api/documents.h"
#include "api/json_schema.h"
#include "weft/forge/forges.h"
#include "weft/history/benchmarks.h"
#include "weft/history/import.h"
#include "weft/history/views.h"
#include "weft/insight/comparison.h"
#include "weft/matrix/plan.h"
#include "weft/simulation/simulation.h"

namespace weft::api {
namespace {

Json Named(const std::string& name) { return {{"$ref", "#/components/schemas/" + name}}; }

Json PageOf(const char* key, Json item, Json properties = Json::object()) {
  properties["total_count"] = SchemaOf<int>();
  properties[key] = ArraySchema(std::move(item));
  return ObjectSchema(properties);
}

// A request's body, which may leave out the other members.
Json Taking(const Json& properties, const std::vector<std::string>& needed = {}) {
  return {{"type", "object"}, {"required", needed}, {"properties", properties}};
}

Json TriageSchema() {
  Json failure = PropertiesOf<insight::Failure>({{"class", SchemaOf<insight::FailureClass>()}});
  failure.erase("kind");
  return ObjectSchema(PropertiesOf<insight::Triage>({{"failures", ArraySchema(ObjectSchema(failure))}}));
}

}  // namespace

Json NamedSchemas() {
  const Json text = SchemaOf<std::string>(), flag = SchemaOf<bool>(), texts = ArraySchema(text);
  const Json maybe_text = SchemaOf<std::optional<std::string>>();
  return {{"Message", ObjectSchema({{"message", text}})},
          {"Run", SchemaOf<RunDocument>()},
          {"Job", SchemaOf<JobDocument>()},
          {"Runner", SchemaOf<model::Runner>()},
          {"Incident", SchemaOf<model::Incident>()},
          {"Repository",
           ObjectSchema(PropertiesOf<store::Link>(
               {{"name", text}, {"url", text}, {"shared", flag}, {"webhook_url", maybe_text}, {"problem", text}}))},
          {"Input", ObjectSchema({{"name", text},
                                  {"type", text},
                                  {"description", text},
                                  {"required", flag},
                                  {"default", maybe_text},
                                  {"options", texts}})},
          {"Pull", ObjectSchema({{"number", SchemaOf<int>()},
                                 {"title", text},
                                 {"author", text},
                                 {"url", text},
                                 {"open", flag},
                                 {"fork", flag},
                                 {"head_sha", text},
                                 {"head_branch", text},
                                 {"base_branch", text},
                                 {"hold", SchemaOf<store::Hold>()}})},
          {"Session", ObjectSchema({{"name", text},
                                    {"role", SchemaOf<model::Role>()},
                                    {"repo", text},
                                    {"signed_in", flag},
                                    {"local", flag},
                                    {"repositories", texts},
                                    {"version", text}})}};
}

std::map<std::string, Operation> Operations() {
  const Json text = SchemaOf<std::string>(), flag = SchemaOf<bool>(), number = SchemaOf<int>(),
             numbers = ArraySchema(number);
  const Json run = Named("Run"), jobs = PageOf("jobs", Named("Job")), inputs = ArraySchema(Named("Input"));
  const Json variable = {{"name", text}, {"environment", text}, {"updated_at", SchemaOf<Time>()}};
  const Json value = Taking({{"value", text}}, {"value"}), ranks = SchemaOf<std::vector<model::Flakiness>>();
  Json with_value = variable;
  with_value["value"] = text;
  const std::string of_benchmark = "benchmark mode dtype device branch ";
  std::map<std::string, Operation> all = {
      {"GET /openapi.json", {"This description", "", Json::object()}},
      {"GET /runs",
       {"List runs, newest first", "repo head_sha branch event status path actor", PageOf("workflow_runs", run)}},
      {"POST /runs",
       {"Submit a workflow. Each input is a parameter input.NAME", "repo ref sha path event actor", run, 201,
        "application/yaml"}},
      {"POST /plan",
       {"Check a workflow and list its legs", "path",
        ObjectSchema({{"jobs", SchemaOf<std::vector<matrix::PlannedJob>>()},
                      {"warnings", SchemaOf<std::vector<workflow::Diagnostic>>()},
                      {"inputs", inputs}}),
        200, "application/yaml"}},
      {"GET /runs/{run}", {"Get a run", "", run}},
      {"GET /runs/{run}/jobs", {"List a run's jobs", "filter", jobs}},
      {"GET /runs/{run}/changes",
       {"Get what has changed in a run", "since#",
        ObjectSchema({{"revision", number}, {"run", run}, {"jobs", ArraySchema(Named("Job"))}, {"removed", numbers}})}},
      {"GET /runs/{run}/timing", {"Get where a run's time went", "format", SchemaOf<insight::Timing>()}},
      {"GET /runs/{run}/timing/vs/{old}",
       {"Rank what got slower since another run", "", SchemaOf<insight::Comparison>()}},
      {"GET /runs/{run}/simulation",
       {"Replay a run. It also takes slots.LABEL and gpus.LABEL", "needs_leg? policy", SchemaOf<simulation::Report>()}},
      {"POST /runs/{run}/cancel", {"Cancel a run", "force?", run, 202}},
      {"POST /runs/{run}/rerun", {"Run a run again", "failed? debug?", run, 202}},
      {"GET /runs/{run}/artifacts", {"List a run's artifacts", "", PageOf("artifacts", SchemaOf<ArtifactDocument>())}},
      {"GET /artifacts/{artifact}/zip", {"Download an artifact", "", "application/zip"}},
      {"GET /jobs/{job}", {"Get a job", "", Named("Job")}},
      {"GET /jobs/{job}/attempts", {"List every attempt at a job's leg", "", jobs}},
      {"GET /jobs/{job}/log", {"Read a job's log", "step# from# to# tail# timestamps?", "text/plain"}},
      {"GET /jobs/{job}/log/outline",
       {"Find a log's groups and errors", "from#",
        ObjectSchema({{"lines", number},
                      {"groups", SchemaOf<std::vector<std::vector<std::optional<int>>>>()},
                      {"errors", numbers}})}},
      {"GET /jobs/{job}/log/search",
       {"Find text in a log", "q from#", ObjectSchema({{"lines", numbers}, {"truncated", flag}})}},
      {"GET /jobs/{job}/findings",
       {"List what went wrong in a job", "", PageOf("findings", SchemaOf<model::Finding>())}},
      {"GET /jobs/{job}/tests", {"Get what a job's JUnit files say", "", SchemaOf<model::TestResults>()}},
      {"GET /jobs/{job}/annotations",
       {"List a job's annotations", "", PageOf("annotations", SchemaOf<model::Annotation>())}},
      {"GET /jobs/{job}/summary", {"Get a job's summary", "", "text/markdown"}},
      {"POST /jobs/{job}/cancel", {"Cancel a job", "force?", run, 202}},
      {"POST /jobs/{job}/rerun", {"Run a job again, and those that need it", "debug?", run, 202}},
      {"POST /jobs/{job}/reproduction", {"Get what `weft reproduce` runs", "", Json::object(), 201}},
      {"GET /activity", {"Get a number that changes when anything does", "since#", ObjectSchema({{"serial", number}})}},
      {"GET /pools", {"Get queue time and use by pool", "repo days#", SchemaOf<history::PoolUses>()}},
      {"GET /runners", {"List runners", "", PageOf("runners", Named("Runner"))}},
      {"POST /runners/{runner}/drain", {"Take a runner out of service", "", Named("Runner")}},
      {"POST /runners/{runner}/resume", {"Put a runner back", "", Named("Runner")}},
      {"GET /repos", {"List repositories", "", PageOf("repositories", Named("Repository"))}},
      {"POST /repos",
       {"Register a repository", "", Named("Repository"), 201,
        Taking(PropertiesOf<forge::Registration>(), {"name", "url"})}},
      {"GET /tokens", {"List tokens", "", PageOf("tokens", SchemaOf<model::Token>())}},
      {"POST /tokens",
       {"Make a token", "", ObjectSchema(PropertiesOf<model::Token>({{"token", text}})), 201,
        Taking({{"name", text}, {"role", SchemaOf<model::Role>()}, {"repo", text}}, {"name"})}},
      {"DELETE /tokens/{token}", {"Revoke a token", "", SchemaOf<model::Token>()}},
      {"GET /audit", {"Read the audit trail", "token", PageOf("entries", SchemaOf<model::AuditEntry>())}},
      {"GET /session", {"Ask who is calling", "", Named("Session")}},
      {"POST /session", {"Trade a token or a ticket for a cookie", "", Named("Session")}},
      {"DELETE /session", {"Remove the cookie", "", nullptr, 204}},
      {"POST /session/tickets",
       {"Get a ticket that signs a browser in once", "", ObjectSchema({{"ticket", text}}), 201}}};
  const std::map<std::string, Operation> of_repository = {
      {"GET /workflows",
       {"List a commit's workflows", "ref",
        PageOf("workflows", ObjectSchema({{"id", number},
                                          {"name", text},
                                          {"path", text},
                                          {"dispatchable", flag},
                                          {"inputs", inputs},
                                          {"problem", text},
                                          {"badge_url", text}}))}},
      {"POST /workflows/{file}/dispatches",
       {"Dispatch a workflow", "", run, 201, Taking({{"ref", text}, {"inputs", {{"type", "object"}}}})}},
      {"GET /commits/{ref}/jobs", {"List a commit's jobs", "", jobs}},
      {"GET /commits/{ref}/triage", {"Get a commit's verdict", "base fetch?", TriageSchema()}},
      {"GET /flaky",
       {"Rank flaky jobs and tests", "days# per_page#", ObjectSchema({{"jobs", ranks}, {"tests", ranks}})}},
      {"GET /culprits",
       {"Name the commits that broke jobs", "job branch", PageOf("culprits", SchemaOf<judge::Culprit>())}},
      {"GET /incidents", {"List incidents", "all?", PageOf("incidents", Named("Incident"))}},
      {"POST /incidents",
       {"Open an incident", "", Named("Incident"), 201,
        Taking({{"title", text}, {"blocking", flag}, {"url", text}}, {"title"})}},
      {"POST /incidents/{incident}/close", {"Close an incident", "", Named("Incident")}},
      {"GET /unstable", {"List the jobs marked unstable", "", PageOf("marks", SchemaOf<model::Mark>())}},
      {"POST /unstable",
       {"Mark a job unstable", "", SchemaOf<model::Mark>(), 201,
        Taking({{"job", text}, {"reason", text}}, {"job", "reason"})}},
      {"DELETE /unstable", {"Remove such a mark", "job", nullptr, 204}},
      {"GET /pulls", {"List open pull requests", "", PageOf("pulls", Named("Pull"))}},
      {"GET /pulls/{pull}", {"Get a pull request", "", Named("Pull")}},
      {"POST /pulls/{pull}/approve",
       {"Let a fork's commit run", "", Named("Message"), 202, Taking({{"sha", text}}, {"sha"})}},
      {"GET /secrets", {"List secrets' names", "", PageOf("secrets", ObjectSchema(variable))}},
      {"PUT /secrets/{name}", {"Set a secret", "environment", nullptr, 204, value}},
      {"DELETE /secrets/{name}", {"Remove a secret", "environment", nullptr, 204}},
      {"GET /variables", {"List variables", "", PageOf("variables", ObjectSchema(with_value))}},
      {"PUT /variables/{name}", {"Set a variable", "environment", nullptr, 204, value}},
      {"DELETE /variables/{name}", {"Remove a variable", "environment", nullptr, 204}},
      {"GET /branches",
       {"List the branches that have runs", "",
        PageOf("branches", SchemaOf<store::BranchHead>(), {{"default_branch", text}})}},
      {"GET /grid", {"Get a branch's commits by jobs", "branch per_page# page#", SchemaOf<history::Grid>()}},
      {"GET /trends", {"Get each job's pass rate and duration", "branch commits#", SchemaOf<history::Trends>()}},
      {"GET /trends/job", {"Get one job's, with its attempts", "identity branch commits#", SchemaOf<history::Trend>()}},
      {"GET /imports", {"Ask which of GitHub's runs are imported", "run_ids", ObjectSchema({{"attempts", numbers}})}},
      {"POST /imports",
       {"Import GitHub's job objects", "name", SchemaOf<history::ImportResult>(), 200, "application/x-ndjson"}},
      {"GET /benchmarks",
       {"List the configurations that have results", "",
        PageOf("configurations", ObjectSchema(PropertiesOf<store::Configuration>({{"last_at", SchemaOf<Time>()}})))}},
      {"GET /benchmarks/history",
       {"Get results over commits", of_benchmark + "commits# model", SchemaOf<history::BenchmarkHistory>()}},
      {"GET /benchmarks/comparison",
       {"Compare two commits or devices", of_benchmark + "head base base_device",
        SchemaOf<history::BenchmarkComparison>()}}};
  for (const auto& [name, operation] : of_repository)
    all[std::string(name).insert(name.find('/'), "/repos/{owner}/{repo}")] = operation;
  return all;
}

}  // namespace weft::api
