#include "cli/lists.h"

#include "cli/terminal.h"
#include "weft/base/text.h"
#include "weft/expr/value.h"

namespace weft::cli {

int PrintItems(const Target& target, const Json& items, const char* key, const std::vector<std::string>& fields) {
  std::vector<Table::Column> columns;
  columns.reserve(fields.size());
  for (const std::string& field : fields)
    columns.push_back({ToUpper(field.substr(0, 1)) + ReplaceAll(field.substr(1), "_", " "), Table::kShrinks});
  Table table(columns);
  for (const Json& item : items) {
    std::vector<Table::Cell> row;
    row.reserve(fields.size());
    for (const std::string& field : fields) {
      const std::string text = expr::FromJson(item.value(field, Json())).ToString();
      row.emplace_back(field.ends_with("_at") && !text.empty() ? ReplaceAll(text.substr(0, 19), "T", " ") + " UTC"
                                                               : text);
    }
    table.Add(std::move(row));
  }
  if (target.json) {
    PrintJson({{"total_count", items.size()}, {key, items}});
  } else {
    table.empty() ? Out().Say(fmt::format("There are no {}.", key)) : Out().Write(table.ToText(Out().display()));
  }
  return kFine;
}

}  // namespace weft::cli
