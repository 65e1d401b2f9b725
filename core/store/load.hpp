#pragma once

#include "core/model/policy.hpp"
#include "core/store/run.hpp"

namespace aorta {

// May replace a collection's summary, and the metrics that follow from it, by reading `source` again.
using Reread = std::function<void(const Recording& source, Collection& collection, TrialResult& trial)>;

// Reads a run directory. Trials that `policy` does not want are left out.
class RunReader {
 public:
  RunReader(const std::string& folder, Manifest manifest, const Node& recipe, const Policy& policy, Reread reread = {});

  // Reads only what is new: further cells, and the trials of the rounds that cells have been given since.
  void catch_up(Manifest manifest);
  // Every cell of the manifest, with no baselines.
  const Run& as_stored() const { return run_; }
  Run run() const& { return completed(run_); }
  Run run() && { return completed(std::move(run_)); }

 private:
  std::vector<std::int64_t> unread_indexes(const StoredCell& cell);
  CellHistory read_trials(std::size_t place);
  Run completed(Run run) const;

  Node recipe_;
  const Policy& policy_;
  Reread reread_;
  std::string real_folder_;
  Run run_;
  // Those beyond the number that the recipe now asks for.
  std::size_t surplus_trials_ = 0;
  std::int64_t highest_surplus_ = 0;
};

// Reads the cell's records again.
void for_each_printed_step(const StoredCell& cell, const std::function<void(const double&)>& visit);

}  // namespace aorta
