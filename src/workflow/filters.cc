// `types`, and the filters on branches, tags and paths.
#include <algorithm>
#include <deque>

#include <re2/re2.h>

#include "weft/base/text.h"
#include "weft/workflow/events.h"

namespace weft::workflow {
namespace {

// Unlike in a shell's globs, `?` and `+` apply to the character before them.
std::string FilterAsRegex(std::string_view glob) {
  std::string regex = "(?s)";
  bool repeatable = false;
  for (size_t i = 0; i < glob.size(); ++i) {
    const std::string_view rest = glob.substr(i);
    const bool follows_character = std::exchange(repeatable, false);
    if (rest.starts_with("**")) {
      regex += rest.starts_with("**/") ? "(?:.*/)?" : ".*";
      i += rest.starts_with("**/") ? 2 : 1;
    } else if (rest[0] == '*') {
      regex += "[^/]*";
    } else if ((rest[0] == '?' || rest[0] == '+') && follows_character) {
      regex += rest[0];
    } else if (const size_t end = rest[0] == '[' ? rest.find(']') : std::string_view::npos;
               end != std::string_view::npos) {
      regex += rest.substr(0, end + 1);
      i += end;
      repeatable = true;
    } else {
      i += rest[0] == '\\' && rest.size() > 1 ? 1 : 0;
      regex += RE2::QuoteMeta(glob.substr(i, 1));
      repeatable = true;
    }
  }
  return regex;
}

// The last pattern that matches decides.
class Filter {
 public:
  explicit Filter(const Node& patterns) {
    for (const Node* node : patterns.AsList()) {
      const std::string text = node->text();
      const bool excludes = text.starts_with('!');
      if (!regexes_.emplace_back(FilterAsRegex(text.substr(excludes ? 1 : 0)), RE2::Quiet).ok())
        node->Fail(fmt::format("this pattern is malformed: {}", regexes_.back().error()));
      excludes_.push_back(excludes);
    }
  }

  bool Matches(const std::string& text) const {
    for (size_t i = regexes_.size(); i-- > 0;) {
      if (RE2::FullMatch(text, regexes_[i])) return !excludes_[i];
    }
    return false;
  }

 private:
  std::deque<RE2> regexes_;
  std::vector<bool> excludes_;
};

bool HasFilter(const Node* event, const std::string& key) {
  return Find(event, key) != nullptr || Find(event, key + "-ignore") != nullptr;
}

bool AnyPasses(const Node* event, const std::string& key, const std::vector<std::string>& texts) {
  std::optional<Filter> wanted, ignored;
  if (const Node* patterns = Find(event, key)) wanted.emplace(*patterns);
  if (const Node* patterns = Find(event, key + "-ignore")) ignored.emplace(*patterns);
  return std::ranges::any_of(texts, [&](const std::string& text) {
    return (!wanted || wanted->Matches(text)) && (!ignored || !ignored->Matches(text));
  });
}

// A name such as "C++ [fast]" stands for itself too.
bool FollowsWorkflow(const Node* event, const std::string& name) {
  const Node* names = Find(event, "workflows");
  return names == nullptr ||
         std::ranges::any_of(names->AsList(), [&](const Node* one) { return one->text() == name; }) ||
         Filter(*names).Matches(name);
}

bool HasType(const Node* event, const Occurrence& occurrence) {
  if (const Node* types = Find(event, "types"))
    return std::ranges::any_of(types->AsList(), [&](const Node* type) { return type->text() == occurrence.action; });
  if (occurrence.event != "pull_request" && occurrence.event != "pull_request_target") return true;
  return occurrence.action == "opened" || occurrence.action == "synchronize" || occurrence.action == "reopened";
}

}  // namespace

bool IsTriggeredBy(const Workflow& workflow, const Occurrence& occurrence) {
  if (std::ranges::find(workflow.events, occurrence.event) == workflow.events.end()) return false;
  const Node* event = Find(workflow.document->root.Find("on"), occurrence.event);
  if (!HasType(event, occurrence) || !FollowsWorkflow(event, occurrence.workflow)) return false;
  const bool is_tag = occurrence.ref.starts_with("refs/tags/");
  const std::string own = is_tag ? "tags" : "branches";
  if (!HasFilter(event, own) && HasFilter(event, is_tag ? "branches" : "tags")) return false;
  if (!AnyPasses(event, own, {occurrence.ref.substr(occurrence.ref.find('/', 5) + 1)})) return false;
  if (is_tag || !HasFilter(event, "paths") || !occurrence.changed_paths) return true;
  const auto changed = occurrence.changed_paths();
  return !changed || AnyPasses(event, "paths", *changed);
}

}  // namespace weft::workflow
