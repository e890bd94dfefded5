#include "store/sqlite.h"
#include "weft/store/writer.h"

namespace weft::store {

std::vector<Allocation> Reader::Allocations() const {
  return connection().Query(Select<Allocation>("allocations ORDER BY created_at")).All<Allocation>();
}

std::optional<Allocation> Reader::FindAllocation(const std::string& name) const {
  return connection().Query(Select<Allocation>("allocations WHERE name = ?"), name).First<Allocation>();
}

void Writer::PutAllocation(const Allocation& allocation) {
  connection().Execute(Insert<Allocation>("INSERT", "allocations") +
                           " ON CONFLICT DO UPDATE SET handle = excluded.handle, ending = excluded.ending",
                       Fields{allocation});
}

void Writer::ClaimAllocation(const std::string& name, const std::string& session) {
  connection().Execute("UPDATE allocations SET session = ? WHERE name = ? AND session = ''", session, name);
}

void Writer::RemoveAllocation(const std::string& name) {
  connection().Execute("DELETE FROM allocations WHERE name = ?", name);
  SetDrained(name, false);
}

}  // namespace weft::store
