#include "core/host/info.hpp"

#include <aorta/plugin.h>

namespace aorta {

const char* role_name(PluginRole role) { return role == PluginRole::collector ? "collector" : "reporter"; }

std::string OptionSpec::type_name() const {
  if (type == AORTA_OPTION_BOOLEAN) return "true or false";
  if (!choices.empty()) return text_of("{}: {}", type == AORTA_OPTION_LIST ? "any of" : "one of", join(choices, ", "));
  if (type == AORTA_OPTION_INTEGER) return "whole number";
  return type == AORTA_OPTION_LIST ? "list" : "text";
}

std::string OptionSpec::checked(const Node& value) const {
  if (type == AORTA_OPTION_BOOLEAN) return value.as_boolean() ? "true" : "false";
  if (type == AORTA_OPTION_INTEGER) return std::to_string(value.as_integer(INT64_MIN, INT64_MAX));
  if (type != AORTA_OPTION_LIST) {
    if (trim(value.as_text()).empty()) value.reject("the value is blank");
    return choices.empty() ? value.text : value.as_choice(choices);
  }
  Strings words;
  for (auto item : value.one_or_more()) {
    for (const auto& word : split(item.as_text(), ", \t\n")) {
      item.text = word;
      append_unique(words, choices.empty() ? word : item.as_choice(choices));
    }
  }
  if (words.empty()) value.reject("give at least one value");
  return join(words, ",");
}

PluginInfo::PluginInfo(const Value& described)
    : path(described["path"].text()),
      name(described["name"].text()),
      version(described["version"].text()),
      summary(described["summary"].text()),
      aliases(described["aliases"].texts()),
      callbacks(described["callbacks"].texts()),
      metric_prefix(described["metric_prefix"].text()),
      folder(described["folder"].text()),
      chatter_pattern(described["chatter_pattern"].text()),
      wrap_order(described["wrap_order"].integer()) {
  for (const auto& option : described["options"].items()) {
    const auto& fallback = option["default"];
    options.push_back({option["name"].text(), option["help"].text(),
                       fallback.is_text() ? std::optional(fallback.text()) : std::nullopt,
                       split(option["choices"].text(), ", "), static_cast<std::uint32_t>(option["type"].integer())});
  }
}

Value ChosenPlugin::request(const char* op) const {
  return Value::Object{{"op", op}, {"plugin", info.path}, {"options", options}};
}

}  // namespace aorta
