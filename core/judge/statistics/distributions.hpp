#pragma once

// Student's t, Fisher's F and the normal distribution. Boost.Math is slow to compile, so it stays in one source file.
namespace aorta {

double two_sided_p(double t, double degrees_of_freedom);
// The t whose two-sided p is `alpha`.
double critical_t(double alpha, double degrees_of_freedom);

// The chance of so large an F.
double variance_ratio_p(double f, double degrees_above, double degrees_below);

double standard_normal_density(double z);
double standard_normal_below(double z);
// The z below which that share lies.
double standard_normal_quantile(double share);

}  // namespace aorta
