#include "weft/expr/value.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "weft/base/text.h"
#include "weft/base/unicode.h"

namespace weft::expr {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr size_t kLargestUnindexed = 48;

std::string FormatNumber(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  return number == 0 ? "0" : fmt::format("{:.15G}", number);
}

double ParseInBase(std::string_view digits, int base) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  return error == std::errc() && end == digits.end() ? static_cast<double>(number) : kNaN;
}

}  // namespace

Value::Value(Array items) : data_(std::make_shared<const Array>(std::move(items))) {}
Value::Value(Object members) : data_(std::make_shared<const Object>(std::move(members))) {}

const std::string& Value::text() const {
  static const std::string kEmpty;
  return kind() == kString ? std::get<kString>(data_) : kEmpty;
}

const Array& Value::items() const {
  static const Array kEmpty;
  return kind() == kArray ? *std::get<kArray>(data_) : kEmpty;
}

const Object& Value::members() const {
  static const Object kEmpty;
  return kind() == kObject ? *std::get<kObject>(data_) : kEmpty;
}

const Value& Value::operator[](std::string_view key) const {
  static const Value kAbsent;
  const Value* found = members().Find(key);
  return found != nullptr ? *found : kAbsent;
}

bool Value::Truthy() const {
  if (kind() == kString) return !text().empty();
  if (!is_scalar()) return true;
  const double number = ToNumber();
  return number != 0 && !std::isnan(number);
}

double Value::ToNumber() const {
  switch (kind()) {
    case kNull:
      return 0;
    case kBoolean:
      return std::get<kBoolean>(data_) ? 1 : 0;
    case kNumber:
      return std::get<kNumber>(data_);
    case kString:
      return ParseNumber(text());
    default:
      return kNaN;
  }
}

std::string Value::ToString() const {
  switch (kind()) {
    case kNull:
      return "";
    case kBoolean:
      return Truthy() ? "true" : "false";
    case kNumber:
      return FormatNumber(ToNumber());
    case kString:
      return text();
    case kArray:
      return "Array";
    default:
      return "Object";
  }
}

Object::Object(std::initializer_list<Member> members) {
  members_.reserve(members.size());
  for (const auto& [key, value] : members) Set(key, value);
}

Object Object::CaseSensitive() {
  Object object;
  object.case_sensitive_ = true;
  return object;
}

std::string Object::IndexKey(std::string_view key) const { return case_sensitive_ ? std::string(key) : ToLower(key); }

std::optional<size_t> Object::Position(std::string_view key) const {
  if (!index_.empty()) {
    const auto found = index_.find(IndexKey(key));
    return found == index_.end() ? std::nullopt : std::optional(found->second);
  }
  for (size_t i = 0; i < members_.size(); ++i) {
    const std::string& name = members_[i].first;
    if (name.size() == key.size() && (case_sensitive_ ? name == key : EqualsIgnoreCase(name, key))) return i;
  }
  return std::nullopt;
}

const Value* Object::Find(std::string_view key) const {
  const auto position = Position(key);
  return position ? &members_[*position].second : nullptr;
}

void Object::Set(std::string_view key, Value value) {
  if (const auto position = Position(key)) {
    members_[*position].second = std::move(value);
    return;
  }
  members_.emplace_back(key, std::move(value));
  if (members_.size() <= kLargestUnindexed) return;
  for (size_t i = index_.size(); i < members_.size(); ++i) index_.emplace(IndexKey(members_[i].first), i);
}

void Object::Merge(const Object& other) {
  for (const auto& [key, value] : other) Set(key, value);
}

std::string_view Describe(Value::Kind kind) {
  constexpr std::array kNames = {"nothing", "true or false", "a number", "a string", "a list", "a mapping"};
  return kNames.at(kind);
}

bool LooselyEqual(const Value& left, const Value& right) {
  if (left.kind() != right.kind()) return left.ToNumber() == right.ToNumber();
  switch (left.kind()) {
    case Value::kString:
      return left.text() == right.text() || FoldCase(left.text()) == FoldCase(right.text());
    case Value::kArray:
      return &left.items() == &right.items();
    case Value::kObject:
      return &left.members() == &right.members();
    default:
      return left.ToNumber() == right.ToNumber();
  }
}

bool LooselyLess(const Value& left, const Value& right) {
  if (left.kind() == Value::kString && right.kind() == Value::kString) {
    return FoldCase(left.text()) < FoldCase(right.text());
  }
  return left.ToNumber() < right.ToNumber();
}

double ParseNumber(std::string_view text) {
  text = Trim(text);
  if (text.empty()) return 0;
  if (text.starts_with("0x")) return ParseInBase(text.substr(2), 16);
  if (text.starts_with("0o")) return ParseInBase(text.substr(2), 8);
  const bool infinite = text == "Infinity" || text == "+Infinity" || text == "-Infinity";
  if (!infinite && text.find_first_not_of("0123456789+-.eE") != std::string_view::npos) return kNaN;
  const std::string terminated(text);
  char* end = nullptr;
  const double number = std::strtod(terminated.c_str(), &end);
  return *end == '\0' ? number : kNaN;
}

}  // namespace weft::expr
