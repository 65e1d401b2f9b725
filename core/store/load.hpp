#pragma once

#include "core/model/policy.hpp"
#include "core/store/layout.hpp"
#include "core/store/run.hpp"

namespace aorta {

// May replace a collection's summary, and the metrics that follow from it, by reading `source` again.
using Reread = std::function<void(const Recording& source, Collection& collection, TrialResult& trial)>;

// Replaces the figures that a trial printed with those that the recipe finds now. False if its logs are gone.
using RereadFigures = std::function<bool(const Recipe& recipe, const TrialPaths& paths, TrialResult& trial)>;

// Whether some trials of the run were read by other patterns than those of `recipe`.
bool has_other_figures(const Manifest& manifest, const Node& recipe);

// Reads a run directory. Trials that `policy` does not want are left out.
class RunReader {
 public:
  RunReader(const std::string& folder, Manifest manifest, const Node& recipe, const Policy& policy,
            RereadFigures reread_figures = {}, Reread reread = {});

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
  RereadFigures reread_figures_;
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
