#include "store/sqlite.h"

#include <sqlite3.h>

namespace weft::store {
namespace {

Error DatabaseError(sqlite3* database) {
  const char* file = sqlite3_db_filename(database, "main");
  if (file == nullptr) file = "the database";
  const bool full = sqlite3_errcode(database) == SQLITE_FULL ||
                    (sqlite3_errcode(database) == SQLITE_IOERR && sqlite3_system_errno(database) == ENOSPC);
  if (full) return {Error::kFull, "the disk of {} is full", file};
  return {Error::kSystem, "{}: {}", file, sqlite3_errmsg(database)};
}

void CheckBound(int code, sqlite3_stmt* prepared) {
  if (code != SQLITE_OK) throw DatabaseError(sqlite3_db_handle(prepared));
}

// SQLite takes a null pointer for NULL, even with a length of zero.
const char* NotNull(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Statement::~Statement() {
  if (prepared_ == nullptr) return;
  sqlite3_reset(prepared_);
  sqlite3_clear_bindings(prepared_);
}

bool Statement::Step() {
  column_ = 0;
  const int code = sqlite3_step(prepared_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) throw DatabaseError(sqlite3_db_handle(prepared_));
  return code == SQLITE_ROW;
}

void Statement::BindNull() { CheckBound(sqlite3_bind_null(prepared_, ++parameter_), prepared_); }
void Statement::BindInteger(int64_t value) {
  CheckBound(sqlite3_bind_int64(prepared_, ++parameter_, value), prepared_);
}

void Statement::BindText(std::string_view text) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
  CheckBound(sqlite3_bind_text64(prepared_, ++parameter_, NotNull(text), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8),
             prepared_);
}

void Statement::BindBlob(std::string_view bytes) {
  CheckBound(sqlite3_bind_blob64(prepared_, ++parameter_, NotNull(bytes), bytes.size(), SQLITE_STATIC), prepared_);
}

bool Statement::SkipNull() {
  const bool null = sqlite3_column_type(prepared_, column_) == SQLITE_NULL;
  if (null) ++column_;
  return null;
}

int64_t Statement::ReadInteger() { return sqlite3_column_int64(prepared_, column_++); }

std::string_view Statement::ReadBytes() {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(prepared_, column_));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(prepared_, column_++))};
}

Connection::Connection(const Path& file, bool writable) {
  const int access = writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  if (sqlite3_open_v2(file.c_str(), &database_, access | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK) {
    const std::string cause = sqlite3_errmsg(database_);
    sqlite3_close(database_);
    throw Error(Error::kSystem, "cannot open {}: {}", file.string(), cause);
  }
  sqlite3_busy_timeout(database_, 10'000);
}

Connection::~Connection() {
  for (const auto& [sql, prepared] : prepared_) sqlite3_finalize(prepared);
  sqlite3_close(database_);
}

void Connection::RunScript(const std::string& sql) {
  if (sqlite3_exec(database_, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) throw DatabaseError(database_);
}

sqlite3_stmt* Connection::Prepare(const std::string& sql) {
  sqlite3_stmt*& prepared = prepared_[sql];
  if (prepared == nullptr &&
      sqlite3_prepare_v3(database_, sql.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &prepared, nullptr) != SQLITE_OK) {
    throw DatabaseError(database_);
  }
  return prepared;
}

int Connection::Changes() const { return sqlite3_changes(database_); }
int64_t Connection::LastRowId() const { return sqlite3_last_insert_rowid(database_); }
bool Connection::InTransaction() const { return sqlite3_get_autocommit(database_) == 0; }

}  // namespace weft::store
