#include <aorta/plugin.hpp>
#include <utility>

#include "plugins/shared/results.hpp"
#include "plugins/shared/tidy_tables.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

// A row for each cell, with a column for each axis and each metric.
std::string wide_table(const Results& results) {
  Strings axes;
  for (const auto& cell : results.cells) {
    for (const auto& setting : cell.settings) append_unique(axes, setting.name);
  }
  Strings names{"cell",       "trials",   "passed", "verdict", "ratio", "best", "pareto", "meets_requirements",
                "cell_label", "cell_rank"};
  const auto fixed = std::ssize(names);
  for (const auto& metric : results.metrics)
    names.push_back(contains(names, metric.name) ? "metric_" + metric.name : metric.name);
  for (const auto& axis : axes) names.push_back(contains(names, axis) ? "axis_" + axis : axis);
  const auto in_order = [&](Value::Array row) {
    std::rotate(row.begin() + fixed, row.end() - std::ssize(axes), row.end());
    std::rotate(row.begin() + 1, row.begin() + fixed, row.begin() + fixed + std::ssize(axes));
    return csv_row(row);
  };
  auto text = in_order({names.begin(), names.end()});
  for (const auto& cell : results.cells) {
    const auto found = std::ranges::find(results.conclusions, cell.name, &ConclusionEntry::cell);
    const auto conclusion = found != results.conclusions.end() ? *found : ConclusionEntry();
    Value::Array row{cell.name,
                     cell.trials,
                     cell.passed_count,
                     conclusion.verdict,
                     conclusion.ratio,
                     cell.name == or_none(results.best).cell,
                     results.pareto ? Value(contains(results.pareto->cells, cell.name)) : Value(),
                     cell.broken_requirements.empty(),
                     cell.label,
                     cell.rank};
    for (const auto& metric : results.metrics) row.emplace_back(cell.typical_value(metric.name));
    for (const auto& axis : axes) {
      // As text, a negative number would get the apostrophe that guards against formulas.
      const auto setting = value_named(cell.settings, axis);
      const auto number = setting.starts_with('-') ? parse_number(setting) : std::nullopt;
      row.push_back(number ? Value(static_cast<long double>(*number)) : Value(setting));
    }
    text += in_order(std::move(row));
  }
  return text;
}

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
  output.write("wide.csv", wide_table(read_outline(output)));
}

sdk::Plugin describe() {
  return {.name = "csv",
          .version = AORTA_VERSION,
          .summary = "Tidy tables for pandas or a spreadsheet, one file each, and wide.csv with a row for each cell",
          .report = report};
}

}  // namespace
}  // namespace aorta

AORTA_DEFINE_PLUGIN(aorta::describe)
