#include "workflow/file_schemas.h"

#include "weft/base/text.h"

namespace weft::workflow {
namespace {

using namespace schema;
using expr::Vocabulary;
using Properties = std::vector<Schema::Property>;

// Each stage of a run knows what the one before it knew, and more.
const std::string kRunContexts = "github inputs vars";
const std::string kJobContexts = kRunContexts + " needs";
const std::string kLegContexts = kJobContexts + " strategy matrix";
const std::string kStepContexts = kLegContexts + " steps job runner env";
const std::string kActionContexts = "github inputs strategy matrix steps job runner env";

Ptr Reading(const std::string& contexts, const Ptr& plain) {
  return WithExpressions({SplitList(contexts, " ")}, plain);
}

Ptr InStep(const std::string& contexts, const Ptr& plain) {
  return WithExpressions({.contexts = SplitList(contexts, " "), .hash_files = true}, plain);
}

Ptr StepCondition(const std::string& contexts) {
  return Condition({SplitList(contexts, " "), Vocabulary::kOfSteps, true});
}

Properties Join(Properties first, const Properties& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Steps of jobs and of composite actions differ in `extra` keys, in their `shell`, and in what they may read.
Ptr RunOrUses(const std::string& contexts, const std::string& in_if, const Schema::Property& shell,
              const Properties& extra) {
  const Ptr text = InStep(contexts, String());
  const Ptr texts = InStep(contexts, MapOf(String()));
  const Properties common = Join({{"name", text},
                                  {"id", Word()},
                                  {"if", StepCondition(in_if)},
                                  {"env", texts},
                                  {"continue-on-error", InStep(contexts, Boolean())}},
                                 extra);
  return Mapping("a step that runs a script",
                 Join({{"run", text, kRequired}, shell, {"working-directory", text}}, common)) |
         Mapping("a step that uses an action", Join({{"uses", Word(), kRequired}, {"with", texts}}, common));
}

Ptr JobSteps() {
  const std::string contexts = kStepContexts + " secrets";
  const Ptr work = RunOrUses(contexts, kStepContexts, {"shell", Word()},
                             {{"timeout-minutes", InStep(contexts, Number())}, {"background", Boolean()}});
  const auto control = [&](const std::string& key, const Ptr& value) {
    return Mapping(fmt::format("a '{}' step", key), {{key, value, kRequired},
                                                     {"name", InStep(contexts, String())},
                                                     {"id", Word()},
                                                     {"continue-on-error", InStep(contexts, Boolean())}});
  };
  return ListOf(work | control("wait", OneOrMore(Word())) | control("wait-all", Null() | Boolean()) |
                control("cancel", Word()) | Mapping("a 'parallel' step", {{"parallel", ListOf(work), kRequired}}));
}

Ptr Permissions() {
  Properties scopes;
  const auto add = [&](std::string_view names, const Ptr& levels) {
    for (const std::string& name : SplitList(names, " ")) scopes.push_back({name, levels});
  };
  add("actions artifact-metadata attestations checks code-quality contents deployments discussions drives issues "
      "packages pages pull-requests repository-projects security-events statuses",
      Choice({"read", "write", "none"}));
  add("id-token copilot-requests", Choice({"write", "none"}));
  add("models vulnerability-alerts", Choice({"read", "none"}));
  return Choice({"read-all", "write-all"}) | Mapping("'permissions'", scopes);
}

Ptr Concurrency(const Ptr& bare) {
  return bare | Mapping("'concurrency'", {{"group", Word(), kRequired},
                                          {"cancel-in-progress", Boolean()},
                                          {"queue", Choice({"single", "max"})}});
}

Ptr RunDefaults() { return Mapping("'defaults.run'", {{"shell", Word()}, {"working-directory", Word()}}); }

Ptr Strategy() {
  const Ptr entries = ListOf(MapOf(Anything()));
  const Ptr matrix = Mapping("a matrix", {{"include", entries}, {"exclude", entries}}, ListOf(Anything()));
  return Mapping("'strategy'", {{"matrix", matrix}, {"fail-fast", Boolean()}, {"max-parallel", Number()}});
}

Ptr Container(const std::string& what, const Properties& extra) {
  const Ptr credentials = Mapping("'credentials'", {{"username", Word()}, {"password", Word()}});
  // An image that comes out empty switches the container off.
  return String() | Mapping(what, Join({{"image", String(), kRequired},
                                        {"options", String()},
                                        {"env", MapOf(Reading(kStepContexts + " secrets", String()))},
                                        {"ports", ListOf(Word())},
                                        {"volumes", ListOf(Word())},
                                        {"credentials", Reading(kLegContexts + " secrets env", credentials)}},
                                       extra));
}

Ptr Jobs() {
  const Properties common = {{"name", Reading(kLegContexts, String())},
                             {"needs", OneOrMore(Word())},
                             {"if", Condition({SplitList(kJobContexts, " "), Vocabulary::kOfJobs})},
                             {"strategy", Reading(kJobContexts, Strategy())},
                             {"permissions", Permissions()},
                             {"concurrency", Reading(kLegContexts, Concurrency(Word()))}};
  const Ptr labels = OneOrMore(Word());
  const Ptr environment =
      String() |
      Mapping("'environment'",
              {{"name", String(), kRequired}, {"url", Reading(kStepContexts, String())}, {"deployment", Boolean()}});
  const Ptr snapshot = Word() | Mapping("'snapshot'", {{"image-name", Word(), kRequired},
                                                       {"if", Condition({SplitList(kLegContexts, " ")})},
                                                       {"version", Word()}});
  const Properties with_steps = {
      {"runs-on", Reading(kLegContexts, labels | Mapping("'runs-on'", {{"group", Word()}, {"labels", labels}})),
       kRequired},
      {"steps", JobSteps()},
      {"env", Reading(kLegContexts + " secrets", MapOf(String()))},
      {"outputs", MapOf(Reading(kStepContexts + " secrets", String()))},
      {"defaults", Mapping("'defaults'", {{"run", Reading(kLegContexts + " env", RunDefaults())}})},
      {"timeout-minutes", Reading(kLegContexts, Number())},
      {"cancel-timeout-minutes", Reading(kLegContexts, Number())},
      {"continue-on-error", Reading(kLegContexts, Boolean())},
      {"container", Reading(kLegContexts, Container("a container", {}))},
      {"services",
       Reading(kLegContexts, MapOf(Container("a service", {{"entrypoint", String()}, {"command", String()}})))},
      {"environment", Reading(kLegContexts, environment)},
      {"snapshot", snapshot}};
  const Ptr scalar = String() | Boolean() | Number();
  const Properties with_call = {{"uses", Word(), kRequired},
                                {"with", MapOf(Reading(kLegContexts, scalar))},
                                {"secrets", Choice({"inherit"}) | MapOf(Reading(kLegContexts + " secrets", scalar))}};
  return MapOf(Mapping("a job with steps", Join(with_steps, common)) |
               Mapping("a job that calls a workflow", Join(with_call, common)));
}

Ptr ActionRuns() {
  const Ptr condition = StepCondition(kActionContexts);
  const Ptr argument = Reading(kActionContexts, String());
  const Ptr steps =
      ListOf(RunOrUses(kActionContexts, kActionContexts, {"shell", InStep(kActionContexts, String()), kRequired}, {}));
  const Properties staged = {{"using", Word(), kRequired}, {"pre-if", condition}, {"post-if", condition}};
  return Mapping("a composite action", {{"steps", steps, kRequired}, {"using", Word(), kRequired}}) |
         Mapping("a JavaScript action",
                 Join({{"main", Word(), kRequired}, {"pre", Word()}, {"post", Word()}}, staged)) |
         Mapping("a Docker action", Join({{"image", Word(), kRequired},
                                          {"entrypoint", Word()},
                                          {"pre-entrypoint", Word()},
                                          {"post-entrypoint", Word()},
                                          {"args", ListOf(argument)},
                                          {"env", MapOf(argument)}},
                                         staged));
}

}  // namespace

const Schema& WorkflowSchema() {
  static const Ptr kSchema = Mapping("a workflow", {{"name", String()},
                                                    {"description", String()},
                                                    {"run-name", Reading(kRunContexts, String())},
                                                    {"on", TriggersSchema(), kRequired},
                                                    {"permissions", Permissions()},
                                                    {"env", Reading(kRunContexts + " secrets", MapOf(String()))},
                                                    {"defaults", Mapping("'defaults'", {{"run", RunDefaults()}})},
                                                    {"concurrency", Reading(kRunContexts, Concurrency(String()))},
                                                    {"jobs", Jobs(), kRequired}});
  return *kSchema;
}

const Schema& ActionSchema() {
  static const Ptr kSchema = [] {
    const Ptr input = Null() | Mapping("an input", {{"default", InStep(kActionContexts, String())}}, Prose());
    const Ptr output = Null() | Mapping("an output", {{"value", Reading(kActionContexts, String())}}, Prose());
    return Mapping(
        "an action",
        {{"runs", ActionRuns(), kRequired}, {"inputs", Null() | MapOf(input)}, {"outputs", Null() | MapOf(output)}},
        Prose());
  }();
  return *kSchema;
}

}  // namespace weft::workflow
