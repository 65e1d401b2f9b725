#include "core/recipe/config.hpp"

#include "core/recipe/document.hpp"
#include "support/files.hpp"
#include "support/install.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

enum class Trust { may_load_code, names_only };

void apply_config_file(Config& config, const std::string& path, Trust trust) {
  const auto root = read_document(path);
  root.allow_keys({"collect", "report", "plugins", "plugin_path"});
  for (const auto& member : root.members()) {
    if (member.key == "plugin_path") continue;
    const auto requests = read_plugin_requests(member);
    config.plugin_options.insert(config.plugin_options.end(), requests.begin(), requests.end());
    if (member.key == "collect") config.collect = requests;
    if (member.key == "report") config.report = requests;
  }
  const auto* folders = root.find("plugin_path");
  if (folders == nullptr) return;
  if (trust == Trust::names_only) {
    folders->reject(
        "a project's aorta.toml may not set this, because entering a folder would then load its code. "
        "Use --plugin-path or --config, or move the key to ~/.config/aorta/aorta.toml.");
  }
  auto position = config.plugin_path.begin();
  for (const auto& folder : folders->as_texts()) {
    const auto resolved = folder.starts_with("~/") ? environment_value("HOME").value_or("") + folder.substr(1)
                                                   : path_join(parent_folder(absolute_path(path)), folder);
    position = config.plugin_path.insert(position, resolved) + 1;
  }
}

std::string user_config_file() {
  auto folder = environment_value("XDG_CONFIG_HOME").value_or("");
  if (!folder.starts_with('/')) folder = environment_value("HOME").value_or("") + "/.config";
  return folder + "/aorta/aorta.toml";
}

// The nearest one upward, not looking past the top of a git checkout.
std::optional<std::string> project_config_file() {
  for (auto folder = absolute_path(".");; folder = parent_folder(folder)) {
    auto path = path_join(folder, "aorta.toml");
    if (is_regular_file(path)) return path;
    if (folder == "/" || path_exists(path_join(folder, ".git"))) return std::nullopt;
  }
}

}  // namespace

Config load_config(const std::optional<std::string>& named_file) {
  Config config;
  apply_config_file(config, installed_path("share/aorta/defaults.toml"), Trust::may_load_code);
  Strings trusted;
  for (const auto& path : {std::string("/etc/aorta/aorta.toml"), user_config_file()}) {
    if (!is_regular_file(path)) continue;
    apply_config_file(config, path, Trust::may_load_code);
    trusted.push_back(real_path(path));
  }
  if (named_file) trusted.push_back(real_path(*named_file));
  const auto project = project_config_file();
  if (project && !contains(trusted, real_path(*project))) apply_config_file(config, *project, Trust::names_only);
  if (named_file) apply_config_file(config, *named_file, Trust::may_load_code);
  return config;
}

}  // namespace aorta
