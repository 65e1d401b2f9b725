#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Looks in the order of a sweep's trials for cells that change the times and declared metrics of the next trial. Each
// cell's trials that followed a suspect are compared with its trials that did not. The order is shuffled, so nothing
// else tells those apart. For each metric, those that harm the next trial come first.
std::vector<CarryOver> find_carry_overs(const Run& run);

}  // namespace aorta
