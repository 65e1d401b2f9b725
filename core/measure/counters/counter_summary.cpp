#include "core/measure/counters/counter_summary.hpp"

#include "core/measure/counters/roofline.hpp"
#include "support/ceilings.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

// Passes are separate runs, so a ratio of their counters can stray a little past its limit.
constexpr double peak_tolerance = 1.05;

const DeviceAttributes& attributes_of(const CounterSums& sums, const CounterInput& input) {
  static const DeviceAttributes unknown;
  const auto& devices = input.device_attributes;
  if (const auto exact = devices.find({sums.host, sums.device}); exact != devices.end()) return exact->second;
  const bool all_alike =
      std::ranges::all_of(devices, [&](const auto& each) { return each.second == devices.begin()->second; });
  return all_alike && !devices.empty() ? devices.begin()->second : unknown;
}

std::string kind_of_device(const DeviceAttributes& attributes) {
  const auto units = value_named(attributes, "cu_per_gpu");
  return value_named(attributes, "architecture") + (units.empty() ? "" : text_of(" with {} compute units", units));
}

// Counters of unlike GPUs cannot be added up, so those of the kind that ran most dispatches stand alone.
DeviceAttributes keep_main_kind_of_device(std::vector<CounterSums>& all, const CounterInput& input, Strings& warnings) {
  const auto kind_of = [&](const CounterSums& sums) { return kind_of_device(attributes_of(sums, input)); };
  std::map<std::string, double> dispatches;
  for (const auto& sums : all) dispatches[kind_of(sums)] += sums.dispatches;
  if (dispatches.size() > 1) {
    dispatches.erase("");  // a GPU that is not described
    const auto main = std::ranges::max_element(dispatches, {}, [](const auto& kind) { return kind.second; })->first;
    std::erase_if(all, [&](const CounterSums& sums) { return kind_of(sums) != main; });
    warnings.push_back(
        text_of("the GPUs are not all alike, so the counters cover only the {}; choose with --device", main));
  }
  return attributes_of(all.front(), input);
}

// A misspelt name would otherwise change nothing, and say nothing.
void warn_of_unused_specs(const Definitions& definitions, const CounterSettings& settings, Strings& warnings) {
  if (settings.spec.empty()) return;
  Strings known;
  const auto note = [&](const Expression& expression) {
    for (const auto& reference : expression.references()) {
      if (!is_counter_name(reference.name)) append_unique(known, reference.name);
    }
  };
  for (const auto& term : definitions.terms) note(term.second);
  for (const auto& caution : definitions.cautions) note(caution.first.expression);
  for (const auto& metric : definitions.metrics) {
    note(metric.formula.expression);
    if (metric.peak) note(metric.peak->expression);
    if (metric.limit) note(metric.limit->expression);
  }
  if (const auto& roofline = definitions.roofline) {
    note(roofline->flops.expression);
    if (roofline->matrix_flops) note(roofline->matrix_flops->expression);
    for (const auto& level : roofline->bytes) note(level.second.expression);
  }
  for (const auto& [name, value] : settings.spec) {
    if (contains(known, name) || is_ceiling_column(name)) continue;
    warnings.push_back(text_of("no formula of {} uses the device value '{}', so it changes nothing.{}",
                               definitions.architecture, name, did_you_mean(name, known)));
  }
}

DeviceValues device_values(const DeviceAttributes& attributes, std::int32_t device, const CounterSettings& settings) {
  DeviceValues values;
  for (const auto& [name, text] : attributes) {
    if (const auto number = parse_number(text)) values[name] = *number;
  }
  if (!settings.ceilings.empty()) {
    const auto rows = read_ceilings(settings.ceilings);
    std::erase_if(values, [](const auto& value) { return is_ceiling_column(value.first); });
    for (const auto& [name, value] : rows.contains(device) ? rows.at(device) : rows.begin()->second)
      values[name] = value;
  }
  for (const auto& [name, value] : settings.spec) values[name] = value;
  return values;
}

// Early versions of a profiler may count without timing. The kernel's mean from the timed pass stands in.
void borrow_durations(std::vector<CounterSums>& all, const std::vector<KernelRow>& kernels, const NameTable& names) {
  std::map<std::string_view, std::optional<double>> means;
  for (const auto& kernel : kernels) means[kernel.name] = kernel.mean_ns;
  for (auto& sums : all) {
    const auto mean = sums.duration_ns ? std::nullopt : means[names.text(sums.kernel)];
    if (mean) sums.duration_ns = *mean * sums.dispatches;
  }
}

NamedList<CounterTotal> raw_counters(SumsView sums, const NameTable& names) {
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
      const auto result = evaluator_.evaluate(metric.formula, sums);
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
                          metric.better, metric.is_cause}});
    }
    summary.missing_metrics = missing_;
    for (const auto& [when, text] : definitions_.cautions) {
      if (evaluator_.evaluate(when, sums).value.value_or(0) != 0) cautions_.push_back(text);
    }
    describe_roofs(sums, summary);
  }

  void describe_part(SumsView sums, KernelRow& kernel) {
    auto& metrics = kernel.metrics.emplace();
    for (const auto& each : present_) {
      const auto result = evaluator_.evaluate(each.metric->formula, sums);
      if (result.value) metrics.push_back({each.metric->id, metric_entry(each, *result.value, kernel.name)});
    }
    kernel.roofline = place(sums);
    const auto& point = kernel.roofline;
    if (point && point->peak_gflops && point->gflops > *point->peak_gflops * peak_tolerance)
      above_the_roof_.push_back(short_kernel_name(kernel.name, 40));
  }

  std::optional<RooflinePoint> place(SumsView sums) const { return roofline_ ? roofline_->place(sums) : std::nullopt; }

  void add_warnings(Strings& warnings) const {
    warnings.insert(warnings.end(), cautions_.begin(), cautions_.end());
    if (!impossible_.empty()) {
      Strings findings;
      for (const auto& finding : impossible_) findings.push_back(finding.second);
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
    if (present_.size() < 3 * missing_.size()) return;
    Strings gaps;
    for (const auto& [id, gap] : missing_) {
      if (gap.is_uncounted && gap.table == "speed_of_light")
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
    impossible_.try_emplace(
        metric.id,
        text_of("{} is {} {} for {}{}", metric.title, significant(value), metric.unit, short_kernel_name(owner, 40),
                value < 0 ? "" : ", above its peak of " + significant(peak.value_or(present.limit.value_or(0)))));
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
  std::map<std::string, std::string> impossible_;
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
    evaluator.emplace(*definitions, device_values(attributes, joined.front().device, settings), all, names);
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
    kernel.counters = raw_counters(own->second, names);
    if (writer) writer->describe_part(own->second, kernel);
  }

  if (!writer) return;
  if (input.list_dispatches) summary.dispatches = dispatch_entries(input, settings, *writer, names);
  writer->add_warnings(warnings);
}

}  // namespace aorta
