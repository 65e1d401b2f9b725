#include "core/cli/shared_flags.hpp"

#include "core/measure/counters/definitions.hpp"
#include "core/recipe/counter_settings.hpp"
#include "core/report/reporting.hpp"
#include "schemas/gpu/ceilings.hpp"

namespace aorta {
namespace {

// ROCm/aorta accepts these, and they do nothing to a wrapped command there either.
bool is_inert_collector(const std::string& name) {
  return contains(Strings{"numerics", "layer_numerics", "amd_log"}, name);
}

std::optional<std::string> config_flag(const Arguments& arguments) {
  auto path = arguments.value("config");
  if (path && !is_regular_file(*path)) throw UsageError(text_of("--config: there is no file '{}'", *path));
  return path;
}

double plugin_timeout(const Arguments& arguments) {
  return Node::from_value(arguments.value("plugin-timeout").value_or("60"), "--plugin-timeout").as_positive_number();
}

// Only names that leave no doubt give a direction.
std::string direction_in_name(const std::string& name) {
  static const Regex rate("(?i)(?:^|_)(?:per_s|per_sec|per_second|throughput|[gt]?flops|tps|qps|fps)$");
  static const Regex time("(?i)(?:^|_)(?:[mun]s|seconds|latency|time)$");
  return rate.found_in(name) ? "higher" : (time.found_in(name) ? "lower" : "");
}

PluginRequests read_option_flags(const Arguments& arguments) {
  PluginRequests requests;
  for (const auto& text : arguments.values("option")) {
    const auto equals = text.find('=');
    const auto dot = text.find('.');
    if (equals == std::string::npos || dot > equals)
      throw UsageError(text_of("--option: expected PLUGIN.OPTION=VALUE, but found '{}'", text));
    Node options{.origin = "--option"};
    options.put(text.substr(dot + 1, equals - dot - 1),
                Node::from_value(text.substr(equals + 1), "--option " + text.substr(0, equals)));
    requests.push_back({text.substr(0, dot), options});
  }
  return requests;
}

}  // namespace

Flags plugin_flags() {
  return {heading("Plugins"),
          {"option", "PLUGIN.KEY=VALUE", "Set an option of a collector or reporter", true},
          {"plugin-path", "DIR", "Look for plugins here first", true},
          {"plugin-timeout", "SECONDS", "When a plugin counts as hung; default 60, plus 1 per MB that it reads"},
          {"config", "FILE", "Read defaults from this aorta.toml, on top of the usual ones"}};
}

Flags filter_flags() {
  return {
      heading("Which launches count"),
      {"kernel", "REGEX", "Count only kernels whose name holds a match", true},
      {"exclude-kernel", "REGEX", "Leave out kernels whose name holds a match", true},
      {"dispatch", "N|A:B", "Count only these launches of each kernel, numbered from 1", true},
      {"device", "N", "Count only this device, as the profiler numbers it. Not --devices, which runs trials on GPUs",
       true},
      {"skip-first", "N", "Leave out each kernel's first N launches"},
      {"window", "WINDOW", "The part of a recording that counts: auto (the default), all, steps:A:B or marker:REGEX"},
      {"operators", nullptr, "Attribute kernels to the PyTorch or Triton operator that launched them"},
      {"operator", "GLOB", "The same, and keep only such operators in the tree", true}};
}

Flags counter_flags() {
  return {
      heading("Counters"),
      {"join", "grid|kernel", "Match the dispatches of counter passes by grid (the default) or by kernel"},
      {"spec", "NAME=VALUE", "Supply a device value that the recording lacks, such as max_sclk=2100", true},
      {"ceilings", "FILE", "The roofline.csv that has this GPU's limits"},
      {"data-type", "TYPE", "Whose peak is the roofline's roof: fp32 (the default), fp64, fp16, bf16, tf32 or fp8"}};
}

Flags judging_flags() {
  return {heading("Judging"),
          {"objective", "METRIC",
           "What cells are judged and ranked by; default the steady step time, if steps are printed. Two, as A,B, give "
           "a Pareto front"},
          {"require", "CONDITION", "A cell that breaks this, such as 'p99_ms < 30', cannot be the best", true},
          {"same", "RESULT[=PERCENT]",
           "A cell whose loss, stdout, file:NAME or metric differs from the baseline's cannot be the best", true},
          {"step-time", "REGEX", "Where the output gives the time of a step, in ms, as in 'took (\\S+) ms'"},
          {"metric", "NAME[:higher|:lower]=REGEX", "A figure in the output, and which way it is better", true},
          {"threshold", "PERCENT", "A change within this is 'same'; default 2%"},
          {"fail-on-regression", nullptr,
           "Exit 4 if the objective, a time, printed metric, kernel or failure rate is significantly worse"}};
}

Flags report_flags() {
  return {heading("Reports"),
          {"report", "A,B", "Also write these reports", true},
          {"output", "DIR", "Where --report writes; default aorta_report"}};
}

void set_from_flag(Node& root, const std::string& path, const std::string& flag, const Value& value) {
  const auto keys = split(path, ".");
  Node* parent = &root;
  for (std::size_t depth = 0; depth + 1 < keys.size(); ++depth) parent = &parent->section(keys[depth], "--" + flag);
  parent->put(keys.back(), Node::from_value(value, "--" + flag));
}

void apply_flag(Node& root, const std::string& path, const Arguments& arguments, const std::string& flag) {
  if (const auto value = arguments.value(flag)) set_from_flag(root, path, flag, *value);
}

void apply_filter_flags(Node& root, const Arguments& arguments) {
  for (const std::string flag : {"kernel", "exclude-kernel", "dispatch", "device", "operator"}) {
    if (arguments.has(flag)) set_from_flag(root, "filter." + replace_all(flag, "-", "_"), flag, arguments.values(flag));
  }
  apply_flag(root, "filter.skip_first", arguments, "skip-first");
  apply_flag(root, "window", arguments, "window");
  if (arguments.has("operators")) set_from_flag(root, "operators", "operators", true);
}

void apply_counter_flags(Node& root, const Arguments& arguments) {
  for (const std::string flag : {"join", "ceilings", "data-type"}) {
    apply_flag(root, "counters." + replace_all(flag, "-", "_"), arguments, flag);
  }
  for (const auto& pair : split(join(arguments.values("spec"), ","), ",")) {
    const auto name = pair.substr(0, pair.find('='));
    if (name == pair || !is_identifier(name))
      throw UsageError(text_of("--spec: expected NAME=VALUE, but found '{}'", pair));
    set_from_flag(root, "counters.spec." + name, "spec", pair.substr(name.size() + 1));
  }
  // Faults in these files would otherwise show only once a trial had run.
  const auto* counters = root.find("counters");
  const auto settings = counters != nullptr ? read_counter_settings(*counters) : CounterSettings();
  if (!settings.ceilings.empty()) read_ceilings(settings.ceilings);
  if (!settings.architecture.empty()) require_definitions(settings.architecture);
}

void apply_figure_flags(Node& root, const Arguments& arguments) {
  apply_flag(root, "step_time_regex", arguments, "step-time");
  if (arguments.has("same")) set_from_flag(root, "same", "same", arguments.values("same"));
  for (const auto& text : arguments.values("metric")) {
    const auto equals = text.find('=');
    const auto parts = split(text.substr(0, equals), ":");
    if (equals == std::string::npos || parts.empty() || parts.size() > 2)
      throw UsageError(
          text_of(R"(--metric: expected NAME=REGEX, as in 'gflops:higher=(\S+) GFLOPS', but found '{}')", text));
    Value metric = Value::Object{{"regex", text.substr(equals + 1)}};
    if (const auto better = parts.size() > 1 ? parts[1] : direction_in_name(parts[0]); !better.empty())
      metric.set("better", better);
    root.section("metrics", "--metric").put(parts[0], Node::from_value(metric, "--metric"));
  }
}

void apply_judging_flags(Node& root, const Arguments& arguments) {
  apply_figure_flags(root, arguments);
  apply_flag(root, "objective", arguments, "objective");
  if (arguments.has("require")) set_from_flag(root, "require", "require", arguments.values("require"));
  apply_flag(root, "compare.threshold", arguments, "threshold");
  for (const char* flag : {"baseline-cell", "baseline"}) apply_flag(root, "confound.baseline_cell", arguments, flag);
  for (const std::string flag : {"equal-params", "fail-on-regression"}) {
    if (arguments.has(flag)) set_from_flag(root, "compare." + replace_all(flag, "-", "_"), flag, true);
  }
}

NamedList<std::string> labels_of_flags(const Arguments& arguments) {
  NamedList<std::string> labels;
  for (const auto& text : arguments.values("label")) {
    const auto name = text.substr(0, text.find('='));
    if (name == text || name.empty()) throw UsageError(text_of("--label: expected NAME=VALUE, but found '{}'", text));
    entry_named(labels, name) = text.substr(name.size() + 1);
  }
  return labels;
}

PluginRequests requests_from_flag(const Arguments& arguments, const std::string& flag) {
  return read_plugin_requests(Node::from_value(arguments.values(flag), "--" + flag));
}

PluginContext::PluginContext(const Arguments& arguments)
    : config(load_config(config_flag(arguments))),
      worker(plugin_timeout(arguments)),
      catalog(arguments.values("plugin-path"), config, worker),
      option_flags(read_option_flags(arguments)) {}

PluginRequests PluginContext::option_layers(const PluginRequests& from_recipe) const {
  auto layers = config.plugin_options;
  layers.insert(layers.end(), from_recipe.begin(), from_recipe.end());
  layers.insert(layers.end(), option_flags.begin(), option_flags.end());
  return layers;
}

void PluginContext::check_option_flags(const std::vector<ChosenPlugin>& in_use) {
  for (const auto& request : option_flags) {
    if (std::ranges::any_of(in_use, [&](const ChosenPlugin& plugin) { return plugin.info.answers_to(request.name); }))
      continue;
    if (catalog.find(request, std::nullopt).refusal.is_fault()) continue;
    throw UsageError(text_of("--option: '{}' is not in use; add it to --collect or --report", request.name));
  }
}

std::vector<ChosenPlugin> PluginContext::choose(PluginRole role, const Arguments& arguments, const Node& recipe,
                                                Strings& warnings) {
  const bool is_collector = role == PluginRole::collector;
  const auto* key = is_collector ? "collect" : "report";
  const auto* listed = recipe.find(key);
  const auto from_recipe = listed != nullptr ? read_plugin_requests(*listed) : PluginRequests();
  auto wanted = requests_from_flag(arguments, key);
  if (wanted.empty()) wanted = listed != nullptr ? from_recipe : (is_collector ? config.collect : config.report);
  std::erase_if(wanted, [&](const PluginRequest& request) {
    if (!is_collector || !is_inert_collector(request.name)) return false;
    append_unique(warnings, text_of("collector '{}' does nothing to a wrapped command, and is ignored", request.name));
    return true;
  });
  return catalog.choose(role, wanted, option_layers(from_recipe), warnings);
}

bool write_requested_reports(const Arguments& arguments, PluginContext& context, const Run& run,
                             const Results& results) {
  if (requests_from_flag(arguments, "report").empty()) return true;
  Strings warnings;
  const auto reporters = context.choose(PluginRole::reporter, arguments, Node(), warnings);
  for (const auto& warning : warnings) show_warning(warning);
  const auto folder = arguments.value("output").value_or("aorta_report");
  if (is_run_directory(folder))
    fail("{} is a run directory, whose own reports would be overwritten. Use another --output.", folder);
  make_folders(folder);
  const auto written = write_reports(run, results, reporters, folder, context.catalog, context.worker);
  if (!written.files.empty()) show_message(written.text(folder));
  return !written.write_failed && !context.catalog.lost_a_reporter();
}

}  // namespace aorta
