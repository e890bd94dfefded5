#pragma once

#include <string>

#include "weft/engine/keys.h"
#include "weft/expr/value.h"
#include "weft/store/store.h"

namespace weft::engine {

constexpr size_t kMaxVariableBytes = 64 << 10;

/// The `secrets` and `vars` contexts.
struct VariableSet {
  expr::Object secrets;
  expr::Object vars;
};

/// Secrets and variables of repositories and their environments. Thread-safe.
class Variables {
 public:
  /// `everywhere` holds for every run, as the flags of `weft run` do.
  Variables(store::Store& store, const Keys& keys, VariableSet everywhere)
      : store_(store), keys_(keys), everywhere_(std::move(everywhere)) {}

  /// Takes the value in the clear.
  void Set(store::Variable variable);
  void Remove(const store::Variable& variable);

  /// With an environment, just that environment's own.
  VariableSet Load(const std::string& repo, const std::string& environment) const;

 private:
  store::Store& store_;
  const Keys& keys_;
  const VariableSet everywhere_;
};

/// Throws unless an expression could name it.
void CheckVariableName(const std::string& name);

}  // namespace weft::engine
