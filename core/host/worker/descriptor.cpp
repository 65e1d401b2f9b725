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

std::vector<OptionSpec> describe_options(const aorta_option* const* list) {
  std::vector<OptionSpec> options;
  for (; list != nullptr && *list != nullptr; ++list) {
    const auto option = read_sized(*list, "aorta_option");
    const auto* fallback = option.default_value;
    options.push_back({descriptor_word(option.name, "option name"), descriptor_text(option.help, "help text"),
                       fallback != nullptr ? std::optional(descriptor_text(fallback, "default")) : std::nullopt,
                       split(descriptor_text(option.choices, "list of choices"), ", "), option.type});
  }
  return options;
}

void describe_collector(const aorta_collector& collector, PluginInfo& info) {
  if (collector.read == nullptr && !info.implements(Callback::sample))
    throw PluginFault("has a collector with no read callback");
  const std::initializer_list<std::pair<Callback, bool>> callbacks{
      {Callback::configure, collector.configure != nullptr}, {Callback::probe, collector.probe != nullptr},
      {Callback::prepare, collector.prepare != nullptr},     {Callback::finish, collector.finish != nullptr},
      {Callback::recognise, collector.recognise != nullptr}, {Callback::read, collector.read != nullptr}};
  for (const auto& [callback, present] : callbacks) {
    if (present) info.callbacks.push_back(callback);
  }
  const auto prefix =
      collector.metric_prefix != nullptr ? descriptor_word(collector.metric_prefix, "metric prefix") : info.name;
  info.metric_prefix = replace_all(prefix, "-", "_");
  if (collector.folder != nullptr) info.folder = descriptor_word(collector.folder, "folder");
  info.chatter_pattern = descriptor_text(collector.chatter_pattern, "chatter pattern");
  info.wrap_order = collector.wrap_order;
}

// Also fills in the defaults.
void check_values(Library& library) {
  try {
    const Regex chatter(library.info.chatter_pattern);
    for (const auto& option : library.info.options) {
      if (!option.default_value) continue;
      const auto value = Node::from_value(*option.default_value, "the default of " + option.name);
      entry_named(library.defaults, option.name) = value.text.empty() ? "" : option.checked(value);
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
  library.info = {path,
                  descriptor_word(plugin.name, "name"),
                  descriptor_text(plugin.version, "version"),
                  descriptor_text(plugin.summary, "summary"),
                  aliases,
                  describe_options(plugin.options)};
  if (plugin.collector == nullptr && plugin.reporter == nullptr)
    throw PluginFault("has neither a collector nor a reporter");
  if (plugin.collector != nullptr) {
    library.collector = read_sized(plugin.collector, "aorta_collector");
    if (const auto* table = plugin.extension != nullptr ? plugin.extension(AORTA_SAMPLER_EXTENSION) : nullptr) {
      library.sampler = read_sized(static_cast<const aorta_sampler*>(table), "aorta_sampler");
      if (library.sampler.sample != nullptr) library.info.callbacks.push_back(Callback::sample);
    }
    describe_collector(library.collector, library.info);
    if (const auto* table = plugin.extension != nullptr ? plugin.extension(AORTA_ATTACH_EXTENSION) : nullptr) {
      library.attach = read_sized(static_cast<const aorta_attach*>(table), "aorta_attach");
      if (library.attach.prepare != nullptr) library.info.callbacks.push_back(Callback::attach);
    }
  }
  if (plugin.reporter != nullptr) {
    library.reporter = read_sized(plugin.reporter, "aorta_reporter");
    if (library.reporter.report == nullptr) throw PluginFault("has a reporter with no report callback");
    library.info.callbacks.push_back(Callback::report);
  }
  check_values(library);
  return library;
}

}  // namespace aorta
