#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// The long lists in it are drawn from `run` and `judgement` as it is written, so both must outlive it.
Results build_results(const Run& run, const Judgement& judgement);

}  // namespace aorta
