#include "weft/workflow/inputs.h"

#include <algorithm>
#include <cmath>

#include "weft/base/text.h"
#include "weft/workflow/evaluate.h"

namespace weft::workflow {
namespace {

const Entry* FindDeclared(const Node* declared, std::string_view name) {
  const std::vector<Entry>& entries = EntriesOf(declared);
  const auto found =
      std::ranges::find_if(entries, [&](const Entry& e) { return EqualsIgnoreCase(e.key.text(), name); });
  return found != entries.end() ? &*found : nullptr;
}

std::string UndeclaredMessage(std::string_view what, const std::string& name, const Node* declared) {
  std::vector<std::string> known;
  for (const Entry& entry : EntriesOf(declared)) known.push_back(entry.key.text());
  std::string advice = DidYouMean(name, known);
  if (advice.empty() && !known.empty()) advice = "; it has " + ListInWords(known);
  return fmt::format("the workflow has no {} '{}'{}", what, name, advice);
}

bool MustBeGiven(const Node& declaration) {
  return TextOf(declaration.Find("required")) == "true" && declaration.Find("default") == nullptr;
}

expr::Value AsDeclared(const Entry& input, const expr::Value& value) {
  const std::string type = TextOf(input.value.Find("type"));
  const std::string text = value.ToString();
  const auto refusal = [&](const std::string& wanted) {
    return Error(Error::kInvalid, "the input '{}' must be {}, not '{:.100}'", input.key.text(), wanted, text);
  };
  if (type == "boolean") {
    if (!text.empty() && !EqualsIgnoreCase(text, "true") && !EqualsIgnoreCase(text, "false"))
      throw refusal("true or false");
    return EqualsIgnoreCase(text, "true");
  }
  if (type == "number") {
    const double number = value.kind() == expr::Value::kNumber ? value.ToNumber() : expr::ParseNumber(text);
    if (!std::isfinite(number)) throw refusal("a number");
    return number;
  }
  return text;
}

void CheckOption(const Entry& input, const std::string& text) {
  if (TextOf(input.value.Find("type")) != "choice") return;
  std::vector<std::string> options;
  for (const Node& option : input.value.Find("options")->items) options.push_back(option.text());
  if (std::ranges::find(options, text) != options.end()) return;
  throw Error(Error::kInvalid, "the input '{}' must be {}, not '{:.100}'", input.key.text(), ListInWords(options, "or"),
              text);
}

void CheckPassed(std::string_view what, const Job& caller, const Node* passed, const Node* declared,
                 Diagnostics& diagnostics) {
  for (const auto& [name, value] : EntriesOf(passed)) {
    const Entry* declaration = FindDeclared(declared, name.text());
    if (declaration == nullptr) {
      diagnostics.Add(name.Fault(UndeclaredMessage(what, name.text(), declared)));
    } else if (!value.expression) {
      try {
        AsDeclared(*declaration, value.scalar);
      } catch (const Error& error) {
        diagnostics.Add(value.Fault(error.what()));
      }
    }
  }
  for (const auto& [name, declaration] : EntriesOf(declared)) {
    if (!MustBeGiven(declaration) || FindDeclared(passed, name.text()) != nullptr) continue;
    diagnostics.Add(caller.uses->node->Fault(fmt::format("the workflow needs the {} '{}'", what, name.text())));
  }
}

}  // namespace

expr::Value BindInputs(const Node* trigger, const expr::Object& given, const expr::Context& for_defaults, bool insist) {
  const Node* declared = Find(trigger, "inputs");
  for (const auto& [name, value] : given) {
    if (FindDeclared(declared, name) == nullptr)
      throw Error(Error::kInvalid, "{}", UndeclaredMessage("input", name, declared));
  }
  expr::Object inputs;
  for (const Entry& input : EntriesOf(declared)) {
    const expr::Value* value = given.Find(input.key.text());
    const Node* fallback = input.value.Find("default");
    if (value != nullptr) {
      CheckOption(input, value->ToString());
    } else if (const Node* options = input.value.Find("options"); fallback == nullptr && options != nullptr) {
      fallback = options->items.empty() ? nullptr : options->items.data();
    } else if (insist && MustBeGiven(input.value)) {
      throw Error(Error::kInvalid, "the workflow needs the input '{}'", input.key.text());
    }
    inputs.Set(input.key.text(), AsDeclared(input, value != nullptr ? *value : Evaluate(fallback, for_defaults)));
  }
  return inputs;
}

void CheckCall(const Job& caller, const Workflow& called, Diagnostics& diagnostics) {
  if (std::ranges::find(called.events, "workflow_call") == called.events.end()) {
    return diagnostics.Add(caller.uses->node->Fault(
        fmt::format("{} cannot be called: its 'on' lacks 'workflow_call'", called.source().name)));
  }
  CheckPassed("input", caller, caller.with, Find(called.call, "inputs"), diagnostics);
  if (TextOf(caller.secrets) == "inherit") return;
  CheckPassed("secret", caller, caller.secrets, Find(called.call, "secrets"), diagnostics);
}

}  // namespace weft::workflow
