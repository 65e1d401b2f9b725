#include "core/cli/recorded_input.hpp"
#include "core/recipe/counter_settings.hpp"
#include "core/report/analysis/timeline_views.hpp"
#include "core/report/analysis/views.hpp"
#include "core/store/manifest.hpp"

namespace aorta {

Flags recorded_input_flags() { return {{"collect", "NAME", "Ask only this collector to read the files", true}}; }

Reading reading_of_flags(const Arguments& arguments) {
  Node root;
  apply_filter_flags(root, arguments);
  apply_counter_flags(root, arguments);
  read_filter(root.section("filter", "the flags"));
  auto reading = read_reading(root);
  reading.occupancy = arguments.has("busy");
  reading.timeline = arguments.has("busy") || arguments.has("window") || arguments.has("report") ||
                     enum_named<TimelineView>(arguments.value("by").value_or("")).has_value();
  const auto view = enum_named<View>(lower(arguments.value("by").value_or("")));
  reading.timeline |= view == View::rank;
  reading.places = view >= View::module;
  reading.diagnosis = reading.critical_path = arguments.has("report");
  reading.list_dispatches = arguments.value("by") == "dispatch";
  reading.operators |= arguments.value("by") == "operator";
  return reading;
}

Analysis analyze_input(const Strings& paths, const Arguments& arguments, PluginContext& context,
                       const Strings& kernel_patterns, const std::optional<Reading>& reading) {
  for (const auto& request : context.option_flags) context.catalog.find(request, std::nullopt);
  auto analysis = analyze_paths({paths, reading ? *reading : reading_of_flags(arguments), kernel_patterns,
                                 requests_from_flag(arguments, "collect"), context.option_layers()},
                                context.catalog, context.worker);
  for (const auto& path : paths) {
    if (!is_run_directory(path)) continue;
    analysis.warnings.push_back(
        text_of("{0} is a sweep, and all its cells and trials are added together here. For each "
                "cell, use: aorta sweep report {0}",
                path));
  }
  return analysis;
}

}  // namespace aorta
