#pragma once

#include <cmath>
#include <numbers>

namespace aorta {

inline double standard_normal_density(double z) {
  return std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

inline double standard_normal_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// By Newton's method, in steps enough for a share between 0.0001 and 0.9999.
inline double standard_normal_quantile(double share) {
  double z = 0;
  for (int step = 0; step < 12; ++step) z -= (standard_normal_below(z) - share) / standard_normal_density(z);
  return z;
}

}  // namespace aorta
