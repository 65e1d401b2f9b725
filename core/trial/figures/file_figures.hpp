#pragma once

#include "core/model/trial.hpp"
#include "core/recipe/recipe.hpp"

namespace aorta {

// Adds the metrics that the command wrote into JSON files below `folder`, or a note of why each is missing.
void read_file_figures(const Recipe& recipe, const std::string& folder, Findings& findings);

// Adds a metric for each benchmark in the files of Google Benchmark and pytest-benchmark that are in `folder`.
void read_benchmark_files(const std::string& folder, Findings& findings);

}  // namespace aorta
