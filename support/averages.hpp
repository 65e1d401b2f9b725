#pragma once

#include <vector>

namespace aorta {

// Interpolates at rank q(n - 1).
double percentile(const std::vector<double>& sorted, double q);
double median_of(std::vector<double> values);
// The standard deviation that the median distance from the median implies. Outliers hardly move it.
double robust_deviation(std::vector<double> values);
// 0 of no values.
double mean_of(const std::vector<double>& values);
// The standard deviation of a sample. 0 of fewer than two values.
double deviation_of(const std::vector<double>& values);

}  // namespace aorta
