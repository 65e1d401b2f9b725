#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

// A faster setting that changes the answer is no gain.
namespace aorta {

// How closely outputs must agree.
struct Closeness {
  std::optional<double> tolerance{};  // a fraction; it then stands for the baseline's own noise
  double least_tolerance = 0;
  bool allows_other_lengths = false;  // as when the command was ended from outside
};

// Where the trials of a cell first part from those of its baseline. Neither list may be empty.
std::optional<ResultDifference> find_difference(std::span<const Output* const> own,
                                                std::span<const Output* const> baseline, const Closeness& closeness);

// The same for the output of that name. Nothing if the baseline lacks it.
std::optional<ResultDifference> compare_output(const StoredCell& cell, const StoredCell& baseline,
                                               const std::string& name, const Closeness& closeness);

// Compares what the recipe's `same` names, and any loss that it does not name.
ResultCheck check_results(const Run& run, const StoredCell& cell, const StoredCell& baseline);

}  // namespace aorta
