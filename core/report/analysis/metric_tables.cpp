#include "core/report/analysis/metric_tables.hpp"

#include <map>

#include "schemas/gpu/kernel_labels.hpp"
#include "support/averages.hpp"
#include "support/display.hpp"
#include "support/format.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

using Figures = std::vector<const DescribedFigure*>;

NamedList<Figures> figures_by_table(const Summary& summary) {
  NamedList<Figures> tables;
  for (const auto& metric : or_none(summary.profile.metrics))
    entry_named(tables, metric.value.table).push_back(&metric.value);
  std::ranges::stable_partition(tables, [](const Named<Figures>& table) { return table.name == "speed_of_light"; });
  return tables;
}

std::string channel_spread_table(const std::string& heading, const Figures& figures) {
  Table table({heading, ">Mean", "Unit", ">Least", ">Most", ">Std dev"});
  for (const auto* figure : figures) {
    std::vector<double> values;
    for (const auto& value : figure->channels) {
      if (value) values.push_back(*value);
    }
    const auto [least, most] = std::ranges::minmax(values);
    table.add({figure->title, figure_text(figure->value), figure->unit, figure_text(least), figure_text(most),
               figure_text(deviation_of(values))});
  }
  return table.to_text();
}

std::string channel_table(const Figures& figures) {
  Strings headings{">Channel"};
  for (const auto* figure : figures) headings.push_back(">" + figure->title);
  Table table(headings);
  for (std::size_t channel = 0; channel < figures.front()->channels.size(); ++channel) {
    Strings row{std::to_string(channel)};
    for (const auto* figure : figures) row.push_back(figure_text(figure->channels.at(channel)));
    table.add(std::move(row));
  }
  return table.to_text();
}

bool are_by_channel(const Figures& figures) {
  return std::ranges::none_of(figures, [](const DescribedFigure* figure) { return figure->channels.empty(); });
}

std::string figures_table(const std::string& name, const Figures& figures) {
  const auto heading = replace_all(name, "_", " ") + ", all kernels";
  if (are_by_channel(figures)) return channel_spread_table(heading, figures);
  Table table({heading, ">Value", "Unit", ">Peak", ">Of peak", ""});
  for (const auto* figure : figures) {
    table.add({figure->title, figure_text(figure->value), figure->unit, figure_text(figure->peak),
               figure->peak > 0 ? share_text(figure->value / *figure->peak) : no_figure,
               figure->impossible ? "impossible" : ""});
  }
  return table.to_text();
}

// Counters that were not collected are no news; any other reason is.
std::string absent_metrics(const NamedList<MissingMetric>& missing) {
  std::map<std::string, Strings> by_reason;
  std::size_t uncounted = 0;
  for (const auto& [id, gap] : missing) {
    if (!gap.is_uncounted) append_unique(by_reason[gap.reason], gap.title);
    uncounted += gap.is_uncounted ? 1 : 0;
  }
  std::string text;
  for (const auto& [reason, titles] : by_reason)
    text += printable(text_of("No {}: {}.", abbreviate(join(titles, ", "), 400), reason)) + "\n";
  if (uncounted == 0) return text;
  return text +
         text_of("Counters were not collected for {}; --format json says which.\n", count_of(uncounted, "metric"));
}

}  // namespace

std::string limiter_lines(const Summary& summary) {
  constexpr std::size_t most_kernels = 3;
  const KernelLabels labels(names_in(summary.kernels, most_kernels), 40);
  std::string text;
  for (const auto& kernel : first_of(summary.kernels, most_kernels)) {
    if (kernel.limiter) text += printable(text_of("{}: {}", labels.of(kernel.name), kernel.limiter->text)) + "\n";
  }
  return text.empty() ? "" : text + "\n";
}

std::string all_metric_tables(const Summary& summary) {
  std::string text;
  for (const auto& [name, figures] : figures_by_table(summary)) text += figures_table(name, figures) + "\n";
  return text + absent_metrics(summary.missing_metrics);
}

std::string first_metric_table(const Summary& summary) {
  const auto tables = figures_by_table(summary);
  return tables.empty() ? "" : figures_table(tables.front().name, tables.front().value) + "\n";
}

std::string table_of_metrics(const Summary& summary, const std::string& name,
                             const std::vector<const MetricDefinition*>& metrics, std::size_t top) {
  Figures figures;
  NamedList<MissingMetric> missing;
  for (const auto* metric : metrics) {
    if (const auto* figure = summary.profile.metric(metric->id)) figures.push_back(figure);
    if (const auto* gap = find_named(summary.missing_metrics, metric->id)) missing.push_back({metric->id, *gap});
  }
  if (figures.empty()) return text_of("{}: {}", replace_all(name, "_", " "), absent_metrics(missing));
  auto text = figures_table(name, figures);
  if (are_by_channel(figures)) text += top == 0 ? "\n" + channel_table(figures) : "--top 0 lists each channel.\n";
  return text + absent_metrics(missing);
}

}  // namespace aorta
