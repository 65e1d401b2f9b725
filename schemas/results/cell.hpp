#pragma once

#include "schemas/results/profile.hpp"
#include "schemas/results/stack.hpp"
#include "schemas/results/timeline.hpp"
#include "support/long_list.hpp"
#include "support/variables.hpp"

namespace aorta {

// One entry of the results' "cells": ROCm/aorta's keys in its order, then ours.

struct StepStatistics {
  double mean = 0;
  double deviation = 0;
  double least = 0;
  double most = 0;
  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
};

// Where no steps were printed, each launched trial counts as one.
enum class StepSource { missing, per_step, wall_clock_total };
constexpr auto names_of(StepSource /*any*/) { return std::array{"missing", "per_step", "wall_clock_total"}; }

struct MetricSummary {
  double mean = 0;
  double least = 0;
  double most = 0;
  double count = 0;

  void fields(Fields& field);
};

// The first example of a detector that fired.
struct CellEvidence : Evidence {
  std::int64_t trial = 0;
  std::string log;
  std::size_t trials = 0;  // in which it fired

  void fields(Fields& field);
};

struct CellNote {
  std::string text;
  std::size_t trials = 0;

  void fields(Fields& field);
};

// A trimmed mean, with its 95% interval.
struct Centre {
  double value = 0;
  std::optional<double> low;
  std::optional<double> high;

  void fields(Fields& field);
};

struct RateInterval {
  static constexpr bool is_tuple = true;
  double low = 0;
  double high = 0;

  void fields(Fields& field);
};

// By column, to keep 100,000 trials small.
struct TrialColumns {
  std::vector<std::int64_t> trial;
  std::vector<TrialVerdict> verdict;
  std::vector<std::optional<std::int64_t>> exit_code;
  NamedList<std::vector<std::optional<double>>> metrics;
  std::vector<std::optional<std::uint32_t>> place;       // into the cell's places
  std::vector<std::vector<std::int64_t>> missing_ranks;  // empty if no trial lacks a rank
  std::vector<std::optional<std::size_t>> warmup_steps;  // empty if no trial printed steps

  void fields(Fields& field);
};

// In a typical passing trial.
struct CellKernel {
  std::string name;
  double calls = 0;  // NaN if not known
  double total_ns = 0;
  double mean_ns = 0;
  double share = 0;
  NamedList<double> metrics;

  void fields(Fields& field);
};

// Of many points, the mean of each of a few hundred stretches.
struct TimeSeries {
  std::string name;
  std::string unit;
  std::optional<std::int32_t> device;
  std::vector<double> times_ms;  // since the command started
  std::vector<double> values;

  void fields(Fields& field);
};

// What samplers saw in one trial.
struct Sampled {
  std::int64_t trial = 0;
  std::vector<std::int64_t> started_ns;  // the command's start on each clock that a profiler may use
  std::vector<TimeSeries> series;

  void fields(Fields& field);
};

struct CellResult {
  std::string name;
  Strings mitigations;
  Variables env;
  std::size_t trials = 0;
  std::size_t passed_count = 0;
  std::size_t failed_count = 0;
  std::size_t error_count = 0;
  StepStatistics steps;
  StepSource step_source = StepSource::missing;
  double mean_wall_seconds = 0;
  NamedList<std::size_t> exit_status_counts;
  LongList<double> step_times_ms;     // written, and not read back
  LongList<std::string> trial_paths;  // likewise
  std::optional<std::string> error;
  NamedList<std::size_t> outcome_counts;
  std::optional<int> least_iterations;
  std::optional<int> most_iterations;
  std::string iterations_text;
  std::optional<std::string> top_failure;
  std::optional<std::string> top_warning;
  std::optional<std::string> stop_after_note;
  NamedList<MetricSummary> metrics_summary;
  bool resumed = false;
  double failure_rate = 0;
  double error_rate = 0;
  std::string confound;
  std::optional<double> step_time_ratio;

  std::optional<std::string> baseline;
  std::string directory;
  std::int64_t missing_trials = 0;
  Strings command;
  Variables params;
  std::optional<RateInterval> failure_rate_interval;
  std::optional<double> failure_rate_p;
  bool failure_rate_differs = false;
  std::vector<CellEvidence> evidence;
  std::vector<CellNote> notes;
  NamedList<Centre> typical;
  TrialColumns samples;
  std::vector<Placement> places;
  std::optional<std::vector<RankRow>> ranks;
  std::optional<RankBalance> rank_balance;
  Strings rank_notes;
  LongList<CellKernel> kernels;  // longest first
  std::optional<Profile> profile;
  std::optional<Timeline> timeline;  // of its median trial, with the figures of a typical one
  // The longest, in its first passing trial that has kernels.
  std::vector<SeriesRow> api_calls;
  std::vector<SeriesRow> copies;
  std::vector<SeriesRow> markers;
  SoftwareStack stack;
  NamedList<std::string> settings;
  std::optional<Stop> stopped;
  bool is_screened_out = false;  // a search tried it, and it is compared with nothing
  Strings broken_requirements;
  std::optional<Label> label;
  std::optional<std::size_t> rank;  // from 1, the best; none if the cells have no common order
  Strings service;
  std::optional<Sampled> sampled;  // in its first passing trial

  bool is_unreliable() const { return error_rate >= 0.1; }
  std::optional<double> typical_value(std::string_view metric) const;
  // The fewest and the most steps that a passing trial's steady step time leaves out.
  std::optional<std::pair<std::size_t, std::size_t>> warmup_steps() const;
  // All of them in order, or the `most` with the most compute time.
  std::vector<RankRow> chief_ranks(std::size_t most) const;
  void fields(Fields& field);
};

}  // namespace aorta
