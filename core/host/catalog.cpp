#include "core/host/catalog.hpp"

#include "support/console.hpp"
#include "support/install.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

void apply_options(ChosenPlugin& plugin, const Node& given) {
  Strings names;
  for (const auto& spec : plugin.info.options) names.push_back(spec.name);
  if (names.empty() && !given.members().empty()) given.reject(text_of("'{}' takes no options", plugin.info.name));
  given.allow_keys(names);
  for (const auto& spec : plugin.info.options) {
    if (const auto* value = given.find(spec.name)) entry_named(plugin.options, spec.name) = spec.checked(*value);
  }
}

}  // namespace

Catalog::Catalog(const Strings& flag_folders, const Config& config, Worker& worker) : worker_(worker) {
  for (const auto& list : flag_folders) {
    for (const auto& folder : split(list, ":")) {
      if (!is_folder(folder)) throw UsageError(text_of("--plugin-path: {} is not a folder", folder));
      append_unique(folders_, absolute_path(folder));
    }
  }
  // An empty entry would mean the working directory to a shell; split drops it.
  for (const auto& folder : split(environment_value("AORTA_PLUGIN_PATH").value_or(""), ":")) {
    append_unique(folders_, absolute_path(folder));
  }
  for (const auto& folder : config.plugin_path) append_unique(folders_, folder);
  append_unique(folders_, installed_path("lib/aorta/plugins"));

  for (const auto& folder : folders_) {
    for (const auto& file : list_folder(folder)) {
      if (file.size() <= 9 || !file.starts_with("aorta-") || !file.ends_with(".so")) continue;
      const auto name = file.substr(6, file.size() - 9);
      entries_.try_emplace(name, Entry{name, path_join(folder, file)});
    }
  }
}

const Catalog::Entry& Catalog::loaded(Entry& entry) {
  if (entry.info || !entry.refusal.ok()) return entry;
  auto reply = worker_.call(LoadRequest{{entry.path}});
  if (reply.ok()) {
    entry.info = std::move(reply.answer);
    // The file's name is what users type, so a renamed copy can stand beside the original.
    entry.info->name = entry.name;
  } else {
    entry.refusal = {reply.outcome, reply.message};
  }
  return entry;
}

std::vector<const Catalog::Entry*> Catalog::all() {
  std::vector<const Entry*> entries;
  for (auto& [name, entry] : entries_) entries.push_back(&loaded(entry));
  return entries;
}

std::string Catalog::path_of(const std::string& name) const {
  const auto found = entries_.find(name);
  return found != entries_.end() ? found->second.path : text_of("{}/aorta-{}.so", folders_.back(), base_name(name));
}

const Catalog::Entry& Catalog::find(const PluginRequest& request, std::optional<PluginRole> role) {
  if (const auto named = entries_.find(request.name); named != entries_.end()) return loaded(named->second);
  Strings names;
  Strings names_and_aliases;
  for (const auto* entry : all()) {
    if (!entry->info || (role && !entry->info->plays(*role))) continue;
    if (entry->info->answers_to(request.name)) return *entry;
    names.push_back(entry->name);
    names_and_aliases.push_back(entry->name);
    for (const auto& alias : entry->info->aliases) names_and_aliases.push_back(alias);
  }
  const auto* kind = role ? name_of(*role) : "plugin";
  const auto hint = has_text(request.name, "/") || request.name.ends_with(".so")
                        ? " Give the NAME of aorta-NAME.so, and its folder with --plugin-path."
                        : did_you_mean(request.name, names_and_aliases);
  request.source.reject(
      text_of("unknown {} '{}'.{}\n  {}s here: {}\n  searched: {}; --plugin-path or AORTA_PLUGIN_PATH adds a folder",
              kind, request.name, hint, kind, join(names, ", "), join(folders_, ", ")));
}

// A team's aorta.toml may name plugins that are not installed here, so only a near miss is worth a word.
void Catalog::warn_if_misspelt(const PluginRequest& options, const std::vector<ChosenPlugin>& chosen,
                               Strings& warnings) {
  Strings names;
  for (const auto& plugin : chosen) {
    names.push_back(plugin.info.name);
    names.insert(names.end(), plugin.info.aliases.begin(), plugin.info.aliases.end());
  }
  if (entries_.contains(options.name) || contains(names, options.name)) return;
  const auto hint = did_you_mean(options.name, names);
  const auto answers = [&](const Entry* entry) { return entry->info && entry->info->answers_to(options.name); };
  if (hint.empty() || std::ranges::any_of(all(), answers)) return;
  append_unique(warnings, options.source.located(
                              text_of("there is no plugin '{}', so its options are ignored.{}", options.name, hint)));
}

std::vector<ChosenPlugin> Catalog::choose(PluginRole role, const PluginRequests& wanted,
                                          const PluginRequests& option_layers, Strings& warnings) {
  std::vector<ChosenPlugin> chosen;
  for (const auto& request : wanted) {
    const auto& entry = find(request, role);
    if (entry.refusal.is_fault()) {
      append_unique(warnings, text_of("{} '{}' is left out: {} {}", name_of(role), entry.name, entry.path,
                                      entry.refusal.message));
      lost_a_reporter_ |= role == PluginRole::reporter;
      continue;
    }
    if (!entry.info) fail("cannot use {} '{}': {} {}", name_of(role), entry.name, entry.path, entry.refusal.message);
    if (!entry.info->plays(role)) {
      request.source.reject(text_of("'{}' is not a {}; name it under {}", entry.name, name_of(role),
                                    role == PluginRole::collector ? "report" : "collect"));
    }
    if (std::ranges::any_of(chosen, [&](const ChosenPlugin& other) { return other.info.name == entry.name; })) continue;
    ChosenPlugin plugin{*entry.info};
    for (const auto& layer : option_layers) {
      if (plugin.info.answers_to(layer.name)) apply_options(plugin, layer.source);
    }
    chosen.push_back(std::move(plugin));
  }
  for (const auto& layer : option_layers) warn_if_misspelt(layer, chosen, warnings);
  return chosen;
}

}  // namespace aorta
