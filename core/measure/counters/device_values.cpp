#include "core/measure/counters/device_values.hpp"

#include "schemas/gpu/ceilings.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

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

}  // namespace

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

DeviceValues device_values(const DeviceAttributes& attributes, std::int32_t device, const CounterSettings& settings,
                           Strings& warnings) {
  DeviceValues values;
  for (const auto& [name, text] : attributes) {
    if (const auto number = parse_number(text)) values[name] = *number;
  }
  if (!settings.ceilings.empty()) {
    const auto rows = read_ceilings(settings.ceilings);
    std::erase_if(values, [](const auto& value) { return is_ceiling_column(value.first); });
    const auto row = rows.contains(device) ? rows.find(device) : rows.begin();
    for (const auto& [name, value] : row->second) values[name] = value;
    if (rows.size() > 1 && row->first != device) {
      warnings.push_back(text_of("{} has {} rows and none for device {}, so the ceilings are those of its device {}",
                                 settings.ceilings, rows.size(), device, row->first));
    }
  }
  for (const auto& [name, value] : settings.spec) values[name] = value;
  return values;
}

}  // namespace aorta
