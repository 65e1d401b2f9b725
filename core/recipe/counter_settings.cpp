#include "core/recipe/counter_settings.hpp"

#include "core/recipe/window.hpp"
#include "schemas/gpu/ceilings.hpp"

namespace aorta {

CounterSettings read_counter_settings(const Node& node) {
  node.allow_keys({"join", "spec", "ceilings", "data_type"});
  CounterSettings settings;
  if (const auto* join = node.find("join")) settings.join_by_grid = join->as_choice({"grid", "kernel"}) == "grid";
  if (const auto* type = node.find("data_type")) settings.data_type = type->as_choice(roofline_data_types());
  if (const auto* spec = node.find("spec")) {
    for (const auto& member : spec->members()) {
      if (member.key == "architecture") settings.architecture = member.as_text();
      if (member.key != "architecture") settings.spec[lower(member.key)] = member.as_positive_number();
    }
  }
  if (const auto* ceilings = node.find("ceilings")) settings.ceilings = ceilings->as_text();
  return settings;
}

Reading read_reading(const Node& root) {
  Reading reading;
  if (const auto* counters = root.find("counters")) reading.counters = counters->to_value();
  if (const auto* operators = root.find("operators")) reading.operators = operators->as_boolean();
  if (const auto* window = root.find("window")) {
    read_window(*window);
    reading.window = window->as_text();
  }
  if (const auto* filter = root.find("filter")) {
    reading.filter = filter->to_value();
    reading.operators |= filter->find("operator") != nullptr;
  }
  return reading;
}

}  // namespace aorta
