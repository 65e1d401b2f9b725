#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/recipe/node.hpp"

namespace aorta {

enum class PluginRole { collector, reporter };
const char* role_name(PluginRole role);

struct OptionSpec {
  std::string name;
  std::string help;
  std::optional<std::string> default_value;
  Strings choices;
  std::uint32_t type;

  std::string type_name() const;
  // The form that the plugin sees. Rejects a value that does not fit.
  std::string checked(const Node& value) const;
};

// A plugin's descriptor, as the worker read it.
struct PluginInfo {
  explicit PluginInfo(const Value& described);

  std::string path;
  std::string name;
  std::string version;
  std::string summary;
  Strings aliases;
  std::vector<OptionSpec> options;
  Strings callbacks;  // those that it implements
  std::string metric_prefix;
  std::string folder;
  std::string chatter_pattern;
  std::int64_t wrap_order;

  bool implements(std::string_view callback) const { return contains(callbacks, callback); }
  bool plays(PluginRole role) const { return implements(role == PluginRole::collector ? "read" : "report"); }
  bool answers_to(std::string_view word) const { return word == name || contains(aliases, word); }
};

// A plugin with checked option values.
struct ChosenPlugin {
  PluginInfo info;
  Value options = Value::Object();  // those that the user set

  // A request for the worker.
  Value request(const char* op) const;
};

}  // namespace aorta
