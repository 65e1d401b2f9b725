#include "plugins/collectors/rocprofv3/signals.hpp"

#include <cstring>
#include <map>

#include "plugins/shared/rocm/find_tool.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace aorta::rocprofv3 {
namespace {

constexpr const char* handlers_variable = "ROCPROF_SIGNAL_HANDLERS";

// The help is the same for both, and the version number did not change with the rework. So the library's own messages
// decide, where it can be found.
bool find_whether_reworked(const std::string& profiler) {
  if (const auto library = find_in_rocm_of(profiler, {"lib/rocprofiler-sdk/librocprofiler-sdk-tool.so"})) {
    const auto code = read_file(*library);
    return has_text(code, "signal worker:") || has_text(code, "ROCPROF_FINALIZE_WAIT_TIMEOUT_SECONDS");
  }
  const auto output = is_executable_file(profiler) ? run_tool({profiler, "--version"}, 20) : std::nullopt;
  const auto words = split(output ? output->text : "", " \n");
  return words.size() > 1 && words[0] == "version:" && ::strverscmp(words[1].c_str(), "1.4") >= 0;
}

bool is_reworked(const std::string& profiler) {
  static std::map<std::string, bool> known;
  if (!known.contains(profiler)) known[profiler] = find_whether_reworked(profiler);
  return known[profiler];
}

}  // namespace

void tame_signal_handlers(const sdk::Call& call, const Features& features, const sdk::Launch& launch) {
  if (!features.offers("--disable-signal-handlers") || call.variable(handlers_variable) ||
      is_reworked(features.program()))
    return;
  launch.set_variable(handlers_variable, "0");
  const auto guard = parent_folder(real_path(call.plugin_path())) + "/libaorta-rocprofv3-guard.so";
  // LD_PRELOAD cannot hold a blank or a colon. A wrapper without help may run the command where the library is not.
  if (!features.is_known() || !is_regular_file(guard) || guard.find_first_of(" :") != std::string::npos) return;
  const auto theirs = call.variable("LD_PRELOAD").value_or("");
  launch.set_variable("LD_PRELOAD", theirs.empty() ? guard : theirs + ":" + guard);
}

}  // namespace aorta::rocprofv3
