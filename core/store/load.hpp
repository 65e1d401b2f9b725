#pragma once

#include "core/model/policy.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Reads a run directory. Trials that `policy` does not want are left out.
Run load_run(const std::string& folder, Manifest manifest, const Node& recipe, const Policy& policy);
// Reads the cell's records again.
void for_each_printed_step(const StoredCell& cell, const std::function<void(const double&)>& visit);

}  // namespace aorta
