#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Nothing if no passing trial has a timeline. Whole trials are trimmed, by their length, so that the parts add up.
std::optional<TypicalTime> typical_time(const Run& run, const StoredCell& cell);

}  // namespace aorta
