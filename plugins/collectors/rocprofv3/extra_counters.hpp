#pragma once

#include <optional>

#include "support/text.hpp"

// Accumulators and single L2 channels, which the profiler must be told how to compute.
namespace aorta::rocprofv3 {

// The profiler's own counter that it is made from; the counter itself if it is neither.
std::string base_counter(const std::string& counter);

// NAME[] as one counter for each channel of the GPU.
Strings with_all_channels(const Strings& counters, const std::string& architecture);

// The file for --extra-counters. Nothing if none of them needs it.
std::optional<std::string> extra_counters_yaml(const Strings& counters, const std::string& architecture,
                                               bool is_rocm_7);

}  // namespace aorta::rocprofv3
