#include "weft/store/steps.h"

namespace weft::store {

std::string PackSteps(const std::vector<model::Step>& steps) {
  std::string text;
  for (const model::Step& step : steps) {
    text += text.empty() ? "[[" : ",[";
    ForEachField(step, [&]<typename T>(const char* /*name*/, const T& field) {
      if constexpr (std::is_same_v<T, std::optional<Time>>) {
        AppendJson(text, field ? std::optional(field->time_since_epoch()) : std::nullopt);
      } else {
        AppendJson(text, field);
      }
      text += ',';
    });
    text.back() = ']';
  }
  return text.empty() ? text : text + "]";
}

std::vector<model::Step> UnpackSteps(std::string_view text) {
  std::vector<model::Step> steps;
  for (const Json& row : text.empty() ? Json::array() : Json::parse(text)) {
    auto next = row.begin();
    ForEachField(steps.emplace_back(), [&]<typename T>(const char* /*name*/, T& field) {
      if (next == row.end()) return;
      if constexpr (std::is_same_v<T, std::optional<Time>>) {
        if (!next->is_null()) field = Time(next->get<Duration>());
      } else {
        next->get_to(field);
      }
      ++next;
    });
  }
  return steps;
}

}  // namespace weft::store
