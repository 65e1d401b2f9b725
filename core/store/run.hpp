#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "core/measure/benchmark_files.hpp"
#include "core/measure/ranks.hpp"
#include "core/model/facts/cautions.hpp"
#include "core/model/trial.hpp"
#include "core/recipe/recipe.hpp"
#include "core/store/manifest.hpp"
#include "schemas/results/results.hpp"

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
  TrialVerdict verdict = TrialVerdict::pass;
  TrialStatus status = TrialStatus::ok;
  std::optional<std::int64_t> exit_code;  // none if its setup failed
  bool launched = true;
  bool profiled = false;
  bool timed_out = false;
  bool lost_records = false;
  bool started_ahead = false;  // so that it has no wall time
  std::uint16_t lanes = 1;     // how many trials ran at once
  std::optional<std::uint32_t> warmup_steps;
  std::optional<std::uint32_t> printed_steps;  // or timed ones; none if it was not expected to give any
  std::optional<StepDefinition> step_definition;
  std::vector<Output> outputs;
  std::size_t sitting = 0;  // equal for trials that one process ran
  std::size_t pairing = 0;  // equal if they also ran in rounds, on the same hardware; 0 pairs with nothing
  std::int64_t started_at_us = 0;
  double wall_seconds = 0;
  std::optional<std::uint32_t> place;  // into its cell's places
  std::vector<std::int64_t> missing_ranks;
  Strings failures;
  Strings errors;
  Strings warnings;
  Strings not_finite;  // the metrics that it gave as NaN or infinite
  std::vector<Evidence> evidence;
  std::vector<std::pair<std::uint32_t, double>> metrics;  // sorted by the first, which is into Run::metrics
  std::vector<KernelSample> kernels;                      // sorted by kernel; empty if none was recorded
  std::vector<KernelFigure> kernel_figures;
  std::shared_ptr<const Timeline> timeline;
  std::shared_ptr<const Diagnosis> diagnosis;
  std::vector<KernelSample> step_kernels;  // like `kernels`, in one steady step; empty if its steps do not count
  // It ran under the profilers beside bare trials, so these figures are kept out of `metrics`.
  std::optional<std::vector<std::pair<std::uint32_t, double>>> profiled_metrics;

  bool is_screening = false;  // it helped to choose its cell for the finals, and so has no figures in them

  bool is_judged() const { return !is_screening && !profiled_metrics; }
  // Failed and timed-out trials are never samples.
  bool is_sample() const { return verdict == TrialVerdict::pass; }
  bool ran_out_of_memory() const;
  // The evidence that says most of why it did not pass; empty if there is none.
  std::string cause_of_failure() const;
  std::optional<double> metric(std::uint32_t id) const;
  void add_metric(std::uint32_t id, double value);
};

struct StoredCell {
  ListedCell cell;
  std::string folder;       // relative to the reports
  std::string real_folder;  // where its records are
  std::optional<std::string> error;
  std::int64_t trials_wanted = 0;
  std::int64_t missing_trials = 0;  // that the sweep has yet to run
  std::vector<StoredTrial> trials;  // by index
  // The steps themselves can be millions, and stay in the records.
  std::optional<StepStatistics> printed_steps;
  std::optional<std::vector<double>> steps_read_again;  // unless they are not those of the records
  std::vector<CellNote> notes;
  std::vector<CellNote> doubts;  // the notes of its passing trials that weaken a verdict
  // The collectors that recorded kernels. Only the first one's are kept, since both may have seen the same.
  Strings kernel_collectors;
  std::optional<std::size_t> baseline;  // the cell that this one is compared with
  std::optional<Profile> profile;       // of its first passing trial that has one
  std::vector<SeriesRow> api_calls;     // the longest, of its first passing trial that has kernels
  std::vector<SeriesRow> copies;
  std::vector<SeriesRow> markers;
  Digests inputs;  // as of its latest trial
  SoftwareStack stack;
  std::optional<Sampled> sampled;  // in its first passing trial that has any
  std::vector<Placement> places;
  RankSums ranks;  // of its passing trials that have every rank

  std::size_t count(TrialVerdict verdict) const;
  std::size_t timeouts() const;
  std::size_t judged_trials() const;
  // How many of its passing trials gave the metric as NaN or infinite.
  std::size_t not_finite_trials(std::string_view metric) const;
  // That of its first passing trial that is judged, with the median work of all those.
  std::optional<StepDefinition> step_definition() const;
  // That of the trial with the median step, among its passing trials that have one. Null if there is none.
  const Diagnosis* diagnosis() const;
  // Takes those lists from the summary, unless it has some.
  void keep_other_records(const Summary& summary);
  // Whether its kernels' figures come from recordings that lost records.
  bool lacks_records() const;
};

// A trial's raw files, or those given to analyze, for reporters that draw a timeline.
struct TrialRecording {
  std::size_t cell;
  std::int64_t trial;
  Recording source;  // with its collectors by name
};

// Everything that reports are a function of.
struct Run {
  RunKind kind = RunKind::sweep;
  std::string folder;
  Manifest manifest;
  Value environment;  // a Snapshot; of raw files, only their GPUs
  std::vector<EnvironmentDifference> environment_differences;
  Recipe recipe;

  bool wall_time_was_collected = false;  // rather than filled in from each trial's own clock
  bool timed_under_counters = false;
  bool is_filtered = false;
  bool follows_steps = false;       // the recordings of all cells have steps that can be compared
  bool step_counts_differ = false;  // so that totals cannot be compared
  bool steps_are_recorded = false;  // the steady step time is theirs, since the command printed none
  bool batches_may_differ = false;  // their logs plan other numbers of steps, and do not say how large one is
  bool batches_differ = false;      // so cells are judged by their items a second
  std::size_t baseline = 0;
  std::vector<StoredCell> cells;
  std::vector<StoredCell> screened;  // all that a search has tried, in that order; see screening.hpp
  std::vector<MetricInfo> metrics;
  Strings kernels;
  std::vector<TrialRecording> recordings;
  std::set<std::string> written_files;  // those that a command names, and that some trial wrote
  Strings warnings;                     // messages that weaken no verdict
  std::vector<Caution> cautions;        // about the whole run

  Looks looks() const { return manifest.steering.was_watched ? Looks::any_number : Looks::once; }
  // Of a sweep that steers itself.
  bool is_unfinished() const { return recipe.steering.is_on() && !manifest.steering.is_over; }
  bool has_passing_trial() const;
  // Unless the run has that very caution.
  void add_caution(const cautions::Fact& fact);
  std::uint32_t metric_id(const MetricInfo& info);
  std::uint32_t kernel_id(const std::string& name);
  Strings metric_names() const;
  std::optional<std::uint32_t> find_metric(std::string_view name) const;
  // Takes the figures of a trial from its metrics, and from the summary that has its kernels.
  void add_figures(StoredTrial& trial, const Metrics& figures, const Summary& summary);
  // Removes the trial's kernels, and all that follows from them.
  void drop_kernel_figures(StoredTrial& trial) const;
  // Does that to trials that lost records, unless the cell would be left with no kernels to show.
  void prefer_whole_recordings(StoredCell& cell) const;
  // Sets each cell's baseline from the run's baseline and the recipe's `equal_params`.
  void assign_baselines();

 private:
  std::unordered_map<std::string, std::uint32_t> kernel_ids_;
  mutable std::map<std::string, std::uint32_t, std::less<>> metric_ids_;  // follows `metrics`, which only grows
};

StepStatistics step_statistics(std::vector<double> steps);

// A run of one cell with one trial, for reporters and comparisons.
Run run_of_analysis(const Analysis& analysis, const std::string& name);
// Likewise of files of benchmarks. Each file is a trial, or each repetition if there is only one file.
Run run_of_benchmarks(const std::vector<std::vector<Benchmark>>& files, const std::string& name);
// Makes a further analysis the next trial of such a run.
void add_trial(Run& run, const Analysis& analysis);

}  // namespace aorta
