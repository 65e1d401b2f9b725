#include <unistd.h>

#include <cstdlib>

#include "plugins/collectors/rocprofv2/chrome_trace.hpp"
#include "plugins/shared/installed.hpp"
#include "plugins/shared/rocm/enclose.hpp"
#include "plugins/shared/rocm/find_tool.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace aorta::rocprofv2 {
namespace {

constexpr const char* links_note = "/.links";
constexpr std::string_view links_prefix = "/tmp/aorta-rocprofv2-";

// No version of the script can take a blank in these two paths, so it gets links to them that have none.
void replace_with_links(const sdk::Launch& launch, std::string& folder, std::string& helper) {
  auto links = std::string(links_prefix) + "XXXXXX";
  if (!launch.dry_run()) {
    if (::mkdtemp(links.data()) == nullptr) fail_errno("create the folder", links);
    write_file(folder + links_note, links);
    if (::symlink(folder.c_str(), (links + "/out").c_str()) != 0 ||
        ::symlink(helper.c_str(), (links + "/exec").c_str()) != 0) {
      fail_errno("make a link in", links);
    }
  }
  folder = links + "/out";
  helper = links + "/exec";
}

void remove_links(const std::string& folder) {
  const auto links = try_read_file(folder + links_note, 256).value_or("");
  ::unlink((folder + links_note).c_str());
  // The command could have changed the note, so the folder must prove to be ours.
  if (!links.starts_with(links_prefix) || parent_folder(links) != "/tmp" || !is_folder(links + "/out") ||
      real_path(links + "/out") != folder)
    return;
  ::unlink((links + "/out").c_str());
  ::unlink((links + "/exec").c_str());
  ::rmdir(links.c_str());
}

void configure(const sdk::Call& call, const sdk::Setup& setup) {
  setup.claim(AORTA_RESOURCE_AMD_GPU);
  if (const auto pattern = call.option("kernel_include_regex")) setup.require_kernel(*pattern);
}

std::string probe(const sdk::Call& call, const std::vector<std::string>& /*argv*/) {
  auto program = find_rocm_tool(variables_of(call), "rocprofv2", false);
  if (base_name(program) == "rocprofv3")
    throw sdk::Unavailable("ROCPROF_BIN names rocprofv3. Use --collect rocprofv3, or correct it.");
  exec_helper(call);
  return program;
}

void prepare(const sdk::Call& call, const sdk::Launch& launch) {
  auto folder = launch.folder();
  auto helper = exec_helper(call);
  // If inherited, it would replace the pid in file names, and processes would overwrite each other.
  if (call.variable("OUT_FILE_NAME")) launch.unset_variable("OUT_FILE_NAME");
  if (!rocm::survives_unquoted(folder + helper)) replace_with_links(launch, folder, helper);

  Strings argv{find_rocm_tool(variables_of(call), "rocprofv2", launch.dry_run())};
  for (const auto& trace : call.list("trace"))
    argv.push_back(trace == "hip_api" || trace == "hsa_api"
                       ? "--" + replace_all(trace, "_", "-")
                       : text_of("--{}-trace", trace == "marker" ? "roctx" : trace));
  argv.insert(argv.end(), {"--plugin", call.text("plugin"), "-d", folder});
  rocm::enclose(call, launch, argv, helper);
}

void finish(const sdk::Call& /*call*/, const sdk::Input& input) {
  remove_links(input.folder());
  if (rocm::take_proof_of_start(input.folder())) return;
  throw sdk::Invalid(
      text_of("rocprofv2 ended with status {} and never ran the command. Its reason is in stdout.log; "
              "note that the json plugin needs ROCm 6.2.",
              input.outcome()->exit_code));
}

bool recognise(const sdk::Call& /*call*/, const std::string& path, bool is_folder) {
  return rocm::is_written_by(rocm::Generation::v2, path, is_folder);
}

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  rocm::read_recordings(rocm::Generation::v2, chrome_trace_tasks, call, input.files(), input.outcome() != nullptr,
                        sink);
}

sdk::Plugin describe() {
  return {.name = "rocprofv2",
          .version = AORTA_VERSION,
          .summary = "AMD GPU kernels through rocprofv2; also reads rocprof v1 files",
          .options = {{"trace", AORTA_OPTION_LIST, "What to trace", "kernel",
                       "kernel,hip,hip_api,hsa,hsa_api,marker,roctx,sys"},
                      {"plugin", AORTA_OPTION_TEXT, "The profiler's output plugin; json has only whole microseconds",
                       "file", "file,json"},
                      {"kernel_include_regex", AORTA_OPTION_TEXT, "Count only kernels whose name holds a match"}},
          .collector = {.metric_prefix = "rocprof",
                        .folder = "rocprof",
                        .wrap_order = 100,
                        .configure = configure,
                        .probe = probe,
                        .prepare = prepare,
                        .finish = finish,
                        .recognise = recognise,
                        .read = read}};
}

}  // namespace
}  // namespace aorta::rocprofv2

AORTA_DEFINE_PLUGIN(aorta::rocprofv2::describe)
