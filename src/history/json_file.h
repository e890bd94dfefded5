#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "weft/base/error.h"

// Large files of other programs' JSON. Boost.JSON reads them several times as fast as the library that builds Weft's.
namespace weft::history {

// Calls `visit` with each document of a file that has several in a row, as `read` yields it a piece at a time and then
// an empty one. Its faults, and any Error of `visit`, are thrown as "NAME:LINE:COLUMN: message".
void ForEachDocument(const std::string& name, const std::function<std::string_view()>& read,
                     const std::function<void(const boost::json::value&)>& visit);

// Null if it is absent or null, or `object` is no object.
const boost::json::value* MemberOf(const boost::json::value* object, std::string_view key);

// These take what MemberOf gives for empty, and throw for a member of another type.
std::string TextIn(const boost::json::value* object, std::string_view key);
std::optional<int64_t> IntegerIn(const boost::json::value* object, std::string_view key);
const boost::json::array& ListIn(const boost::json::value* object, std::string_view key);

}  // namespace weft::history
