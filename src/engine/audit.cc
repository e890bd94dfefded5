#include "weft/engine/audit.h"

#include <re2/re2.h>

#include "weft/base/unicode.h"

namespace weft::engine {
namespace {

// People type a token or a NAME=VALUE where a name belongs, and an input may be private.
std::string AuditText(std::string_view given) {
  std::string text(FirstCharacters(given, 500));
  static const RE2 kToken("(weft_[a-z]+_)[0-9a-f]{16,}"), kInput(R"(([?&]input\.[^=&]*=)[^&]*)"),
      kPair(R"((/secrets/\w*)[^\w?].*)");
  for (const RE2* pattern : {&kToken, &kInput, &kPair}) RE2::GlobalReplace(&text, *pattern, "\\1***");
  return SafeName(text);
}

}  // namespace

Audit::Audit(store::Store& store) : store_(store) {
  for (const model::AuditEntry& newest : store.Read().Audit("", {.limit = 1}).items) last_id_ = newest.id;
}

void Audit::Put(const model::AuditEntry& entry) {
  store_.WriteSoon([entry](store::Writer& writer) { writer.PutAuditEntry(entry); });
}

model::AuditEntry Audit::Begin(const std::string& token, const std::string& address, std::string_view action) {
  model::AuditEntry entry{++last_id_, Now(), token, address, AuditText(action)};
  Put(entry);
  return entry;
}

void Audit::End(model::AuditEntry entry, std::string_view outcome) {
  entry.outcome = AuditText(outcome);
  Put(entry);
}

void Audit::Note(const std::string& token, const std::string& address, std::string_view action,
                 std::string_view outcome) {
  Put({++last_id_, Now(), token, address, AuditText(action), AuditText(outcome)});
}

store::Page<model::AuditEntry> Audit::Read(const std::string& token, store::Window window) {
  store_.Commit([](store::Writer& /*after all that is queued*/) {});
  return store_.Read().Audit(token, window);
}

}  // namespace weft::engine
