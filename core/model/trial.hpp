#pragma once

#include "core/model/metrics.hpp"
#include "core/trial/classify/findings.hpp"
#include "core/trial/launcher/client.hpp"
#include "core/trial/site.hpp"

namespace aorta {

struct TrialResult {
  std::int64_t index = 0;
  std::int64_t started_at_us = 0;  // since 1970
  std::string env_passthrough_mode;
  // The prepare command failed, or a collector could not attach. Such a trial is run again on resume.
  std::optional<std::string> setup_error;
  Strings argv;  // as it was run
  bool profiled = false;
  Ending ending;
  Findings findings;
  Metrics metrics;
  Value::Array collections;  // for each collector with a folder or records: its name, options, folder and summary
  Strings collected_paths;
  Value inputs = Value::Object();  // from InputWatch
  Strings notes;
  Placement placement;
  Value ranks;  // {size, profiled, missing} for a launched job

  bool launched() const { return !setup_error && !ending.start_error; }
  std::string verdict() const { return setup_error ? "error" : findings.verdict(); }
};

}  // namespace aorta
