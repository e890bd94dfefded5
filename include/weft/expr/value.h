#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "weft/base/json.h"

namespace weft::expr {

class Value;
class Object;
using Array = std::vector<Value>;

/// What an expression works on. Immutable; copies share their arrays and objects, on any thread.
class Value {
 public:
  enum Kind { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Value() = default;
  Value(std::same_as<bool> auto boolean) : data_(boolean) {}
  Value(double number) : data_(number) {}
  Value(int number) : data_(static_cast<double>(number)) {}
  Value(std::string text) : data_(std::move(text)) {}
  Value(std::string_view text) : data_(std::string(text)) {}
  Value(const char* text) : data_(std::string(text)) {}
  Value(Array items);
  Value(Object members);

  Kind kind() const { return static_cast<Kind>(data_.index()); }
  bool is_null() const { return kind() == kNull; }
  bool is_scalar() const { return kind() < kArray; }

  /// Empty unless the value is of that kind.
  const std::string& text() const;
  const Array& items() const;
  const Object& members() const;

  /// A member of an object; null if there is none.
  const Value& operator[](std::string_view key) const;

  /// GitHub's coercions.
  bool Truthy() const;
  double ToNumber() const;
  std::string ToString() const;

 private:
  std::variant<std::monostate, bool, double, std::string, std::shared_ptr<const Array>, std::shared_ptr<const Object>>
      data_;
};

/// Members in the order they were first set. Keys ignore case, except in the `env` context.
class Object {
 public:
  using Member = std::pair<std::string, Value>;

  Object() = default;
  Object(std::initializer_list<Member> members);
  static Object CaseSensitive();

  const Value* Find(std::string_view key) const;
  void Set(std::string_view key, Value value);
  void Merge(const Object& other);

  size_t size() const { return members_.size(); }
  bool empty() const { return members_.empty(); }
  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }

 private:
  std::optional<size_t> Position(std::string_view key) const;
  std::string IndexKey(std::string_view key) const;

  std::vector<Member> members_;
  std::unordered_map<std::string, size_t> index_;  // only for objects too large to search
  bool case_sensitive_ = false;
};

/// "a string", "a list": for messages.
std::string_view Describe(Value::Kind kind);

/// `==` and `<`: scalars of different kinds compare as numbers, and strings ignore case.
bool LooselyEqual(const Value& left, const Value& right);
bool LooselyLess(const Value& left, const Value& right);

/// Decimal, 0x and 0o numbers and Infinity, with any space around them. NaN otherwise.
double ParseNumber(std::string_view text);

/// What fromJSON does. Throws kInvalid.
Value ParseJsonValue(std::string_view text);

Value FromJson(const Json& json);
Json ToJson(const Value& value);

/// For weft::AppendJson.
void AppendJson(std::string& text, const Value& value);

}  // namespace weft::expr

template <>
struct nlohmann::adl_serializer<weft::expr::Value> {
  static void to_json(weft::Json& json, const weft::expr::Value& value) { json = weft::expr::ToJson(value); }
  static void from_json(const weft::Json& json, weft::expr::Value& value) { value = weft::expr::FromJson(json); }
};
