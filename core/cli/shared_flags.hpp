#pragma once

#include "core/cli/command.hpp"
#include "core/host/catalog.hpp"
#include "core/store/run.hpp"

// Flags that several commands take. Most stand for a recipe key, and are checked by the code that reads that key.
namespace aorta {

Flags plugin_flags();
Flags filter_flags();
Flags counter_flags();
Flags judging_flags();
// --report and --output, for commands that have no run directory to write into.
Flags report_flags();

// Sets the key at `path`, such as "compare.threshold", so that any error in it names the flag.
void set_from_flag(Node& root, const std::string& path, const std::string& flag, const Value& value);
// The same, with the flag's own value, if it was given.
void apply_flag(Node& root, const std::string& path, const Arguments& arguments, const std::string& flag);
void apply_filter_flags(Node& root, const Arguments& arguments);
void apply_counter_flags(Node& root, const Arguments& arguments);
// Those of the judging flags that say what to read from a trial's logs.
void apply_figure_flags(Node& root, const Arguments& arguments);
void apply_judging_flags(Node& root, const Arguments& arguments);

NamedList<std::string> labels_of_flags(const Arguments& arguments);

// The plugins that --collect or --report names; none if the flag is absent or empty.
PluginRequests requests_from_flag(const Arguments& arguments, const std::string& flag);

// The configuration, worker and catalog that the plugin flags describe.
struct PluginContext {
  explicit PluginContext(const Arguments& arguments);

  // Options from the configuration, then `from_recipe`, then --option.
  PluginRequests option_layers(const PluginRequests& from_recipe = {}) const;
  // Refuses an --option for a plugin outside `in_use`.
  void check_option_flags(const std::vector<ChosenPlugin>& in_use);
  // The flag's plugins, else the recipe's, else the configured ones.
  std::vector<ChosenPlugin> choose(PluginRole role, const Arguments& arguments, const Node& recipe, Strings& warnings);

  Config config;
  Worker worker;
  Catalog catalog;
  PluginRequests option_flags;
};

// Carries out --report and --output. False if a report could not be written.
bool write_requested_reports(const Arguments& arguments, PluginContext& context, const Run& run,
                             const Results& results);

}  // namespace aorta
