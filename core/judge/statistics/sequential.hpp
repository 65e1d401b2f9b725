#pragma once

#include <vector>

// Inference that holds however often one looks: Wang and Ramdas's confidence sequence for Student's t (arXiv
// 2310.03722).
namespace aorta {

// `count` is the number of pairs, or of trials on the smaller side.
double sequential_p(double t, double degrees_of_freedom, double count);
// Infinite while there are too few trials for any interval.
double sequential_critical_t(double alpha, double degrees_of_freedom, double count);

// The differences `other - one` of paired values, with the rounds that a spike has spoilt left out or cut down to the
// usual size. Trimming starts at eight trials, which is too late for a sweep that may stop at five.
//
// The choice of rounds must not depend on which side had which value. The order within a round is shuffled, so when
// the sides are alike each difference that is kept is as likely to be negative as positive, whatever the noise. A rule
// that holds each side to its own median breaks that: on a machine with two speeds the medians can fall on different
// speeds, and it then calls equal cells different.
std::vector<double> differences_without_spikes(const std::vector<double>& one, const std::vector<double>& other);

}  // namespace aorta
