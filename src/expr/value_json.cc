#include <cmath>

#include "weft/expr/value.h"

namespace weft::expr {
namespace {

// Builds values straight from the parser's events: an ordered Json object would search its keys for each new one.
class ValueBuilder final : public Json::json_sax_t {
 public:
  bool null() override { return Add({}); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(number_integer_t value) override { return Add(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override { return Add(static_cast<double>(value)); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return Add(value); }
  bool string(string_t& value) override { return Add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(Object()); }
  bool start_array(size_t /*size*/) override { return Open(Array()); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(string_t& value) override {
    open_.back().key = std::move(value);
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    throw JsonError(error);
  }

  const Value& result() const { return result_; }

 private:
  struct Level {
    std::variant<Array, Object> content;
    std::string key;
  };

  bool Open(std::variant<Array, Object> content) {
    open_.push_back({std::move(content)});
    CheckJsonDepth(static_cast<int>(open_.size()));
    return true;
  }

  bool Close() {
    Value value = std::visit([](auto& content) { return Value(std::move(content)); }, open_.back().content);
    open_.pop_back();
    return Add(std::move(value));
  }

  bool Add(Value value) {
    if (open_.empty()) {
      result_ = std::move(value);
    } else if (auto* items = std::get_if<Array>(&open_.back().content)) {
      items->push_back(std::move(value));
    } else {
      std::get<Object>(open_.back().content).Set(open_.back().key, std::move(value));
    }
    return true;
  }

  std::vector<Level> open_;
  Value result_;
};

}  // namespace

Value ParseJsonValue(std::string_view text) {
  ValueBuilder builder;
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return builder.result();
}

Value FromJson(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) {
    Array items;
    for (const Json& item : json) items.push_back(FromJson(item));
    return items;
  }
  if (!json.is_object()) return {};
  Object members;
  for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) members.Set(key, FromJson(item));
  return members;
}

Json ToJson(const Value& value) {
  switch (value.kind()) {
    case Value::kNull:
      return nullptr;
    case Value::kBoolean:
      return value.Truthy();
    case Value::kNumber: {
      const double number = value.ToNumber();
      const bool whole = std::abs(number) < 1e15 && number == std::floor(number);
      return whole ? Json(static_cast<int64_t>(number)) : Json(number);
    }
    case Value::kString:
      return value.text();
    case Value::kArray:
      return value.items();
    default: {
      Json::object_t members;
      members.reserve(value.members().size());
      for (const auto& [key, item] : value.members()) members.emplace_back(key, ToJson(item));
      return members;
    }
  }
}

void AppendJson(std::string& text, const Value& value) {
  if (value.kind() == Value::kString) return AppendJsonString(text, value.text());
  if (value.kind() == Value::kArray) return weft::AppendJson(text, value.items());
  if (value.kind() != Value::kObject) return AppendJsonValue(text, ToJson(value));
  text += '{';
  for (const auto& [key, item] : value.members()) {
    if (text.back() != '{') text += ',';
    AppendJsonString(text, key);
    AppendJson(text += ':', item);
  }
  text += '}';
}

}  // namespace weft::expr
