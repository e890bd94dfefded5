#pragma once

#include <algorithm>
#include <concepts>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <nlohmann/json.hpp>

#include "weft/base/error.h"
#include "weft/base/time.h"

namespace weft {

/// Keeps its keys in order, which a matrix's names depend on.
using Json = nlohmann::ordered_json;

/// Throws kInvalid, with the place, on text that is not JSON or is nested too deeply.
Json ParseJson(std::string_view text);

/// The parts of ParseJson, for a reader of the parser's events.
void CheckJsonDepth(int depth, int most = 128);
Error JsonError(const Json::exception& error);

/// Throws kInvalid if `json` is a number outside these bounds.
void CheckJsonRange(const Json& json, int64_t least, uint64_t most);

/// Bytes that are not UTF-8 become U+FFFD.
std::string DumpJson(const Json& json, int indent = -1);

/// A struct that lists its members with BOOST_DESCRIBE_STRUCT. It converts to and from a JSON object with those
/// keys; a key that is missing leaves the member's default and an unknown one is ignored, so formats can grow.
template <typename T>
concept Record = boost::describe::has_describe_members<T>::value;

template <typename T>
using MembersOf = boost::describe::describe_members<T, boost::describe::mod_public | boost::describe::mod_inherited>;

/// Calls `visit(name, member)` for each member of a record.
template <typename T, typename Visit>
void ForEachField(T& record, Visit visit) {
  boost::mp11::mp_for_each<MembersOf<std::remove_const_t<T>>>(
      [&](auto member) { visit(member.name, record.*member.pointer); });
}

/// An enum beside which `NamesOf(E)` gives its values' names in order. It converts to and from those names.
template <typename E>
concept NamedEnum = std::is_enum_v<E> && requires(E value) {
  NamesOf(value);
};

template <NamedEnum E>
std::string_view NameOf(E value) {
  return NamesOf(value).at(static_cast<size_t>(value));
}

template <NamedEnum E>
E FromName(std::string_view name) {
  const auto names = NamesOf(E{});
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw Error(Error::kInvalid, "'{}' is none of: {}", name, fmt::join(names, ", "));
  return static_cast<E>(found - names.begin());
}

template <typename T>
constexpr bool kIsOptional = false;
template <typename T>
constexpr bool kIsOptional<std::optional<T>> = true;
template <typename T>
constexpr bool kIsVector = false;
template <typename T>
constexpr bool kIsVector<std::vector<T>> = true;

void AppendJsonString(std::string& text, std::string_view value);
void AppendJsonValue(std::string& text, const Json& value);

/// Adds what dumping the value's Json would give. Records are most of what Weft sends, and this spares them the tree.
template <typename T>
void AppendJson(std::string& text, const T& value) {
  if constexpr (Record<T> || kIsVector<T>) {
    text += Record<T> ? '{' : '[';
    const auto add = [&](const char* name, const auto& item) {
      if (name != nullptr) text.append(1, '"').append(name).append("\":");
      AppendJson(text, item);
      text += ',';
    };
    if constexpr (Record<T>) {
      ForEachField(value, add);
    } else {
      for (const auto& item : value) add(nullptr, item);
    }
    if (text.back() == ',') text.pop_back();
    text += Record<T> ? '}' : ']';
  } else if constexpr (kIsOptional<T>) {
    value ? AppendJson(text, *value) : void(text += "null");
  } else if constexpr (std::is_same_v<T, std::string>) {
    AppendJsonString(text, value);
  } else if constexpr (NamedEnum<T>) {
    AppendJsonString(text, NameOf(value));
  } else if constexpr (std::is_same_v<T, Time>) {
    AppendJsonString(text, FormatTime(value));
  } else if constexpr (std::is_same_v<T, Duration>) {
    AppendJson(text, value.count());
  } else if constexpr (std::is_same_v<T, bool>) {
    text += value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    const fmt::format_int digits(value);
    text.append(digits.data(), digits.size());
  } else {
    AppendJsonValue(text, value);
  }
}

template <typename T>
concept RecordOrList = Record<T> || kIsVector<T>;

template <RecordOrList T>
std::string DumpJson(const T& value) {
  std::string text;
  AppendJson(text, value);
  return text;
}

}  // namespace weft

template <weft::Record T>
struct nlohmann::adl_serializer<T> {
  static void to_json(weft::Json& json, const T& record) {
    json = weft::Json::object();
    auto& members = json.get_ref<weft::Json::object_t&>();
    members.reserve(boost::mp11::mp_size<weft::MembersOf<T>>::value);
    weft::ForEachField(record, [&](const char* name, const auto& field) { members.emplace_back(name, field); });
  }
  static void from_json(const weft::Json& json, T& record) {
    weft::ForEachField(record, [&](const char* name, auto& field) {
      if (const auto found = json.find(name); found != json.end()) found->get_to(field);
    });
  }
};

/// The library would cast any number to any integer type, which wraps or is undefined.
template <std::integral T>
requires(sizeof(T) > 1) struct nlohmann::adl_serializer<T> {
  static void to_json(auto& json, T number) { nlohmann::to_json(json, number); }
  static void from_json(const weft::Json& json, T& number) {
    weft::CheckJsonRange(json, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    nlohmann::from_json(json, number);
  }
};

template <weft::NamedEnum E>
struct nlohmann::adl_serializer<E> {
  static void to_json(weft::Json& json, E value) { json = weft::NameOf(value); }
  static void from_json(const weft::Json& json, E& value) { value = weft::FromName<E>(json.get<std::string>()); }
};

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(weft::Json& json, const std::optional<T>& value) {
    json = value ? weft::Json(*value) : weft::Json();
  }
  static void from_json(const weft::Json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.get<T>());
  }
};

template <typename T>
struct nlohmann::adl_serializer<std::shared_ptr<const T>> {
  static void to_json(weft::Json& json, const std::shared_ptr<const T>& value) {
    json = value ? weft::Json(*value) : weft::Json();
  }
  static void from_json(const weft::Json& json, std::shared_ptr<const T>& value) {
    value = json.is_null() ? nullptr : std::make_shared<const T>(json.get<T>());
  }
};

template <>
struct nlohmann::adl_serializer<weft::Time> {
  static void to_json(weft::Json& json, weft::Time time) { json = weft::FormatTime(time); }
  static void from_json(const weft::Json& json, weft::Time& time) { time = weft::ParseTime(json.get<std::string>()); }
};

template <>
struct nlohmann::adl_serializer<weft::Duration> {
  static void to_json(weft::Json& json, weft::Duration duration) { json = duration.count(); }
  static void from_json(const weft::Json& json, weft::Duration& duration) {
    duration = weft::Duration(json.get<int64_t>());
  }
};
