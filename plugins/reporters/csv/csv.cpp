#include <aorta/plugin.hpp>
#include <utility>

#include "plugins/shared/tidy_tables.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

void report(const sdk::Call& /*call*/, const sdk::Report& output) {
  const auto& tables = tidy_tables();
  Strings pending;
  for (const auto& table : tables) {
    Value::Array names;
    for (const auto& column : table.columns) names.emplace_back(column.substr(0, column.find(' ')));
    pending.push_back(csv_row(names));
  }
  const auto flush = [&](std::size_t table) {
    output.write(text_of("{}.csv", tables[table].name), std::exchange(pending[table], {}));
  };
  visit_tidy_rows(output, [&](std::size_t table, const Value::Array& row) {
    pending[table] += csv_row(row);
    if (pending[table].size() > (1U << 18U)) flush(table);
  });
  for (std::size_t table = 0; table < tables.size(); ++table) flush(table);
}

sdk::Plugin describe() {
  return {.name = "csv",
          .version = AORTA_VERSION,
          .summary = "Tidy tables for pandas or a spreadsheet, one file each",
          .report = report};
}

}  // namespace
}  // namespace aorta

AORTA_DEFINE_PLUGIN(aorta::describe)
