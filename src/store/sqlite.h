#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "weft/base/files.h"
#include "weft/base/json.h"
#include "weft/store/steps.h"

struct sqlite3;
struct sqlite3_stmt;

namespace weft::store {

// Bytes that are not text.
struct Blob {
  std::string_view bytes;
};

// One use of a prepared statement. Times are milliseconds, enums are their names, and lists and records are JSON.
class Statement {
 public:
  explicit Statement(sqlite3_stmt* prepared) : prepared_(prepared) {}
  Statement(Statement&& other) noexcept
      : prepared_(std::exchange(other.prepared_, nullptr)), parameter_(other.parameter_), column_(other.column_) {}
  ~Statement();

  // Binds the next parameter.
  template <typename T>
  void Bind(const T& value) {
    if constexpr (kIsOptional<T>) {
      value ? Bind(*value) : BindNull();
    } else if constexpr (std::is_integral_v<T>) {
      BindInteger(value);
    } else if constexpr (std::is_same_v<T, Time>) {
      BindInteger(value.time_since_epoch().count());
    } else if constexpr (NamedEnum<T>) {
      BindText(NameOf(value));
    } else if constexpr (std::is_same_v<T, Blob>) {
      BindBlob(value.bytes);
    } else if constexpr (std::is_same_v<T, std::string>) {
      BindText(value);
    } else if constexpr (std::is_same_v<T, std::vector<model::Step>>) {
      BindText(PackSteps(value));
    } else {
      BindText(DumpJson(value));
    }
  }

  // Reads the next column.
  template <typename T>
  void Read(T& value) {
    if constexpr (kIsOptional<T>) {
      if (!SkipNull()) Read(value.emplace());
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(ReadInteger());
    } else if constexpr (std::is_same_v<T, Time>) {
      value = Time(Duration(ReadInteger()));
    } else if constexpr (std::is_same_v<T, Duration>) {
      value = Duration(ReadInteger());
    } else if constexpr (NamedEnum<T>) {
      value = FromName<T>(ReadBytes());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = ReadBytes();
    } else if constexpr (std::is_same_v<T, std::vector<model::Step>>) {
      value = UnpackSteps(ReadBytes());
    } else if (const std::string_view text = ReadBytes(); !text.empty()) {
      ParseJson(text).get_to(value);
    }
  }

  template <typename T>
  void ReadFields(T& record) {
    ForEachField(record, [this](const char* /*name*/, auto& field) { this->Read(field); });
  }

  // Moves to the next row; false if there is none.
  bool Step();

  // A record from each row's columns, or a value from its first.
  template <typename T>
  std::vector<T> All() {
    std::vector<T> rows;
    while (Step()) {
      if constexpr (Record<T>) {
        ReadFields(rows.emplace_back());
      } else {
        Read(rows.emplace_back());
      }
    }
    return rows;
  }

  template <typename T>
  std::optional<T> First() {
    std::vector<T> rows = All<T>();
    return rows.empty() ? std::nullopt : std::optional(std::move(rows[0]));
  }

 private:
  void BindNull();
  void BindInteger(int64_t value);
  void BindText(std::string_view text);
  void BindBlob(std::string_view bytes);
  bool SkipNull();
  int64_t ReadInteger();
  std::string_view ReadBytes();

  sqlite3_stmt* prepared_;
  int parameter_ = 0;
  int column_ = 0;
};

// A record's members as parameters, in the order of ColumnsOf.
template <Record T>
struct Fields {
  const T& record;
};
template <Record T>
Fields(const T&) -> Fields<T>;

// "a, b, c" for a record with those members, each written as `pattern` with its name for {0}.
template <Record T>
std::string ColumnsOf(std::string_view pattern = "{0}", std::initializer_list<std::string_view> except = {}) {
  std::vector<std::string> columns;
  const T blank{};
  ForEachField(blank, [&](const char* name, const auto& /*field*/) {
    if (std::ranges::find(except, name) == except.end()) columns.push_back(fmt::format(fmt::runtime(pattern), name));
  });
  return fmt::format("{}", fmt::join(columns, ", "));
}

// "SELECT", a record's columns, "FROM" and the rest.
template <Record T>
std::string Select(std::string_view rest) {
  static const std::string kColumns = ColumnsOf<T>();
  return fmt::format("SELECT {} FROM {}", kColumns, rest);
}

template <Record T>
std::string Insert(std::string_view verb, std::string_view table) {
  return fmt::format("{} INTO {} ({}) VALUES ({})", verb, table, ColumnsOf<T>(), ColumnsOf<T>("?"));
}

// For a record whose first member is an `id` that the database chooses.
template <Record T>
std::string InsertNumbered(std::string_view table, std::string_view more_columns, std::string_view more_values) {
  return fmt::format("INSERT INTO {} ({}{}) VALUES (nullif(?, 0), {}{})", table, ColumnsOf<T>(), more_columns,
                     ColumnsOf<T>("?", {"id"}), more_values);
}

// A connection for one thread at a time. Failures throw kSystem or kFull.
class Connection {
 public:
  Connection(const Path& file, bool writable);
  Connection(const Connection&) = delete;
  ~Connection();

  void RunScript(const std::string& sql);

  // Statements are prepared once and kept. REQUIRES: the same one is not in use already.
  template <typename... Values>
  Statement Query(const std::string& sql, const Values&... values) {
    Statement statement(Prepare(sql));
    (BindAll(statement, values), ...);
    return statement;
  }

  // Returns how many rows it changed.
  template <typename... Values>
  int Execute(const std::string& sql, const Values&... values) {
    Query(sql, values...).Step();
    return Changes();
  }

  int64_t LastRowId() const;
  bool InTransaction() const;

 private:
  template <typename T>
  static void BindAll(Statement& statement, const T& value) {
    statement.Bind(value);
  }
  template <typename T>
  static void BindAll(Statement& statement, const Fields<T>& fields) {
    ForEachField(fields.record, [&](const char* /*name*/, const auto& field) { statement.Bind(field); });
  }

  sqlite3_stmt* Prepare(const std::string& sql);
  int Changes() const;

  sqlite3* database_ = nullptr;
  std::unordered_map<std::string, sqlite3_stmt*> prepared_;
};

}  // namespace weft::store
