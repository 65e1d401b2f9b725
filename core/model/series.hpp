#pragma once

#include "schemas/results/cell.hpp"

namespace aorta {

// Leaves at most `most` points, each the mean of an equal stretch of time.
void thin_series(TimeSeries& series, std::size_t most);

// The most that the series named "energy" rise together in any stretch of that length. Nothing if they are shorter.
std::optional<double> peak_energy_within(const std::vector<TimeSeries>& all, double length_ms);

}  // namespace aorta
