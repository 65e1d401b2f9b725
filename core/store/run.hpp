#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/measure/ranks.hpp"
#include "core/model/metrics.hpp"
#include "core/recipe/cells.hpp"
#include "core/recipe/recipe.hpp"
#include "core/trial/site.hpp"

namespace aorta {

struct KernelSample {
  std::uint32_t kernel;  // into Run::kernels
  double calls;          // NaN if not known
  double total_ns;
};

// One kernel's value of a metric that comes from counters.
struct KernelFigure {
  std::uint32_t kernel;
  std::uint32_t metric;
  double value;
};

struct StoredTrial {
  std::int64_t index = 0;
  std::string verdict = "pass";
  std::string exit_status = "ok";
  std::optional<std::int64_t> exit_code;  // none if its setup failed
  bool launched = true;
  bool profiled = false;
  std::int64_t started_at_us = 0;
  double wall_seconds = 0;
  std::optional<std::uint32_t> place;  // into its cell's places
  std::vector<std::int64_t> missing_ranks;
  Strings failures;
  Strings errors;
  Strings warnings;
  Value evidence;
  std::vector<double> step_times_ms;
  std::vector<std::pair<std::uint32_t, double>> metrics;  // the first is into Run::metrics
  std::vector<KernelSample> kernels;                      // sorted by kernel; empty if none was recorded
  std::vector<KernelFigure> kernel_figures;

  // Failed and timed-out trials are never samples.
  bool is_sample() const { return verdict == "pass"; }
  std::optional<double> metric(std::uint32_t id) const;
};

struct StoredCell {
  Cell cell;
  std::string folder{};  // relative to the reports
  std::string effect{};
  std::optional<std::string> error{};
  bool resumed = false;
  std::int64_t missing_trials = 0;                           // that the sweep has yet to run
  std::vector<StoredTrial> trials{};                         // by index
  std::vector<std::pair<std::string, std::size_t>> notes{};  // with the number of trials that gave each
  std::optional<std::size_t> baseline{};                     // the cell that this one is compared with
  Value profile{};                                           // of its first passing trial; see profile_of
  Value inputs{};  // the digest of each file that the command names, as of its latest trial
  std::vector<Placement> places{};
  RankSums ranks{};  // of its passing trials that have every rank
};

// A trial's raw files, or those given to analyze, for reporters that draw a timeline.
struct Recording {
  std::size_t cell;
  std::int64_t trial;
  Value source;  // as the worker takes it, but with plugins by name
};

// Everything that reports are a function of.
struct Run {
  std::string kind = "sweep";  // or "analysis", "comparison"
  std::string folder;
  Value manifest;
  Value environment;
  Value::Array environment_differences;
  Recipe recipe;
  bool rounds_are_paired = false;
  bool wall_time_was_collected = false;  // rather than filled in from each trial's own clock
  bool timed_under_counters = false;
  std::size_t baseline = 0;
  std::vector<StoredCell> cells;
  std::vector<MetricInfo> metrics;
  Strings kernels;
  std::vector<Recording> recordings;
  std::set<std::string> written_files;  // those that a command names, and that some trial wrote
  Strings warnings;

  std::uint32_t metric_id(const MetricInfo& info);
  std::uint32_t kernel_id(const std::string& name);
  std::optional<std::uint32_t> find_metric(std::string_view name) const;
  // Takes the figures of a trial from its metrics, and from the summary that has its kernels.
  void add_figures(StoredTrial& trial, const Metrics& figures, const Value& summary);

 private:
  std::unordered_map<std::string, std::uint32_t> kernel_ids_;
};

bool is_run_directory(const std::string& folder);
// Throws if the folder is no run directory, or is from a newer aorta.
Value read_manifest(const std::string& folder);
// The manifest's recipe, as a document that flags can change.
Node stored_recipe(const Value& manifest);
Run load_run(const std::string& folder, Value manifest, const Node& recipe);
Run load_run(const std::string& folder);

// Sets each cell's baseline from the run's baseline and the recipe's `equal_params`.
void assign_baselines(Run& run);

}  // namespace aorta
