#pragma once

#include <vector>

// Inference that holds however often one looks: Wang and Ramdas's confidence sequence for Student's t (arXiv
// 2310.03722).
namespace aorta {

// `count` is the number of pairs, or of trials on the smaller side.
double sequential_p(double t, double degrees_of_freedom, double count);
// Infinite while there are too few trials for any interval.
double sequential_critical_t(double alpha, double degrees_of_freedom, double count);

// Trimming starts at eight trials, which is too late for a sweep that may stop at five. These two tame spikes from
// the start, as long as they are rare. Their effect on the error rate is simulated, not proved.
inline constexpr std::size_t least_to_tame = 5;

// Draws a value that is far from its own side's median back towards it. If `paired`, a round in which both sides are
// far out is left alone, since the machine changed and the pair still holds.
void tame_spikes(std::vector<double>& one, std::vector<double>& other, bool paired);
// By size alone, which favours neither sign.
void drop_wild_differences(std::vector<double>& differences);

}  // namespace aorta
