#pragma once

#include <string>
#include <vector>

#include "weft/base/json.h"

/// What names a leg on every commit: "ci.yml/a[x=1,y=2]/b#2" is the second leg without values of `b`, in the workflow
/// that a leg of `a` calls. A value is JSON.
namespace weft::model {

/// `above` is the workflow's file name, or the caller's identity. A duplicate leg's ordinal is the caller's to add.
std::string IdentityOf(const std::string& above, const std::string& job, const Json& matrix);

/// Its family, "ci.yml/a/b", and the sorted hashes of its values.
std::pair<std::string, std::vector<size_t>> TakeApart(std::string_view identity);

inline std::string MatrixOf(std::string_view identity) { return TakeApart(identity).first; }

}  // namespace weft::model
