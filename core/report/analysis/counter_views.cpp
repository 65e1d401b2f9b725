#include "core/report/analysis/counter_views.hpp"

#include <cmath>
#include <map>

#include "core/report/analysis/counter_rows.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/kernel_labels.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

std::string share_of_limit(const Value& value, const Value& limit) {
  return value.is_number() && limit.number() > 0 ? share_text(value.number() / limit.number()) : no_figure;
}

std::string more_rows_note(std::size_t all, std::size_t top) {
  return top > 0 && all > top ? text_of("... and {} more (--top 0 shows all)\n", all - top) : "";
}

Strings metric_tables(const Value& summary) {
  Strings names;
  for (const auto& metric : summary["metrics"].members()) append_unique(names, metric.second["table"].text());
  std::ranges::stable_partition(names, [](const std::string& name) { return name == "speed_of_light"; });
  return names;
}

std::string metric_table(const Value& summary, const std::string& name) {
  Table table({replace_all(name, "_", " ") + ", all kernels", ">Value", "Unit", ">Peak", ">Of peak", ""});
  for (const auto& [id, metric] : summary["metrics"].members()) {
    if (metric["table"].text() != name) continue;
    table.add({metric["title"].text(), figure_text(metric["value"]), metric["unit"].text(), figure_text(metric["peak"]),
               share_of_limit(metric["value"], metric["peak"]), metric["impossible"].boolean() ? "impossible" : ""});
  }
  return table.to_text();
}

// Counters that were not collected are no news; any other reason is.
std::string absent_metrics(const Value& summary) {
  std::map<std::string, Strings> by_reason;
  std::size_t uncounted = 0;
  for (const auto& [id, gap] : summary["missing_metrics"].members()) {
    const bool is_uncounted = gap["reason"].text().starts_with("the recording lacks");
    if (!is_uncounted) by_reason[gap["reason"].text()].push_back(gap["title"].text());
    uncounted += is_uncounted ? 1 : 0;
  }
  std::string text;
  for (const auto& [reason, titles] : by_reason)
    text += printable(text_of("No {}: {}.", join(titles, ", "), reason)) + "\n";
  if (uncounted == 0) return text;
  return text +
         text_of("Counters were not collected for {}; --format json says which.\n", count_of(uncounted, "metric"));
}

std::string metrics_text(const Value& summary) {
  std::string text;
  for (const auto& name : metric_tables(summary)) text += metric_table(summary, name) + "\n";
  return text + absent_metrics(summary);
}

std::string counters_text(const Value& summary) {
  Table table({"Counter, all kernels", ">Total", ">Per dispatch"});
  for (const auto& [name, counter] : summary["counters"].members())
    table.add({name, with_thousands(counter["total"].number(), 0), figure_text(counter["mean"])});
  return table.to_text();
}

// Intensity on a scale of powers of two, with the ridge in the middle.
std::string ridge_strip(const Value& point, const Value& roofs) {
  constexpr int half = 8;
  const auto& intensity = point["levels"]["hbm"]["intensity"];
  if (point["bound"].is_null() || !intensity.is_number()) return "";
  const double ridge = point["peak_gflops"].number() / roofs["bandwidths"]["hbm"].number();
  const double steps = std::clamp<double>(std::ceil(std::abs(std::log2(intensity.number() / ridge))), 1, half);
  auto strip = std::string(half, '.') + "|" + std::string(half, '.');
  strip[half + static_cast<int>(point["bound"].text() == "memory" ? -steps : steps)] = 'o';
  return strip;
}

std::string roofs_text(const Value& roofs) {
  if (roofs["bandwidths"]["hbm"].is_null() || (roofs["vector_gflops"].is_null() && roofs["matrix_gflops"].is_null())) {
    return text_of("There are no {} ceilings, so no bounds. Measure them with `aorta roofline`, and pass --ceilings.\n",
                   roofs["data_type"].text());
  }
  return text_of("Roofs for {}: {} GFLOP/s vector, {} matrix, {} GB/s from memory. Each dot doubles the intensity.\n",
                 roofs["data_type"].text(), figure_text(roofs["vector_gflops"]), figure_text(roofs["matrix_gflops"]),
                 figure_text(roofs["bandwidths"]["hbm"]));
}

std::string roofline_text(const Value& summary, const Value& list, std::size_t top) {
  if (const auto& reason = summary["no_roofline"].text(); summary["roofs"].is_null()) {
    return text_of("No roofline: {}.{}\n", printable(reason),
                   reason.starts_with("the recording lacks") ? " Collect the set `roofline`." : "");
  }
  Table table({">Time", ">GFLOP/s", ">FLOP/B memory", ">L2", ">L1", ">Attainable", ">Reached", "Bound",
               "  memory|compute", "Kernel"});
  const KernelLabels labels(list, SIZE_MAX, 50);
  std::size_t count = 0;
  for (const auto& entry : list.items()) {
    const auto& point = entry["roofline"];
    if (point.is_null() || (++count > top && top > 0)) continue;
    const auto& levels = point["levels"];
    const auto& attainable = levels["hbm"]["attainable_gflops"];
    const auto launch = entry["launch"].is_null() ? "" : text_of("#{} ", entry["launch"].integer());
    table.add({duration_text(entry["total_ns"]), figure_text(point["gflops"]), figure_text(levels["hbm"]["intensity"]),
               figure_text(levels["l2"]["intensity"]), figure_text(levels["l1"]["intensity"]), figure_text(attainable),
               share_text(point["reached"]), point["bound"].is_null() ? no_figure : point["bound"].text(),
               ridge_strip(point, summary["roofs"]), launch + labels.of(entry["name"])});
  }
  Strings gaps;
  for (const auto& [name, level] : list.at(0)["roofline"]["levels"].members()) {
    if (level["reason"].is_text())
      gaps.push_back(printable(text_of("No intensity at {}: {}.", name, level["reason"].text())) + "\n");
  }
  for (const auto& entry : list.items()) {
    const auto& reason = entry["roofline"]["reason"];
    if (reason.is_text()) append_unique(gaps, text_of("Where a kernel has no bound, {}.\n", reason.text()));
  }
  return roofs_text(summary["roofs"]) + "\n" + table.to_text() + more_rows_note(count, top) + join(gaps, "");
}

std::string operators_text(const Value& summary, std::size_t top) {
  const auto& operators = summary["operators"].items();
  // The longest are shown. A parent is never shorter than its child, so the tree stays whole.
  std::vector<double> times;
  for (const auto& each : operators) times.push_back(each["total_ns"].number());
  std::ranges::sort(times, std::greater());
  const double least = top > 0 && times.size() > top ? times[top - 1] : 0;
  Table table({">Launches", ">Total", ">Share", ">Mean", ">Min", ">Max", "Operator"});
  std::size_t shown = 0;
  for (const auto& each : operators) {
    if (each["total_ns"].number() < least) continue;
    ++shown;
    std::string label;
    for (auto depth = each["depth"].integer(); depth > 0; --depth) label += depth > 1 ? "| " : "+ ";
    label += abbreviate(each["name"].text(), 70);
    if (!each["source"].text().empty()) label += text_of(" ({})", each["source"].text());
    table.add({count_text(each["calls"]), duration_text(each["total_ns"]), share_text(each["share"]),
               duration_text(each["mean_ns"]), duration_text(each["min_ns"]), duration_text(each["max_ns"]), label});
  }
  return text_of("Operators account for {} of GPU time\n\n{}{}", share_text(summary["operator_coverage"]),
                 table.to_text(), more_rows_note(operators.size(), shown));
}

std::string instructions_text(const Value& summary, std::size_t top) {
  Table table({">Samples", ">Share", "Kernel", "Instruction", "Source"});
  std::map<std::string, std::size_t> ranks;
  std::size_t shown = 0;
  for (const auto& row : summary["instructions"].items()) {
    if (++ranks[row["name"].text()] > top && top > 0) continue;
    ++shown;
    table.add({count_text(row["samples"]), share_text(row["share"]), short_kernel_name(row["name"].text(), 40),
               abbreviate(row["instruction"].text(), 60), abbreviate(row["source"].text(), 60)});
  }
  return table.to_text() + more_rows_note(summary["instructions"].items().size(), shown);
}

}  // namespace

const Strings& counter_view_names() {
  static const Strings names{"metric", "counter", "roofline", "dispatch", "operator", "instruction"};
  return names;
}

std::string counter_view_as_table(const Value& summary, const std::string& view, std::size_t top) {
  if (view == "operator")
    return summary["operators"].items().empty() ? "No operators.\n" : operators_text(summary, top);
  if (view == "instruction")
    return summary["instructions"].is_null() ? "No instruction samples.\n" : instructions_text(summary, top);
  if (summary["counters"].is_null()) return "No hardware counters were recorded for these kernels.\n";
  if (view == "counter") return counters_text(summary);
  if (summary["metrics"].is_null()) return "No metrics, only raw counters. Try --by counter.\n";
  if (view == "metric") return metrics_text(summary);
  return roofline_text(summary, summary[view == "dispatch" ? "dispatches" : "kernels"], top);
}

std::string counter_view_as_csv(const Value& summary, const std::string& view) {
  const auto rows = counter_view_rows(summary, view);
  std::string text;
  for (const auto& row : rows) {
    Strings keys;
    Strings fields;
    for (const auto& [key, value] : row.members()) {
      keys.push_back(key);
      fields.push_back(value.is_number() || value.is_boolean() ? to_json(value) : csv_text(value.text()));
    }
    if (text.empty()) text = join(keys, ",") + "\n";
    text.append(join(fields, ",")).append("\n");
  }
  return text;
}

std::string counter_digest(const Value& summary) {
  const auto tables = metric_tables(summary);
  Strings views;
  for (const auto& [key, view] : {std::pair("metrics", "metric"), std::pair("counters", "counter"),
                                  std::pair("roofs", "roofline"), std::pair("instructions", "instruction")}) {
    if (!summary[key].is_null()) views.push_back(text_of("--by {}", view));
  }
  if (views.empty()) return "";
  return text_of("\n{}More: {}\n", tables.empty() ? "" : metric_table(summary, tables.front()) + "\n",
                 join(views, ", "));
}

}  // namespace aorta
