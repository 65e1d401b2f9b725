#pragma once

// Student's t and Fisher's F distribution. Boost.Math is slow to compile, so it stays in student.cpp.
namespace aorta {

double two_sided_p(double t, double degrees_of_freedom);
// The t whose two-sided p is `alpha`.
double critical_t(double alpha, double degrees_of_freedom);

// The chance of so large an F.
double variance_ratio_p(double f, double degrees_above, double degrees_below);

}  // namespace aorta
