#include "plugins/reporters/markdown/pages.hpp"
#include "schemas/gpu/kernel_labels.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta::markdown {
namespace {

// The first table that the cell has, which is the speed of light if that was collected.
Table counter_metrics_table(const CellResult& cell) {
  Table table({"Counter metric", "Value", "Unit", "Of peak"});
  const auto& metrics = or_none(or_none(cell.profile).metrics);
  for (const auto& [id, metric] : metrics) {
    const auto value = cell.typical_value(id);
    if (metric.table != metrics.front().value.table || !value) continue;
    table.add({metric.title, figure_text(value), metric.unit,
               metric.peak > 0 ? share_text(*value / *metric.peak) : no_figure});
  }
  return table;
}

Table roofline_table(const Profile& profile, std::size_t top) {
  Table table({"Roofline at HBM", "FLOP/byte", "GFLOP/s", "Attainable", "Bound", "Of that roof"});
  const KernelLabels labels(names_in(profile.kernels), 70);
  for (const auto& kernel : profile.kernels) {
    if (!kernel.roofline) continue;
    if (top-- == 0) break;
    const auto memory = kernel.roofline->memory();
    table.add({labels.of(kernel.name), figure_text(memory.intensity), figure_text(kernel.roofline->gflops),
               figure_text(memory.attainable_gflops), memory.bound ? name_of(*memory.bound) : no_figure,
               share_text(kernel.roofline->reached)});
  }
  return table;
}

Table operators_table(const Profile& profile, std::size_t top) {
  Table table({"Outermost operator", "Source", "Launches", "GPU time", "Share"});
  for (const auto& each : or_none(profile.operators)) {
    if (each.depth > 0) continue;
    if (top-- == 0) break;
    table.add({abbreviate(each.name, 70), each.source, count_text(each.calls), duration_text(each.total_ns),
               share_text(each.share)});
  }
  return table;
}

Table instructions_table(const Profile& profile, std::size_t top) {
  Table table({"Instruction", "Source", "Kernel", "Samples", "Share"});
  for (const auto& each : first_of(or_none(profile.instructions), top))
    table.add({each.instruction, each.source, short_kernel_name(each.name, 50), count_text(each.samples),
               share_text(each.share)});
  return table;
}

}  // namespace

std::string profile_section(const CellResult& cell, std::size_t top) {
  const auto& profile = or_none(cell.profile);
  std::string text;
  for (const auto& kernel : first_of(profile.kernels, 3)) {
    if (kernel.limiter)
      text +=
          text_of("\n{}: {}\n", markdown_text(short_kernel_name(kernel.name, 50)), markdown_text(kernel.limiter->text));
  }
  for (const auto& table : {counter_metrics_table(cell), roofline_table(profile, top), operators_table(profile, top),
                            instructions_table(profile, top)}) {
    if (!table.empty()) text.append("\n").append(table.to_markdown());
  }
  return text.empty() ? "" : text_of("\n### {}\n{}", markdown_text(cell.name), text);
}

}  // namespace aorta::markdown
