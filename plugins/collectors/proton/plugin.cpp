#include <cmath>

#include "plugins/collectors/proton/launch.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace aorta::proton {
namespace {

// In any letter case.
const Value& member(const Value& object, std::string_view key) {
  const auto& members = object.members();
  const auto found = std::ranges::find_if(members, [&](const auto& each) { return lower(each.first) == key; });
  return found != members.end() ? found->second : object[key];
}

std::optional<double> time_ns(const Value& metrics) {
  for (const auto& [key, scale] :
       {std::pair{"time (ns)", 1.0}, {"time (us)", 1e3}, {"time (ms)", 1e6}, {"time (s)", 1e9}}) {
    if (!member(metrics, key).is_null()) return member(metrics, key).maybe_number().value_or(NAN) * scale;
  }
  return std::nullopt;
}

// A node's time is its own. Scopes have none, and a kernel may have children, such as source lines. Returns the number
// of kernels skipped.
std::size_t push_kernels(const Value& node, const sdk::Sink& sink, sdk::Stream& stream, std::size_t& pushed) {
  const auto& children = node.is_array() ? node.items() : member(node, "children").items();
  std::size_t skipped = 0;
  double below_ns = 0;
  for (const auto& child : children) {
    skipped += push_kernels(child, sink, stream, pushed);
    below_ns += time_ns(member(child, "metrics")).value_or(0);
  }
  const auto ns = time_ns(member(node, "metrics"));
  const auto& name = member(member(node, "frame"), "name").text();
  // Some tools write the sum of a scope's children into it.
  const bool is_scope = (!children.empty() || name == "ROOT") && (ns == 0 || ns == below_ns);
  if (!ns || is_scope) return skipped;
  if (name.empty() || !(*ns >= 0 && *ns < 9e18)) return skipped + 1;
  ++pushed;
  const double calls = member(member(node, "metrics"), "count").number();
  const bool is_count = calls >= 1 && calls < 9e18 && calls == std::floor(calls);
  stream.push(aorta_total{sink.intern(name, AORTA_KIND_KERNEL), AORTA_KIND_KERNEL,
                          is_count ? static_cast<std::uint64_t>(calls) : 0, std::llround(*ns), 0, 0});
  return skipped;
}

bool is_profile(const std::string& path) {
  const auto head = lower(try_read_file(path, 4096).value_or(""));
  return path.ends_with(".hatchet") || (trim(head).starts_with('[') && has_text(head, "\"children\"") &&
                                        has_text(head, "\"frame\"") && has_text(head, "\"metrics\""));
}

bool recognise(const sdk::Call& /*call*/, const std::string& path, bool is_folder) {
  return !is_folder && is_profile(path);
}

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  if (call.text("data") == "trace" || call.text("backend") == "instrumentation") {
    call.warn("data: trace and backend: instrumentation record no kernel totals, so there are files but no metrics");
  }
  Strings problems;
  std::size_t profiles = 0;
  for (const auto& path : input.files()) {
    if (!is_profile(path)) continue;
    ++profiles;
    const sdk::Process process(sink, {});
    sdk::Stream stream(process);
    try {
      std::size_t pushed = 0;
      const auto skipped = push_kernels(read_json_file(path), sink, stream, pushed);
      if (pushed + skipped == 0 && input.outcome() == nullptr) call.warn(path + " holds no kernel with a time");
      if (skipped > 0)
        call.warn(text_of("{}: {} skipped: the name or the time is unsound", path, count_of(skipped, "kernel")));
    } catch (const Error& error) {
      problems.emplace_back(error.what());
    }
  }
  if (profiles > 0 && problems.size() == profiles) throw sdk::Invalid(abbreviate(join(problems, "\n"), 1500));
  for (const auto& problem : problems) call.warn_of_loss(problem + "; its kernels are missing");
}

sdk::Plugin describe() {
  return {
      .name = "proton",
      .version = AORTA_VERSION,
      .summary = "Kernels of a Python program through Triton's profiler, on AMD or NVIDIA",
      .options = {{"mode", AORTA_OPTION_TEXT,
                   "cli wraps the script; env sets AORTA_PROTON_* for a program that starts Proton itself", "cli",
                   "cli,env"},
                  {"backend", AORTA_OPTION_TEXT, "Where Proton gets its records", "auto",
                   "auto,rocprofiler,roctracer,instrumentation,cupti"},
                  {"context", AORTA_OPTION_TEXT, "What kernels are grouped under", "shadow", "shadow,python"},
                  {"data", AORTA_OPTION_TEXT, "The form of the profile; only tree gives metrics", "tree", "tree,trace"},
                  {"hook", AORTA_OPTION_TEXT, "Record Triton's launch metadata", nullptr, "triton"},
                  {"backend_mode", AORTA_OPTION_TEXT, "A special mode of the backend", nullptr,
                   "pcsampling,periodic_flushing"},
                  {"instrumentation_mode", AORTA_OPTION_TEXT, "For backend instrumentation", nullptr,
                   "default,mma,pcsampling"},
                  {"granularity", AORTA_OPTION_TEXT, "For backend instrumentation", nullptr,
                   "cta,warp,warp_2,warp_4,warp_8,warp_group,warp_group_2,warp_group_4,warp_group_8"}},
      .collector = {.folder = "proton",
                    .wrap_order = -100,
                    .configure = configure,
                    .probe = probe,
                    .prepare = prepare,
                    .recognise = recognise,
                    .read = read}};
}

}  // namespace
}  // namespace aorta::proton

AORTA_DEFINE_PLUGIN(aorta::proton::describe)
