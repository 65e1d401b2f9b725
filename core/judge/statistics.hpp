#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/model/judgement.hpp"

namespace aorta {

// One trial's value. Two of one round and one pairing, other than 0, ran back to back, and so under like conditions.
struct Sample {
  std::int64_t round;
  double value;
  std::size_t pairing = 0;
};
using Samples = std::vector<Sample>;  // sorted by round

// How many values are set aside at each end: about a tenth, but none of fewer than eight, where the lost degrees
// of freedom would hide real effects.
std::size_t trim_count(std::size_t count);

// The trimmed mean, with its 95% interval.
Centre estimate_centre(const Samples& samples, Looks looks = Looks::once);

// The ratio of candidate to baseline: the trimmed mean of each round's log ratio if most are paired, else the
// difference of trimmed mean logs, with Yuen's standard errors (Biometrika 61, 1974). Neither side may be empty.
// For any number of looks, sequential.hpp takes the place of Student's t, and of the trimming of pairs.
Estimate estimate_ratio(const Samples& baseline, const Samples& candidate, Looks looks = Looks::once);

// The level for a whole family of comparisons. It is half of the promised 5%, because trimmed t statistics have
// somewhat heavier tails than Student's; tests/unit/simulation_test.cpp checks the outcome.
inline constexpr double family_alpha = 0.025;

// The level for comparing a cell with the one that leads among `cells`. A leader looks better than it is, since it was
// picked for looking best, so the 5% is divided among all that could have led.
double alpha_against_a_leader(std::size_t cells);

// Which hypotheses Holm's step-down method (Scand. J. Statist. 6, 1979) rejects.
std::vector<bool> holm_rejections(const std::vector<double>& p_values, double alpha);

// Estimates how many more trials would make an estimate significant, or put its interval inside the threshold.
class TrialPlanner {
 public:
  TrialPlanner(std::size_t family_size, double alpha, double threshold);
  // Nothing if even 10,000 would not do.
  std::optional<std::size_t> more_trials(const Estimate& estimate) const;

 private:
  struct Step {
    std::size_t trials;
    double corrected_t;
    double plain_t;
  };
  double threshold_;
  std::vector<Step> steps_;
};

// Wilson's 95% score interval.
RateInterval rate_interval(std::size_t events, std::size_t trials);
// Fisher's exact test, two-sided, that two rates are equal.
double rates_differ_p(std::size_t events_a, std::size_t trials_a, std::size_t events_b, std::size_t trials_b);

// In how many of some trials a thing happened, such as a timeout.
struct Incidence {
  std::size_t events = 0;
  std::size_t trials = 0;

  double share() const { return trials > 0 ? static_cast<double>(events) / static_cast<double>(trials) : 0; }
  // How many more events it has than it would at the other's rate.
  double excess_over(const Incidence& other) const;
  // By Fisher's test. That can never be sure of a handful of trials, so "in most of them, against never" counts too.
  bool surely_exceeds(const Incidence& other, double alpha = 0.05) const;
};

}  // namespace aorta
