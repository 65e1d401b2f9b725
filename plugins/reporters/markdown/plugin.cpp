#include <aorta/plugin.hpp>

#include "plugins/reporters/markdown/pages.hpp"
#include "plugins/shared/results.hpp"

namespace aorta::markdown {
namespace {

void report(const sdk::Call& call, const sdk::Report& output) {
  auto results = read_outline(output);
  keep_judged_cells(results);
  if (results.kind == RunKind::sweep) output.write("matrix.md", matrix_page(results));
  if (results.kind != RunKind::comparison) {
    const auto top = static_cast<std::size_t>(std::max(0LL, call.integer("top_kernels")));
    std::string kernels;
    visit_results(
        output, [&](const CellResult& cell) { kernels += cell.is_screened_out ? "" : top_kernels_section(cell, top); });
    output.write("perf.md", perf_page(results, kernels, top));
  }
  if (!results.conclusions.empty()) output.write("verdicts.md", verdicts_page(results));
}

sdk::Plugin describe() {
  return {.name = "markdown",
          .version = AORTA_VERSION,
          .summary = "matrix.md and perf.md, and verdicts.md to paste into a pull request",
          .options = {{"top_kernels", AORTA_OPTION_INTEGER, "How many kernels perf.md lists for each cell", "10"}},
          .report = report};
}

}  // namespace
}  // namespace aorta::markdown

AORTA_DEFINE_PLUGIN(aorta::markdown::describe)
