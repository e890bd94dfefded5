// check, plan and eval: the commands that only read.
#include <algorithm>
#include <future>
#include <map>
#include <thread>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/workflow_files.h"
#include "weft/base/limits.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/base/workers.h"
#include "weft/matrix/legs.h"
#include "weft/matrix/plan.h"
#include "weft/workflow/policy.h"

namespace weft::cli {
namespace {

constexpr size_t kMostWorkers = 8;  // each holds a file's whole tree

struct CheckFlags {
  std::vector<std::string> files = {".github/workflows"};
  bool json = false;
};

// A repository's policy is checked along with any of its workflows.
std::vector<std::string> ListYamlFiles(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::set<Path> policies;
  for (const std::string& path : paths) {
    std::vector<std::string> inside = YamlFilesIn(path);
    if (inside.empty()) inside = {path};
    files.insert(files.end(), inside.begin(), inside.end());
    if (const auto policy = PolicyBeside(inside[0])) policies.insert(*policy);
  }
  for (const Path& policy : policies) {
    const auto is_it = [&, absent = std::error_code()](const std::string& file) mutable {
      return std::filesystem::equivalent(file, policy, absent);
    };
    if (std::ranges::none_of(files, is_it)) files.push_back(policy);
  }
  return files;
}

int Check(const CheckFlags& flags) {
  const std::vector<std::string> files = ListYamlFiles(flags.files);
  std::vector<std::packaged_task<std::vector<workflow::Diagnostic>()>> checks;
  std::vector<std::future<std::vector<workflow::Diagnostic>>> results;
  results.reserve(files.size());
  for (const std::string& file : files)
    results.push_back(checks.emplace_back([&file] { return CheckFile(file); }).get_future());
  Workers workers(std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostWorkers));
  for (auto& check : checks) workers.Post(std::ref(check));
  std::vector<workflow::Diagnostic> errors, warnings;
  for (size_t i = 0; i < files.size(); ++i) {
    try {
      const std::vector<workflow::Diagnostic> found = results[i].get();
      PrintDiagnostics(found);
      for (const auto& diagnostic : found)
        (diagnostic.severity == workflow::Severity::kError ? errors : warnings).push_back(diagnostic);
    } catch (const Error& error) {
      PrintError(error.what());
      errors.push_back({.file = files[i], .message = error.what()});
    }
  }
  const auto count = [](const auto& list, const char* noun) { return Count(static_cast<int64_t>(list.size()), noun); };
  if (flags.json) {
    PrintJson({{"files", files}, {"errors", errors}, {"warnings", warnings}});
  } else {
    Out().Say(fmt::format("{}: {}, {}", count(files, "file"), count(errors, "error"), count(warnings, "warning")),
              errors.empty() ? Colour::kGreen : Colour::kRed);
  }
  return errors.empty() ? kFine : kNotDone;
}

struct PlanFlags {
  std::string file;
  bool json = false;
};

std::string PoolOf(const matrix::PlannedJob& job, const matrix::PlannedLeg& leg) {
  if (job.uses) return "calls " + *job.uses;
  if (!leg.runs_on) return "(known at run time)";
  return leg.runs_on->empty() ? "(a runner group)" : fmt::format("{}", fmt::join(*leg.runs_on, ", "));
}

void PrintPlan(const std::vector<matrix::PlannedJob>& jobs) {
  Table legs({{"Job", Table::kShrinks}, {"Runs on", Table::kShrinks}, {"Needs", Table::kShrinks}});
  std::map<std::string, int> pools;
  int64_t total = 0;
  for (const matrix::PlannedJob& job : jobs) {
    const Table::Cell needs(fmt::format("{}", fmt::join(job.needs, ", ")), Colour::kDim);
    if (job.dynamic) legs.Add({job.id, {"(its matrix is made at run time)", Colour::kDim}, needs});
    for (const matrix::PlannedLeg& leg : job.legs) {
      const std::string values = matrix::Flatten(leg.matrix);
      legs.Add({leg.name.value_or(values.empty() ? job.id : fmt::format("{} ({})", job.id, values)), PoolOf(job, leg),
                needs});
      ++pools[PoolOf(job, leg)];
      ++total;
    }
  }
  Table counts({{"Pool", Table::kShrinks}, {"Legs", Table::kRight}});
  for (const auto& [pool, count] : pools) counts.Add({pool, std::to_string(count)});
  const Display display = Out().display();
  const auto dynamic = std::ranges::count(jobs, true, &matrix::PlannedJob::dynamic);
  Out().Write(fmt::format("{}\n{}{}", legs.ToText(display), counts.ToText(display), counts.empty() ? "" : "\n"));
  Out().Say(fmt::format("{} of {}{}", Count(total, "leg"), Count(static_cast<int64_t>(jobs.size()), "job"),
                        dynamic > 0 ? fmt::format(", and more from {} at run time", dynamic) : ""),
            Colour::kBold);
}

int Plan(const PlanFlags& flags) {
  const std::vector<matrix::PlannedJob> jobs = matrix::Plan(*OpenWorkflow(flags.file).workflow);
  if (!flags.json) {
    PrintPlan(jobs);
    return kFine;
  }
  Json document;
  document["jobs"] = jobs;
  PrintJson(document);
  return kFine;
}

struct EvalFlags {
  std::string context;
  std::string expression;
  bool json = false;
};

int Eval(const EvalFlags& flags) {
  expr::Vocabulary vocabulary{.status = expr::Vocabulary::kOfJobs};
  expr::Context context;
  if (flags.context.empty()) {
    for (const std::string& name : expr::ContextNames()) context.values.Set(name, expr::Object());
  } else {
    context.values = ReadJsonObject(flags.context, R"(contexts, such as {"matrix": {"os": "linux"}})").members();
  }
  for (const auto& [name, value] : context.values) vocabulary.contexts.push_back(name);
  const std::string& text = flags.expression;
  // As it is pasted from a workflow, or bare.
  std::vector<expr::SyntaxError> faults;
  const bool wrapped = Trim(text).starts_with("${{");
  try {
    const auto whole = wrapped ? expr::Template::Parse(Trim(text), vocabulary, faults) : std::nullopt;
    if (!faults.empty()) throw expr::SyntaxError(faults[0]);
    const expr::Value value =
        whole ? whole->Evaluate(context) : expr::Expression::Parse(text, vocabulary).Evaluate(context);
    const bool unwritable = value.kind() == expr::Value::kNumber && !std::isfinite(value.ToNumber());
    PrintJson(unwritable ? Json(value.ToString()) : Json(value));
  } catch (const expr::SyntaxError& fault) {
    throw workflow::InvalidFile(
        {workflow::Diagnostic::At({"expression", text}, fault.offset(), workflow::Severity::kError, fault.what())});
  }
  return kFine;
}

}  // namespace

void AddFileCommands(Commands& commands) {
  auto [check, check_flags] = commands.Add<CheckFlags>("check", "Find the faults and traps in workflow files", Check);
  check.add_option("FILE", check_flags.files,
                   "Workflows, action.yml or weft.yml files, or folders (default: .github/workflows)");
  AddLimitsFlag(check);
  AddJsonFlag(check, check_flags.json);

  auto [plan, plan_flags] = commands.Add<PlanFlags>("plan", "List the jobs that a workflow expands to", Plan);
  plan.add_option("FILE", plan_flags.file, "The workflow")->required();
  AddLimitsFlag(plan);
  AddJsonFlag(plan, plan_flags.json);

  auto [eval, eval_flags] = commands.Add<EvalFlags>("eval", "Print an expression's value as JSON", Eval);
  eval.add_option("--context", eval_flags.context, "A JSON object whose keys are the contexts")->type_name("FILE");
  eval.add_option("EXPR", eval_flags.expression, "The expression, after --")->required();
  eval.add_flag("--json", eval_flags.json)->group("");
}

}  // namespace weft::cli
