#include "weft/model/identity.h"

#include <algorithm>

namespace weft::model {

// Axes are sorted, so that moving one in the file keeps a leg's history.
std::string IdentityOf(const std::string& above, const std::string& job, const Json& matrix) {
  std::vector<std::string> values;
  for (const auto& axis : matrix.items()) values.push_back(axis.key() + "=" + DumpJson(axis.value()));
  std::ranges::sort(values);
  return fmt::format("{}/{}{}", above, job, values.empty() ? "" : fmt::format("[{}]", fmt::join(values, ",")));
}

std::pair<std::string, std::vector<size_t>> TakeApart(std::string_view identity) {
  std::string family;
  std::vector<size_t> values;
  size_t start = 0;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < identity.size(); ++i) {
    const char c = identity[i];
    if (quoted) {
      quoted = c != '"';
      i += c == '\\' ? 1 : 0;
      continue;
    }
    if (depth == 1 && (c == ',' || c == ']'))
      values.push_back(std::hash<std::string_view>()(identity.substr(start, i - start)));
    if (depth == 0 || (depth == 1 && c == ',')) start = i + 1;
    if (depth == 0 && c == '#') i = std::min(identity.find('/', i), identity.size()) - 1;
    if (depth == 0 && c != '[' && c != '#') family += c;
    quoted = depth > 0 && c == '"';
    depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
  }
  std::ranges::sort(values);
  return {family, values};
}

}  // namespace weft::model
