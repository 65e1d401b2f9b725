#pragma once

#include <set>

#include "core/explain/rules/scene.hpp"

namespace aorta {

// One rule for each kind of finding, in the file of that name. Each looks at the scene's current rank.

void propose_for_data_loading(Scene& scene);
void propose_for_host_work(Scene& scene);
void propose_for_anomaly_detection(Scene& scene);
void propose_for_sync(Scene& scene);
void propose_for_allocator(Scene& scene);
void propose_for_compilation(Scene& scene);
void propose_for_launch_bound(Scene& scene);
void propose_for_pageable_copy(Scene& scene);
void propose_for_exposed_copy(Scene& scene);
void propose_for_precision(Scene& scene);
void propose_for_alignment(Scene& scene);
void propose_for_attention(Scene& scene);
void propose_for_layout(Scene& scene);
void propose_for_optimizer(Scene& scene);
void propose_for_recomputation(Scene& scene);
void propose_for_fusion(Scene& scene);
void propose_for_slow_kernel(Scene& scene);
void propose_for_straggler(Scene& scene);
void propose_for_exposed_communication(Scene& scene);

inline constexpr std::array all_rules{
    propose_for_data_loading,     propose_for_host_work,     propose_for_sync,
    propose_for_allocator,        propose_for_compilation,   propose_for_launch_bound,
    propose_for_pageable_copy,    propose_for_exposed_copy,  propose_for_precision,
    propose_for_alignment,        propose_for_attention,     propose_for_layout,
    propose_for_optimizer,        propose_for_recomputation, propose_for_fusion,
    propose_for_slow_kernel,      propose_for_straggler,     propose_for_exposed_communication,
    propose_for_anomaly_detection};

// What several rules must agree on.

// A smaller copy costs its waiting, and not its bytes.
inline constexpr std::uint64_t least_large_copy = 1U << 18U;
// A host that goes this long without a launch is at work of its own.
inline constexpr double least_host_work_ns = 500'000;

// The long silences that fall in another place in each step. They are not the work of the code in which they fall.
// Only those are considered that `is_unexplained` accepts.
std::set<const Action*> find_hold_ups(const Scene& scene, const std::function<bool(const Action&)>& is_unexplained);

// Whether it is a large copy between the GPU and pageable memory.
bool is_large_pageable_copy(const Scene& scene, const Action& action);
// Calls `visit` with each run of the host's own actions between two calls of the runtime.
void for_each_host_run(const Scene& scene, const std::function<void(std::span<const Action>, double ns)>& visit);

}  // namespace aorta
