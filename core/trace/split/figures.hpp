#pragma once

#include "core/model/summary.hpp"
#include "core/trace/split/device_sweep.hpp"

namespace aorta {

struct SweptDevice {
  DeviceSplit row;  // says which it is
  DeviceSweep sweep;
};

// Gives the summary its timeline, and its kernels their figures for one step.
void add_timeline_figures(std::vector<SweptDevice>& devices, const NameTable& names, Summary& summary);

}  // namespace aorta
