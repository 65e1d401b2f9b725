#pragma once

#include "core/model/facts/figures.hpp"

// This folder is the one place that turns the judge's facts into sentences. This file has the phrases that the others
// share.
namespace aorta {

// "GPU time", or its name.
std::string noun_of(const MetricInfo& metric);
// "faster", or "better" where the metric is no time.
const char* verdict_words(Verdict verdict, const MetricInfo& metric);
// "12.5 ms"
std::string with_unit(double value, const MetricInfo& metric);
// "+6.1% (+4.9 to +7.3)"
std::string change_text(const Estimate& estimate);
// "2 of 5 trials"
std::string of_trials(const Incidence& seen);

// "6.1% more GPU time (4.9 to 7.3)", "8.0% lower gflops (7.5 to 8.5)"
std::string describe_amount(const MetricChange& change);
// The same with other words for the metric.
std::string describe_amount(const Estimate& estimate, std::string_view noun, bool is_time);
// "GPU time -0.2% (-0.8 to +0.4)", for an interval that may hold both signs.
std::string describe_change(const MetricChange& change);
// To follow "because": "it timed out more often".
std::string describe_withholding(const Withholding& withholding);
// "it printed 1 step where base printed 100"
std::string describe_shortfall(const Shortfall& shortfall);
// "latency < 30 (latency is 50)", one for each.
Strings describe_requirements(const RequirementReadings& readings);
// The first few of those, as one phrase.
std::string list_requirements(const RequirementReadings& readings);
// A sentence with a blank before it, or nothing.
const char* describe_advice(TrialAdvice advice);

// "its loss first differs from the baseline's at step 3: 2.7 against 1.2, where 0.08 is allowed"
std::string describe_difference(const ResultDifference& difference);

// "each step of AdamW, timed inside the program"
std::string describe_step_definition(const StepDefinition& source);

}  // namespace aorta
