#include "core/recipe/mitigations.hpp"

#include <array>

#include "core/recipe/document.hpp"
#include "support/files.hpp"

namespace aorta {
namespace {

// The names and variables of ROCm/aorta 0.3.0.
constexpr std::array<std::array<const char*, 3>, 21> built_in_mitigations{{
    {"amd_log_level_4", "AMD_LOG_LEVEL", "4"},
    {"debug_clr_no_batch_cpu_sync", "DEBUG_CLR_BATCH_CPU_SYNC_SIZE", "0"},
    {"debug_hip_dynamic_queues_1", "DEBUG_HIP_DYNAMIC_QUEUES", "1"},
    {"debug_hip_dynamic_queues_2", "DEBUG_HIP_DYNAMIC_QUEUES", "2"},
    {"fa_prefer_aotriton", "TORCH_ROCM_FA_PREFER_CK", "0"},
    {"fa_prefer_ck", "TORCH_ROCM_FA_PREFER_CK", "1"},
    {"gpu_force_blit_copy_128", "GPU_FORCE_BLIT_COPY_SIZE", "128"},
    {"gpu_max_hw_queues_2", "GPU_MAX_HW_QUEUES", "2"},
    {"hip_launch_blocking", "HIP_LAUNCH_BLOCKING", "1"},
    {"hsa_disable_cache", "HSA_DISABLE_CACHE", "1"},
    {"hsa_enable_cache", "HSA_DISABLE_CACHE", "0"},
    {"hsa_no_scratch_reclaim", "HSA_NO_SCRATCH_RECLAIM", "1"},
    {"hsa_no_sdma", "HSA_ENABLE_SDMA", "0"},
    {"nccl_launch_order_implicit", "NCCL_LAUNCH_ORDER_IMPLICIT", "1"},
    {"pytorch_alloc_expandable_segments", "PYTORCH_CUDA_ALLOC_CONF", "expandable_segments:True"},
    {"pytorch_no_cuda_memory_caching", "PYTORCH_NO_CUDA_MEMORY_CACHING", "1"},
    {"rccl_gfx942_cheap_fence_off", "RCCL_GFX942_CHEAP_FENCE_OFF", "1"},
    {"roc_aql_queue_size_1024", "ROC_AQL_QUEUE_SIZE", "1024"},
    {"roc_signal_pool_16k", "ROC_SIGNAL_POOL_SIZE", "16384"},
    {"tf32_off", "DISABLE_TF32", "1"},
    {"xnack", "HSA_XNACK", "1"},
}};

constexpr const char* switch_source = "aorta, as a switch";

template <typename Entry>
void refuse_redefinition(const std::vector<Entry>& entries, const Node& definition) {
  const auto existing = std::ranges::find(entries, definition.key, &Entry::name);
  if (existing == entries.end()) return;
  definition.reject(text_of("'{}' is already defined by {}; choose another name", definition.key, existing->source));
}

}  // namespace

Registry::Registry()
    : mitigations_{{"none", "aorta", {}}}, environments_{{"default", "aorta", "", ""}, {"local", "aorta", "", ""}} {
  for (const auto& [name, variable, value] : built_in_mitigations) {
    mitigations_.push_back({name, "aorta", {{variable, value}}});
  }
  for (const auto& each : switches_) mitigations_.push_back({each.name, switch_source, each.env});
}

Node Registry::add_sidecar(const std::string& path) {
  const auto root = read_document(path);
  root.allow_keys({"version", "mitigations", "environments", "switches"});
  root.require("version").as_integer(1, 1);
  if (contains(sidecar_names_, base_name(path))) fail("two sidecar files are named {}; rename one", base_name(path));
  sidecar_names_.push_back(base_name(path));
  const auto source = "sidecar:" + base_name(path);

  if (const auto* environments = root.find("environments")) {
    for (const auto& entry : environments->members()) {
      refuse_redefinition(environments_, entry);
      entry.allow_keys({"docker", "venv", "buck_target", "emulator", "mirage_profile", "env"});
      const auto field = [&](const char* key) { return entry.find(key) != nullptr ? entry.find(key)->as_text() : ""; };
      environments_.push_back({entry.key, source, field("docker"), field("venv"),
                               entry.find("env") != nullptr ? read_variables(*entry.find("env")) : Variables()});
    }
  }
  auto definitions = root.find("mitigations") != nullptr ? root.require("mitigations") : Node{.kind = Node::Kind::map};
  add_mitigations(definitions, source);
  if (const auto* entries = root.find("switches")) {
    std::ranges::move(read_switches(*entries), std::back_inserter(switches_));
    for (const auto& entry : entries->members()) {
      refuse_redefinition(mitigations_, entry);
      mitigations_.push_back({entry.key, source, read_variables(definitions.put(entry.key, entry.require("env")))});
    }
  }
  return definitions;
}

void Registry::add_mitigations(const Node& definitions, const std::string& source) {
  for (const auto& definition : definitions.members()) {
    // A user's own name stands, whatever switches aorta has.
    std::erase_if(mitigations_,
                  [&](const Mitigation& each) { return each.name == definition.key && each.source == switch_source; });
    refuse_redefinition(mitigations_, definition);
    mitigations_.push_back({definition.key, source, read_variables(definition)});
  }
}

const Mitigation& Registry::mitigation(const Node& name) const {
  const auto found = std::ranges::find(mitigations_, name.as_text(), &Mitigation::name);
  if (found != mitigations_.end()) return *found;
  Strings known;
  for (const auto& entry : mitigations_) known.push_back(entry.name);
  name.reject(
      text_of("unknown mitigation '{}'.{} `aorta sweep list-mitigations` shows them all, and "
              "--mitigations-file adds more.",
              name.text, did_you_mean(name.text, known)));
}

void check_variable_name(const Node& member) {
  if (is_identifier(member.key)) return;
  member.reject(text_of("'{}' is not a valid name: use letters, digits and '_', and no digit first", member.key));
}

Variables read_variables(const Node& mapping) {
  Variables variables;
  for (const auto& member : mapping.members()) {
    check_variable_name(member);
    variables.push_back({member.key, member.is_null() ? std::nullopt : std::optional(member.as_text())});
  }
  return variables;
}

}  // namespace aorta
