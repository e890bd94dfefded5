#include "git/sparse.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "weft/base/files.h"
#include "weft/base/text.h"

namespace weft::git {
namespace {

std::vector<std::string> PartsOfPath(const Path& path) {
  std::vector<std::string> parts;
  for (const Path& part : path.relative_path()) {
    if (!part.empty() && part != ".") parts.push_back(part);
  }
  return parts;
}

/// "**" stands for any number of names, so only the latest one ever needs another try.
bool MatchesParts(const std::vector<std::string>& pattern, const std::vector<std::string>& names) {
  size_t at = 0;
  size_t after_stars = 0;
  size_t retry_from = 0;
  for (size_t name = 0; name < names.size();) {
    if (at < pattern.size() && pattern[at] == "**") {
      after_stars = ++at;
      retry_from = name;
    } else if (at < pattern.size() && fnmatch(pattern[at].c_str(), names[name].c_str(), 0) == 0) {
      ++at;
      ++name;
    } else if (after_stars > 0) {
      at = after_stars;
      name = ++retry_from;
    } else {
      return false;
    }
  }
  return at == pattern.size();
}

std::string EscapeGlob(std::string name) {
  for (const char* special : {"\\", "*", "?", "["}) name = ReplaceAll(name, special, std::string("\\") + special);
  return name;
}

}  // namespace

SparseRules::SparseRules(const std::vector<std::string>& items, bool cone) {
  if (cone && !items.empty()) {
    AddCones(items);
  } else {
    for (const std::string& pattern : items) Add(pattern);
  }
}

bool SparseRules::Includes(const std::string& path, bool is_folder, bool inherited) const {
  if (empty()) return true;
  const std::vector<std::string> names = PartsOfPath(path);
  const auto last = std::find_if(rules_.rbegin(), rules_.rend(), [&](const Rule& rule) {
    return (is_folder || !rule.folders_only) && MatchesParts(rule.parts, names);
  });
  return last == rules_.rend() ? inherited : !last->negated;
}

void SparseRules::Add(std::string pattern) {
  text_ += pattern + "\n";
  if (pattern.empty() || pattern.starts_with('#')) return;
  Rule rule{.negated = pattern.starts_with('!'), .folders_only = pattern.ends_with('/')};
  if (rule.negated) pattern.erase(0, 1);
  if (rule.folders_only) pattern.pop_back();
  rule.parts = PartsOfPath(pattern.find('/') == std::string::npos ? "**/" + pattern : pattern);
  rules_.push_back(std::move(rule));
}

/// A cone is a folder with all below it, and the files that lie directly in the folders above it.
void SparseRules::AddCones(const std::vector<std::string>& folders) {
  std::set<std::string> whole;
  std::set<std::string> above = {"/"};
  for (const std::string& folder : folders) {
    std::string path = "/";
    for (const std::string& name : PartsOfPath(folder)) {
      above.insert(path);
      path += EscapeGlob(name) + "/";
    }
    if (path != "/") whole.insert(path);
  }
  const auto within_a_cone = [&](const std::string& path) {
    return std::ranges::any_of(whole, [&](const std::string& cone) { return path != cone && path.starts_with(cone); });
  };
  for (const std::string& path : above) {
    if (whole.contains(path) || within_a_cone(path)) continue;
    Add(path == "/" ? "/*" : path);
    Add("!" + path + "*/");
  }
  for (const std::string& path : whole) {
    if (!within_a_cone(path)) Add(path);
  }
}

}  // namespace weft::git
