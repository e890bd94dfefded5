#include "weft/engine/settings.h"

#include <cmath>

#include "weft/workflow/schema.h"

namespace weft::engine {

Settings ReadSettings(const std::string& path) {
  using namespace workflow::schema;
  static const Ptr kSchema = Mapping("the settings file", {{"runner_timeout_seconds", Number()},
                                                           {"cancel_timeout_seconds", Number()},
                                                           {"public_url", String()},
                                                           {"server_url", Word()},
                                                           {"actions_url", Word()},
                                                           {"max_upload_gb", Number()},
                                                           {"cache_gb", Number()},
                                                           {"cache_idle_days", Number()}});
  const auto document = workflow::ReadSettingsFile(path, *kSchema);
  workflow::Diagnostics diagnostics;
  const auto read_number = [&](const char* key, auto assign) {
    const workflow::Node* node = document->root.Find(key);
    if (node == nullptr) return;
    const double number = node->scalar.ToNumber();
    if (number > 0 && number <= 1e9) return assign(number);
    diagnostics.Add(node->Fault(fmt::format("'{}' must be above 0 and at most 1000000000", key)));
  };
  const auto read_url = [&](const char* key, std::string& url, bool may_be_folder) {
    const workflow::Node* node = document->root.Find(key);
    if (node == nullptr || node->text().empty()) return;
    url = node->text();
    while (url.size() > 1 && url.ends_with('/')) url.pop_back();
    if (url.starts_with("http") || (may_be_folder && (url.starts_with('/') || url.find("://") != std::string::npos)))
      return;
    diagnostics.Add(node->Fault(fmt::format("'{}' must be a URL, such as https://{}", key, url)));
  };
  constexpr double kGigabyte = 1 << 30;
  Settings settings;
  read_number("runner_timeout_seconds", [&](double seconds) { settings.runner_timeout = FromSeconds(seconds); });
  read_number("cancel_timeout_seconds", [&](double seconds) { settings.cancel_timeout = FromSeconds(seconds); });
  read_number("max_upload_gb", [&](double size) { settings.max_upload_bytes = std::llround(size * kGigabyte); });
  read_number("cache_gb", [&](double size) { settings.cache_bytes = std::llround(size * kGigabyte); });
  read_number("cache_idle_days", [&](double days) { settings.cache_idle = FromSeconds(days * 86400); });
  read_url("public_url", settings.public_url, false);
  read_url("server_url", settings.server_url, false);
  read_url("actions_url", settings.actions_url, true);
  diagnostics.ThrowIfErrors();
  return settings;
}

}  // namespace weft::engine
