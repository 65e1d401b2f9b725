#include "core/measure/counters/counter_summary.hpp"

#include "core/measure/counters/device_values.hpp"
#include "core/measure/counters/limiter.hpp"
#include "core/measure/counters/roofline.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

// Passes are separate runs, so a ratio of their counters can stray a little past its limit.
constexpr double peak_tolerance = 1.05;
// A full profile has thousands. The whole lists them all, but not each kernel again.
constexpr std::size_t most_channel_counters_of_a_kernel = 512;

// Early versions of a profiler may count without timing. The kernel's mean from the timed pass stands in.
void borrow_durations(std::vector<CounterSums>& all, const std::vector<KernelRow>& kernels, const NameTable& names) {
  std::map<std::string_view, std::optional<double>> means;
  for (const auto& kernel : kernels) means[kernel.name] = kernel.mean_ns;
  for (auto& sums : all) {
    const auto mean = sums.duration_ns ? std::nullopt : means[names.text(sums.kernel)];
    if (mean) sums.duration_ns = *mean * sums.dispatches;
  }
}

// With `most_channels`, more counters of single channels than that are all left out.
NamedList<CounterTotal> raw_counters(SumsView sums, const NameTable& names, std::size_t most_channels = SIZE_MAX) {
  struct Total {
    double value = 0;
    double dispatches = 0;
  };
  std::unordered_map<aorta_name, Total> totals;
  for (const auto* each : sums) {
    for (const auto& [counter, value] : each->values) {
      totals[counter].value += value;
      totals[counter].dispatches += each->dispatches;
    }
  }
  const auto is_channel = [&](const auto& total) { return names.text(total.first).ends_with(']'); };
  if (std::cmp_greater(std::ranges::count_if(totals, is_channel), most_channels)) std::erase_if(totals, is_channel);
  NamedList<CounterTotal> counters;
  for (const auto& [counter, total] : totals)
    counters.push_back({names.text(counter), {total.value, total.value / total.dispatches}});
  std::ranges::sort(counters, {}, &Named<CounterTotal>::name);
  return counters;
}

class MetricWriter {
 public:
  MetricWriter(const Definitions& definitions, const FormulaEvaluator& evaluator, const CounterSettings& settings)
      : definitions_(definitions), evaluator_(evaluator) {
    if (definitions.roofline) roofline_.emplace(*definitions.roofline, evaluator, settings.data_type);
  }

  // For the whole: also what describes each metric, and why the others are absent.
  void describe_whole(SumsView sums, Summary& summary) {
    auto& metrics = summary.profile.metrics.emplace();
    for (const auto& metric : definitions_.metrics) {
      const auto result = metric.is_per_channel ? evaluator_.evaluate_channels(metric.formula, sums)
                                                : evaluator_.evaluate(metric.formula, sums);
      if (!result.missing_spec.empty()) append_unique(missing_specs_, result.missing_spec);
      if (!result.value) {
        missing_.push_back({metric.id, {metric.title, metric.table, result.reason, result.is_uncounted}});
        continue;
      }
      const auto peak = metric.peak ? evaluator_.evaluate(*metric.peak, sums) : Evaluation();
      if (!peak.missing_spec.empty()) append_unique(missing_specs_, peak.missing_spec);
      present_.push_back(
          {&metric, peak.value, metric.limit ? evaluator_.evaluate(*metric.limit, sums).value : peak.value});
      metrics.push_back({metric.id,
                         {metric_entry(present_.back(), *result.value, "all kernels"), metric.title, metric.table,
                          metric.better, metric.is_cause, result.channels}});
    }
    const auto is_charted = [](const PresentMetric& each) { return contains(each.metric->sets, "memory_chart"); };
    if (std::ranges::any_of(present_, is_charted)) summary.profile.memory = definitions_.memory;
    summary.missing_metrics = missing_;
    for (const auto& [when, text] : definitions_.cautions) {
      if (evaluator_.evaluate(when, sums).value.value_or(0) != 0) cautions_.push_back(text);
    }
    describe_roofs(sums, summary);
  }

  void describe_part(SumsView sums, KernelRow& kernel) {
    auto& metrics = kernel.metrics.emplace();
    for (const auto& each : present_) {
      if (each.metric->is_per_channel) continue;
      const auto result = evaluator_.evaluate(each.metric->formula, sums);
      if (result.value) metrics.push_back({each.metric->id, metric_entry(each, *result.value, kernel.name)});
    }
    kernel.limiter = find_limiter(definitions_, metrics);
    kernel.roofline = place(sums);
    const auto& point = kernel.roofline;
    if (point && point->peak_gflops && point->gflops > *point->peak_gflops * peak_tolerance)
      above_the_roof_.push_back(short_kernel_name(kernel.name, 40));
  }

  std::optional<RooflinePoint> place(SumsView sums) const { return roofline_ ? roofline_->place(sums) : std::nullopt; }

  void add_warnings(Strings& warnings) const {
    warnings.insert(warnings.end(), cautions_.begin(), cautions_.end());
    if (!impossible_.empty()) {
      constexpr std::size_t most_findings = 6;
      Strings findings;
      for (const auto& finding : impossible_) findings.push_back(finding.value);
      if (findings.size() > most_findings) {
        findings.resize(most_findings);
        findings.push_back(text_of("and {} more, which --by metric marks", impossible_.size() - most_findings));
      }
      warnings.push_back(
          "physically impossible, so the counters were misread or the passes did not repeat the same work: " +
          join(findings, "; "));
    }
    if (!above_the_roof_.empty()) {
      warnings.push_back(
          text_of("{} ran faster than the roof, so its data type or the ceilings are not the right ones; choose with "
                  "--data-type: {}",
                  count_of(above_the_roof_.size(), "kernel"), abbreviate(join(above_the_roof_, "; "), 200)));
    }
    if (!missing_specs_.empty()) {
      warnings.push_back(
          text_of("the recording does not give the device's {}, so some peaks or metrics are absent. Supply it, as in "
                  "--spec {}=VALUE (clocks in MHz).",
                  join(missing_specs_, ", "), missing_specs_.front()));
    }
    // A recording of a few counters is expected to lack most metrics; a full one is not.
    const auto is_overview = [](const std::string& table) { return table == "speed_of_light"; };
    const auto counted =
        std::ranges::count_if(present_, is_overview, [](const auto& each) { return each.metric->table; });
    if (counted < 3 * std::ranges::count_if(
                          missing_, is_overview, [](const auto& each) { return each.value.table; }))
      return;
    Strings gaps;
    for (const auto& [id, gap] : missing_) {
      if (gap.is_uncounted && is_overview(gap.table))
        gaps.push_back(text_of("{} is absent: {}", gap.title, gap.reason));
    }
    if (!gaps.empty()) warnings.push_back(join(gaps, "; "));
  }

 private:
  struct PresentMetric {
    const MetricDefinition* metric;
    std::optional<double> peak;
    std::optional<double> limit;
  };

  void describe_roofs(SumsView sums, Summary& summary) {
    const auto arithmetic = roofline_
                                ? roofline_->arithmetic(sums)
                                : Evaluation{.reason = definitions_.architecture + " has no counters of arithmetic"};
    if (!arithmetic.value) {
      summary.no_roofline = arithmetic.reason;
      summary.roofline_is_uncounted = arithmetic.is_uncounted;
      return;
    }
    summary.profile.roofs = roofline_->roofs();
    if (arithmetic.assumed_zero.empty()) return;
    cautions_.push_back(text_of("the recording lacks {}, so the roofline leaves that arithmetic out",
                                join(arithmetic.assumed_zero, ", ")));
  }

  MetricFigure metric_entry(const PresentMetric& present, double value, const std::string& owner) {
    const auto& metric = *present.metric;
    const auto peak = present.peak;
    MetricFigure entry{value, metric.unit, peak};
    if (value >= 0 && (!present.limit || value <= *present.limit * peak_tolerance)) return entry;
    entry.impossible = true;
    if (find_named(impossible_, metric.id) != nullptr) return entry;
    impossible_.push_back(
        {metric.id,
         text_of("{} is {} {} for {}{}", metric.title, significant(value), metric.unit, short_kernel_name(owner, 40),
                 value < 0 ? "" : ", above its peak of " + significant(peak.value_or(present.limit.value_or(0))))});
    return entry;
  }

  const Definitions& definitions_;
  const FormulaEvaluator& evaluator_;
  std::optional<Roofline> roofline_;
  std::vector<PresentMetric> present_;
  NamedList<MissingMetric> missing_;
  Strings missing_specs_;
  Strings cautions_;
  Strings above_the_roof_;
  NamedList<std::string> impossible_;  // by id
};

std::vector<DispatchRow> dispatch_entries(CounterInput& input, const CounterSettings& settings,
                                          const MetricWriter& writer, const NameTable& names) {
  Strings repeated_warnings;
  auto each = join_passes(input.processes, {settings.join_by_grid, true}, names, repeated_warnings);
  keep_main_kind_of_device(each, input, repeated_warnings);
  std::ranges::stable_sort(each, std::greater(), &CounterSums::duration_ns);
  std::vector<DispatchRow> entries;
  for (const auto& sums : each)
    entries.push_back(
        {names.text(sums.kernel), sums.first_number, sums.device, sums.duration_ns, writer.place(SumsList{&sums})});
  return entries;
}

}  // namespace

void add_counters_to_summary(CounterInput input, const CounterSettings& settings, const NameTable& names,
                             Summary& summary, Strings& warnings) {
  auto joined = join_passes(input.processes, {settings.join_by_grid}, names, warnings);
  if (joined.empty()) return;
  const auto attributes = keep_main_kind_of_device(joined, input, warnings);
  warn_of_partial_counts(joined, names, warnings);
  borrow_durations(joined, summary.kernels, names);
  SumsList all;
  std::map<std::string_view, SumsList> by_kernel;
  for (const auto& sums : joined) by_kernel[names.text(sums.kernel)].push_back(all.emplace_back(&sums));

  const auto architecture =
      settings.architecture.empty() ? value_named(attributes, "architecture") : settings.architecture;
  const auto* definitions =
      settings.architecture.empty() ? find_definitions(architecture) : &require_definitions(architecture);
  if (!architecture.empty()) summary.profile.architecture = architecture;
  summary.profile.counters = raw_counters(all, names);
  std::optional<FormulaEvaluator> evaluator;
  std::optional<MetricWriter> writer;
  if (definitions != nullptr) {
    warn_of_unused_specs(*definitions, settings, warnings);
    evaluator.emplace(*definitions, device_values(attributes, joined.front().device, settings, warnings), all, names);
    writer.emplace(*definitions, *evaluator, settings).describe_whole(all, summary);
  } else {
    warnings.push_back(architecture.empty()
                           ? "the files do not say which GPU they are from, so there are raw counters but no metrics. "
                             "Name it, as in --spec architecture=gfx942."
                           : text_of("no metrics are defined for {}, so there are raw counters only", architecture));
  }

  for (auto& kernel : summary.kernels) {
    const auto own = by_kernel.find(kernel.name);
    if (own == by_kernel.end()) continue;
    kernel.counters = raw_counters(own->second, names, most_channel_counters_of_a_kernel);
    if (writer) writer->describe_part(own->second, kernel);
  }

  if (!writer) return;
  if (input.list_dispatches) summary.dispatches = dispatch_entries(input, settings, *writer, names);
  writer->add_warnings(warnings);
}

}  // namespace aorta
