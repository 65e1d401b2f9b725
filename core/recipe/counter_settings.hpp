#pragma once

#include <map>
#include <string>

#include "core/model/recording.hpp"
#include "core/recipe/node.hpp"

namespace aorta {

// How counters become metrics: a recipe's `counters:`.
struct CounterSettings {
  bool join_by_grid = true;
  std::map<std::string, double> spec;  // device values that replace the recorded ones, such as max_sclk
  std::string architecture;            // likewise
  std::string ceilings;                // a roofline.csv
  std::string data_type = "fp32";      // whose peak is the roofline's roof
};

CounterSettings read_counter_settings(const Node& node);

// What the worker needs to know of a recipe to sum a trial's records: its filter, counters and operators.
Reading read_reading(const Node& root);

}  // namespace aorta
