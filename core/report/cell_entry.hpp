#pragma once

#include "core/model/judgement.hpp"
#include "core/store/run.hpp"

namespace aorta {

// Its long lists refer to all three arguments.
CellResult cell_entry(const Run& run, const StoredCell& cell, const CellJudgement& judged);

}  // namespace aorta
