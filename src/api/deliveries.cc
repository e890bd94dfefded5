#include "api/deliveries.h"

#include "api/call.h"

namespace weft::api {

bool IsDelivery(const net::Request& request) {
  return request.method == "POST" && request.segments.size() == 3 && request.segments[0] == "webhooks";
}

// Anyone can send one, so its body waits on disk until one of a few workers has checked it.
void TakeDelivery(const std::shared_ptr<net::Exchange>& exchange, engine::Engine& engine, forge::Forges& forges,
                  Workers& workers) {
  const std::string repo = exchange->request().segments[1] + "/" + exchange->request().segments[2];
  try {
    const std::optional<store::Repository> registered = engine.store().Read().FindRepository(repo);
    if (!registered || !registered->link.webhook) {
      return exchange->Respond(
          MessageReply(401, "no webhook secret is known for that repository: add it with --webhook-secret-file"));
    }
    engine.store().CheckHasRoom();
  } catch (const Error&) {
    return exchange->Respond(RefusalReply());
  }
  const auto body = std::make_shared<ScratchPath>(engine.store().ScratchFolder());
  const auto check = [=, &forges] {
    try {
      const bool is_new = forges.Receive(repo, exchange->request().headers, ReadFile(body->path()));
      exchange->Respond(MessageReply(is_new ? 202 : 200, is_new ? "stored" : "this delivery has come before"));
    } catch (const std::exception&) {
      net::Response refusal = RefusalReply();
      if (refusal.status == 403) refusal.status = 401;
      exchange->Respond(std::move(refusal));
    }
  };
  exchange->ReadBodyToFile(body->path(), {forge::kLargestDelivery}, [check, &workers] { workers.Post(check); });
}

}  // namespace weft::api
