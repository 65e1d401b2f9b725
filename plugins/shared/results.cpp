#include "plugins/shared/results.hpp"

#include "support/json.hpp"

namespace aorta {
namespace {

struct LongParts {
  LongList<CellResult> cells;
  LongList<ComparisonRow> comparisons;

  void fields(Fields& field) {
    field("cells", cells);
    if (comparisons.consume) field("comparisons", comparisons);
  }
};

}  // namespace

Results read_outline(const sdk::Report& report) { return parse_json<Results>(report.outline()); }

void keep_judged_cells(Results& results) {
  results.cells.erase(std::ranges::find_if(results.cells, &CellResult::is_screened_out), results.cells.end());
}

TextSource text_of_results(const sdk::Report& report) {
  return [&report, offset = std::uint64_t{0}, buffer = std::string(1U << 18U, '\0')]() mutable {
    const auto size = report.read_results(offset, buffer.data(), buffer.size());
    offset += size;
    return std::string_view(buffer.data(), size);
  };
}

void visit_results(const sdk::Report& report, const LongList<CellResult>::Take& on_cell,
                   const LongList<ComparisonRow>::Take& on_comparison) {
  LongParts parts;
  parts.cells.consume = on_cell;
  parts.comparisons.consume = on_comparison;
  read_json(text_of_results(report), slot_of(parts));
}

}  // namespace aorta
