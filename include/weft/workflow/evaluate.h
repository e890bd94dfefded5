#pragma once

#include <functional>
#include <optional>
#include <string>

#include "weft/base/time.h"
#include "weft/expr/expression.h"
#include "weft/workflow/yaml.h"

/// The values of validated nodes. Each function takes an absent node too, and throws InvalidFile with the place of
/// an expression that fails or gives the wrong kind of value.
namespace weft::workflow {

/// An expression in a list that gives a list is spliced into it, and a `${{ insert }}` key splices a mapping.
expr::Value Evaluate(const Node* node, const expr::Context& context);

inline std::string EvaluateText(const Node* node, const expr::Context& context) {
  return Evaluate(node, context).ToString();
}

/// An `if`. An absent one is success().
bool Holds(const Node* condition, const expr::Context& context);

/// A `timeout-minutes`, fractions included. Nothing if it is absent or not positive.
std::optional<Duration> EvaluateMinutes(const Node* node, const expr::Context& context);

/// Visits each read of a context in and below `node`. The reference's offset is into the visited node's value.
void ForEachReference(const Node* node, const std::function<void(const Node&, const expr::Reference&)>& visit);

/// Whether the node's value depends on no context but those named.
bool ReadsOnly(const Node* node, std::initializer_list<std::string_view> contexts);

}  // namespace weft::workflow
