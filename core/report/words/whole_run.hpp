#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"
#include "schemas/results/results.hpp"

// Sentences about a run as a whole.
namespace aorta {

// One sentence that counts the cells' labels; nothing if they are few enough to read at a glance.
std::optional<std::string> describe_overview(const Results& results, const MetricInfo& objective);

// Which axes matter.
std::string describe_importance(const Importance& found, const MetricInfo& objective);

std::string describe_steering_end(const SteeringEnd& end, const Steering& steering);

// Results::summary_lines, from the rest of the results.
Strings summarise_results(const Results& results);

// How many steps the steady step time leaves out; nothing if none.
std::optional<std::string> describe_steps(const Run& run, const Results& results);

// Why the objective or a requirement that the recipe names will not do, and what would. Nothing if no trial has passed,
// since any metric may be yet to come.
std::optional<std::string> objective_problem(const Run& run);
std::optional<std::string> requirement_problem(const Run& run);

// How the time since `began_us` was spent, in one line. Nothing unless trials were started ahead or ended early.
std::optional<std::string> describe_time_spent(const Run& run, std::int64_t began_us);

}  // namespace aorta
