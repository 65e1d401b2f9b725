#pragma once

#include <optional>
#include <vector>

// A figure from night to night, taken as levels, each flat or drifting steadily, with noise of which part lasts into
// the next night (AR(1)).
namespace aorta {

struct Level {
  std::size_t from = 0;  // the first night
  std::size_t nights = 0;
  double value = 0;  // on the first night
  double slope = 0;  // for each further night

  double value_after(std::size_t further_nights) const { return value + slope * static_cast<double>(further_nights); }
  double last_value() const { return value_after(nights - 1); }
};

struct Levels {
  std::vector<Level> levels;
  double deviation = 0;  // of a night from its level
  double correlation = 0;
};

// A level lasts at least three nights, or two at either end. `one_of` is the number of series that share one budget of
// 3% for false alarms.
Levels find_levels(const std::vector<double>& nights, double one_of = 1);

// The chance that a further night lies at least this far from the last level, on its side. Nothing with too few.
std::optional<double> chance_of_night(const Levels& history, double night);

}  // namespace aorta
