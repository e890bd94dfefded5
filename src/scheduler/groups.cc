#include "scheduler/groups.h"

#include "weft/base/overloaded.h"
#include "weft/base/unicode.h"

namespace weft::scheduler {

const matrix::Concurrency* Groups::RuleOf(Member member) {
  const auto& rule = std::holds_alternative<Leg*>(member) ? std::get<Leg*>(member)->plan->concurrency
                                                          : std::get<Scope*>(member)->instance.concurrency;
  return rule ? &*rule : nullptr;
}

RunState& Groups::RunOf(Member member) {
  return *std::visit(
      Overloaded{[](Leg* leg) { return leg->node->scope->run; }, [](Scope* scope) { return scope->run; }}, member);
}

Groups::Key Groups::KeyOf(Member member) { return {RunOf(member).spec.group_space, FoldCase(RuleOf(member)->group)}; }

std::vector<Groups::Member> Groups::Join(Member member) {
  std::vector<Member>& line = lines_[KeyOf(member)];
  std::vector<Member> before = line;
  line.push_back(member);
  return before;
}

std::optional<Groups::Member> Groups::Leave(Member member) {
  const auto found = lines_.find(KeyOf(member));
  if (found == lines_.end()) return std::nullopt;
  std::vector<Member>& line = found->second;
  const bool held = line.front() == member;
  std::erase(line, member);
  if (!line.empty()) return held ? std::optional(line.front()) : std::nullopt;
  lines_.erase(found);
  return std::nullopt;
}

std::vector<std::pair<Groups::Member, Groups::Member>> Groups::Waits() const {
  std::vector<std::pair<Member, Member>> waits;
  for (const auto& [key, line] : lines_) {
    for (size_t i = 1; i < line.size(); ++i) waits.emplace_back(line[i], line[0]);
  }
  return waits;
}

std::optional<Groups::Member> Groups::Holder(Member member) const {
  const auto found = lines_.find(KeyOf(member));
  return found != lines_.end() ? std::optional(found->second.front()) : std::nullopt;
}

}  // namespace weft::scheduler
