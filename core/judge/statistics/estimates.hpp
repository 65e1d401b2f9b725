#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/judge/statistics/rates.hpp"
#include "core/judge/thresholds.hpp"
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

}  // namespace aorta
