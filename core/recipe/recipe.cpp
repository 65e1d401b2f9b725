#include "core/recipe/recipe.hpp"

#include "core/model/outputs.hpp"

namespace aorta {
namespace {

constexpr std::int64_t most_steps = 50'000;
constexpr std::int64_t most_ahead = 64;

void check_top_level(const Node& root) {
  if (const auto* workload = root.find("workload")) {
    workload->reject(
        text_of("aorta has no built-in workloads such as '{}'; it wraps a command instead. Remove 'workload', "
                "and run: aorta sweep run --recipe FILE -- python your_workload.py",
                workload->as_text()));
  }
  Strings keys{"schema_version", "mode",       "ticket",     "trials",         "warmup",          "order",
               "seed",           "command",    "setup",      "prepare",        "executor",        "jobs",
               "devices",        "slurm",      "env",        "mitigations",    "mitigation_axis", "diagnostic_axis",
               "params",         "env_axis",   "cells",      "kill_grace_sec", "report",          "confound",
               "compare",        "gates",      "stop_after", "redaction",      "objective",       "require",
               "only_if",        "max_trials", "budget",     "race",           "search",          "labels",
               "service",        "ahead"};
  // Only `aorta bisect` writes it.
  if (root.find("bisect") != nullptr) keys.emplace_back("bisect");
  // Likewise `aorta explain --try`. It holds the switches of sidecar files.
  if (root.find("try") != nullptr) keys.emplace_back("try");
  keys.insert(keys.end(), trial_setting_keys.begin(), trial_setting_keys.end());
  root.allow_keys(keys);
  const auto* version = root.find("schema_version");
  if (version == nullptr) root.reject("the key 'schema_version' is required; set it to 1");
  if (parse_number(version->as_text()) != 1)
    version->reject(text_of("this aorta reads version 1, not '{}'", version->text));
  if (const auto* mode = root.find("mode")) mode->as_choice({"probe"});
}

// Figures are printed line by line, so ^ and $ stand for the ends of a line. Progress bars end theirs with CR.
Regex read_line_regex(const Node& node) { return Regex("(*ANYCRLF)(?m)" + node.as_regex().pattern()); }

void read_metric_file(const Node& node, DeclaredMetric& metric) {
  if (node.find("regex") != nullptr) node.reject("a metric has 'regex', or 'file' and 'key', but not both");
  const auto& file = node.require("file");
  metric.file = file.as_text();
  for (const auto& prefix : {std::string(artifact_dir_placeholder), artifacts_placeholder + std::string("/")}) {
    if (metric.file.starts_with(prefix)) metric.file.erase(0, prefix.size());
  }
  if (metric.file.empty() || metric.file.starts_with('/') || contains(split(metric.file, "/"), ".."))
    file.reject(text_of(
        "name a file below the trial's own folder, so that no trial reads another's. The command finds that folder in "
        "{} or $AORTA_ARTIFACT_DIR.",
        artifacts_placeholder));
  metric.key = node.find("key") != nullptr ? node.find("key")->as_text() : node.key;
}

DeclaredMetric read_declared_metric(const Node& node) {
  if (!is_identifier(node.key)) node.reject("a metric's name is made of letters, digits and '_'");
  if (contains(Strings{"verdict", "exit_code", "result_json_path", "step_time_ms", "wall_time_ms"}, node.key)) {
    node.reject("aorta reports a figure of this name itself; choose another name");
  }
  DeclaredMetric metric{node.key};
  if (node.is_map()) node.allow_keys({"regex", "file", "key", "better", "unit", "reduce"});
  if (node.is_map() && (node.find("file") != nullptr || node.find("key") != nullptr)) {
    read_metric_file(node, metric);
  } else {
    const auto& pattern = node.is_map() ? node.require("regex") : node;
    if (metric.regex.emplace(read_line_regex(pattern)).group_count() == 0)
      pattern.reject(R"(put the number in a group, as in 'gflops=(\S+)')");
  }
  if (!node.is_map()) return metric;
  if (const auto* better = node.find("better"))
    metric.better = better->as_one_of({Direction::lower, Direction::higher});
  if (const auto* unit = node.find("unit")) metric.unit = unit->as_text();
  if (const auto* reduce = node.find("reduce"))
    metric.reduce = reduce->as_choice({"last", "first", "mean", "median", "sum", "min", "max"});
  return metric;
}

StopAfter read_stop_after(const Node& node) {
  node.allow_keys({"events", "max_trials", "event_verdict"});
  if (node.find("events") == nullptr || node.find("max_trials") == nullptr) {
    fail("{}", node.located("give both events (--stop-after-events) and max_trials (--max-trials)"));
  }
  StopAfter stop{node.require("events").as_integer(1, max_trial_count),
                 node.require("max_trials").as_integer(1, max_trial_count)};
  if (stop.events > stop.max_trials) fail("{}", node.located("events cannot be more than max_trials"));
  if (const auto* verdict = node.find("event_verdict"))
    stop.event_verdict = verdict->as_one_of({TrialVerdict::fail, TrialVerdict::pass, TrialVerdict::error});
  return stop;
}

Retention read_retention(const Node& node) {
  node.allow_keys({"on_pass", "on_fail", "on_error"});
  const auto level = [&](const char* key) {
    return node.find(key) != nullptr ? node.find(key)->as_choice({"full", "summary", "log", "none"}) : "full";
  };
  return {level("on_pass"), level("on_fail"), level("on_error")};
}

Redaction read_redaction(const Node& node) {
  node.allow_keys({"scrub_env_keys", "scrub_paths", "scrub_ip_addresses"});
  Redaction redaction;
  if (const auto* keys = node.find("scrub_env_keys")) redaction.env_key_globs = keys->as_texts();
  if (const auto* paths = node.find("scrub_paths")) redaction.paths = paths->as_boolean();
  if (const auto* addresses = node.find("scrub_ip_addresses")) redaction.ip_addresses = addresses->as_boolean();
  return redaction;
}

Strings read_collect_paths(const Node& node) {
  auto patterns = node.as_texts();
  for (const auto& pattern : patterns) {
    if (pattern.starts_with(artifact_dir_placeholder) && contains(split(pattern, "/"), "..")) {
      node.reject(text_of("'{}' climbs out of the trial's folder; remove the '..'", pattern));
    }
  }
  return patterns;
}

void check_same_results(const Recipe& recipe, const Node& root) {
  Strings known{loss_metric, "stdout"};
  for (const auto& metric : recipe.metrics) known.push_back(metric.name);
  for (const auto& same : recipe.judging.same) {
    if (same.is_text() || contains(known, same.name)) continue;
    root.require("same").reject(text_of("'{}' is not loss, stdout, file:NAME or a declared metric.{}", same.name,
                                        did_you_mean(same.name, known)));
  }
}

void read_execution(const Node& root, Recipe& recipe) {
  recipe.steering = read_steering(root, recipe.trials);
  if (const auto* warmup = root.find("warmup")) recipe.warmup = warmup->as_integer(0, max_trial_count);
  if (const auto* steps = root.find("steps")) recipe.steps = steps->as_integer(1, most_steps);
  if (const auto* ahead = root.find("ahead"); ahead != nullptr && lower(trim(ahead->as_text())) != "auto") {
    if (!parse_integer(trim(ahead->text)))
      ahead->reject(text_of("expected a whole number or 'auto', but found '{}'", abbreviate(ahead->text, 80)));
    recipe.ahead = ahead->as_integer(0, most_ahead);
  }
  if (const auto* order = root.find("order")) {
    recipe.interleaved = order->as_choice({"interleaved", "sequential"}) == "interleaved";
  }
  if (const auto* seed = root.find("seed")) recipe.seed = static_cast<std::uint64_t>(seed->as_integer(0, INT64_MAX));
  if (const auto* timeout = root.find("timeout_per_trial"))
    recipe.timeout =
        parse_number(timeout->text) || timeout->text.empty() ? timeout->as_positive_number() : read_seconds(*timeout);
  if (const auto* grace = root.find("kill_grace_sec")) recipe.grace = grace->as_number();
  if (const auto* source = root.find("stdin")) recipe.stdin_source = source->as_text();
  if (const auto* mode = root.find("env_passthrough_mode"))
    recipe.env_passthrough_mode = mode->as_choice({"inherit", "file"});
  if (const auto* stop = root.find("stop_after")) recipe.stop_after = read_stop_after(*stop);
  if (const auto* profiled = root.find("profile_trials")) {
    recipe.profile_trials = profiled->as_integer(0, max_trial_count);
    if (recipe.profile_trials > 0 && recipe.stop_after)
      profiled->reject("it cannot be used with stop_after, which hunts for failures; remove one of them");
    recipe.trials += recipe.profile_trials;
  }
}

}  // namespace

Recipe read_recipe(const Node& root) {
  check_top_level(root);
  Recipe recipe;
  read_execution(root, recipe);
  if (const auto* ticket = root.find("ticket")) recipe.ticket = ticket->as_text();
  if (const auto* retain = root.find("retain")) recipe.retention = read_retention(*retain);
  if (const auto* paths = root.find("collect_paths")) recipe.collect_paths = read_collect_paths(*paths);
  if (const auto* metrics = root.find("metrics")) {
    for (const auto& member : metrics->members()) recipe.metrics.push_back(read_declared_metric(member));
  }
  if (const auto* regex = root.find("step_time_regex"); regex != nullptr && !regex->as_text().empty())
    recipe.step_time_regex = read_line_regex(*regex);
  if (const auto* filter = root.find("filter")) recipe.filter = read_filter(*filter);
  if (const auto* counters = root.find("counters")) recipe.counters = read_counter_settings(*counters);
  recipe.reading = read_reading(root);
  if (const auto* redaction = root.find("redaction")) recipe.redaction = read_redaction(*redaction);
  recipe.detectors = read_detector_settings(root);
  recipe.judging = read_judging(root);
  check_same_results(recipe, root);
  recipe.scaling = read_scaling(root);
  if (root.find("service") != nullptr) recipe.service = read_service(root);
  if (const auto* labels = root.find("labels")) {
    for (const auto& label : labels->members())
      recipe.labels.push_back({label.key, label.is_null() ? "" : label.as_text()});
  }
  if (recipe.steering.races && recipe.judging.equal_params)
    root.require("compare").reject(
        "equal_params leaves no one best cell for a race or a search to find; remove one of them");
  // A race by the first objective would drop the rest of the front.
  if (recipe.judging.second_objective) recipe.steering.races = false;
  return recipe;
}

}  // namespace aorta
