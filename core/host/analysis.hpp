#pragma once

#include "core/host/catalog.hpp"
#include "core/store/run.hpp"

namespace aorta {

struct AnalysisRequest {
  Strings paths;
  Value reading;              // the filter, and what else the worker needs to sum the records
  PluginRequests collectors;  // empty to ask them all
  PluginRequests options;
};

// Profiler output that already exists, read as a sweep's trial would be.
struct Analysis {
  Value recording;  // which collector read which files
  std::string metric_prefix;
  Value summary;
  Strings warnings;
};

Analysis analyze_paths(const AnalysisRequest& request, Catalog& catalog, Worker& worker);

// A run of one cell with one trial, for reporters and comparisons.
Run run_of_analysis(const Analysis& analysis, const std::string& name);
// Makes a further analysis the next trial of such a run.
void add_trial(Run& run, const Analysis& analysis);

}  // namespace aorta
