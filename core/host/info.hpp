#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/recording.hpp"
#include "core/recipe/node.hpp"

namespace aorta {

enum class PluginRole { collector, reporter };
constexpr auto names_of(PluginRole /*any*/) { return std::array{"collector", "reporter"}; }

// What can be asked of a plugin.
enum class Callback { load, extension, configure, probe, prepare, attach, finish, recognise, read, report, sample };
constexpr auto names_of(Callback /*any*/) {
  return std::array{"load",   "extension", "configure", "probe",  "prepare", "attach",
                    "finish", "recognise", "read",      "report", "sample"};
}

struct OptionSpec {
  std::string name;
  std::string help;
  std::optional<std::string> default_value;
  Strings choices;
  std::uint32_t type = 0;

  std::string type_name() const;
  // The form that the plugin sees. Rejects a value that does not fit.
  std::string checked(const Node& value) const;
  void fields(Fields& field);
};

// A plugin's descriptor, as the worker read it.
struct PluginInfo {
  std::string path;
  std::string name;
  std::string version;
  std::string summary;
  Strings aliases;
  std::vector<OptionSpec> options;
  std::vector<Callback> callbacks;  // those that it implements
  std::string metric_prefix;
  std::string folder;
  std::string chatter_pattern;
  std::int64_t wrap_order = 0;

  bool implements(Callback callback) const { return contains(callbacks, callback); }
  bool plays(PluginRole role) const {
    return role == PluginRole::reporter ? implements(Callback::report)
                                        : implements(Callback::read) || implements(Callback::sample);
  }
  // Tells a timeline that lacks API calls which option would record them.
  void advise(Summary& summary) const;
  bool answers_to(std::string_view word) const { return word == name || contains(aliases, word); }
  void fields(Fields& field);
};

// A plugin with checked option values.
struct ChosenPlugin {
  PluginInfo info;
  PluginOptions options;  // those that the user set

  PluginCall call(Variables env = {}) const { return {info.path, options, std::move(env)}; }
};

}  // namespace aorta
