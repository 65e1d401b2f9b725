#pragma once

#include "core/judge/thresholds.hpp"
#include "core/model/facts/figures.hpp"

// Whether something, such as a failure, happens more often in one set of trials than in another. Verdicts, gates and
// history all ask here. Only a bisection has a test of its own, because it asks again after every round.
namespace aorta {

// Wilson's 95% score interval.
RateInterval rate_interval(const Incidence& seen);

// Fisher's exact test, two-sided, that two rates are equal.
double rates_differ_p(const Incidence& one, const Incidence& other);

bool is_significantly_higher(const Incidence& own, const Incidence& other, double alpha);

// Fisher's test can never be sure of a handful of trials, so here "in most of them, against never" counts too.
bool surely_exceeds(const Incidence& own, const Incidence& other, double alpha = thresholds::false_alarm_rate);

}  // namespace aorta
