#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Decides all that a run shows. It reads no file and builds no sentence, so a sweep can ask after every round.
Judgement judge_run(const Run& run);

}  // namespace aorta
