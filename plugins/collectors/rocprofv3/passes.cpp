#include "plugins/collectors/rocprofv3/passes.hpp"

#include <bit>

#include "plugins/collectors/rocprofv3/extra_counters.hpp"
#include "plugins/collectors/rocprofv3/packing.hpp"
#include "plugins/shared/rocm/find_tool.hpp"
#include "schemas/gpu/amd_gpus.hpp"
#include "support/format.hpp"
#include "support/process.hpp"

namespace aorta::rocprofv3 {
namespace {

constexpr const char* metrics_path_variable = "ROCPROFILER_METRICS_PATH";

void check_counter_name(std::string_view counter) {
  const auto name = counter.substr(0, counter.find('['));
  const auto channel = counter.substr(name.size());
  const bool is_channel = name.starts_with("TCC_") && channel.ends_with(']') &&
                          parse_integer(channel.substr(1, channel.size() - 2)).value_or(-1) >= 0;
  if (!is_identifier(name) || (!channel.empty() && !is_channel))
    throw sdk::Invalid(text_of("pmc: '{}' is not the name of a counter", counter));
}

std::vector<Strings> counter_lists(const sdk::Call& call) {
  std::vector<Strings> groups;
  for (const auto& counter : call.list("pmc")) check_counter_name(groups.emplace_back(Strings{counter}).front());
  if (groups.empty() && !wants_metrics(call)) return {};
  const auto architecture = known_architecture(call).value_or(assumed_architecture);
  // All cells must have the same passes, so a profiler that only a cell's variables name has no say in them.
  const Hardware hardware{architecture, CounterCatalog::of(call, find_rocm_tool(environment_value, "rocprofv3", true),
                                                           environment_value(metrics_path_variable), architecture)};
  if (!wants_metrics(call)) return pack_counters(hardware, groups);
  for (const auto& [option, select] : {std::pair("metrics", AORTA_SELECT_METRIC), std::pair("sets", AORTA_SELECT_SET),
                                       std::pair("blocks", AORTA_SELECT_BLOCK)}) {
    for (const auto& name : call.list(option))
      std::ranges::move(sdk::counters_of_metrics(call, architecture, select, name), std::back_inserter(groups));
  }
  // With these two, a recording can be checked for plausibility.
  auto lists = pack_counters(hardware, groups, {"SQ_WAVES", "GRBM_GUI_ACTIVE"});
  for (auto& list : lists) list = with_all_channels(list, architecture);
  return lists;
}

void check_options_agree(const sdk::Call& call, bool has_counters) {
  const auto refuse_if = [](bool is_wrong, const char* message) {
    if (is_wrong) throw sdk::Invalid(message);
  };
  const auto method = call.text("pc_sampling");
  refuse_if(call.flag("multiplex") && !has_counters, "multiplex needs counters: add pmc, metrics, sets or blocks");
  refuse_if(call.flag("multiplex") && !method.empty(),
            "multiplex and pc_sampling exclude each other, since sampling needs a run of its own; drop one");
  if (call.option("multiplex_interval")) {
    refuse_if(!call.flag("multiplex"), "multiplex_interval needs multiplex: true");
    refuse_if(call.integer("multiplex_interval") < 1, "multiplex_interval must be 1 or more");
  }
  if (!call.option("pc_sampling_interval")) return;
  const auto interval = call.integer("pc_sampling_interval");
  refuse_if(method.empty(), "pc_sampling_interval needs pc_sampling: host_trap or stochastic");
  refuse_if(interval < 1, "pc_sampling_interval must be 1 or more");
  refuse_if(method == "stochastic" && (interval < 65536 || !std::has_single_bit(static_cast<std::uint64_t>(interval))),
            "for stochastic sampling, pc_sampling_interval is in cycles and must be a power of two, 65536 or more");
}

}  // namespace

std::optional<std::string> known_architecture(const sdk::Call& call) {
  static const auto installed = list_amd_gpus();
  const auto given = call.option("architecture");
  if (!given) return installed.empty() ? std::nullopt : std::optional(installed.front().architecture);
  // The profiler matches the bare name, without features such as :xnack-.
  auto name = lower(given->substr(0, given->find(':')));
  if (!name.starts_with("gfx"))
    throw sdk::Invalid(text_of("architecture: '{}' is not an AMD GPU's architecture, such as gfx942", *given));
  return name;
}

bool wants_metrics(const sdk::Call& call) {
  return !(call.text("metrics") + call.text("sets") + call.text("blocks")).empty();
}

bool records_kernels(const sdk::Call& call) {
  return contains(call.list("trace"), "kernel") || wants_metrics(call) || call.option("pmc") ||
         call.option("pc_sampling");
}

std::vector<PassPlan> plan_passes(const sdk::Call& call, bool may_add_timing_pass) {
  const auto lists = counter_lists(call);
  check_options_agree(call, !lists.empty());
  const bool samples = call.option("pc_sampling").has_value();
  // ROCm/aorta runs a plain `pmc` once, and multiplexing is chosen in order to run once.
  const bool by_default = !call.flag("multiplex") && (wants_metrics(call) || samples);
  std::vector<PassPlan> passes;
  if (may_add_timing_pass && (call.option("timing_pass") ? call.flag("timing_pass") : by_default))
    passes.push_back({.is_for_timing = !lists.empty() || samples});
  if (call.flag("multiplex")) passes.push_back({lists});
  for (const auto& list : call.flag("multiplex") ? std::vector<Strings>() : lists) passes.push_back({{list}});
  if (samples) passes.push_back({.samples = true});
  if (passes.empty()) passes.emplace_back();
  return passes;
}

const CounterCatalog* catalog_of(const sdk::Call& call, const std::string& profiler) {
  const auto architecture = known_architecture(call);
  if (!architecture && !wants_metrics(call)) return nullptr;
  return CounterCatalog::of(call, profiler, call.variable(metrics_path_variable),
                            architecture.value_or(assumed_architecture));
}

Strings drop_undefined_counters(const sdk::Call& call, const std::string& profiler, PassPlan& pass) {
  Strings dropped;
  const auto* catalog = pass.counters.empty() ? nullptr : catalog_of(call, profiler);
  if (catalog == nullptr) return dropped;
  for (auto& list : pass.counters) {
    std::erase_if(list, [&](const std::string& counter) {
      const bool is_defined = catalog->has(counter) || catalog->has(base_counter(counter));
      if (!is_defined) append_unique(dropped, base_counter(counter));
      return !is_defined;
    });
  }
  std::erase(pass.counters, Strings());
  return dropped;
}

}  // namespace aorta::rocprofv3
