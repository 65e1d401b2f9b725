#include "plugins/collectors/rocprofv3/launch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <set>

#include "plugins/collectors/rocprofv3/aborts.hpp"
#include "plugins/collectors/rocprofv3/flags.hpp"
#include "plugins/collectors/rocprofv3/signals.hpp"
#include "plugins/shared/installed.hpp"
#include "plugins/shared/rocm/enclose.hpp"
#include "plugins/shared/rocm/find_tool.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta::rocprofv3 {
namespace {

// The first pass writes into the collector's folder, where ROCm/aorta's readers look, and each later one below it.
std::string folder_of_pass(const std::string& folder, std::size_t pass) {
  return pass == 0 ? folder : text_of("{}/pass_{}", folder, pass);
}

// A second attach must repeat the first one's options, this path among them. The profiler keeps those in /tmp too.
std::string lasting_place_of(const std::string& definitions) {
  const auto folder = text_of("/tmp/aorta-attach-{}", ::getuid());
  ::mkdir(folder.c_str(), 0700);
  struct stat status {};
  if (::lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != ::getuid())
    throw sdk::Unavailable(folder + " is not a folder of yours. Remove it, or ask for no level counter.");
  return text_of("{}/{:016x}.yaml", folder, std::hash<std::string>()(definitions));
}

void warn_of_undefined_counters(const sdk::Call& call, const Features& features, const Strings& dropped,
                                bool any_is_left) {
  const auto architecture = known_architecture(call).value_or(assumed_architecture);
  if (dropped.empty()) {
    if (architecture == "gfx908" && wants_metrics(call) && catalog_of(call, features.program()) == nullptr)
      call.warn("up to ROCm 7.0 the profiler does not define most counters of gfx908, so most metrics will be absent");
    return;
  }
  const auto& catalog = *catalog_of(call, features.program());
  const auto text = text_of(
      "this rocprofv3 does not define {} for {}: {}.{} Its definitions are in {}; use a newer ROCm, or name a "
      "folder with others in ROCPROFILER_METRICS_PATH.",
      count_of(dropped.size(), "counter"), architecture, list_words(dropped, 40),
      contains(call.list("pmc"), dropped.front()) ? did_you_mean(dropped.front(), catalog.names()) : "",
      catalog.path());
  if (!any_is_left) throw sdk::Unavailable(text);
  call.warn(text + " They are left out, and the metrics that need them will be absent.");
}

Strings set_up_pass(const sdk::Call& call, const Features& features, const PassPlan& pass, const sdk::Launch& launch,
                    std::string (*place_of_definitions)(const std::string&) = nullptr) {
  if (launch.folder().find_first_of("%{") != std::string::npos) {
    throw sdk::Invalid(
        text_of("rocprofv3 would expand the '%' or '{{' in {}. Choose an --output without them.", launch.folder()));
  }
  const auto folder = folder_of_pass(launch.folder(), launch.pass());
  auto run =
      invocation_of(call, features, pass,
                    {folder, launch.pass() == 0, launch.operators(), launch.kernel_pattern(), place_of_definitions});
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

std::string probe(const sdk::Call& call, const std::vector<std::string>& argv) {
  const Features features(find_rocm_tool(variables_of(call), "rocprofv3", false, argv));
  Strings dropped;
  bool any_is_left = false;
  for (std::size_t index = 0; auto& pass : plan_passes(call)) {
    for (auto& counter : drop_undefined_counters(call, features.program(), pass))
      append_unique(dropped, std::move(counter));
    any_is_left |= !pass.counters.empty();
    invocation_of(call, features, pass, {.is_first = index++ == 0});
  }
  warn_of_undefined_counters(call, features, dropped, any_is_left);
  return features.program();
}

void prepare(const sdk::Call& call, const sdk::Launch& launch) {
  auto passes = plan_passes(call);
  if (launch.pass() >= passes.size())
    throw sdk::Invalid("this host has another GPU than the first; set the option architecture");
  const Features features(find_rocm_tool(variables_of(call), "rocprofv3", launch.dry_run(), launch.argv()));
  auto& pass = passes[launch.pass()];
  if (!drop_undefined_counters(call, features.program(), pass).empty() && pass.counters.empty() && launch.pass() > 0)
    return;
  auto argv = set_up_pass(call, features, pass, launch);
  tame_signal_handlers(call, features, launch);
  argv.emplace_back("--");
  // With a file of counters, ROCm 6.2 turns every failure into status 1.
  if (!pass.counters.empty() && !features.offers("--summary-output-file"))
    return rocm::enclose(call, launch, argv, exec_helper(call));
  std::ranges::copy(launch.argv(), std::back_inserter(argv));
  launch.set_argv(argv);
}

void attach(const sdk::Call& call, const sdk::Launch& launch, std::uint64_t pid, std::int64_t duration_ns) {
  auto passes = plan_passes(call, false);
  if (passes.size() > 1 || passes.front().counters.size() > 1) {
    throw sdk::Invalid(
        text_of("a running process cannot be replayed, so all must fit one pass, and this needs {}. Ask for "
                "less, such as one of the sets that `aorta metrics` lists.",
                std::max(passes.size(), passes.front().counters.size())));
  }
  const auto command = split(try_read_file(text_of("/proc/{}/cmdline", pid)).value_or(""), std::string_view("\0", 1));
  const Features features(find_rocm_tool(variables_of(call), "rocprofv3", launch.dry_run(), command));
  drop_undefined_counters(call, features.program(), passes.front());
  auto argv = set_up_pass(call, features, passes.front(), launch, lasting_place_of);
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
  rocm::take_proof_of_start(folder);
  refuse_profilers_abort(*input.outcome());
  Strings results;
  std::set<std::string> prefixes;
  std::set<std::string> written;
  std::map<std::string, Strings> unwritten;
  for (const auto& path : input.files()) {
    const auto name = base_name(path);
    if (has_text(path.substr(folder.size()), "/.rocprofv3/")) {
      // <ppid>-<pid>-<table>.dat
      if (const auto parts = split(name, "-"); parts.size() > 2 && file_size(path) > 0)
        unwritten[parts[1]].push_back(path);
    } else if (const auto prefix = name.substr(0, name.find('_')); prefix != name && parse_integer(prefix)) {
      written.insert(prefix);
      if (path.starts_with(folder + "/pass_")) continue;
      results.push_back(path);
      prefixes.insert(path_join(parent_folder(path), prefix));
    }
  }
  // A healthy pass with counters leaves one behind. Once its results have lost their process's number, a later pass
  // would take that for a killed process.
  for (const auto& pid : written) {
    for (const auto& path : unwritten[pid]) ::unlink(path.c_str());
    unwritten.erase(pid);
  }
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
