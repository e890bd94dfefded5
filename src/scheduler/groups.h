#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "scheduler/state.h"

namespace weft::scheduler {

// Concurrency groups: each has one holder, and a line behind it.
class Groups {
 public:
  using Member = std::variant<Leg*, Scope*>;

  // As on GitHub, for `queue: max`.
  static constexpr size_t kLongestLine = 100;

  // Puts a member at the end of its group's line, and returns those before it, the holder first.
  std::vector<Member> Join(Member member);

  // Returns the new holder, if this changes who that is.
  std::optional<Member> Leave(Member member);

  std::optional<Member> Holder(Member member) const;

  // Each member that waits, with the holder that it waits for.
  std::vector<std::pair<Member, Member>> Waits() const;

  // Null for a member without `concurrency`, which the functions above do not take.
  static const matrix::Concurrency* RuleOf(Member member);
  static RunState& RunOf(Member member);

 private:
  using Key = std::pair<std::string, std::string>;
  static Key KeyOf(Member member);

  std::map<Key, std::vector<Member>> lines_;
};

}  // namespace weft::scheduler
