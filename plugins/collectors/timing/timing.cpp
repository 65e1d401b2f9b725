#include <aorta/plugin.hpp>

namespace aorta {
namespace {

void read_timing(const sdk::Call& /*call*/, const sdk::Input& input, const sdk::Sink& sink) {
  const auto* outcome = input.outcome();
  if (outcome == nullptr) throw sdk::Invalid("timing measures a running command, and reads no files");
  const auto milliseconds = [](std::int64_t ns) { return static_cast<double>(ns) / 1e6; };
  sink.metric("wall_time_ms", milliseconds(outcome->wall_ns), "ms", AORTA_BETTER_LOWER);
  sink.metric("user_time_ms", milliseconds(outcome->user_ns), "ms", AORTA_BETTER_LOWER);
  sink.metric("system_time_ms", milliseconds(outcome->system_ns), "ms", AORTA_BETTER_LOWER);
  sink.metric("peak_memory_mib", static_cast<double>(outcome->peak_memory_bytes) / (1U << 20U), "MiB",
              AORTA_BETTER_LOWER);
}

sdk::Plugin describe() {
  return {.name = "timing",
          .version = AORTA_VERSION,
          .summary = "Wall, user and system time, and peak host memory",
          .aliases = {"timing-only"},
          .collector = {.read = read_timing}};
}

}  // namespace
}  // namespace aorta

AORTA_DEFINE_PLUGIN(aorta::describe)
