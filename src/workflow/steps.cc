#include "workflow/steps.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "weft/base/text.h"

namespace weft::workflow {
namespace {

constexpr size_t kLongestId = 99;

class StepReader {
 public:
  explicit StepReader(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  std::vector<Step> ReadList(const Node& list, bool in_parallel) {
    std::vector<Step> steps;
    steps.reserve(list.items.size());
    for (const Node& item : list.items) steps.push_back(Read(item, in_parallel));
    return steps;
  }

 private:
  Step Read(const Node& node, bool in_parallel) {
    const Node* background = node.Find("background");
    Step step{.node = &node,
              .id = TextOf(node.Find("id")),
              .name = node.Find("name"),
              .condition = node.Find("if"),
              .env = node.Find("env"),
              .timeout = node.Find("timeout-minutes"),
              .continue_on_error = node.Find("continue-on-error"),
              .background = in_parallel || TextOf(background) == "true",
              .run = node.Find("run"),
              .shell = node.Find("shell"),
              .working_directory = node.Find("working-directory"),
              .with = node.Find("with")};
    if (in_parallel && background != nullptr) {
      diagnostics_.Add(background->Fault("the steps of 'parallel' run in the background already; remove this key"));
    }
    if (step.run == nullptr) ReadOtherKind(node, step);
    if (!step.id.empty()) ClaimId(*node.Find("id"), step.background);
    return step;
  }

  void ReadOtherKind(const Node& node, Step& step) {
    if (const Node* uses = node.Find("uses")) {
      step.kind = Step::kUses;
      step.uses = ReadUses(*uses, diagnostics_);
    } else if (const Node* parallel = node.Find("parallel")) {
      step.kind = Step::kParallel;
      step.parallel = ReadList(*parallel, true);
    } else if (const Node* all = node.Find("wait-all")) {
      step.kind = Step::kWaitAll;
      if (all->text() == "false") diagnostics_.Add(all->Fault("'wait-all' must be true or empty"));
    } else if (const Node* wait = node.Find("wait")) {
      step.kind = Step::kWait;
      step.targets = ReadTargets(*wait);
    } else if (const Node* cancel = node.Find("cancel")) {
      step.kind = Step::kCancel;
      step.targets = ReadTargets(*cancel);
    }
  }

  std::vector<std::string> ReadTargets(const Node& node) {
    std::vector<std::string> targets;
    for (const Node* target : node.AsList()) {
      targets.push_back(target->text());
      if (target->faulty || ids_.contains(ToLower(target->text()))) continue;
      diagnostics_.Add(target->Fault(fmt::format("no earlier step has the id '{}'{}", target->text(),
                                                 DidYouMean(target->text(), background_ids_))));
    }
    return targets;
  }

  void ClaimId(const Node& id, bool background) {
    CheckId(id, diagnostics_);
    if (background) background_ids_.push_back(id.text());
    const auto [earlier, added] = ids_.emplace(ToLower(id.text()), &id);
    if (added) return;
    diagnostics_.Add(id.Fault(
        fmt::format("the step on line {} has the id '{}' already", earlier->second->Fault("").line, id.text())));
  }

  Diagnostics& diagnostics_;
  std::map<std::string, const Node*> ids_;
  std::vector<std::string> background_ids_;
};

}  // namespace

std::vector<Step> ReadSteps(const Node* list, Diagnostics& diagnostics) {
  return list != nullptr ? StepReader(diagnostics).ReadList(*list, false) : std::vector<Step>();
}

Uses ReadUses(const Node& node, Diagnostics& diagnostics) {
  const std::string text = node.text();
  constexpr std::string_view kDocker = "docker://";
  if (text.starts_with("./") || node.faulty) return {.path = text, .node = &node};
  if (text.starts_with("$/")) return {.kind = Uses::kSibling, .path = text.substr(2), .node = &node};
  if (text.starts_with(kDocker) && text != kDocker) {
    return {.kind = Uses::kImage, .path = text.substr(kDocker.size()), .node = &node};
  }
  const size_t at = text.find('@');
  const std::vector<std::string> parts = SplitList(text.substr(0, at), "/");
  const bool named =
      parts.size() >= 2 && text.find("://") == std::string::npos && std::ranges::find(parts, "..") == parts.end();
  if (named && at < text.size() - 1 && text.rfind('@') == at) {
    return {.kind = Uses::kRemote,
            .repository = parts[0] + "/" + parts[1],
            .path = fmt::format("{}", fmt::join(parts.begin() + 2, parts.end(), "/")),
            .ref = text.substr(at + 1),
            .node = &node};
  }
  std::string advice = "write OWNER/NAME@REF, ./PATH or docker://IMAGE";
  if (named && at == std::string::npos) {
    advice =
        text[0] == '.' ? fmt::format("did you mean './{}'?", text) : fmt::format("add a version, as in '{}@v1'", text);
  }
  diagnostics.Add(node.Fault(fmt::format("'uses' cannot name '{}'; {}", text, advice)));
  return {.node = &node};
}

void CheckId(const Node& id, Diagnostics& diagnostics) {
  const std::string text = id.text();
  if (id.faulty) return;
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  std::string rule;
  if (text.size() > kLongestId) rule = fmt::format("has at most {} characters", kLongestId);
  if (text.starts_with("__")) rule = "does not start with two underscores";
  if (text.find_first_of("-0123456789") == 0) rule = "starts with a letter or '_'";
  if (!std::ranges::all_of(text, allowed)) rule = "holds only letters, digits, '-' and '_'";
  if (!rule.empty()) diagnostics.Add(id.Fault(fmt::format("'{:.120}' is no id: an id {}", text, rule)));
}

}  // namespace weft::workflow
