#pragma once

#include "core/model/metrics.hpp"
#include "core/model/outputs.hpp"
#include "core/model/recording.hpp"
#include "core/model/step_definition.hpp"
#include "schemas/results/cell.hpp"

namespace aorta {

inline constexpr const char* env_file_detector = "meta:env_file_validation_failed";

// What the detectors made of one run of a command, and the figures that it printed.
struct Findings {
  Strings failures;  // detector ids, in tier order
  Strings errors;
  Strings warnings;
  Value capture = Value::Object();
  std::vector<Evidence> evidence;  // for each detector that fired
  std::array<double, 5> tier_ms{};
  std::optional<std::int64_t> peak_vram_mib;
  std::vector<double> step_times_ms;
  struct {
    std::size_t count = 0;
    double sum_ms = 0;
  } unlisted_steps;  // beyond the most that a record holds
  std::optional<StepDefinition> step_definition;
  std::optional<std::size_t> warmup_steps;  // if that was settled as the steps came
  std::vector<Output> outputs;
  Metrics printed;
  Strings not_finite;  // the metrics that it gave as NaN or infinite, which are not among the printed ones
  Strings notes;
  Strings asides;

  TrialVerdict verdict() const {
    return !failures.empty() ? TrialVerdict::fail : (!errors.empty() ? TrialVerdict::error : TrialVerdict::pass);
  }
  void add_evidence(std::string_view id, std::string_view text, std::optional<std::string> source = {},
                    std::optional<std::uint64_t> line = {}) {
    evidence.push_back({std::string(id), printable(text), std::move(source), line});
  }
};

// What one collector with a folder or records made of a trial.
struct Collection {
  std::string collector;
  std::string version;
  PluginOptions options;
  std::string folder;
  Summary summary;

  void fields(Fields& field);
};

struct LaunchedRanks {
  std::int64_t size = 0;
  std::vector<std::int64_t> profiled;
  std::vector<std::int64_t> missing;

  void fields(Fields& field);
};

// Of files, by the name that a command uses.
using Digests = NamedList<std::string>;
// Likewise, with none for a file that the trial wrote.
using NamedFiles = NamedList<std::optional<std::string>>;

// One process's stretch of running trials.
struct Sitting {
  std::string id;
  bool in_rounds = true;       // rather than one cell after another
  std::int64_t lanes = 1;      // how many trials it ran at once
  std::string server;          // that it kept for all the trials of its cells, which only pair with each other
  bool started_ahead = false;  // the command did its imports beside others, so the trial has no wall time

  void fields(Fields& field);
};

enum class TrialStatus { ok, workload_failed, workload_setup_failed };
constexpr auto names_of(TrialStatus /*any*/) { return std::array{"ok", "workload_failed", "workload_setup_failed"}; }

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
  std::vector<Collection> collections;
  Strings collected_paths;
  NamedFiles inputs;
  Strings notes;   // each is a caution, unless it is also among the asides
  Strings asides;  // about files, and nothing that a verdict rests on
  std::optional<std::size_t> warmup_steps;
  std::optional<Sitting> sitting;  // aorta 1.0.0 stored none
  Placement placement;
  std::optional<LaunchedRanks> ranks;
  std::vector<TimeSpan> spans;  // where the profilers were around a server: when the client ran, on each clock
  Sampled sampled;
  std::vector<Scalar> sampled_metrics;  // until they join `metrics`

  bool launched() const { return !setup_error && !ending.start_error; }
  TrialVerdict verdict() const { return setup_error ? TrialVerdict::error : findings.verdict(); }
  bool passed() const { return verdict() == TrialVerdict::pass; }
  TrialStatus status() const {
    return setup_error ? TrialStatus::workload_setup_failed
                       : (passed() ? TrialStatus::ok : TrialStatus::workload_failed);
  }
  bool lacks_ranks() const { return ranks && !ranks->missing.empty(); }
};

}  // namespace aorta
