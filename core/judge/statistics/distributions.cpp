#include "core/judge/statistics/distributions.hpp"

#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>

namespace aorta {
namespace {

using DoublePolicy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Normal = boost::math::normal_distribution<double, DoublePolicy>;
using Student = boost::math::students_t_distribution<double, DoublePolicy>;

}  // namespace

double two_sided_p(double t, double degrees_of_freedom) {
  if (std::abs(t) > 1e100) return 0;
  return 2 * boost::math::cdf(Student(degrees_of_freedom), -std::abs(t));
}

double critical_t(double alpha, double degrees_of_freedom) {
  // A sweep asks for the same few values a million times. Rounding the degrees down errs on the safe side.
  static std::map<std::pair<double, double>, double> known;
  const double degrees = std::floor(degrees_of_freedom * 16 + 1e-9) / 16;
  auto& value = known[{alpha, degrees}];
  if (value == 0) value = -boost::math::quantile(Student(degrees), alpha / 2);
  return value;
}

double variance_ratio_p(double f, double degrees_above, double degrees_below) {
  if (!(f > 0) || f > 1e100) return f > 0 ? 0 : 1;
  const boost::math::fisher_f_distribution<double, DoublePolicy> fisher(degrees_above, degrees_below);
  return boost::math::cdf(boost::math::complement(fisher, f));
}

double standard_normal_density(double z) { return boost::math::pdf(Normal(), z); }

double standard_normal_below(double z) { return boost::math::cdf(Normal(), z); }

double standard_normal_quantile(double share) { return boost::math::quantile(Normal(), share); }

}  // namespace aorta
