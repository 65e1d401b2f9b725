#pragma once

#include "core/judge/comparisons.hpp"
#include "core/judge/counter_changes.hpp"

namespace aorta {

// One entry of the results' "cells": ROCm/aorta's keys in its order, then ours.
Value cell_entry(const Run& run, std::size_t index, const std::vector<FailureRate>& rates, const KernelMeans& kernels,
                 const KernelFigures& figures);

}  // namespace aorta
