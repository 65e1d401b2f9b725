#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// How sentences speak of a metric.

// "GPU time", or its name.
std::string noun_of(const MetricInfo& metric);
// "6.1% more GPU time (4.9 to 7.3)", "8.0% lower gflops (7.5 to 8.5)"
std::string describe_amount(const Estimate& estimate, const MetricInfo& metric);
// "GPU time -0.2% (-0.8 to +0.4)", for an interval that may hold both signs.
std::string describe_change(const Estimate& estimate, const MetricInfo& metric);
// "faster", or "better" where the metric is no time.
const char* verdict_words(Verdict verdict, const MetricInfo& metric);

// "it printed 1 step where base printed 100"
std::string describe_shortfall(const Shortfall& shortfall);

// What would settle an inconclusive verdict, with a blank before it. Empty if the sweep has tried that itself.
const char* advice_on_trials(const Run& run);

}  // namespace aorta
