#pragma once

#include <array>
#include <string>

#include "weft/base/json.h"

namespace weft::model {

/// Each of the first three may do all that those before it may.
enum class Role { kRead, kSubmit, kAdmin, kRunner, kJob };
constexpr std::array<std::string_view, 5> NamesOf(Role /*tag*/) { return {"read", "submit", "admin", "runner", "job"}; }

/// What is known of a token, which is never its value.
struct Token {
  std::string name;
  Role role = Role::kRead;
  std::string repo;  ///< Empty: it holds for all.
  Time created_at;
};
BOOST_DESCRIBE_STRUCT(Token, (), (name, role, repo, created_at))

/// Something that a token's holder did, or tried to do.
struct AuditEntry {
  int64_t id = 0;
  Time created_at;
  std::string token;  ///< Its name; empty if it was not a known one.
  std::string address;
  std::string action;
  std::string outcome;  ///< Empty if the daemon stopped before it could say.
};
BOOST_DESCRIBE_STRUCT(AuditEntry, (), (id, created_at, token, address, action, outcome))

}  // namespace weft::model
