#include "matrix/rules.h"

#include <algorithm>

#include "weft/base/limits.h"
#include "weft/base/text.h"

namespace weft::matrix {
namespace {

using workflow::Node;

// These go as deep as the file does: an expression stands for all that it gave.
const Node& Below(const Node& node, std::string_view key) {
  const Node* found = node.Find(key);
  return found != nullptr ? *found : node;
}

const Node& Below(const Node& node, size_t index) { return index < node.items.size() ? node.items[index] : node; }

}  // namespace

const Node* MatrixSource(const workflow::Job& job) {
  if (const Node* matrix = Find(job.strategy, "matrix")) return matrix;
  const auto computed = [](const workflow::Entry& entry) { return entry.key.text().starts_with("${{"); };
  const bool whole =
      job.strategy != nullptr && (job.strategy->expression || std::ranges::any_of(job.strategy->entries, computed));
  return whole ? job.strategy : nullptr;
}

size_t CheckMatrix(const expr::Value& matrix, const Node& node, workflow::Diagnostics& diagnostics) {
  std::vector<std::string> axes;
  double product = 1;
  for (const auto& [key, values] : matrix.members()) {
    if (!IsAxis(key)) continue;
    axes.push_back(key);
    product *= static_cast<double>(values.items().size());
    if (values.items().empty())
      diagnostics.Add(Below(node, key).Fault(fmt::format("the axis '{}' has no values", key)));
  }
  for (const std::string_view list : {"include", "exclude"}) {
    const expr::Array& entries = matrix[list].items();
    for (size_t i = 0; i < entries.size(); ++i) {
      const Node& place = Below(Below(node, list), i);
      if (entries[i].members().empty()) diagnostics.Add(place.Fault(fmt::format("this '{}' entry is empty", list)));
      for (const auto& [key, value] : entries[i].members()) {
        if (list == "include" || (IsAxis(key) && matrix.members().Find(key) != nullptr)) continue;
        diagnostics.Add(Below(place, key)
                            .Fault(fmt::format("'exclude' names '{}', which is no axis of this matrix{}", key,
                                               DidYouMean(key, axes))));
      }
    }
  }
  const size_t included = matrix["include"].items().size();
  if (axes.empty() && included == 0) diagnostics.Add(node.Fault("a matrix needs an axis or an 'include' entry"));
  const double legs = axes.empty() ? static_cast<double>(included) : product;
  const size_t most = CurrentLimits().legs;
  if (legs <= static_cast<double>(most)) return static_cast<size_t>(legs);
  diagnostics.Add(
      node.Fault(fmt::format("this matrix has {:.15g} legs, past the limit of {} ('max_legs')", legs, most)));
  return 0;
}

}  // namespace weft::matrix
