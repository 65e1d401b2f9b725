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

}  // namespace

void ListedCell::fields(Fields& field) {
  Cell::fields(field);
  field("effect", effect);
  field("resumed", resumed);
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
  field("warnings", warnings);
  field("lasting_warnings", lasting_warnings);
  field.if_any("code", code);
  field.if_any("stale", stale);
  field("cells", cells);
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
  for (auto& cell : manifest.cells) cell.name = folder_name(cell.name);
  return manifest;
}

}  // namespace aorta
