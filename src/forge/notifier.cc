#include "weft/forge/notifier.h"

#include <spdlog/spdlog.h>

#include "weft/base/crypto.h"
#include "weft/base/text.h"
#include "weft/net/client.h"

namespace weft::forge {

Notifier::Notifier(store::Store& store, engine::Webhook hook, std::string base_url)
    : store_(store), hook_(std::move(hook)), base_url_(std::move(base_url)) {
  chore_.Start([this](const std::stop_token& stop) {
    try {
      SendAll(stop);
      back_off_.Succeed();
      return Chore::Rest();
    } catch (const std::exception& error) {
      if (back_off_.why().empty()) spdlog::warn("a webhook will be tried again: {}", error.what());
      back_off_.Fail(error.what());
      return Chore::For(back_off_.pause() + Duration(1));
    }
  });
}

// The path of a chat service's hook is its secret, so messages name the origin alone.
void Notifier::SendAll(const std::stop_token& stop) {
  constexpr auto kLongestTried = std::chrono::days(3);
  const size_t path = std::min(hook_.url.find_first_of("/?", hook_.url.find("//") + 2), hook_.url.size());
  const std::string origin = hook_.url.substr(0, path), target = hook_.url.substr(path);
  const std::vector<int64_t> due = store_.Read().Letters(hook_.Id(), store::Tray::kNotice);
  for (const int64_t id : due) {
    const store::Letter letter = store_.Read().LetterById(id);
    Json run = ParseJson(letter.body);
    run["html_url"] = fmt::format("{}/runs/{}", base_url_, run["id"].dump());
    net::Call call{.method = "POST",
                   .target = target.starts_with('/') ? target : "/" + target,
                   .headers = {{"Content-Type", "application/json"},
                               {"X-Weft-Event", "workflow_run"},
                               {"X-Weft-Delivery", letter.key}},
                   .body = DumpJson({{"action", "completed"}, {"workflow_run", run}}),
                   .patience = std::chrono::seconds(15),
                   .interrupted = [&] { return stop.stop_requested(); }};
    if (!hook_.secret.empty())
      call.headers.emplace_back("X-Hub-Signature-256", "sha256=" + Hex(HmacSha256(hook_.secret, call.body)));
    const int status = Now() - letter.created_at > kLongestTried ? 0 : net::Client({origin}).Send(call).status;
    if (status >= 500 || status == 408 || status == 429)
      throw Error(Error::kUnavailable, "{} answered {}", origin, status);
    if (status / 100 != 2) {
      spdlog::warn("the webhook at {} is not told of run {}: {}", origin, run["id"].dump(),
                   status == 0 ? "it has been away for three days" : fmt::format("it answered {}", status));
    }
    store_.Commit([&](store::Writer& writer) { writer.FinishLetter(id); });
  }
}

}  // namespace weft::forge
