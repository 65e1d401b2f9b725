#include "core/measure/counters/definitions.hpp"

#include <aorta/collector.h>

#include "support/error.hpp"

namespace aorta {
namespace {

std::vector<Strings> counters_of_set(const Definitions& definitions, const std::string& set) {
  std::vector<Strings> lists;
  for (const auto& metric : definitions.metrics) {
    if (contains(metric.sets, set)) lists.push_back(metric.formula.counters);
  }
  if (set != "roofline" || !definitions.roofline) return lists;
  lists.push_back(definitions.roofline->flops.counters);
  if (definitions.roofline->matrix_flops) lists.push_back(definitions.roofline->matrix_flops->counters);
  for (const auto& level : definitions.roofline->bytes) lists.push_back(level.second.counters);
  return lists;
}

std::string block_of_counter(const std::string& counter) { return lower(counter.substr(0, counter.find('_'))); }

}  // namespace

std::string metric_id_of(std::string_view title) {
  auto id = lower(title);
  std::ranges::replace_if(
      id, [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  return join(split(id, "_"), "_");
}

bool is_counter_name(std::string_view name) {
  return lower(name) != name || has_text(name, "__") || has_text(name, ".");
}

Strings Definitions::set_names() const {
  Strings names;
  for (const auto& metric : metrics) {
    for (const auto& set : metric.sets) append_unique(names, set);
  }
  if (roofline) append_unique(names, "roofline");
  std::ranges::sort(names);
  return names;
}

Strings Definitions::sets_of_block(const std::string& block) const {
  Strings sets;
  for (const auto& [number, set] : blocks) {
    if (number == block || number.starts_with(block + ".")) append_unique(sets, lower(set));
  }
  return sets.empty() ? Strings{lower(block)} : sets;
}

std::vector<const MetricDefinition*> Definitions::metrics_of_block(const std::string& block) const {
  const auto sets = sets_of_block(block);
  std::vector<const MetricDefinition*> by_set;
  std::vector<const MetricDefinition*> by_hardware;
  Strings known;
  for (const auto& metric : metrics) {
    if (std::ranges::find_first_of(metric.sets, sets) != metric.sets.end()) by_set.push_back(&metric);
    if (metric.is_per_channel) continue;
    const auto& counters = metric.formula.counters;
    for (const auto& counter : counters) {
      if (!contains(metric.sets, "launch_stats")) append_unique(known, counter.substr(0, counter.find('_')));
    }
    if (std::ranges::find_first_of(counters, sets, {}, block_of_counter) != counters.end())
      by_hardware.push_back(&metric);
  }
  if (!by_set.empty() || (roofline && contains(sets, "roofline"))) return by_set;
  if (!by_hardware.empty()) return by_hardware;
  Strings numbers;
  for (const auto& each : blocks) append_unique(numbers, each.name.substr(0, each.name.find('.')));
  std::ranges::sort(numbers, {}, parse_integer);
  known.insert(known.end(), numbers.begin(), numbers.end());
  fail("{} has no block '{}'.{} It has: {}", architecture, block, did_you_mean(block, known), join(known, ", "));
}

std::vector<Strings> Definitions::select_counters(std::uint32_t select, const std::string& name) const {
  Strings known;
  if (select == AORTA_SELECT_METRIC) {
    const auto id = metric_id_of(name);
    for (const auto& metric : metrics) {
      if (known.emplace_back(metric.id) == id) return {metric.formula.counters};
    }
    fail("{0} has no metric '{1}'.{2} `aorta metrics {0}` lists them.", architecture, name, did_you_mean(id, known));
  }
  if (select == AORTA_SELECT_BLOCK) {
    auto lists =
        contains(sets_of_block(name), "roofline") ? counters_of_set(*this, "roofline") : std::vector<Strings>();
    for (const auto* metric : metrics_of_block(name)) lists.push_back(metric->formula.counters);
    return lists;
  }
  if (auto lists = counters_of_set(*this, lower(name)); !lists.empty()) return lists;
  fail("{} has no set '{}'.{} It has: {}", architecture, name, did_you_mean(name, set_names()),
       join(set_names(), ", "));
}

const Definitions& require_definitions(const std::string& architecture) {
  if (const auto* definitions = find_definitions(architecture)) return *definitions;
  fail("no metrics are defined for '{}'. They are for {}; AORTA_METRICS_PATH can name a folder with more.",
       architecture, join(defined_architectures(), ", "));
}

}  // namespace aorta
