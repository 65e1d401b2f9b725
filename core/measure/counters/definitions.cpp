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

std::vector<Strings> counters_of_block(const Definitions& definitions, const std::string& given, Strings& known) {
  const auto alias = definitions.blocks.find(given);
  const auto block = lower(alias != definitions.blocks.end() ? alias->second : given);
  auto lists = counters_of_set(definitions, block);
  if (!lists.empty()) return lists;
  for (const auto& metric : definitions.metrics) {
    const auto& counters = metric.formula.counters;
    for (const auto& counter : counters) {
      if (!contains(metric.sets, "launch_stats")) append_unique(known, counter.substr(0, counter.find('_')));
    }
    if (std::ranges::count(counters, block, block_of_counter) > 0) lists.push_back(counters);
  }
  for (const auto& section : definitions.blocks) known.push_back(section.first);
  return lists;
}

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

std::vector<Strings> Definitions::select_counters(std::uint32_t select, const std::string& name) const {
  Strings known;
  if (select == AORTA_SELECT_METRIC) {
    const auto id = metric_id_of(name);
    for (const auto& metric : metrics) {
      if (known.emplace_back(metric.id) == id) return {metric.formula.counters};
    }
    fail("{0} has no metric '{1}'.{2} `aorta metrics {0}` lists them.", architecture, name, did_you_mean(id, known));
  }
  const bool is_set = select == AORTA_SELECT_SET;
  auto lists = is_set ? counters_of_set(*this, lower(name)) : counters_of_block(*this, name, known);
  if (!lists.empty()) return lists;
  if (is_set) known = set_names();
  fail("{} has no {} '{}'.{} It has: {}", architecture, is_set ? "set" : "block", name, did_you_mean(name, known),
       join(known, ", "));
}

const Definitions& require_definitions(const std::string& architecture) {
  if (const auto* definitions = find_definitions(architecture)) return *definitions;
  fail("no metrics are defined for '{}'. They are for {}; AORTA_METRICS_PATH can name a folder with more.",
       architecture, join(defined_architectures(), ", "));
}

}  // namespace aorta
