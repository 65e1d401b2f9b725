#pragma once

#include "core/host/catalog.hpp"

namespace aorta {

struct AnalysisRequest {
  Strings paths;
  Reading reading;
  Strings kernel_patterns;    // a kernel must match all of them, as well as the filter
  PluginRequests collectors;  // empty to ask them all
  PluginRequests options;
};

// Finds the collectors whose files these are, and has them read.
Analysis analyze_paths(const AnalysisRequest& request, Catalog& catalog, Worker& worker);

}  // namespace aorta
