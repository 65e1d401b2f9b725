#pragma once

#include "plugins/shared/results.hpp"

namespace aorta {

// The results as tables with one observation a row, as the csv and sqlite reporters write them.
struct TidyTable {
  using AddRow = std::function<void(Value::Array)>;

  const char* name;
  Strings columns;  // "name TYPE", in SQL's words
  // One of these gives the rows.
  void (*of_cell)(const Results& outline, const CellResult& cell, const AddRow& add) = nullptr;
  void (*of_outline)(const Results& outline, const AddRow& add) = nullptr;
  Value::Array (*of_comparison)(const ComparisonRow& comparison) = nullptr;
};

const std::vector<TidyTable>& tidy_tables();
// `table` is a position in tidy_tables(). The rows of different tables come mixed.
void visit_tidy_rows(const sdk::Report& report,
                     const std::function<void(std::size_t table, const Value::Array& row)>& visit);

}  // namespace aorta
