#pragma once

#include "core/model/policy.hpp"
#include "core/store/run.hpp"

namespace aorta {

// May replace a collection's summary, and the metrics that follow from it, by reading `source` again.
using Reread = std::function<void(const Recording& source, Collection& collection, TrialResult& trial)>;

// Reads a run directory. Trials that `policy` does not want are left out.
Run load_run(const std::string& folder, Manifest manifest, const Node& recipe, const Policy& policy,
             const Reread& reread = {});
// Reads the cell's records again.
void for_each_printed_step(const StoredCell& cell, const std::function<void(const double&)>& visit);

}  // namespace aorta
