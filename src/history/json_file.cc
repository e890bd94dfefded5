#include "history/json_file.h"

#include <algorithm>
#include <vector>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/stream_parser.hpp>

#include "weft/base/text.h"

namespace weft::history {
namespace {

constexpr size_t kLargestDocument = 256 << 20;

struct Position {
  void Pass(std::string_view text) {
    line += std::ranges::count(text, '\n');
    const size_t last = text.rfind('\n');
    column = last == std::string_view::npos ? column + text.size() : text.size() - last;
  }

  int64_t line = 1;
  size_t column = 1;
};

Error WrongType(std::string_view key, const char* wanted) { return {Error::kInvalid, "'{}' must be {}", key, wanted}; }

}  // namespace

void ForEachDocument(const std::string& name, const std::function<std::string_view()>& read,
                     const std::function<void(const boost::json::value&)>& visit) {
  Position at, start;
  const auto fault = [&](const Position& place, Error::Kind kind, const std::string& message) {
    return Error(kind, "{}:{}:{}: {}", name, place.line, place.column, message);
  };
  std::vector<unsigned char> first_block(64 << 10);
  std::optional<boost::json::monotonic_resource> memory;  // a new one for each document, as its blocks only ever grow
  boost::json::stream_parser parser({}, {.max_depth = 64});
  size_t size = 0;
  for (std::string_view piece = read(); !piece.empty(); piece = piece.empty() ? read() : piece) {
    if (size == 0) {
      // Files that were joined may each have had a byte-order mark.
      const std::string_view blank = piece.substr(0, piece.find_first_not_of(" \t\r\n\xEF\xBB\xBF"));
      at.Pass(blank);
      piece.remove_prefix(blank.size());
      if (piece.empty()) continue;
      start = at;
      parser.reset(&memory.emplace(first_block.data(), first_block.size()));
    }
    boost::system::error_code error;
    const size_t taken = parser.write_some(piece.data(), piece.size(), error);
    at.Pass(piece.substr(0, taken));
    piece.remove_prefix(taken);
    if (error) throw fault(at, Error::kInvalid, "not valid JSON: " + error.message());
    if ((size += taken) > kLargestDocument)
      throw fault(start, Error::kTooLarge, "this JSON document is past the limit of " + FormatBytes(kLargestDocument));
    if (!parser.done()) continue;
    try {
      visit(parser.release());
    } catch (const Error& refusal) {
      throw fault(start, refusal.kind(), refusal.what());
    }
    parser.reset();
    size = 0;
  }
  if (size > 0) throw fault(start, Error::kInvalid, "the file ends in the middle of the JSON that starts here");
}

const boost::json::value* MemberOf(const boost::json::value* object, std::string_view key) {
  const boost::json::value* member =
      object != nullptr && object->is_object() ? object->get_object().if_contains(key) : nullptr;
  return member != nullptr && !member->is_null() ? member : nullptr;
}

std::string TextIn(const boost::json::value* object, std::string_view key) {
  const boost::json::value* member = MemberOf(object, key);
  if (member != nullptr && !member->is_string()) throw WrongType(key, "a string");
  return member != nullptr ? std::string(member->get_string()) : "";
}

std::optional<int64_t> IntegerIn(const boost::json::value* object, std::string_view key) {
  const boost::json::value* member = MemberOf(object, key);
  if (member == nullptr) return std::nullopt;
  boost::system::error_code error;
  const auto number = member->to_number<int64_t>(error);
  if (error) throw WrongType(key, "a whole number");
  return number;
}

const boost::json::array& ListIn(const boost::json::value* object, std::string_view key) {
  static const boost::json::array kNone;
  const boost::json::value* member = MemberOf(object, key);
  if (member != nullptr && !member->is_array()) throw WrongType(key, "a list");
  return member != nullptr ? member->get_array() : kNone;
}

}  // namespace weft::history
