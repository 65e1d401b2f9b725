#include "core/store/trial_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>

#include "support/error.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// Another name for an earlier one where the file system allows it, because inodes are most of a short trial's cost.
void make_empty_file(const std::string& path) {
  thread_local UniqueFd earlier;
  const auto source = text_of("/proc/self/fd/{}", earlier.get());
  if (earlier.is_open() && ::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0) return;
  earlier = UniqueFd(::open(path.c_str(), O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

std::string result_text(const Cell& cell, const TrialResult& trial) {
  return to_json(Described{[&](Fields& field) {
    const auto& found = trial.findings;
    NamedList<double> tiers;
    for (const double ms : found.tier_ms) tiers.push_back({text_of("tier{}", tiers.size() + 1), ms});
    field.written("verdict", found.verdict());
    field.written("exit_code", trial.ending.exit_code);
    field.written("walltime_sec", trial.ending.wall_seconds());
    field.written("peak_vram_mib", found.peak_vram_mib);
    field.written("argv", trial.argv);
    field.written("cell_name", cell.name);
    field.written("trial_index", trial.index);
    field.written("failure_detectors_fired", found.failures);
    field.written("error_detectors_fired", found.errors);
    field.written("warn_detectors_fired", found.warnings);
    field.written("capture", found.capture);
    field.written("tier_durations_ms", tiers);
    field.written("env_passthrough_mode", trial.env_passthrough_mode);
    field.written("timed_out", trial.ending.timed_out);
    field.written("env", cell.env);
    if (!contains(found.errors, env_file_detector)) return;
    field.written("failure_type", "env_file_validation_failed");
    field.written("error_message", trial.notes.back());
  }});
}

struct ResultVerdict {
  std::optional<TrialVerdict> verdict;

  void fields(Fields& field) { field("verdict", verdict); }
};

struct MetricDescription {
  std::string unit;
  Direction better = Direction::neither;
  MetricRole role = MetricRole::other;

  void fields(Fields& field) {
    field("unit", unit);
    field("better", better);
    field.when(role != MetricRole::other, "role", role);
  }
};

// A record's "result".
struct UpstreamSection {
  TrialResult& trial;
  Value details = Value::Array();
  Value metrics = Value::Object();  // the trial's figures, and then how it ended
  bool launched = false;

  void fields(Fields& field) {
    field.written("passed", trial.passed());
    field.written("failure_count", trial.passed() ? 0 : 1);
    field.written("first_failure_iteration", nullptr);
    field("failure_details", details);
    field.written("total_iterations", 0);
    field("step_times_ms", trial.findings.step_times_ms);
    field.written("elapsed_sec", trial.ending.wall_seconds());
    field("metrics", metrics);
    field("main_work_started", launched);
    field.written("executed_iterations", launched ? 1 : 0);
    field.written("configured_iterations", 1);
  }
};

// A record's "aorta".
struct OwnSection {
  TrialResult& trial;
  int format_version = 0;
  NamedList<MetricDescription> metric_info;  // of the metrics that are numbers

  void fields(Fields& field) {
    field("format_version", format_version);
    field("started_at_us", trial.started_at_us);
    field("profiled", trial.profiled);
    field("metric_info", metric_info);
    field("evidence", trial.findings.evidence);
    field("notes", trial.notes);
    field("collected_paths", trial.collected_paths);
    field("inputs", trial.inputs);
    field("collections", trial.collections);
    field("placement", trial.placement);
    field.if_any("ranks", trial.ranks);
    field.if_any("asides", trial.asides);
    field.if_any("not_finite", trial.findings.not_finite);
    field.if_any("warmup_steps", trial.warmup_steps);
    field.if_any("step_definition", trial.findings.step_definition);
    field.when(trial.ending.had_enough_steps, "logs_at_last_step", trial.ending.logs_at_stop);
    field.if_any("outputs", trial.findings.outputs);
    field.if_any("sitting", trial.sitting);
    field.if_any("spans", trial.spans);
    field.when(!trial.sampled.series.empty(), "sampled", trial.sampled);
  }
};

struct TrialRecord {
  TrialResult& trial;
  const Cell& cell;
  std::string fingerprint;
  UpstreamSection result{trial};
  OwnSection own{trial};
  double wall_seconds = 0;
  std::optional<TrialStatus> status;

  void fields(Fields& field) {
    static const Value local_environment = Value::Object{
        {"name", "local"},     {"docker", nullptr},         {"venv", nullptr},           {"buck_target", nullptr},
        {"emulator", nullptr}, {"mirage_profile", nullptr}, {"source_package", "aorta"}, {"env", Value::Object()}};
    field.written("schema_version", "0.1");
    field.written("trial_id", text_of("_subprocess_d0_m0_t{}", trial.index));
    field.written("workload", "_subprocess");
    field.written("execution_env", local_environment);
    field.written("mitigations_applied", cell.mitigations);
    field.written("config", Described{[&](Fields& config) {
                    config.written("steps", 1);
                    config.written("_aorta_subprocess_argv", cell.command);
                    config.written("_aorta_trial_env", cell.env);
                  }});
    field.written("env", Value(Value::Object{{"host", Value::Object{{"hostname", trial.placement.host}}}}));
    field("result", result);
    field("wall_clock_sec", wall_seconds);
    field("exit_status", status);
    field.written("request_fingerprint", fingerprint);
    field("aorta", own);
  }
};

const char* failure_type(const TrialResult& trial) {
  if (!trial.launched()) return "subprocess_exec_failed";
  if (trial.ending.timed_out) return "subprocess_timeout";
  return trial.ending.exit_code != 0 ? "subprocess_nonzero_exit" : "detector_failure";
}

void write_outcome(const TrialPaths& paths, UpstreamSection& result) {
  const auto& trial = result.trial;
  const auto& found = trial.findings;
  result.launched = trial.launched();
  if (trial.setup_error)
    return result.details.push(Value::Object{{"type", "setup_failed"}, {"error", trial.setup_error}});
  result.metrics.merge({{"verdict", found.verdict()},
                        {"exit_code", trial.ending.exit_code},
                        {"result_json_path", paths.result()},
                        {"failure_detectors_fired", found.failures},
                        {"error_detectors_fired", found.errors},
                        {"warn_detectors_fired", found.warnings}});
  if (trial.passed()) return;
  result.details.push(Value::Object{{"exit_code", trial.ending.exit_code},
                                    {"timed_out", trial.ending.timed_out},
                                    {"type", failure_type(trial)},
                                    {"failure_detectors_fired", found.failures}});
}

void read_outcome(UpstreamSection& result) {
  auto& trial = result.trial;
  if (!result.metrics["verdict"].is_text()) trial.setup_error = result.details.at(0)["error"].text();
  if (!result.launched) trial.ending.start_error.emplace();
  trial.ending.exit_code = static_cast<int>(result.metrics["exit_code"].integer());
  trial.ending.timed_out = result.details.at(0)["timed_out"].boolean();
  trial.findings.failures = result.metrics["failure_detectors_fired"].texts();
  trial.findings.errors = result.metrics["error_detectors_fired"].texts();
  trial.findings.warnings = result.metrics["warn_detectors_fired"].texts();
}

}  // namespace

void store_trial(const TrialPaths& paths, const Cell& cell, const std::string& fingerprint, TrialResult trial) {
  if (!trial.setup_error) write_file(paths.result(), result_text(cell, trial));
  // Upstream keeps its own output for the trial in these two, and its readers open them. Ours goes in the record.
  for (const char* suffix : {".stdout.log", ".stderr.log"}) make_empty_file(paths.artifact_root + suffix);

  TrialRecord record{.trial = trial,
                     .cell = cell,
                     .fingerprint = fingerprint,
                     .wall_seconds = trial.ending.wall_seconds(),
                     .status = trial.status()};
  record.own.format_version = run_format_version;
  for (const auto& [info, value] : trial.metrics.all) {
    record.result.metrics.append(info.name) = value;
    if (value.is_number()) record.own.metric_info.push_back({info.name, {info.unit, info.better, info.role}});
  }
  write_outcome(paths, record.result);
  write_file(paths.record(), to_json(record));
}

TrialResult read_trial(const TrialPaths& paths) {
  static const Cell unread;
  TrialResult trial{.index = paths.index};
  TrialRecord record{trial, unread};
  read_json_file(paths.record(), slot_of(record));
  if (record.own.format_version == 0 || !record.status) fail("{} is not a trial record", paths.record());
  trial.ending.wall_ns = std::llround(record.wall_seconds * 1e9);
  read_outcome(record.result);
  for (const auto& [name, info] : record.own.metric_info) {
    const auto& value = record.result.metrics[name];
    if (value.is_number()) trial.metrics.all.push_back({{name, info.unit, info.better, info.role}, value});
  }
  return trial;
}

bool has_damaged_result(const TrialPaths& paths) {
  return path_exists(paths.result()) && !or_none(try_read_json_file<ResultVerdict>(paths.result())).verdict;
}

TrialOutline outline_of(const TrialResult& trial) {
  const auto& evidence = trial.findings.evidence;
  return {trial.verdict(), !trial.setup_error, trial.ending.wall_ns, evidence.empty() ? "" : evidence.front().id,
          trial.notes,     trial.placement};
}

std::optional<TrialOutline> read_trial_outline(const TrialPaths& paths) {
  try {
    const auto trial = read_trial(paths);
    return !trial.setup_error && has_damaged_result(paths) ? std::nullopt : std::optional(outline_of(trial));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace aorta
