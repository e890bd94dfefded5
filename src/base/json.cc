#include "weft/base/json.h"

#include <map>

namespace weft {
namespace {

// A record may hold a user's deepest JSON, within the deepest YAML, within members of its own.
constexpr int kDeepestRecord = 512;

// The library's own builder searches an ordered object for each new key, and copies its members recursively as it
// grows, before their depth can be checked.
class JsonBuilder final : public Json::json_sax_t {
 public:
  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(number_integer_t value) override { return Add(value); }
  bool number_unsigned(number_unsigned_t value) override { return Add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return Add(value); }
  bool string(string_t& value) override { return Add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(); }
  bool start_array(size_t /*size*/) override { return Open(); }

  bool key(string_t& value) override {
    open_.back().keys.push_back(std::move(value));
    return true;
  }

  bool end_array() override { return Add(Close().values); }

  // A key that is repeated keeps its first place and its last value.
  bool end_object() override {
    Level level = Close();
    Json::object_t members;
    members.reserve(level.keys.size());
    std::map<std::string_view, Json*> places;
    for (size_t i = 0; i < level.keys.size(); ++i) {
      Json*& place = places[level.keys[i]];
      if (place == nullptr) place = &members.emplace_back(level.keys[i], nullptr).second;
      *place = std::move(level.values[i]);
    }
    return Add(std::move(members));
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    throw JsonError(error);
  }

  Json TakeResult() { return std::move(open_[0].values[0]); }

 private:
  struct Level {
    std::vector<std::string> keys;
    Json::array_t values;
  };

  bool Open() {
    CheckJsonDepth(static_cast<int>(open_.size()), kDeepestRecord);
    open_.emplace_back();
    return true;
  }

  Level Close() {
    Level level = std::move(open_.back());
    open_.pop_back();
    return level;
  }

  bool Add(Json value) {
    open_.back().values.push_back(std::move(value));
    return true;
  }

  std::vector<Level> open_{1};  // the first holds the result
};

}  // namespace

void CheckJsonDepth(int depth, int most) {
  if (depth > most) throw Error(Error::kInvalid, "JSON is nested past the limit of {} levels", most);
}

Error JsonError(const Json::exception& error) {
  // What it quotes of the text is left out, since that may be part of a secret.
  std::string_view message = error.what();
  message = message.substr(0, std::min(message.find("; last read: "), message.find(" parsing '")));
  return {Error::kInvalid, "not valid JSON: {:.300}", message.substr(message.find(' ') + 1)};
}

void CheckJsonRange(const Json& json, int64_t least, uint64_t most) {
  bool fits = true;
  if (const auto* real = json.get_ptr<const double*>()) {
    fits = *real >= static_cast<double>(least) && *real < static_cast<double>(most) + 1;
  } else if (json.is_number_unsigned()) {
    fits = *json.get_ptr<const uint64_t*>() <= most;
  } else if (const auto* whole = json.get_ptr<const int64_t*>()) {
    fits = *whole >= least && std::cmp_less_equal(*whole, most);
  }
  if (!fits) throw Error(Error::kInvalid, "the number {} is not between {} and {}", json.dump(), least, most);
}

Json ParseJson(std::string_view text) {
  JsonBuilder builder;
  Json::sax_parse(text, &builder);
  return builder.TakeResult();
}

void AppendJsonValue(std::string& text, const Json& value) { text += value.is_null() ? "null" : DumpJson(value); }

void AppendJsonString(std::string& text, std::string_view value) {
  const auto is_plain = [](unsigned char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(value, is_plain)) return AppendJsonValue(text, value);
  text.append(1, '"').append(value).append(1, '"');
}

std::string DumpJson(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace weft
