#include "weft/engine/variables.h"

#include <algorithm>
#include <cctype>

#include "weft/base/text.h"

namespace weft::engine {

void CheckVariableName(const std::string& name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (!name.empty() && name.find_first_of("0123456789") != 0 && std::ranges::all_of(name, allowed)) return;
  // The name is not repeated: someone may have typed NAME=VALUE.
  throw Error(Error::kInvalid, "a name holds only letters, digits and '_', and does not start with a digit");
}

void Variables::Set(store::Variable variable) {
  CheckVariableName(variable.name);
  if (variable.value.size() > kMaxVariableBytes) {
    throw Error(Error::kTooLarge, "the value is larger than the limit of {}", FormatBytes(kMaxVariableBytes));
  }
  if (variable.value.find('\0') != std::string::npos)
    throw Error(Error::kInvalid, "the value is not text: pipe it through base64 first");
  variable.name = ToUpper(variable.name);
  variable.updated_at = Now();
  if (variable.secret) variable.value = keys_.Seal(variable.value);
  store_.Commit([&](store::Writer& writer) { writer.PutVariable(variable); });
}

void Variables::Remove(const store::Variable& variable) {
  store_.Commit([&](store::Writer& writer) {
    if (writer.RemoveVariable(variable)) return;
    throw Error(Error::kNotFound, "{} has no {} '{}'{}", variable.repo, variable.secret ? "secret" : "variable",
                variable.name, variable.environment.empty() ? "" : " in the environment " + variable.environment);
  });
}

VariableSet Variables::Load(const std::string& repo, const std::string& environment) const {
  VariableSet set = environment.empty() ? everywhere_ : VariableSet();
  if (repo.empty()) return set;
  for (const store::Variable& stored : store_.Read().Variables(repo)) {
    if (!EqualsIgnoreCase(stored.environment, environment)) continue;
    (stored.secret ? set.secrets : set.vars)
        .Set(stored.name, stored.secret ? keys_.Unseal(stored.value) : stored.value);
  }
  return set;
}

}  // namespace weft::engine
