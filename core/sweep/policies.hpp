#pragma once

#include <memory>

#include "core/model/policy.hpp"
#include "core/store/load.hpp"
#include "core/store/run.hpp"

namespace aorta {

// The fixed plan, or `stop_after`.
std::unique_ptr<Policy> policy_of(const Recipe& recipe);

// A stored run, with the trials that the policy of `recipe` wants.
Run open_run(const std::string& folder, Manifest manifest, const Node& recipe, const Reread& reread = {});
Run open_run(const std::string& folder);

}  // namespace aorta
