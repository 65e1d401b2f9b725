#pragma once

#include <memory>

#include "core/model/policy.hpp"
#include "core/store/load.hpp"
#include "core/sweep/decision.hpp"
#include "core/sweep/plan.hpp"

namespace aorta {

// The fixed plan, `stop_after`, or the rounds that a strategy assigns.
std::unique_ptr<Policy> policy_of(const Recipe& recipe);
// Null unless the sweep steers itself.
std::unique_ptr<Strategy> strategy_of(const SweepPlan& plan);

// A stored run, with the trials that the policy of `recipe` wants.
Run open_run(const std::string& folder, Manifest manifest, const Node& recipe, const Reread& reread = {});
Run open_run(const std::string& folder);

}  // namespace aorta
