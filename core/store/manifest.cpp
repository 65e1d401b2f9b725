#include "core/store/manifest.hpp"

#include "core/recipe/cells.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// All that can be relied on in a later format.
struct ManifestVersion {
  int format = 0;
  std::string aorta;

  void fields(Fields& field) {
    field("format_version", format);
    field("aorta_version", aorta);
  }
};

// aorta 1.0.0 did not store them.
void infer_settings(Cell& cell, const Value& recipe) {
  for (const auto& listed : recipe["cells"].items()) {
    if ((cell.name + "-").starts_with(listed["name"].text() + "-"))
      entry_named(cell.settings, "cell") = listed["name"].text();
  }
  auto mitigations = cell.mitigations;
  for (const std::string axis : {"diagnostic", "mitigation"}) {
    if (recipe[axis + "_axis"].is_null() || mitigations.empty()) continue;
    cell.settings.push_back({axis, mitigations.back()});
    mitigations.pop_back();
  }
  for (const auto& axis : recipe["params"].members())
    cell.settings.push_back({axis.first, value_named(cell.params, axis.first).value_or("")});
  for (const auto& axis : recipe["env_axis"].members())
    cell.settings.push_back({axis.first, value_named(cell.env, axis.first).value_or("unset")});
}

}  // namespace

void ListedCell::fields(Fields& field) {
  Cell::fields(field);
  field("effect", effect);
  field("resumed", resumed);
  field.if_any("settings", settings);
  field.when(rounds.to > 0, "rounds", rounds);
  field.if_any("stopped", stopped);
  field.if_any("finalist", is_finalist);
}

void SteeringState::fields(Fields& field) {
  field("watched", was_watched);
  field("over", is_over);
  field.if_any("setups_clash", setups_clash);
  field("seconds_spent", seconds_spent);
  field("seconds_setting_up", seconds_setting_up);
  field("finals_from", finals_from);
  field.if_any("bisection", bisection);
}

void Manifest::fields(Fields& field) {
  field("format_version", format_version);
  field("aorta_version", aorta_version);
  field("run_timestamp", run_timestamp);
  field("recipe_source", recipe_source);
  field("recipe", recipe);
  field("reporters", reporters);
  field("kernel_patterns", kernel_patterns);
  field("rounds_broken", rounds_broken);
  field.if_any("figures_changed", figures_changed);
  field("warnings", warnings);
  field("lasting_warnings", lasting_warnings);
  field.if_any("code", code);
  field.if_any("stale", stale);
  field("cells", cells);
  field.when(!steering.is_untouched(), "course", steering);
  field.if_any("id", id);
}

Node stored_recipe(const Value& recipe) {
  auto root = Node::from_value(recipe, manifest_name);
  assign_paths(root);
  return root;
}

bool is_run_directory(const std::string& folder) {
  return is_regular_file(path_join(folder, manifest_name)) && path_exists(path_join(folder, resolved_recipe_name));
}

Manifest read_manifest(const std::string& folder) {
  const auto path = path_join(folder, manifest_name);
  if (!is_regular_file(path)) {
    if (!is_folder(folder)) fail("{} is not a folder", folder);
    Strings below;
    for (const auto& name : list_folder(folder)) {
      if (is_run_directory(path_join(folder, name))) below.push_back(path_join(folder, name));
    }
    fail("{} is not a run directory of this aorta: it has no {}.{}", folder, manifest_name,
         below.empty() ? "" : " Runs below it: " + join(below, ", "));
  }
  if (const auto version = read_json_file<ManifestVersion>(path); version.format > run_format_version) {
    fail("{} was written by aorta {} in format {}, and this aorta reads up to format {}. Use a newer aorta.", folder,
         version.aorta, version.format, run_format_version);
  }
  auto manifest = read_json_file<Manifest>(path);
  if (manifest.cells.empty()) fail("{} lists no cells, so it is damaged", path);
  for (auto& cell : manifest.cells) {
    cell.name = folder_name(cell.name);
    if (cell.settings.empty()) infer_settings(cell, manifest.recipe);
  }
  return manifest;
}

}  // namespace aorta
