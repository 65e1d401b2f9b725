#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

Judgement judge_run(const Run& run);

}  // namespace aorta
