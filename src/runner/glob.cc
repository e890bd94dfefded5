#include "runner/glob.h"

#include <fnmatch.h>

#include <algorithm>

#include <fmt/format.h>

#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::runner {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> PartsOf(const Path& path) {
  std::vector<std::string> parts;
  for (const Path& part : path.lexically_normal().relative_path()) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

std::string EscapeWildcards(const std::string& text) {
  std::string escaped;
  for (const char c : text)
    escaped.append(std::string_view("*?[\\").find(c) != std::string_view::npos ? "\\" : "") += c;
  return escaped;
}

// The part as plain text, or nothing if it has a wildcard.
std::optional<std::string> AsLiteral(const std::string& part) {
  std::string literal;
  for (size_t i = 0; i < part.size(); ++i) {
    if (part[i] == '*' || part[i] == '?' || (part[i] == '[' && part.find(']', i) != std::string::npos))
      return std::nullopt;
    literal += part[part[i] == '\\' && i + 1 < part.size() ? ++i : i];
  }
  return literal;
}

}  // namespace

Glob::Glob(std::string_view patterns, const Path& base, const Path& home) {
  std::vector<Path> starts;
  for (const std::string& line : SplitList(patterns, "\r\n")) {
    const size_t marks = line.find_first_not_of("! ");
    if (line.starts_with('#') || marks == std::string::npos) continue;
    const std::string text = line.substr(marks);
    const bool at_home = text == "~" || text.starts_with("~/");
    const Path whole = at_home ? Path(EscapeWildcards(home) + text.substr(1)) : EscapeWildcards(base) / Path(text);
    const Pattern& pattern =
        patterns_.emplace_back(Pattern{std::count(line.data(), &line[marks], '!') % 2 == 1, PartsOf(whole)});
    if (pattern.excludes) continue;
    Path& start = starts.emplace_back("/");
    for (const std::string& part : pattern.parts) {
      const auto literal = AsLiteral(part);
      if (!literal) break;
      start /= *literal;
    }
  }
  for (const Path& start : starts) {
    const auto holds = [&](const Path& other) { return other != start && IsWithin(start, other); };
    if (std::ranges::none_of(starts, holds) && std::ranges::find(roots_, start) == roots_.end())
      roots_.push_back(start);
  }
}

Glob::Fit Glob::Compare(const Pattern& pattern, size_t part, const std::vector<std::string>& path, size_t level) {
  for (; part < pattern.parts.size(); ++part, ++level) {
    if (pattern.parts[part] == "**") {
      for (size_t skipped = level; skipped <= path.size(); ++skipped) {
        if (Compare(pattern, part + 1, path, skipped) == kWhole) return kWhole;
      }
      return kBelow;
    }
    if (level == path.size()) return kBelow;
    if (fnmatch(pattern.parts[part].c_str(), path[level].c_str(), 0) != 0) return kNone;
  }
  return kWhole;
}

// The last pattern that matches decides.
Glob::Fit Glob::Judge(const std::vector<std::string>& path) const {
  Fit verdict = kNone;
  for (const Pattern& pattern : patterns_) {
    const Fit fit = Compare(pattern, 0, path, 0);
    verdict = !pattern.excludes ? std::max(verdict, fit) : fit == kWhole ? kNone : verdict;
  }
  return verdict;
}

void Glob::Walk(const Path& path, std::vector<std::string>& parts, std::vector<Path>& linked, const Options& options,
                Found& found) const {
  const Fit fit = Judge(parts);
  if (fit == kNone) return;
  std::error_code absent;
  fs::file_status status = fs::symlink_status(path, absent);
  if (absent) return;
  const size_t links_above = linked.size();
  if (fs::is_symlink(status) && !options.follow_within.empty()) {
    const Path target = fs::canonical(path, absent);
    if (absent || !IsWithin(target, options.follow_within)) {
      if (fit == kWhole) found.escaping.push_back(path);
      return;
    }
    const bool loops =
        std::ranges::find(linked, target) != linked.end() || IsWithin(fs::canonical(path.parent_path()), target);
    if (loops) return;
    linked.push_back(target);
    status = fs::status(target);
  }
  if (fit == kWhole) found.paths.push_back(path);
  if (fs::is_directory(status)) {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(path)) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    for (const std::string& name : names) {
      if (!options.hidden && name.starts_with('.')) continue;
      parts.push_back(name);
      Walk(path / name, parts, linked, options, found);
      parts.pop_back();
    }
  }
  linked.resize(links_above);
}

Glob::Found Glob::SearchRoot(const Path& root, const Options& options) const {
  Found found;
  std::vector<std::string> parts = PartsOf(root);
  std::vector<Path> linked;
  if (!options.hidden && root.filename().native().starts_with('.')) return found;
  // A link to a folder that a pattern names outright is meant.
  Walk(fs::is_directory(root) && fs::is_symlink(root) ? root / "" : root, parts, linked, options, found);
  return found;
}

Glob::Found Glob::Search(const Options& options) const {
  Found all;
  for (const Path& root : roots_) {
    const Found found = SearchRoot(root, options);
    all.paths.insert(all.paths.end(), found.paths.begin(), found.paths.end());
    all.escaping.insert(all.escaping.end(), found.escaping.begin(), found.escaping.end());
  }
  return all;
}

std::string HashFiles(const std::vector<std::string>& patterns, const Path& workspace) {
  std::string digests;
  for (const Path& path : Glob(fmt::format("{}", fmt::join(patterns, "\n")), workspace, workspace).Search({}).paths) {
    if (IsWithin(path, workspace) && fs::is_regular_file(path)) digests += Sha256OfFile(path);
  }
  return digests.empty() ? "" : Hex(Sha256(digests));
}

bool MatchesName(const std::string& pattern, const std::string& name) {
  if (pattern.starts_with('!') && !pattern.starts_with("!(")) return !MatchesName(pattern.substr(1), name);
  std::string extended;
  int depth = 0;
  for (const char c : pattern) {
    const bool closes = c == '}' && depth > 0;
    depth += c == '{' ? 1 : closes ? -1 : 0;
    extended += c == '{' ? "@(" : closes ? ")" : c == ',' && depth > 0 ? "|" : std::string(1, c);
  }
  return fnmatch(ReplaceAll(extended, "**", "*").c_str(), name.c_str(), FNM_EXTMATCH) == 0;
}

}  // namespace weft::runner
