#include "core/host/info.hpp"
#include "core/host/worker/library.hpp"

namespace aorta {
namespace {

std::string descriptor_text(const char* text, const char* field) {
  std::string copy = text != nullptr ? text : "";
  if (valid_utf8(copy) != copy) throw PluginFault(text_of("has a {} that is not UTF-8", field));
  return copy;
}

std::string descriptor_word(const char* text, const char* field) {
  auto word = descriptor_text(text, field);
  if (word.empty() || !std::ranges::all_of(word, [](char c) { return is_word_character(c) || c == '-'; })) {
    throw PluginFault(text_of("has the {} '{}', which must be letters, digits, '_' and '-'", field, word));
  }
  return word;
}

Value describe_options(const aorta_option* const* list) {
  Value::Array options;
  for (; list != nullptr && *list != nullptr; ++list) {
    const auto option = read_sized(*list, "aorta_option");
    const auto* fallback = option.default_value;
    options.emplace_back(
        Value::Object{{"name", descriptor_word(option.name, "option name")},
                      {"help", descriptor_text(option.help, "help text")},
                      {"default", fallback != nullptr ? descriptor_text(fallback, "default") : Value()},
                      {"choices", descriptor_text(option.choices, "list of choices")},
                      {"type", option.type}});
  }
  return options;
}

void describe_collector(const aorta_collector& collector, Value& described) {
  if (collector.read == nullptr) throw PluginFault("has a collector with no read callback");
  const std::initializer_list<std::pair<const char*, bool>> callbacks{
      {"configure", collector.configure != nullptr}, {"probe", collector.probe != nullptr},
      {"prepare", collector.prepare != nullptr},     {"finish", collector.finish != nullptr},
      {"recognise", collector.recognise != nullptr}, {"read", true}};
  for (const auto& [name, present] : callbacks) {
    if (present) described.member("callbacks").push(name);
  }
  const auto prefix = collector.metric_prefix != nullptr ? descriptor_word(collector.metric_prefix, "metric prefix")
                                                         : described["name"].text();
  described.merge({{"metric_prefix", replace_all(prefix, "-", "_")},
                   {"folder", collector.folder != nullptr ? descriptor_word(collector.folder, "folder") : ""},
                   {"chatter_pattern", descriptor_text(collector.chatter_pattern, "chatter pattern")},
                   {"wrap_order", collector.wrap_order}});
}

// Also puts defaults in the form that the plugin is promised.
void check_values(Value& described) {
  try {
    const PluginInfo info(described);
    const Regex chatter(info.chatter_pattern);
    for (const auto& option : info.options) {
      if (!option.default_value) continue;
      const auto value = Node::from_value(*option.default_value, "the default of " + option.name);
      described.member("defaults").set(option.name, value.text.empty() ? "" : option.checked(value));
    }
  } catch (const Error& error) {
    throw PluginFault(text_of("has a bad descriptor: {}", error.what()));
  }
}

}  // namespace

Library read_descriptor(const std::string& path, const aorta_plugin* descriptor) {
  if (descriptor != nullptr && AORTA_HAS(descriptor, aorta_plugin, abi_minor) &&
      descriptor->abi_major != AORTA_ABI_MAJOR) {
    fail("was built for plugin ABI {}.{}, and this aorta has ABI {}.{}. Rebuild it against this aorta's SDK.",
         descriptor->abi_major, descriptor->abi_minor, AORTA_ABI_MAJOR, AORTA_ABI_MINOR);
  }
  Library library{path, read_sized(descriptor, "aorta_plugin")};
  const auto& plugin = library.plugin;
  Strings aliases;
  for (const auto* const* alias = plugin.aliases; alias != nullptr && *alias != nullptr; ++alias) {
    aliases.push_back(descriptor_word(*alias, "alias"));
  }
  library.described = Value::Object{{"path", path},
                                    {"name", descriptor_word(plugin.name, "name")},
                                    {"version", descriptor_text(plugin.version, "version")},
                                    {"summary", descriptor_text(plugin.summary, "summary")},
                                    {"abi", text_of("{}.{}", plugin.abi_major, plugin.abi_minor)},
                                    {"aliases", aliases},
                                    {"options", describe_options(plugin.options)}};
  if (plugin.collector == nullptr && plugin.reporter == nullptr)
    throw PluginFault("has neither a collector nor a reporter");
  if (plugin.collector != nullptr) {
    library.collector = read_sized(plugin.collector, "aorta_collector");
    describe_collector(library.collector, library.described);
    if (const auto* table = plugin.extension != nullptr ? plugin.extension(AORTA_ATTACH_EXTENSION) : nullptr) {
      library.attach = read_sized(static_cast<const aorta_attach*>(table), "aorta_attach");
      if (library.attach.prepare != nullptr) library.described.member("callbacks").push("attach");
    }
  }
  if (plugin.reporter != nullptr) {
    library.reporter = read_sized(plugin.reporter, "aorta_reporter");
    if (library.reporter.report == nullptr) throw PluginFault("has a reporter with no report callback");
    library.described.member("callbacks").push("report");
  }
  check_values(library.described);
  return library;
}

}  // namespace aorta
