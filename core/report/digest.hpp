#pragma once

#include "core/model/judgement.hpp"
#include "core/store/summary_file.hpp"

namespace aorta {

// What a run's summary file, and so a history, keeps of its judgement.
RunDigest digest_of(const Run& run, const Judgement& judgement);

}  // namespace aorta
