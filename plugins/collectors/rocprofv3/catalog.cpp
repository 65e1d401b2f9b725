#include "plugins/collectors/rocprofv3/catalog.hpp"

#include "plugins/shared/rocm/find_tool.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/json.hpp"

namespace aorta::rocprofv3 {
namespace {

std::optional<std::string> find_definitions(const std::string& profiler,
                                            const std::optional<std::string>& metrics_path) {
  if (!metrics_path)
    return find_in_rocm_of(profiler, {"share/rocprofiler-sdk/config.yaml", "share/rocprofiler-sdk/counter_defs.yaml"});
  for (const char* name : {"config.yaml", "counter_defs.yaml"}) {
    if (is_executable_file(profiler) && is_regular_file(path_join(*metrics_path, name)))
      return path_join(*metrics_path, name);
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
    for (auto& word : split(found->second.expression, " \n+-*/(),[]=")) {
      // The hardware sums a level up in a counter of its own.
      if (word == "accumulate") ++slots["SQ"];
      append_unique(parts, std::move(word));
    }
  }
  return slots;
}

}  // namespace aorta::rocprofv3
