#include "core/recipe/detectors.hpp"

#include <array>

namespace aorta {
namespace {

constexpr auto detector_catalogue = std::to_array<BuiltInDetector>({
    {"tier1:exec_failed", "The command could not be started"},
    {"tier1:timeout", "The command ran past timeout_per_trial"},
    {"tier1:gpu_out_of_memory", "A trial that failed had run out of GPU memory"},
    {"tier1:host_out_of_memory", "A trial that failed had run out of host memory, or Linux killed it for that"},
    {"tier1:sigsegv", "The command died of SIGSEGV"},
    {"tier1:sigabrt", "The command died of SIGABRT"},
    {"tier1:sigbus", "The command died of SIGBUS"},
    {"tier1:exit_nonzero", "The command ended with another signal or a non-zero status"},
    {"tier1:coredump", "A core file is in the trial's folder"},
    {"tier1:service_not_ready", "The service ended, or ran out of time, before it was ready"},
    {"tier1:service_died", "The service ended while it was needed"},
    {"tier2:hang", "The command stopped making progress"},
    // Where a pattern has two parts, the first is ROCm/aorta's. The others are the words of Linux's amdgpu, amdkfd and
    // PCIe drivers, and of NVIDIA's.
    {"tier3:amdgpu_reset", "The driver reset a GPU, or one of its rings",
     R"((?i)amdgpu(?: [0-9a-f:.]+)?: GPU reset|GPU reset(?: begin!|\(\d+\) )|amdgpu.*(?:Ring \S+ reset|Starting \S+ ring reset))"},
    {"tier3:sdma_timeout", "A copy engine timed out", R"((?i)SDMA (?:semaphore timeout|hang)|ring sdma\S* timeout, )"},
    {"tier3:queue_hang", "Another of a GPU's rings or queues stopped answering",
     R"(ring (?!sdma)\S+ timeout, (?:signaled|but soft)|ueue preemption (?:failed|time out)|cp queue pipe \d+ queue \d+ preemption failed|)"
     R"(MES(?:\(\d+\))? failed to respond to msg|might be in (?:an )?unrecoverable state)"},
    {"tier3:vm_l2_fault", "A GPU memory protection fault",
     R"(VM_L2_PROTECTION_FAULT|\] (?:(?:no-)?retry )?page fault \(src_id:|GPU fault detected: \d)"},
    {"tier3:xgmi_link_error", "An error on a link between GPUs",
     R"((?i)XGMI(?! error counters not| RAS error query).*(?:error|fail|link down)|)"
     R"([1-9]\d* (?:new )?uncorrectable hardware errors detected in xgmi_wafl)"},
    {"tier3:uncorrectable_error", "A GPU's hardware lost data, as in its memory",
     R"([1-9]\d* (?:new )?uncorrectable hardware errors detected in (?!total|xgmi_wafl)|)"
     R"(uncorrectable hardware error ?\(ERREVENT|Uncorrectable error detected in UMC|poison is consumed by client)"},
    {"tier3:pcie_aer_fatal", "A fatal PCIe error, or an AMD GPU left the bus",
     R"(AER:?\s+Fatal|(?:AER: (?:Multiple )?|severity=)Uncorrect(?:able|ed) \(Fatal\)|amdgpu.*device lost from bus)"},
    // 45 follows any process that is killed, and 63 only records a row to be remapped.
    {"tier3:nvidia_xid", "NVIDIA's driver reported an error",
     R"(NVRM: Xid \([^)]*\): (?!45\b|63\b)\d+|NVRM: GPU.* has fallen off the bus)"},
    // PPT alone is the power cap, at which a healthy GPU under load often runs.
    {"tier3:thermal_throttle", "An AMD GPU was slowed down for its temperature",
     R"(GPU (?:thermal throttling temperature reached|is throttled), expect performance decrease\.(?! PPT\.)|)"
     R"(GPU over temperature range)"},
    {"tier3:vram_growth", "Used GPU memory rose by 256 MiB or more"},
    {"tier4:python_traceback", "A Python traceback",
     R"((?m)Traceback \(most recent call last\):(?<=^.{34}|\]: .{34}))"},
    // AMD_LOG_LEVEL prints "Returned hipError..." for calls that healthy programs expect to fail, such as polls.
    {"tier4:hip_error", "A HIP error name or message",
     R"(hipError(?<!: Returned hipError)(?!_t\b|NotReady)(?:_\w+|[A-Z]\w+)|HIP error:)"},
    {"tier4:cuda_error", "A CUDA error name or message", R"(cudaError(?!_t\b)|CUDA error:)"},
    {"tier4:rocm_error", "A ROCm error code other than 0", R"(Error code: (?:0x0*[1-9a-fA-F]|-?0*[1-9]))"},
    {"tier4:gpu_fault", "ROCr, HIP or CUDA's driver says that a kernel faulted or hung",
     R"((?:Memory access fault|HW Exception) by GPU node-|aborting with error ?: HSA_STATUS_|)"
     R"(CUDA_ERROR_(?:ILLEGAL_\w+|MISALIGNED_ADDRESS|LAUNCH_FAILED|ECC_UNCORRECTABLE))"},
    {"tier4:nccl_rccl_error", "An NCCL or RCCL error", R"(NCCL error|RCCL ERROR)"},
    {"tier4:collective_timeout", "PyTorch's watchdog saw a collective time out",
     R"(Watchdog caught collective operation timeout)"},
    // The best loss so far, or a limit on it, starts out infinite. So is the gradient of a step that loss scaling
    // skips.
    {"tier4:nan_signature", "A loss that is NaN or infinite, or a gradient norm that is NaN",
     R"((?i)(?:loss(?:_step|_epoch)?|grad(?:ient)?[ _-]?norm|gnorm|total_norm)['"]?(?: is | |[ \t]*[:=][ \t]*))"
     R"((?:tensor\(|np\.float\d\d\(|['"[])?-?nan\b|)"
     R"((?<![a-z])(?:best|lowest|min(?:imum)?|max(?:imum)?|prev(?:ious)?|target|stop|clip))"
     R"((?:[ _./-][a-z]{3,10})?[ _./-]?loss(*SKIP)(*FAIL)|)"
     R"(loss(?:_step|_epoch)?['"]?(?: is | |[ \t]*[:=][ \t]*)(?:tensor\(|np\.float\d\d\(|['"[])?[-+]?inf(?:inity)?\b)"},
});

Expression read_condition(const Node& node, const Regex& regex) {
  const auto& text = node.as_text();
  try {
    Expression condition(text);
    Strings groups;
    for (const auto& group : regex.named_groups()) groups.push_back(group.first);
    const Strings names{"exit_code", "walltime_sec", "peak_vram_mib"};
    for (const auto& [name, key] : condition.references()) {
      if (name == "capture" && !contains(groups, key)) {
        fail("the regex has no group named '{}'.{} Write one as (?P<name>...), and read it as capture['name'].", key,
             did_you_mean(key, groups));
      }
      if (name != "capture" && (!contains(names, name) || !key.empty())) {
        fail("unknown name '{}'. A condition may use capture['name'], {}.", name, join(names, ", "));
      }
    }
    return condition;
  } catch (const Error& error) {
    node.reject(error.what());
  }
}

CustomPattern read_custom_pattern(const Node& node) {
  node.allow_keys({"id", "match", "on_match", "required_for_pass", "category"});
  const auto& id = node.require("id");
  if (trim(id.as_text()).empty()) id.reject("the id is blank");
  const auto& match = node.require("match");
  match.allow_keys({"regex", "condition"});
  CustomPattern pattern{"custom:" + id.text, match.require("regex").as_regex()};
  if (const auto* condition = match.find("condition")) pattern.condition = read_condition(*condition, pattern.regex);
  if (const auto* action = node.find("on_match")) pattern.on_match = action->as_choice({"fail", "warn", "info"});
  if (const auto* required = node.find("required_for_pass")) pattern.required_for_pass = required->as_boolean();
  return pattern;
}

std::string read_detector_id(const Node& node) {
  std::string id(trim(node.as_text()));
  if (lower(id).starts_with("custom:") && id.size() > 7) return "custom:" + id.substr(7);
  Strings known;
  for (const auto& detector : detector_catalogue) known.emplace_back(detector.id);
  return node.as_choice(known);
}

template <typename Read>
Strings read_sorted_set(const Node* list, Read read) {
  Strings values;
  if (list == nullptr) return values;
  for (const auto& item : list->items()) append_unique(values, read(item));
  std::ranges::sort(values);
  return values;
}

}  // namespace

std::span<const BuiltInDetector> built_in_detectors() { return detector_catalogue; }

bool DetectorSettings::enabled(std::string_view id) const {
  if (id == "tier3:vram_growth" && !vram_growth) return false;
  return tier_enabled(id.starts_with("custom:") ? "tier5" : id.substr(0, 5)) && !contains(disabled_ids, id);
}

DetectorSettings read_detector_settings(const Node& root) {
  DetectorSettings settings;
  if (const auto* patterns = root.find("custom_patterns")) {
    for (const auto& item : patterns->one_or_more()) {
      auto pattern = read_custom_pattern(item);
      if (std::ranges::count(settings.patterns, pattern.id, &CustomPattern::id) > 0) {
        item.require("id").reject("another pattern has this id");
      }
      settings.patterns.push_back(std::move(pattern));
    }
  }
  settings.disabled_ids = read_sorted_set(root.find("disable_detectors"), read_detector_id);
  settings.disabled_tiers = read_sorted_set(root.find("disable_detector_tiers"), [](const Node& item) {
    return item.as_choice({"tier1", "tier2", "tier3", "tier4", "tier5"});
  });
  if (const auto* window = root.find("hang_window_sec")) settings.hang_window = window->as_positive_number();
  if (const auto* grace = root.find("hang_grace_period_at_start")) settings.hang_grace = grace->as_number();
  if (const auto* action = root.find("on_hang")) settings.hang_kills = action->as_choice({"report", "kill"}) == "kill";
  if (const auto* growth = root.find("tier3_vram_growth")) settings.vram_growth = growth->as_boolean();
  return settings;
}

}  // namespace aorta
