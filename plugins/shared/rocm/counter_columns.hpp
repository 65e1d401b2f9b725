#pragma once

#include <array>

#include "plugins/shared/csv/reader.hpp"
#include "plugins/shared/rocm/process_sink.hpp"

namespace aorta::rocm {

using Counters = std::vector<aorta_counter>;

// What a profiler knows of a launch without counting. They are pushed as counters, so that formulas can name them.
inline constexpr std::array launch_figure_names{
    "Grid_Size", "Workgroup_Size", "LDS_Per_Workgroup", "Scratch_Per_Workitem", "Arch_VGPR", "Accum_VGPR", "SGPR"};

// The integral over cycles of a level counter is named after it, with this added.
inline constexpr std::string_view accumulator_suffix = "_ACCUM";

// Adds to the counter if the list has it already, as it does when hardware instances come one by one.
void add_to_counter(Counters& counters, aorta_name name, double value);

// The counters in a table's rows: a column for each in the wide layout, and a row for each in the long one.
class CounterColumns {
 public:
  CounterColumns(const csv::Layout& layout, bool is_wide, const ProcessSink& sink);

  bool empty() const { return name_column_ < 0 && wide_.empty(); }
  // With `may_repeat`, the list may have the same counters from an earlier row.
  void add_counters(csv::Reader& row, Counters& counters, bool may_repeat);
  void add_launch_figures(csv::Reader& row, Counters& counters) const;

 private:
  struct Column {
    int at;
    aorta_name name;
  };
  std::optional<double> value_at(csv::Reader& row, int column) const;

  const ProcessSink& sink_;
  char delimiter_;
  int name_column_;
  int value_column_;
  std::vector<Column> wide_;
  std::vector<Column> launch_figures_;
  std::map<std::string, aorta_name, std::less<>> long_names_;  // 0 for one that is left out
};

}  // namespace aorta::rocm
