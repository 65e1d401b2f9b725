#pragma once

#include "core/model/cell.hpp"
#include "core/model/trial.hpp"
#include "core/store/layout.hpp"

namespace aorta {

// Writes result.json and then the trial's record, with ROCm/aorta's keys. Our additions are under "aorta".
void store_trial(const TrialPaths& paths, const Cell& cell, const std::string& fingerprint, TrialResult trial);
// All that the record holds; what only result.json has is left empty. Throws if the record is missing or damaged.
TrialResult read_trial(const TrialPaths& paths);
// Files are synced in batches, so a power cut can keep a trial's record and lose the result that was written before it.
bool has_damaged_result(const TrialPaths& paths);

// What it takes to schedule around a stored trial, and to tell the user of it.
struct TrialOutline {
  TrialVerdict verdict = TrialVerdict::pass;
  bool ran = false;  // false if its setup failed
  std::int64_t wall_ns = 0;
  std::string first_detector;
  Strings notes;
  Placement placement;
};

TrialOutline outline_of(const TrialResult& trial);
// Nothing if the trial has no record, or a damaged one.
std::optional<TrialOutline> read_trial_outline(const TrialPaths& paths);

}  // namespace aorta
