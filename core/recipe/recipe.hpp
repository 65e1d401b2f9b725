#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/recipe/counter_settings.hpp"
#include "core/recipe/detectors.hpp"
#include "core/recipe/filter.hpp"
#include "core/recipe/judging.hpp"
#include "core/recipe/scaling.hpp"
#include "core/recipe/service.hpp"
#include "core/recipe/steering.hpp"
#include "schemas/results/terms.hpp"

namespace aorta {

// A figure that the command prints, or writes into a file.
struct DeclaredMetric {
  std::string name;
  std::optional<Regex> regex{};  // either this
  std::string file{};            // or these two
  std::string key{};
  std::string unit{};
  Direction better = Direction::neither;
  std::string reduce = "last";
};

// What each verdict keeps: "full", "summary", "log" or "none".
struct Retention {
  std::string on_pass = "full";
  std::string on_fail = "full";
  std::string on_error = "full";
};

struct Redaction {
  Strings env_key_globs;
  bool paths = false;
  bool ip_addresses = false;
};

// Everything in a recipe that holds for all cells. cells.hpp reads the axes and commands.
struct Recipe {
  std::optional<std::string> ticket;
  std::int64_t trials = 5;  // those under profilers too; the most, if the sweep steers itself
  // If not 0, this many come first and run under the profilers, and the rest run bare.
  std::int64_t profile_trials = 0;
  std::int64_t warmup = 0;
  std::int64_t steps = 0;             // if not 0, the command is ended once this many steady steps have been measured
  std::optional<std::int64_t> ahead;  // how many trials may be started together; none leaves that to aorta
  bool interleaved = true;
  std::uint64_t seed = 0;
  std::optional<double> timeout;
  double grace = 10;
  std::optional<std::string> stdin_source;  // a file, or "inherit"
  std::string env_passthrough_mode = "inherit";
  std::optional<StopAfter> stop_after;
  std::optional<Retention> retention;
  Strings collect_paths;
  std::vector<DeclaredMetric> metrics;
  std::optional<Regex> step_time_regex;
  Filter filter;
  CounterSettings counters;

  DetectorSettings detectors;
  Judging judging;
  Reading reading;  // the filter, counters and operators again, as the worker takes them
  Redaction redaction;
  Scaling scaling;
  Steering steering;
  std::optional<ServiceSettings> service;
  NamedList<std::string> labels;
  // The credentials that a bisection varies, by the stand-ins that its cells hold. They are never stored.
  NamedList<std::string> secrets;

  // A warm-up has a negative index.
  bool runs_bare(std::int64_t index) const { return profile_trials > 0 && (index < 0 || index >= profile_trials); }
  // Whether the trial's steps are timed from inside its Python processes. A server's steps are not its client's.
  bool uses_step_clock(std::int64_t index) const { return !service && (steps > 0 || runs_bare(index)); }
  // Whether steps are looked for in logs of known formats.
  bool recognises_steps() const { return !step_time_regex && (steps > 0 || metrics.empty()); }
  std::int64_t max_trials() const { return stop_after ? stop_after->max_trials : trials; }
};

// The top-level keys that change what a trial stores, beyond those that make up its cell. A run is resumed only if
// they are as they were.
inline constexpr std::array trial_setting_keys{"collect",
                                               "filter",
                                               "counters",
                                               "operators",
                                               "window",
                                               "profile_trials",
                                               "launcher",
                                               "ranks",
                                               "steps",
                                               "same",
                                               "metrics",
                                               "step_time_regex",
                                               "timeout_per_trial",
                                               "stdin",
                                               "env_passthrough_mode",
                                               "retain",
                                               "collect_paths",
                                               "custom_patterns",
                                               "hang_window_sec",
                                               "hang_grace_period_at_start",
                                               "on_hang",
                                               "tier3_vram_growth",
                                               "disable_detector_tiers",
                                               "disable_detectors"};

// Those of them that only say what to read from a trial's logs and files, which can be done again.
inline constexpr std::array figure_keys{"metrics", "step_time_regex", "same"};

inline constexpr std::string_view artifact_dir_placeholder = "${AORTA_ARTIFACT_DIR}/";

Recipe read_recipe(const Node& root);

}  // namespace aorta
