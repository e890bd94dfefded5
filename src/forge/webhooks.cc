#include "forge/webhooks.h"

#include "weft/base/crypto.h"
#include "weft/base/text.h"

namespace weft::forge {
namespace {

// Gitea and Forgejo send GitHub's headers too, unless a proxy or an old version leaves them out.
std::string HeaderOf(const net::Fields& headers, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto value = net::FindField(headers, name)) return std::string(*value);
  }
  return "";
}

std::string PayloadOf(const std::string& body) {
  return body.starts_with("payload=") ? net::DecodeComponent(std::string_view(body).substr(8)) : body;
}

}  // namespace

// In a form, Gitea signs just the payload.
bool IsSigned(const net::Fields& headers, const std::string& body, const std::string& secret) {
  const std::string given =
      ToLower(HeaderOf(headers, {"X-Hub-Signature-256", "X-Gitea-Signature", "X-Forgejo-Signature"}));
  const auto signs = [&](const std::string& text) {
    return SameSecret(given.substr(given.starts_with("sha256=") ? 7 : 0), Hex(HmacSha256(secret, text)));
  };
  return !secret.empty() && (signs(body) || (body.starts_with("payload=") && signs(PayloadOf(body))));
}

store::Letter ReadDelivery(const net::Fields& headers, const std::string& body) {
  store::Letter letter{.subject = HeaderOf(headers, {"X-GitHub-Event", "X-Gitea-Event", "X-Forgejo-Event"}),
                       .body = PayloadOf(body)};
  const std::string id = HeaderOf(headers, {"X-GitHub-Delivery", "X-Gitea-Delivery", "X-Forgejo-Delivery"});
  const Json payload = ParseJson(letter.body);
  if (letter.subject.empty() || !payload.is_object())
    throw Error(Error::kInvalid, "a delivery needs the header X-GitHub-Event, and a JSON object as its body");
  const auto text_at = [&](const char* pointer) {
    const Json::json_pointer place(pointer);
    return payload.contains(place) && payload[place].is_string() ? payload[place].get<std::string>() : "";
  };
  letter.repo = text_at("/repository/full_name");
  letter.key = fmt::format("delivery {} {:.100}", letter.subject, id.empty() ? Hex(Sha256(body)) : id);
  if (letter.subject == "push") letter.sha = text_at("/after");
  if (letter.subject == "pull_request" &&
      (text_at("/action").ends_with("opened") || text_at("/action").starts_with("synchronize")))
    letter.sha = text_at("/pull_request/head/sha");
  return letter;
}

}  // namespace weft::forge
