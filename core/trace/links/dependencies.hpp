#pragma once

#include <span>

#include "core/trace/linked_steps.hpp"

namespace aorta {

// Work that starts later than this after it could have was held up by something.
inline constexpr std::int64_t longest_plain_delay_ns = 30'000;

// Says what each piece of work waits for on other streams, and what each blocking call waited for. Where the profiler
// recorded no `waits`, the times tell.
void link_dependencies(std::span<const aorta_wait> waits, LinkedRank& rank);

}  // namespace aorta
