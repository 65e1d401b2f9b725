#include "plugins/collectors/rocprofv3/launch.hpp"

#include <unistd.h>

#include <set>

#include "plugins/collectors/rocprofv3/flags.hpp"
#include "plugins/shared/rocm/find_tool.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta::rocprofv3 {
namespace {

// The first pass writes into the collector's folder, where ROCm/aorta's readers look, and each later one below it.
std::string folder_of_pass(const std::string& folder, std::size_t pass) {
  return pass == 0 ? folder : text_of("{}/pass_{}", folder, pass);
}

Strings set_up_pass(const sdk::Call& call, const Features& features, const PassPlan& pass, const sdk::Launch& launch) {
  if (launch.folder().find_first_of("%{") != std::string::npos) {
    throw sdk::Invalid(
        text_of("rocprofv3 would expand the '%' or '{{' in {}. Choose an --output without them.", launch.folder()));
  }
  const auto folder = folder_of_pass(launch.folder(), launch.pass());
  auto run =
      invocation_of(call, features, pass, {folder, launch.pass() == 0, launch.operators(), launch.kernel_pattern()});
  if (!launch.dry_run()) {
    make_folders(folder);
    for (const auto& [path, text] : run.files) write_file(path, text);
  }
  // Otherwise its temporary files land in the working directory.
  if (!call.variable("ROCPROF_TMPDIR")) launch.set_variable("ROCPROF_TMPDIR", folder);
  return std::move(run.argv);
}

}  // namespace

void configure(const sdk::Call& call, const sdk::Setup& setup) {
  setup.claim(AORTA_RESOURCE_AMD_GPU);
  if (const auto pattern = call.option("kernel_include_regex")) setup.require_kernel(*pattern);
  const auto passes = plan_passes(call);
  setup.set_passes(passes.size());
  if (std::ranges::any_of(passes, [](const PassPlan& pass) { return !pass.counters.empty(); }))
    setup.claim(AORTA_RESOURCE_COUNTERS);
  if (wants_metrics(call) && !known_architecture(call)) {
    call.warn(text_of("there is no AMD GPU here, so counters are chosen for {}; the option architecture names another",
                      assumed_architecture));
  }
  const auto formats = call.list("output_format");
  if (!contains(formats, "csv") && !contains(formats, "json") && !contains(formats, "rocpd")) {
    call.warn("metrics need output_format csv, json or rocpd; add one to get them");
  }
}

std::string probe(const sdk::Call& call, const std::vector<std::string>& /*argv*/) {
  const Features features(find_rocm_tool(call, "rocprofv3", false));
  for (std::size_t index = 0; const auto& pass : plan_passes(call))
    invocation_of(call, features, pass, {.is_first = index++ == 0});
  return features.program();
}

void prepare(const sdk::Call& call, const sdk::Launch& launch) {
  const auto passes = plan_passes(call);
  if (launch.pass() >= passes.size())
    throw sdk::Invalid("this host has another GPU than the first; set the option architecture");
  const Features features(find_rocm_tool(call, "rocprofv3", launch.dry_run()));
  auto argv = set_up_pass(call, features, passes[launch.pass()], launch);
  argv.emplace_back("--");
  std::ranges::copy(launch.argv(), std::back_inserter(argv));
  launch.set_argv(argv);
}

void attach(const sdk::Call& call, const sdk::Launch& launch, std::uint64_t pid, std::int64_t duration_ns) {
  const auto passes = plan_passes(call, false);
  if (passes.size() > 1 || passes.front().counters.size() > 1) {
    throw sdk::Invalid(
        text_of("a running process cannot be replayed, so all must fit one pass, and this needs {}. Ask for "
                "less, such as one of the sets that `aorta metrics` lists.",
                std::max(passes.size(), passes.front().counters.size())));
  }
  const Features features(find_rocm_tool(call, "rocprofv3", launch.dry_run()));
  auto argv = set_up_pass(call, features, passes.front(), launch);
  argv.insert(argv.end(), {features.required("--attach"), std::to_string(pid), "--attach-duration-msec",
                           std::to_string(std::max<std::int64_t>(1, duration_ns / 1'000'000))});
  if (features.is_known() && features.offers("--attach-sync-output")) argv.emplace_back("--attach-sync-output");
  launch.set_argv(argv);
  const auto environment = try_read_file(text_of("/proc/{}/environ", pid));
  if (environment && !has_text(*environment, "ROCP_TOOL_ATTACH=1"))
    call.warn("the process was not started with ROCP_TOOL_ATTACH=1, so the profiler may record nothing");
}

void finish(const sdk::Call& call, const sdk::Input& input) {
  const auto folder = input.folder();
  Strings results;
  std::set<std::string> prefixes;
  std::set<std::string> written;
  std::set<std::string> unwritten;
  for (const auto& path : input.files()) {
    const auto name = base_name(path);
    if (has_text(path.substr(folder.size()), "/.rocprofv3/")) {
      // <ppid>-<pid>-<table>.dat
      if (const auto parts = split(name, "-"); parts.size() > 2 && file_size(path) > 0) unwritten.insert(parts[1]);
    } else if (const auto prefix = name.substr(0, name.find('_')); prefix != name && parse_integer(prefix)) {
      written.insert(prefix);
      if (path.starts_with(folder + "/pass_")) continue;
      results.push_back(path);
      prefixes.insert(path_join(parent_folder(path), prefix));
    }
  }
  for (const auto& pid : written) unwritten.erase(pid);
  if (!unwritten.empty()) {
    call.warn_of_loss(
        text_of("{} ended by SIGKILL or _exit before the profiler could write, so its kernels are missing",
                count_of(unwritten.size(), "process")));
  }
  ::rmdir((folder + "/.rocprofv3").c_str());
  if (prefixes.size() != 1) return;
  const auto& prefix = *prefixes.begin();
  for (const auto& path : results) rename_path(path, text_of("{}/aorta{}", folder, path.substr(prefix.size())));
  ::rmdir(parent_folder(prefix).c_str());  // the host's folder, if there was one; ours is not empty
}

}  // namespace aorta::rocprofv3
