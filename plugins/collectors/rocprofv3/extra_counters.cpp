#include "plugins/collectors/rocprofv3/extra_counters.hpp"

#include <aorta/plugin.hpp>

#include "plugins/shared/rocm/counter_columns.hpp"
#include "schemas/gpu/amd_gpus.hpp"
#include "support/format.hpp"
#include "support/json.hpp"

namespace aorta::rocprofv3 {
namespace {

constexpr std::int64_t channels_per_die = 16;
// The launcher passes the file's text in one variable, and Linux takes none longer.
constexpr std::size_t most_yaml_bytes = 131'000;

bool has_one_die(const std::string& architecture) { return architecture == "gfx908" || architecture == "gfx90a"; }

std::int64_t channel_count(const std::string& architecture) {
  if (has_one_die(architecture)) return 32;
  const auto gpus = list_amd_gpus();
  const auto own = std::ranges::find(gpus, architecture, &AmdGpu::architecture);
  return channels_per_die * (own != gpus.end() && own->dies > 0 ? own->dies : 8);
}

std::string expression_of(const std::string& counter, const std::string& architecture) {
  const auto base = base_counter(counter);
  if (!counter.ends_with(']')) return text_of("accumulate({}, HIGH_RES)", base);
  const auto channel = parse_integer(split(counter, "[]").back()).value_or(0);
  if (has_one_die(architecture)) return text_of("select({},[DIMENSION_INSTANCE=[{}]])", base, channel);
  return text_of("select({},[DIMENSION_XCC=[{}], DIMENSION_INSTANCE=[{}]])", base, channel / channels_per_die,
                 channel % channels_per_die);
}

}  // namespace

std::string base_counter(const std::string& counter) {
  if (counter.ends_with(rocm::accumulator_suffix) && has_text(counter, "LEVEL"))
    return counter.substr(0, counter.size() - rocm::accumulator_suffix.size());
  return counter.substr(0, counter.find('['));
}

Strings with_all_channels(const Strings& counters, const std::string& architecture) {
  Strings all;
  for (const auto& counter : counters) {
    if (!counter.ends_with("[]")) all.push_back(counter);
    for (std::int64_t channel = 0, count = counter.ends_with("[]") ? channel_count(architecture) : 0; channel < count;
         ++channel)
      all.push_back(text_of("{}[{}]", base_counter(counter), channel));
  }
  return all;
}

// Before ROCm 7 the profiler appends the text to its own block mapping, so it must be further entries of that.
std::optional<std::string> extra_counters_yaml(const Strings& counters, const std::string& architecture,
                                               bool is_rocm_7) {
  Value listed;
  std::string entries;
  for (const auto& counter : counters) {
    if (base_counter(counter) == counter) continue;
    Value where = Value::Object{{"expression", expression_of(counter, architecture)}};
    const Value entry = Value::Object{{"architectures", Value::Object{{architecture, where}}}, {"description", ""}};
    entries += text_of("\n\"{}\": {}", counter, to_json(entry, JsonStyle::compact));
    where.set("architectures", Strings{architecture});
    listed.push(Value::Object{
        {"name", counter}, {"description", ""}, {"properties", Value::Array()}, {"definitions", Value::Array{where}}});
  }
  if (entries.empty()) return std::nullopt;
  const Value whole =
      Value::Object{{"rocprofiler-sdk", Value::Object{{"counters-schema-version", 1}, {"counters", listed}}}};
  auto text = is_rocm_7 ? to_json(whole, JsonStyle::compact) : entries;
  if (text.size() > most_yaml_bytes)
    throw sdk::Invalid(
        "one run cannot define so many counters of single L2 channels; drop multiplex, or ask for fewer");
  return text;
}

}  // namespace aorta::rocprofv3
