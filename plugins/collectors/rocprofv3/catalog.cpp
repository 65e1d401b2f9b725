#include "plugins/collectors/rocprofv3/catalog.hpp"

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/json.hpp"

namespace aorta::rocprofv3 {
namespace {

std::optional<std::string> find_definitions(const std::string& profiler,
                                            const std::optional<std::string>& metrics_path) {
  if (!is_executable_file(profiler)) return std::nullopt;
  const auto root = parent_folder(parent_folder(real_path(profiler)));
  Strings folders{root + "/share/rocprofiler-sdk"};
  // In ROCm's wheels the program only leads to the real one.
  for (const auto& python : list_folder(root + "/lib")) {
    if (python.starts_with("python"))
      folders.push_back(text_of("{}/lib/{}/site-packages/_rocm_sdk_core/share/rocprofiler-sdk", root, python));
  }
  for (const auto& folder : metrics_path ? Strings{*metrics_path} : folders) {
    for (const char* name : {"config.yaml", "counter_defs.yaml"}) {
      if (is_regular_file(path_join(folder, name))) return path_join(folder, name);
    }
  }
  return std::nullopt;
}

}  // namespace

const CounterCatalog* CounterCatalog::of(const sdk::Call& call, const std::string& profiler,
                                         const std::optional<std::string>& metrics_path,
                                         const std::string& architecture) {
  static std::map<std::pair<std::string, std::string>, std::optional<CounterCatalog>> known;
  const auto path = find_definitions(profiler, metrics_path);
  if (!path) return nullptr;
  const auto [entry, is_new] = known.try_emplace({*path, architecture});
  if (const auto json = is_new ? sdk::yaml_as_json(call, *path) : std::nullopt) {
    const auto root = parse_json(*json);
    // A format yet to come is no reason to refuse a run.
    if (root["rocprofiler-sdk"]["counters"].is_array() || root["SQ_WAVES"].is_object())
      entry->second = CounterCatalog(*path, root, architecture);
  }
  return entry->second ? &*entry->second : nullptr;
}

CounterCatalog::CounterCatalog(std::string path, const Value& root, const std::string& architecture)
    : path_(std::move(path)) {
  const auto add = [&](const std::string& name, const Strings& architectures, const Value& definition) {
    if (contains(architectures, architecture))
      counters_[name] = {definition["block"].text(), definition["expression"].text()};
  };
  for (const auto& counter : root["rocprofiler-sdk"]["counters"].items()) {
    for (const auto& each : counter["definitions"].items())
      add(counter["name"].text(), each["architectures"].texts(), each);
  }
  // Before ROCm 7.
  for (const auto& [name, counter] : root.members()) {
    for (const auto& [listed, each] : counter["architectures"].members()) add(name, split(listed, "/"), each);
  }
}

Strings CounterCatalog::names() const {
  Strings names;
  for (const auto& counter : counters_) names.push_back(counter.first);
  return names;
}

std::map<std::string, int> CounterCatalog::slots(const std::string& counter) const {
  std::map<std::string, int> slots;
  Strings parts{counter};
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const auto found = counters_.find(parts[at]);
    if (found == counters_.end()) continue;
    if (!found->second.block.empty()) ++slots[found->second.block];
    for (auto& word : split(found->second.expression, " \n+-*/(),[]=")) append_unique(parts, std::move(word));
  }
  return slots;
}

}  // namespace aorta::rocprofv3
