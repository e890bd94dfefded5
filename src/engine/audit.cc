#include "weft/engine/audit.h"

#include "weft/base/unicode.h"

namespace weft::engine {
namespace {

std::string AuditText(std::string_view text) { return SafeName(FirstCharacters(text, 500)); }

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
