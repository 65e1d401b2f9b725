#pragma once

#include "core/trace/split/figures.hpp"

namespace aorta {

// Matches each collective with its peers, by process group and order. The last rank to join one waits least, so the
// shortest of its lengths is the transfer, and the rest is waiting. This needs no clock in common.
// Fills in the devices' rows, and the ranks that `timeline` says are awaited.
void find_collective_waits(const std::vector<SweptDevice*>& devices, const NameTable& names, Timeline& timeline);

}  // namespace aorta
