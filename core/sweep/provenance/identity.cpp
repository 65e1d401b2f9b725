#include "core/sweep/provenance/identity.hpp"

#include <array>

#include "core/recipe/recipe.hpp"
#include "core/store/snapshot.hpp"
#include "core/trial/inputs.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// A scheduler hands out other devices and scratch folders each time, and a sweep must still resume.
bool differs_from_job_to_job(std::string_view variable) {
  const auto ends_name = [&](const char* suffix) { return variable.ends_with(suffix); };
  return std::ranges::any_of(std::array{"_VISIBLE_DEVICES", "_DEVICE_ORDINAL", "_CACHE_DIR", "_DIRECTORY"}, ends_name);
}

std::string describe_value(const Value& value) {
  if (value.is_null()) return "not set";
  return abbreviate(value.at(0).is_text() ? shell_words(value.texts()) : to_json(value, JsonStyle::compact), 160);
}

void collect_changes(const Value& before, const Value& after, const std::string& path, Strings& changes) {
  if (before == after) return;
  if (!before.is_object() || !after.is_object()) {
    changes.push_back(text_of("{} was {} and is now {}", path, describe_value(before), describe_value(after)));
    return;
  }
  const auto below = [&](const std::string& key) { return path.empty() ? key : text_of("{}.{}", path, key); };
  for (const auto& [key, value] : before.members()) collect_changes(value, after[key], below(key), changes);
  for (const auto& [key, value] : after.members()) {
    if (before[key].is_null()) collect_changes(Value(), value, below(key), changes);
  }
}

}  // namespace

Value shared_identity(const Node& resolved_recipe) {
  Value identity = Value::Object{{"working_directory", absolute_path(".")}, {"inherited", Value::Object()}};
  for (const char* key : trial_setting_keys) {
    if (const auto* node = resolved_recipe.find(key)) identity.set(key, node->to_value());
  }
  // The server's command is the cell's, and how long it may take to start changes no trial that ran.
  if (const auto service = read_recipe(resolved_recipe).service)
    identity.set("service_settings", Value::Object{{"restart", service->restart}, {"profile", service->is_profiled}});
  for (const auto& [name, value] : relevant_variables()) {
    if (!differs_from_job_to_job(name)) identity.member("inherited").set(name, value);
  }
  if (const auto search = read_recipe(resolved_recipe).steering.search)
    identity.set("trials_of_a_search", search->trials);
  const auto* input = resolved_recipe.find("stdin");
  const bool may_be_generated = resolved_recipe.find("setup") != nullptr || resolved_recipe.find("prepare") != nullptr;
  if (input != nullptr && !may_be_generated && is_regular_file(input->as_text()))
    identity.set("stdin_sha256", content_digest(input->text));
  return identity;
}

Value cell_identity(const Cell& cell, const Value& shared) {
  auto identity = to_value(cell);
  identity.merge(shared.members());
  // As it will read back from cell.json, where bytes that are not UTF-8 have been replaced.
  return parse_json(to_json(identity, JsonStyle::compact));
}

Digests program_digests(const Cell& cell) {
  Digests digests;
  for (const auto& [word, path] : programs_named(cell)) entry_named(digests, valid_utf8(word)) = content_digest(path);
  return digests;
}

std::string effect_digest(const Cell& cell) {
  auto changes = cell.env;
  std::erase_if(changes, [](const Variable& variable) { return variable.value == effective_value({}, variable.name); });
  Value::Array effect{cell.whole_command(), cell.setup, cell.prepare, describe_variables(changes)};
  if (!cell.service.empty() || !cell.folder.empty()) effect.insert(effect.end(), {cell.service, cell.folder});
  return sha256(to_json(effect, JsonStyle::bytes));
}

Strings describe_changes(const Value& before, const Value& after) {
  Strings changes;
  collect_changes(before, after, "", changes);
  return changes;
}

}  // namespace aorta
