#include "core/judge/statistics/rates.hpp"

#include <cmath>

namespace aorta {
namespace {

double log_choose(std::size_t n, std::size_t k) {
  const auto log_factorial = [](std::size_t count) { return std::lgamma(static_cast<double>(count) + 1); };
  return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
}

}  // namespace

RateInterval rate_interval(const Incidence& seen) {
  constexpr double z = 1.959964;
  const auto n = static_cast<double>(seen.trials);
  const auto k = static_cast<double>(seen.events);
  const double centre = (k + z * z / 2) / (n + z * z);
  const double margin = z / (n + z * z) * std::sqrt(k * (n - k) / n + z * z / 4);
  return {seen.events == 0 ? 0 : centre - margin, seen.events == seen.trials ? 1 : centre + margin};
}

double rates_differ_p(const Incidence& one, const Incidence& other) {
  constexpr double rounding = 1e-7;
  const auto events = one.events + other.events;
  const auto chance = [&](std::size_t in_one) {
    return std::exp(log_choose(one.trials, in_one) + log_choose(other.trials, events - in_one) -
                    log_choose(one.trials + other.trials, events));
  };
  const double observed = chance(one.events) * (1 + rounding);
  double p = 0;
  for (auto in_one = events - std::min(events, other.trials); in_one <= std::min(events, one.trials); ++in_one) {
    if (const double each = chance(in_one); each <= observed) p += each;
  }
  return std::min(p, 1.0);
}

bool is_significantly_higher(const Incidence& own, const Incidence& other, double alpha) {
  return own.is_above(other) && rates_differ_p(own, other) < alpha;
}

bool surely_exceeds(const Incidence& own, const Incidence& other, double alpha) {
  const bool is_mostly_against_never = own.is_above(other) && other.events == 0 && 2 * own.events > own.trials;
  return is_mostly_against_never || is_significantly_higher(own, other, alpha);
}

}  // namespace aorta
