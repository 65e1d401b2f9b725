#include "plugins/reporters/html/page_data.hpp"

#include <cmath>
#include <utility>

#include "plugins/shared/results.hpp"
#include "schemas/gpu/kernel_labels.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

constexpr std::size_t most_trials_drawn = 500;
constexpr std::size_t most_profile_rows = 500;
constexpr std::size_t most_ranks_drawn = 128;
constexpr std::size_t most_changes_drawn = 12;

// Kernel names can be thousands of characters and recur in every cell, so the page holds each once.
class KernelNames {
 public:
  std::size_t id(const std::string& name) {
    const auto [entry, is_new] = ids_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return entry->second;
  }

  // The row as the results have it, but with an id for its name.
  template <typename Row>
  Value with_id(const Row& row) {
    auto value = to_value(row);
    value.set("name", id(row.name));
    return value;
  }

  // Each whole name, and its label.
  std::vector<Strings> entries() const {
    const KernelLabels labels(names_, 90);
    std::vector<Strings> entries;
    for (const auto& name : names_) entries.push_back({name, labels.of(name)});
    return entries;
  }

 private:
  std::unordered_map<std::string, std::size_t> ids_;
  Strings names_;
};

// NaN, which is written as null, stands for nothing.
double rounded(std::optional<double> number, double scale) { return std::round(number.value_or(NAN) * scale) / scale; }

// Without what no picture shows, since there may be hundreds of cells.
Value drawn_timeline(Timeline timeline) {
  timeline.devices.clear();
  timeline.whole.contributors.clear();
  if (timeline.steps) timeline.steps->contributors.clear();
  auto drawn = to_value(timeline);
  if (timeline.steps) drawn.set("description", timeline.steps->describe());
  return drawn;
}

struct DrawnKernel {
  static constexpr bool is_tuple = true;
  std::size_t name;
  double calls, total_ns;

  void fields(Fields& field) {
    field.item(name);
    field.item(calls);
    field.item(total_ns);
  }
};

struct DrawnVerdict {
  static constexpr bool is_tuple = true;
  std::size_t name;
  double ratio, low, high;
  Verdict verdict;

  void fields(Fields& field) {
    field.item(name);
    field.item(ratio);
    field.item(low);
    field.item(high);
    field.written({}, verdict == Verdict::better
                          ? 0
                          : (verdict == Verdict::worse ? 1 : (verdict == Verdict::same ? 2 : 3)));  // see kernels.js
  }
};

// Evenly spaced trials, if there are more than a plot can show.
template <typename T>
Value thinned(const std::vector<T>& all) {
  Value::Array kept;
  for (std::size_t at = 0; at < all.size(); at += (all.size() + most_trials_drawn - 1) / most_trials_drawn)
    kept.emplace_back(all[at]);
  return kept;
}

Value drawn_samples(const TrialColumns& samples) {
  Value::Object metrics;
  for (const auto& [metric, values] : samples.metrics) metrics.emplace_back(metric, thinned(values));
  return Value::Object{{"trial", thinned(samples.trial)},
                       {"place", thinned(samples.place)},
                       {"verdict", thinned(samples.verdict)},
                       {"metrics", metrics}};
}

// Energy only counts upwards, and power shows the same better.
std::vector<TimeSeries> drawn_series(const Sampled& sampled) {
  auto drawn = sampled.series;
  std::erase_if(drawn, [](const TimeSeries& series) { return series.name == "energy" || series.values.empty(); });
  for (auto& series : drawn) {
    for (auto& time : series.times_ms) time = rounded(time, 10);
  }
  return drawn;
}

// Raw counters by kernel are left to the csv and sqlite reports: there can be thousands for each.
Value drawn_profile(const Profile& profile, KernelNames& names) {
  Value::Array rooflines;
  for (const auto& kernel : profile.kernels) {
    if (!kernel.roofline || rooflines.size() == most_profile_rows) continue;
    rooflines.emplace_back(to_value(kernel.roofline))
        .merge({{"name", names.id(kernel.name)}, {"total_ns", kernel.total_ns}});
  }
  Value::Array limiters;
  for (const auto& kernel : first_of(profile.kernels, 5)) {
    if (kernel.limiter) limiters.emplace_back(Value::Array{names.id(kernel.name), kernel.limiter->text});
  }
  Value::Array operators;
  for (const auto& each : or_none(profile.operators)) {
    Value::Array kernels;
    for (const auto& kernel : each.kernels)
      kernels.emplace_back(Value::Array{names.id(kernel.name), kernel.calls, kernel.total_ns});
    operators.emplace_back(Value::Object{{"kernels", kernels},
                                         {"name", each.name},
                                         {"depth", each.depth},
                                         {"source", each.source},
                                         {"calls", each.calls},
                                         {"total_ns", each.total_ns},
                                         {"share", each.share}});
  }
  Value::Array instructions;
  for (const auto& each : first_of(or_none(profile.instructions), most_profile_rows))
    instructions.push_back(names.with_id(each));
  return Value::Object{{"rooflines", rooflines},
                       {"operators", operators},
                       {"instructions", instructions},
                       {"metrics", to_value(profile.metrics)},
                       {"counters", to_value(profile.counters)},
                       {"roofs", to_value(profile.roofs)},
                       {"memory", to_value(profile.memory)},
                       {"limiters", limiters},
                       {"operator_coverage", profile.operator_coverage}};
}

struct DrawnCell {
  const CellResult& cell;  // of the outline
  Value balance;
  std::optional<Value> profile;
  std::vector<DrawnKernel> kernels;
  std::vector<DrawnVerdict> kernel_verdicts;
  Value::Array kernel_metrics;

  void fill(const std::vector<CellKernel>& all_kernels, KernelNames& names) {
    Value::Array stragglers;
    for (const auto& kernel : or_none(cell.rank_balance).straggler_kernels) stragglers.push_back(names.with_id(kernel));
    balance = to_value(cell.rank_balance);
    balance.set("straggler_kernels", std::move(stragglers));
    if (cell.profile) profile = drawn_profile(*cell.profile, names);
    for (const auto& kernel : all_kernels) {
      if (!kernel.metrics.empty() && kernel_metrics.size() < most_profile_rows)
        kernel_metrics.emplace_back(Value::Array{names.id(kernel.name), to_value(kernel.metrics)});
    }
    kernels.reserve(all_kernels.size());
    kernel_verdicts.reserve(cell.baseline ? all_kernels.size() : 0);
    for (const auto& kernel : all_kernels)
      kernels.push_back({names.id(kernel.name), rounded(kernel.calls, 10), rounded(kernel.total_ns, 1)});
  }

  void fields(Fields& field) const {
    // As text, which the page parses only for the cell that it shows: all cells together can have a million rows.
    field.written("kernels_text", to_json(kernels, JsonStyle::compact));
    field.written("kernel_verdicts_text", to_json(kernel_verdicts, JsonStyle::compact));
    field.written("kernel_count", kernels.size());
    field.written("kernel_metrics", kernel_metrics);
    field.written("name", cell.name);
    field.written("baseline", cell.baseline);
    field.written("directory", cell.directory);
    field.written("settings", cell.settings);
    field.written("stopped", cell.stopped);
    field.written("label", cell.label);
    field.written("rank", cell.rank);
    field.written("broken_requirements", cell.broken_requirements);
    field.written("params", cell.params);
    field.written("resolved_env_vars", cell.env);
    field.written("trials", cell.trials);
    field.written("passed_count", cell.passed_count);
    field.written("error", cell.error);
    field.written("failure_rate", cell.failure_rate);
    field.written("failure_rate_ci", cell.failure_rate_interval);
    field.written("evidence", cell.evidence);
    field.written("notes", cell.notes);
    field.written("places", cell.places);
    field.written("typical", cell.typical);
    field.written("command", typed_command(cell.env, cell.command));
    if (!cell.service.empty()) field.written("service", typed_command({}, cell.service));
    if (cell.sampled) field.written("series", drawn_series(*cell.sampled));
    if (cell.ranks) {
      field.written("ranks", cell.chief_ranks(most_ranks_drawn));
      field.written("rank_count", cell.ranks->size());
      field.written("rank_balance", balance);
      field.written("rank_notes", cell.rank_notes);
    }
    if (profile) field.written("profile", profile);
    if (cell.timeline) field.written("timeline", drawn_timeline(*cell.timeline));
    field.written("samples", drawn_samples(cell.samples));
  }
};

// In the order of their priority, each with only those cautions that stand under it.
std::vector<ConclusionEntry> drawn_conclusions(const Results& results) {
  auto conclusions = results.conclusions;
  std::ranges::sort(conclusions, {}, &ConclusionEntry::priority);
  for (auto& conclusion : conclusions) {
    conclusion.cautions = conclusion.is_notable ? results.cautions_under(conclusion) : Strings();
    conclusion.facts = {};
    for (auto& cause : conclusion.causes) cause.detail = {};
  }
  return conclusions;
}

Strings other_cautions(const Results& results) {
  Strings texts;
  for (const auto* caution : results.cautions_beside(results.notable_conclusions(SIZE_MAX)))
    texts.push_back(caution->text);
  return texts;
}

Value drawn_explanation(Value explanation) {
  if (explanation.is_null()) return explanation;
  explanation.set("critical_path", Value());
  explanation.set("marks", Value());
  return explanation;
}

Value drawn_history(Value history) {
  if (history.is_null()) return history;
  Value::Array trends = history["trends"].items();
  for (auto& trend : trends) trend.set("title", short_kernel_name(trend["name"].text(), 120));
  history.set("trends", std::move(trends));
  return history;
}

Value drawn_attribution(Attribution attribution, const DrawnCell& cell, KernelNames& names) {
  double cell_ns = 0;
  for (const auto& kernel : cell.kernels) cell_ns += std::isnan(kernel.total_ns) ? 0 : kernel.total_ns;
  Value::Array kernels;
  for (const auto& kernel : std::exchange(attribution.kernels, {})) {
    if (kernels.size() == most_changes_drawn) break;
    auto& drawn = kernels.emplace_back(names.with_id(kernel));
    if (kernel.replaces) drawn.set("replaces", names.id(*kernel.replaces));
    const auto compared = std::ranges::find(cell.kernel_verdicts, names.id(kernel.name), &DrawnVerdict::name);
    drawn.set("is_decided", compared != cell.kernel_verdicts.end() &&
                                (compared->verdict == Verdict::better || compared->verdict == Verdict::worse));
  }
  auto drawn = to_value(attribution);
  drawn.set("kernels", std::move(kernels));
  drawn.set("cell_ns", cell_ns);
  return drawn;
}

}  // namespace

void write_page_data(const sdk::Report& report, const Results& results, JsonWriter& writer) {
  KernelNames names;
  std::vector<DrawnCell> cells;
  std::unordered_map<std::string, std::size_t> positions;
  visit_results(
      report,
      [&](const CellResult& cell) {
        if (cell.is_screened_out) return;
        positions[cell.name] = cells.size();
        cells.push_back({results.cells.at(cells.size())});
        cells.back().fill(cell.kernels, names);
      },
      [&](const ComparisonRow& each) {
        if (each.kind != Compared::kernel) return;
        cells.at(positions.at(each.candidate))
            .kernel_verdicts.push_back({names.id(each.name), rounded(each.ratio, 1e5), rounded(each.low, 1e5),
                                        rounded(each.high, 1e5), each.verdict});
      });
  Value tried = Value::Object();
  for (const auto& cell : results.search.empty() ? std::span<const CellResult>() : results.cells)
    tried.append(cell.name) = to_value(cell.settings);
  Value::Array attributions;
  for (const auto& attribution : results.attributions)
    attributions.push_back(drawn_attribution(attribution, cells.at(positions.at(attribution.candidate)), names));

  write_value(writer, Described{[&](Fields& field) {
                field.written("comparisons", results.comparisons);
                field.written("attributions", attributions);
                field.written("kind", results.kind);
                field.written("ticket", results.ticket);
                field.written("run_timestamp", results.run_timestamp);
                field.written("warnings", results.notice_texts());
                field.written("cautions", other_cautions(results));
                field.written("best", results.best);
                field.written("summary_lines", results.summary_lines);
                field.written("history", drawn_history(results.history));
                field.written("explanation", drawn_explanation(results.explanation));
                field.written("axes", results.importance.axes);
                field.written("interactions", results.importance.interactions);
                field.written("search", results.search);
                field.written("settings_tried", tried);
                field.written("pareto", results.pareto);
                field.written("bisection", results.is_bisection() ? to_value(results.bisection) : Value());
                field.written("labels", results.labels);
                field.written("warmup", results.warmup_text);
                field.written("metrics", results.metrics);
                field.written("headline_metric", results.headline_metric);
                field.written("overview", results.overview);
                field.written("gates", results.gates);
                field.written("places", results.places);
                field.written("host_env", results.host_env);
                field.written("environment_differences", results.environment_differences);
                field.written("conclusions", drawn_conclusions(results));
                field.written("cells", cells);
                field.written("kernel_names", names.entries());
              }});
}

}  // namespace aorta
