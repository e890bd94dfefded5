#include "weft/engine/settings.h"

#include <fnmatch.h>

#include <cmath>
#include <functional>

#include "engine/pool_settings.h"
#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/base/unicode.h"
#include "weft/workflow/schema.h"

namespace weft::engine {
namespace {

struct NumberSetting {
  const char* key;
  double least;
  double most;
  std::function<void(double)> assign;
};

auto InUnits(Duration& target, Duration unit) {
  return [&target, unit](double number) { target = FromSeconds(number * std::chrono::duration<double>(unit).count()); };
}

template <std::integral T>
auto InUnits(T& target, double unit = 1) {
  return [&target, unit](double number) { target = static_cast<T>(std::llround(number * unit)); };
}

// The upper ends of the limits keep recursion within the stack, and messages within what a channel carries.
std::vector<NumberSetting> NumberSettings(Settings& settings) {
  using namespace std::chrono_literals;
  constexpr double kMegabyte = 1 << 20, kGigabyte = 1 << 30, kTiny = 1e-6, kVast = 1e9;
  Limits& limits = settings.limits;
  return {{"runner_timeout_seconds", 0.1, kVast, InUnits(settings.runner_timeout, 1s)},
          {"cancel_timeout_seconds", 0.1, kVast, InUnits(settings.cancel_timeout, 1s)},
          {"queue_timeout_hours", kTiny, kVast, InUnits(settings.queue_timeout, 1h)},
          {"ageing_minutes", 0.001, kVast, InUnits(settings.ageing, 1min)},
          {"merge_timeout_hours", kTiny, kVast, InUnits(settings.merge_timeout, 1h)},
          {"max_file_mb", 0.01, 32, InUnits(limits.file_bytes, kMegabyte)},
          {"max_yaml_depth", 8, 256, InUnits(limits.yaml_depth)},
          {"max_yaml_values", 100, 1e7, InUnits(limits.yaml_values)},
          {"max_expression_length", 100, 1e6, InUnits(limits.expression_length)},
          {"max_expression_depth", 8, 256, InUnits(limits.expression_depth)},
          {"max_value_mb", kTiny, 256, InUnits(limits.value_bytes, kMegabyte)},
          {"max_legs", 1, 1e6, InUnits(limits.legs)},
          {"max_outputs_mb", kTiny, 16, InUnits(limits.outputs_bytes, kMegabyte)},
          {"max_log_gb", kTiny, kVast, InUnits(limits.log_bytes, kGigabyte)},
          {"max_request_mb", 0.01, 64, InUnits(settings.max_request_bytes, kMegabyte)},
          {"max_upload_gb", kTiny, kVast, InUnits(settings.max_upload_bytes, kGigabyte)},
          {"max_connections", 4, 1e6, InUnits(settings.max_connections)},
          {"idle_timeout_seconds", 0.1, kVast, InUnits(settings.idle_timeout, 1s)},
          {"max_failed_logins", 1, kVast, InUnits(settings.max_failed_logins)},
          {"log_days", kTiny, kVast, InUnits(settings.logs.age, 24h)},
          {"logs_gb", kTiny, kVast, InUnits(settings.logs.bytes, kGigabyte)},
          {"artifact_days", kTiny, kVast, InUnits(settings.artifacts.age, 24h)},
          {"artifacts_gb", kTiny, kVast, InUnits(settings.artifacts.bytes, kGigabyte)},
          {"cache_idle_days", kTiny, kVast, InUnits(settings.caches.age, 24h)},
          {"cache_gb", kTiny, kVast, InUnits(settings.caches.bytes, kGigabyte)},
          {"mirror_idle_days", kTiny, kVast, InUnits(settings.mirror_idle, 24h)},
          {"audit_days", kTiny, kVast, InUnits(settings.audit_age, 24h)},
          {"sweep_seconds", 0.1, kVast, InUnits(settings.sweep_interval, 1s)}};
}

workflow::Schema::Ptr WebhooksSchema() {
  using namespace workflow::schema;
  return ListOf(Mapping("a webhook", {{"url", Word(), kRequired},
                                      {"secret_file", Word()},
                                      {"repos", OneOrMore(Word())},
                                      {"branches", OneOrMore(Word())},
                                      {"conclusions", OneOrMore(Choice({"success", "failure", "cancelled"}))}}));
}

Webhook ReadWebhook(const workflow::Node& node, const Path& folder, workflow::Diagnostics& diagnostics) {
  Webhook hook{TextOf(node.Find("url")), "", TextsOf(node.Find("repos")), TextsOf(node.Find("branches")),
               TextsOf(node.Find("conclusions"))};
  if (!hook.url.starts_with("https://") && !hook.url.starts_with("http://"))
    diagnostics.Add(node.Find("url")->Fault("'url' must be a URL that starts with https://"));
  const workflow::Node* file = node.Find("secret_file");
  if (file == nullptr) return hook;
  try {
    hook.secret_file = folder / file->text();
    hook.secret = Trim(DecodeText(ReadFile(hook.secret_file, 1 << 16)));
    if (hook.secret.empty()) diagnostics.Add(file->Fault("this file is empty"));
  } catch (const Error& error) {
    diagnostics.Add(file->Fault(error.what()));
  }
  return hook;
}

}  // namespace

std::string Webhook::Id() const { return Hex(Sha256(url)).substr(0, 16); }

bool Webhook::Wants(const model::Run& run) const {
  const auto admits = [](const std::vector<std::string>& globs, const std::string& name, int flags = 0) {
    return globs.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
             return fnmatch(glob.c_str(), name.c_str(), flags) == 0;
           });
  };
  // A fork names its own branch, and an ad hoc run is not the branch's.
  const bool on_branch =
      branches.empty() || (!run.ad_hoc && !run.base_branch && admits(branches, run.head_branch.value_or("")));
  return run.conclusion && on_branch && admits(repos, run.repo.value_or(""), FNM_CASEFOLD) &&
         admits(conclusions, std::string(NameOf(*run.conclusion)));
}

Settings ReadSettings(const std::string& path) {
  using namespace workflow::schema;
  Settings settings;
  const std::vector<NumberSetting> numbers = NumberSettings(settings);
  std::vector<workflow::Schema::Property> keys = {{"public_url", String()},   {"server_url", Word()},
                                                  {"actions_url", Word()},    {"pools", PoolsSchema()},
                                                  {"public_read", Boolean()}, {"webhooks", WebhooksSchema()}};
  for (const NumberSetting& number : numbers) keys.push_back({number.key, Number(number.least, number.most)});
  const Ptr schema = Mapping("the settings file", std::move(keys));
  const auto document = workflow::ReadSettingsFile(path, *schema);
  for (const NumberSetting& number : numbers) {
    if (const workflow::Node* node = document->root.Find(number.key)) number.assign(node->scalar.ToNumber());
  }
  workflow::Diagnostics diagnostics;
  const auto read_url = [&](const char* key, std::string& url, bool may_be_folder) {
    const workflow::Node* node = document->root.Find(key);
    if (node == nullptr || node->text().empty()) return;
    url = node->text();
    while (url.size() > 1 && url.ends_with('/')) url.pop_back();
    if (url.starts_with("http") || (may_be_folder && (url.starts_with('/') || url.find("://") != std::string::npos)))
      return;
    diagnostics.Add(node->Fault(fmt::format("'{}' must be a URL that starts with https://{}", key,
                                            may_be_folder ? ", or a folder that starts with /" : "")));
  };
  ReadPools(document->root.Find("pools"), settings, diagnostics);
  settings.public_read = TextOf(document->root.Find("public_read")) == "true";
  if (const workflow::Node* hooks = document->root.Find("webhooks")) {
    for (const workflow::Node& hook : hooks->items)
      settings.webhooks.push_back(ReadWebhook(hook, Path(path).parent_path(), diagnostics));
  }
  read_url("public_url", settings.public_url, false);
  read_url("server_url", settings.server_url, false);
  read_url("actions_url", settings.actions_url, true);
  diagnostics.ThrowIfErrors();
  return settings;
}

}  // namespace weft::engine
