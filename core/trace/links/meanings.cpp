#include "core/trace/links/meanings.hpp"

#include "core/measure/kernel_classes.hpp"
#include "core/recipe/document.hpp"

namespace aorta {
namespace {

template <typename T, typename Find>
const T& remembered(std::vector<std::optional<T>>& known, aorta_name name, const Find& find) {
  if (name >= known.size()) known.resize(name + 1);
  auto& entry = known[name];
  return entry ? *entry : entry.emplace(find());
}

ServingPhase phase_named_by(const std::string& marker) {
  // vLLM counts the requests of each kind, as in "execute_context_2(2048)_generation_0(0)".
  static const Regex vllm(R"(^execute_(?:\d+_)?(?:context|new)_(\d+).*?_(?:generation|cached)_(\d+))");
  if (const auto match = vllm.search(marker)) {
    if (match->groups[1] == "0") return ServingPhase::decode;
    return match->groups[2] == "0" ? ServingPhase::prefill : ServingPhase::mixed;
  }
  if (!marker.starts_with("step[")) return ServingPhase::none;
  if (has_text(marker, "DRAFT") || has_text(marker, "VERIFY")) return ServingPhase::speculation;
  if (has_text(marker, "MIXED")) return ServingPhase::mixed;
  if (has_text(marker, "DECODE")) return ServingPhase::decode;
  return has_text(marker, "EXTEND") || has_text(marker, "PREFILL") ? ServingPhase::prefill : ServingPhase::none;
}

Owner owner_of_file(std::string_view file) {
  static const auto libraries = [] {
    std::vector<std::pair<Regex, Owner>> all;
    for (const auto& entry : read_table_entries("AORTA_LIBRARIES_PATH", "libraries.toml", "library")) {
      entry.allow_keys({"files", "kind"});
      all.emplace_back(entry.require("files").as_regex(),
                       entry.require("kind").as_one_of({Owner::plumbing, Owner::framework, Owner::user}));
    }
    return all;
  }();
  const auto found = std::ranges::find_if(libraries, [&](const auto& each) { return each.first.found_in(file); });
  return found != libraries.end() ? found->second : Owner::user;
}

}  // namespace

RangeMeaning Meanings::read_name(const std::string& text) const {
  // PyTorch's, SGLang's and vLLM's, and what people write themselves.
  static const Regex usual_step(
      R"(^(?:ProfilerStep|step\[|execute_(?:\d+_)?(?:context|new)_|(?i:(?:train(?:ing)?[ _]?)?(?:step|iter(?:ation)?)[ _#:=-]*\d*$)))");
  static const Regex memory(
      R"(^(?:cuda|hip|cu)(?:Ext|Host|Mem)?(?:Malloc|Free|Alloc|Create|Release|Map|Unmap|SetAccess)(?!Texture|Surface|Async|FromPool))");
  const auto has = [&](const char* part) { return has_text(text, part); };
  const bool copies = has("Memcpy");
  const bool allocates = memory.found_in(text);
  return {.launches = copies || has("Launch") || has("Memset"),
          .launches_kernels = has("Launch") && (has("Kernel") || has("Graph")),
          .launches_graph = has("GraphLaunch"),
          .waits = has("Synchronize") || (copies && !has("Async")),
          .copies = copies,
          .allocates = allocates,
          .drains_device = has("DeviceSynchronize") || has("CtxSynchronize") || has("ThreadSynchronize") ||
                           (allocates && has("Free")),
          .awaits_event = has("EventSynchronize"),
          .begins_capture = has("BeginCapture"),
          .ends_capture = has("EndCapture"),
          .marks_step = (window_.marker ? *window_.marker : usual_step).found_in(text),
          .is_aten = text.starts_with("aten::"),
          .phase = phase_named_by(text)};
}

RangeMeaning Meanings::of(const HostEvent& event) {
  if (event.is_frame()) return {};
  auto meaning = remembered(ranges_, event.name, [&] { return read_name(names_.text(event.name)); });
  meaning.launches |= event.role == AORTA_ROLE_LAUNCH;
  meaning.waits |= event.role == AORTA_ROLE_WAIT;
  meaning.allocates |= event.role == AORTA_ROLE_MEMORY;
  meaning.marks_step = !event.is_call() && (meaning.marks_step || (event.role == AORTA_ROLE_STEP && !window_.marker));
  return meaning;
}

Owner Meanings::owner_of(const HostEvent& frame) {
  if (frame.file() == 0) return Owner::plumbing;
  if (frame.role == AORTA_FRAME_LINE) return Owner::user;
  return remembered(owners_, frame.file(), [&] { return owner_of_file(names_.text(frame.file())); });
}

std::size_t Meanings::class_of(const GpuEvent& event) {
  if (event.is_copy || event.communicates) return event.is_copy ? 0 : 1;
  return remembered(classes_, event.name, [&] {
    const auto name = class_of_kernel(names_.text(event.name));
    if (class_names_.size() < most_classes) append_unique(class_names_, std::string(name));
    return static_cast<std::uint8_t>(
        std::min<std::size_t>(std::ranges::find(class_names_, name) - class_names_.begin(), most_classes - 1));
  });
}

Cause Meanings::cause_of(const GpuEvent& event) {
  const auto index = class_of(event);
  return index == 0 ? Cause::copy : (index == 1 ? Cause::communication : Cause::kernel);
}

}  // namespace aorta
