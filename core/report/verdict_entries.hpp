#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"
#include "schemas/results/results.hpp"

namespace aorta {

// Puts the judge's facts into the results, each beside its sentence: the cautions, the conclusions, the gates and the
// best cell. It also decides which conclusions reports show, and in what order.
void add_verdict_entries(const Run& run, const Judgement& judgement, Results& results);

}  // namespace aorta
