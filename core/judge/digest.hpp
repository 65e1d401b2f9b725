#pragma once

#include "core/model/judgement.hpp"
#include "core/store/summary_file.hpp"

namespace aorta {

RunDigest digest_of(const Run& run, const Judgement& judgement);

}  // namespace aorta
