#pragma once

#include <string>
#include <vector>

#include "weft/base/json.h"

// JSON Schema for what `weft/base/json.h` makes of a type.
namespace weft::api {

template <typename T>
Json SchemaOf();

inline Json ArraySchema(Json items) { return {{"type", "array"}, {"items", std::move(items)}}; }

// `properties` holds a schema for each name, and all are always there.
inline Json ObjectSchema(const Json& properties) {
  Json names = Json::array();
  for (const auto& property : properties.items()) names.push_back(property.key());
  return {{"type", "object"}, {"required", names}, {"properties", properties}};
}

template <Record T>
Json PropertiesOf(const Json& more = Json::object()) {
  Json properties = Json::object();
  const T blank{};
  ForEachField(blank,
               [&]<typename Field>(const char* name, const Field& /*field*/) { properties[name] = SchemaOf<Field>(); });
  properties.update(more);
  return properties;
}

template <typename T>
Json SchemaOf() {
  if constexpr (Record<T>) {
    return ObjectSchema(PropertiesOf<T>());
  } else if constexpr (NamedEnum<T>) {
    return {{"type", "string"}, {"enum", NamesOf(T{})}};
  } else if constexpr (std::is_same_v<T, std::string>) {
    return {{"type", "string"}};
  } else if constexpr (std::is_same_v<T, Time>) {
    return {{"type", "string"}, {"format", "date-time"}};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {{"type", "boolean"}};
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Duration>) {
    return {{"type", std::is_floating_point_v<T> ? "number" : "integer"}};
  } else if constexpr (kIsOptional<T>) {
    return {{"anyOf", Json::array({SchemaOf<typename T::value_type>(), {{"type", "null"}}})}};
  } else if constexpr (kIsVector<T>) {
    return ArraySchema(SchemaOf<typename T::value_type>());
  } else {
    return Json::object();
  }
}

}  // namespace weft::api
