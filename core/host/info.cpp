#include "core/host/info.hpp"

#include <aorta/plugin.h>

#include "support/fields.hpp"

namespace aorta {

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

void OptionSpec::fields(Fields& field) {
  field("name", name);
  field("help", help);
  field("default", default_value);
  field("choices", choices);
  field("type", type);
}

void PluginInfo::advise(Summary& summary) const {
  const auto trace = std::ranges::find(options, "trace", &OptionSpec::name);
  if (!summary.timeline || summary.timeline->has_api_calls || trace == options.end()) return;
  Strings words;
  for (const char* word : {"kernel", "memory_copy", "api", "hip", "marker"}) {
    if (contains(trace->choices, word)) words.emplace_back(word);
  }
  if (words.size() > 1) summary.timeline->advice = text_of("--option {}.trace={}", name, join(words, ","));
}

void PluginInfo::fields(Fields& field) {
  field("path", path);
  field("name", name);
  field("version", version);
  field("summary", summary);
  field("aliases", aliases);
  field("options", options);
  field("callbacks", callbacks);
  field("metric_prefix", metric_prefix);
  field("folder", folder);
  field("chatter_pattern", chatter_pattern);
  field("wrap_order", wrap_order);
}

}  // namespace aorta
