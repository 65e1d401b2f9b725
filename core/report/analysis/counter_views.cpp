#include "core/report/analysis/counter_views.hpp"

#include <cmath>
#include <map>
#include <set>

#include "core/report/analysis/memory_chart.hpp"
#include "core/report/analysis/metric_tables.hpp"
#include "schemas/gpu/kernel_labels.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/console.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

std::string more_rows_note(std::size_t all, std::size_t top) {
  return top > 0 && all > top ? text_of("... and {} more (--top 0 shows all)\n", all - top) : "";
}

// A full profile has thousands of counters of single channels.
std::string counters_text(const NamedList<CounterTotal>& counters, std::size_t top) {
  constexpr std::size_t most_channels = 512;
  const auto is_channel = [](const Named<CounterTotal>& each) { return each.name.ends_with(']'); };
  const auto channels = static_cast<std::size_t>(std::ranges::count_if(counters, is_channel));
  const bool hides_channels = top > 0 && channels > most_channels;
  Table table({"Counter, all kernels", ">Total", ">Per dispatch"});
  for (const auto& each : counters) {
    if (!hides_channels || !is_channel(each))
      table.add({each.name, with_thousands(each.value.total, 0), figure_text(each.value.mean)});
  }
  return table.to_text() +
         (hides_channels ? text_of("... and {} of single L2 channels (--top 0 shows all)\n", count_text(channels))
                         : "");
}

// Intensity on a scale of powers of two, with the ridge in the middle.
std::string ridge_strip(const RooflinePoint& point, const Roofs& roofs) {
  constexpr int half = 8;
  const auto intensity = point.memory().intensity;
  if (!point.bound || !intensity) return "";
  const double ridge = point.peak_gflops.value_or(0) / roofs.memory_bandwidth().value_or(0);
  const double steps = std::clamp<double>(std::ceil(std::abs(std::log2(*intensity / ridge))), 1, half);
  auto strip = std::string(half, '.') + "|" + std::string(half, '.');
  strip[half + static_cast<int>(point.bound == Bound::memory ? -steps : steps)] = 'o';
  return strip;
}

std::string roofs_text(const Roofs& roofs) {
  if (!roofs.memory_bandwidth() || (!roofs.vector_gflops && !roofs.matrix_gflops)) {
    return text_of("There are no {} ceilings, so no bounds. Measure them with `aorta roofline`, and pass --ceilings.\n",
                   roofs.data_type);
  }
  Strings limits;
  if (roofs.vector_gflops) limits.push_back(figure_text(roofs.vector_gflops) + " GFLOP/s on the vector units");
  if (roofs.matrix_gflops) limits.push_back(figure_text(roofs.matrix_gflops) + " GFLOP/s on the matrix units");
  return paragraph(
      text_of("Roofs for {}: {}, and {} GB/s from memory. In the strip, o is the kernel and | is where the roofs meet; "
              "each place to the right doubles the FLOP/B.",
              roofs.data_type, join(limits, ", "), figure_text(roofs.memory_bandwidth())),
      0);
}

std::string memory_text(const Summary& summary) {
  if (const auto chart = memory_chart_text(summary.profile); !chart.empty()) return chart;
  const auto* definitions = find_definitions(summary.profile.architecture.value_or(""));
  return definitions != nullptr && !definitions->memory.empty()
             ? "No memory chart: its counters were not collected. Collect the set `memory_chart`.\n"
             : "No memory chart is defined for this GPU. Try --by metric.\n";
}

std::string launch_prefix(const KernelRow& /*kernel*/) { return ""; }
std::string launch_prefix(const DispatchRow& dispatch) { return text_of("#{} ", dispatch.launch); }

template <typename Row>
std::string roofline_text(const Summary& summary, const std::vector<Row>& list, std::size_t top) {
  const auto& roofs = summary.profile.roofs;
  if (!roofs)
    return text_of("No roofline: {}.{}\n", printable(summary.no_roofline.value_or("")),
                   summary.roofline_is_uncounted ? " Collect the set `roofline`." : "");
  Table table({">Time", ">GFLOP/s", ">FLOP/B memory", ">L2", ">L1", ">Attainable", ">Reached", "Bound",
               "  memory|compute", "Kernel"});
  const KernelLabels labels(names_in(list), 50);
  std::size_t count = 0;
  for (const auto& entry : list) {
    if (!entry.roofline || (++count > top && top > 0)) continue;
    const auto& point = *entry.roofline;
    const auto intensity = [&](const char* level) { return figure_text(value_named(point.levels, level).intensity); };
    table.add({duration_text(entry.total_ns), figure_text(point.gflops), intensity("hbm"), intensity("l2"),
               intensity("l1"), figure_text(point.memory().attainable_gflops), share_text(point.reached),
               point.bound ? name_of(*point.bound) : no_figure, ridge_strip(point, *roofs),
               launch_prefix(entry) + labels.of(entry.name)});
  }
  Strings gaps;
  for (const auto& first : first_of(list, 1)) {
    for (const auto& [name, level] : or_none(first.roofline).levels) {
      if (level.reason) gaps.push_back(printable(text_of("No intensity at {}: {}.", name, *level.reason)) + "\n");
    }
  }
  for (const auto& entry : list) {
    if (const auto& reason = or_none(entry.roofline).reason)
      append_unique(gaps, text_of("Where a kernel has no bound, {}.\n", *reason));
  }
  return roofs_text(*roofs) + "\n" + table.to_text() + more_rows_note(count, top) + join(gaps, "");
}

std::string operators_text(const Profile& profile, std::size_t top) {
  const auto& operators = or_none(profile.operators);
  if (operators.empty()) return "No operators.\n";
  // The longest are shown. A parent is never shorter than its child, so the tree stays whole.
  std::vector<std::int64_t> times;
  for (const auto& each : operators) times.push_back(each.total_ns.value_or(0));
  std::ranges::sort(times, std::greater());
  const auto least = top > 0 && times.size() > top ? times[top - 1] : 0;

  const bool has_rates =
      std::ranges::any_of(operators, [](const OperatorRow& each) { return each.tflops.has_value(); });
  Strings headings{">Launches", ">Total", ">Share", ">Mean", ">Min", ">Max", "Operator"};
  if (has_rates) headings.insert(headings.end() - 1, ">TFLOP/s");
  Table table(headings);
  std::size_t shown = 0;
  for (const auto& each : operators) {
    if (each.total_ns.value_or(0) < least) continue;
    ++shown;
    std::string label;
    for (auto depth = each.depth; depth > 0; --depth) label += depth > 1 ? "| " : "+ ";
    label += abbreviate(each.name, 70);
    if (!each.source.empty()) label += text_of(" ({})", each.source);
    if (each.tflops && each.shapes.size() == 1)
      label += " " + abbreviate(replace_all(each.shapes.front().name, ", []", ""), 50);
    Strings row{count_text(each.calls),
                duration_text(each.total_ns),
                share_text(each.share),
                duration_text(each.mean_ns),
                duration_text(each.min_ns),
                duration_text(each.max_ns),
                label};
    if (has_rates) row.insert(row.end() - 1, each.tflops ? figure_text(each.tflops) : "");
    table.add(std::move(row));
  }
  return text_of("Operators account for {} of GPU time\n\n{}{}", share_text(profile.operator_coverage), table.to_text(),
                 more_rows_note(operators.size(), shown));
}

std::string instructions_text(const std::vector<InstructionRow>& instructions, std::size_t top) {
  Table table({">Samples", ">Share", "Kernel", "Instruction", "Source"});
  std::map<std::string, std::size_t> ranks;
  std::size_t shown = 0;
  for (const auto& row : instructions) {
    if (++ranks[row.name] > top && top > 0) continue;
    ++shown;
    table.add({count_text(row.samples), share_text(row.share), short_kernel_name(row.name, 40),
               abbreviate(row.instruction, 60), abbreviate(row.source, 60)});
  }
  return table.to_text() + more_rows_note(instructions.size(), shown);
}

}  // namespace

std::string counter_view_as_table(const Summary& summary, CounterView view, std::size_t top) {
  const auto& profile = summary.profile;
  if (view == CounterView::operators) return operators_text(profile, top);
  if (view == CounterView::instruction)
    return profile.instructions ? instructions_text(*profile.instructions, top) : "No instruction samples.\n";
  if (!profile.counters) return "No hardware counters were recorded for these kernels.\n";
  if (view == CounterView::counter) return counters_text(*profile.counters, top);
  if (!profile.metrics) return "No metrics, only raw counters. Try --by counter.\n";
  if (view == CounterView::metric) return limiter_lines(summary) + all_metric_tables(summary);
  if (view == CounterView::memory) return limiter_lines(summary) + memory_text(summary);
  return view == CounterView::dispatch ? roofline_text(summary, or_none(summary.dispatches), top)
                                       : roofline_text(summary, summary.kernels, top);
}

std::string blocks_as_table(const Summary& summary, const Strings& blocks, std::size_t top) {
  if (!summary.profile.metrics) return counter_view_as_table(summary, CounterView::metric, top);
  const auto& definitions = require_definitions(summary.profile.architecture.value_or(""));
  Strings parts;
  for (const auto& block : blocks) {
    definitions.metrics_of_block(block);
    for (const auto& set : definitions.sets_of_block(block)) {
      if (set == "memory_chart") {
        append_unique(parts, memory_text(summary));
      } else if (set == "roofline") {
        append_unique(parts, roofline_text(summary, summary.kernels, top));
      } else {
        append_unique(parts, table_of_metrics(summary, set, definitions.metrics_of_block(set), top));
      }
    }
  }
  return limiter_lines(summary) + join(parts, "\n");
}

void keep_metrics_of_blocks(Summary& summary, const Strings& blocks) {
  if (!summary.profile.metrics) return;
  std::set<std::string> ids;
  for (const auto& block : blocks) {
    for (const auto* metric : require_definitions(summary.profile.architecture.value_or("")).metrics_of_block(block))
      ids.insert(metric->id);
  }
  const auto is_other = [&](const auto& metric) { return !ids.contains(metric.name); };
  std::erase_if(*summary.profile.metrics, is_other);
  std::erase_if(summary.missing_metrics, is_other);
  for (auto& kernel : summary.kernels) {
    if (kernel.metrics) std::erase_if(*kernel.metrics, is_other);
  }
}

std::string counter_digest(const Summary& summary) {
  const auto& profile = summary.profile;
  Strings views;
  if (profile.metrics) views.emplace_back("--by metric");
  if (!profile.memory.empty()) views.emplace_back("--by memory");
  if (profile.counters) views.emplace_back("--by counter");
  if (profile.roofs) views.emplace_back("--by roofline");
  if (profile.instructions) views.emplace_back("--by instruction");
  if (views.empty()) return "";
  return text_of("\n{}{}More: {}\n", limiter_lines(summary), first_metric_table(summary), join(views, ", "));
}

}  // namespace aorta
