#include <unistd.h>

#include <aorta/plugin.hpp>

#include "plugins/collectors/torch/traces.hpp"
#include "plugins/shared/installed.hpp"
#include "support/format.hpp"

namespace aorta::torch {
namespace {

// Says where the program's own files go, from prepare to finish.
constexpr const char* artifacts_note = "/.artifacts";

std::string hook_folder(const sdk::Call& call) { return shared_folder(call, "python"); }

void configure(const sdk::Call& call, const sdk::Setup& setup) {
  setup.claim(AORTA_RESOURCE_NVIDIA_GPU);
  setup.claim(AORTA_RESOURCE_AMD_GPU);
  if (call.integer("skip") < 0 || call.integer("steps") < 0) throw sdk::Invalid("skip and steps cannot be negative");
}

std::string probe(const sdk::Call& call, const std::vector<std::string>& /*argv*/) {
  if (!is_regular_file(hook_folder(call) + "/aorta_hook/recorder.py"))
    throw sdk::Unavailable(hook_folder(call) + "/aorta_hook/recorder.py is missing. Install aorta again.");
  return "torch.profiler, from the command's own PyTorch";
}

void prepare(const sdk::Call& call, const sdk::Launch& launch) {
  const auto theirs = call.variable("PYTHONPATH").value_or("");
  launch.set_variable("PYTHONPATH", hook_folder(call) + (theirs.empty() ? "" : ":" + theirs));
  launch.set_variable("AORTA_TORCH_FOLDER", launch.folder());
  launch.set_variable("AORTA_TORCH_SKIP", call.text("skip"));
  launch.set_variable("AORTA_TORCH_STEPS", call.text("steps"));
  launch.set_variable("AORTA_TORCH_SHAPES", call.flag("shapes") || launch.operators() ? "1" : "0");
  launch.set_variable("AORTA_TORCH_LINES", call.flag("lines") ? "1" : "0");
  if (!launch.dry_run()) write_file(launch.folder() + artifacts_note, call.variable("AORTA_ARTIFACT_DIR").value_or(""));
}

// All ranks share the folder, and one that names no rank goes to the first.
bool belongs_in(const chrome::Outline& trace, const std::string& folder) {
  const auto name = base_name(folder);
  return !name.starts_with("rank_") || parse_integer(name.substr(5)) == std::max(rank_of(trace), 0);
}

// The program's own traces take the place of ours.
void finish(const sdk::Call& /*call*/, const sdk::Input& input) {
  const auto folder = input.folder();
  const auto artifacts = try_read_file(folder + artifacts_note).value_or("");
  ::unlink((folder + artifacts_note).c_str());
  std::size_t found = 0;
  for (const auto& path : artifacts.empty() ? Strings() : list_files(artifacts)) {
    const auto trace = path.starts_with(folder + "/") ? std::nullopt : kineto_trace(path);
    if (!trace || !belongs_in(*trace, folder)) continue;
    for (const auto& ours : found++ == 0 ? input.files() : Strings()) ::unlink(ours.c_str());
    const auto target = text_of("{}/own-{}-{}", folder, found, base_name(path));
    if (::link(path.c_str(), target.c_str()) != 0) rename_path(path, target);
  }
}

bool recognise(const sdk::Call& /*call*/, const std::string& path, bool is_folder) {
  return !is_folder && kineto_trace(path);
}

sdk::Plugin describe() {
  return {.name = "torch",
          .version = AORTA_VERSION,
          .summary = "Kernels, operators and steps through torch.profiler, on AMD or NVIDIA",
          .options = {{"skip", AORTA_OPTION_INTEGER, "The fewest steps to let pass before recording", "3"},
                      {"steps", AORTA_OPTION_INTEGER, "Steps to record; 0 is all the rest", "10"},
                      {"shapes", AORTA_OPTION_BOOLEAN,
                       "Record operators' shapes, as --operators does; it slows the host", "false"},
                      {"lines", AORTA_OPTION_BOOLEAN, "Record the program's own lines and the names of its modules",
                       "true"}},
          .collector = {
              .folder = "torch",
              .chatter_pattern = R"(^(?:(?:STAGE|INFO|WARNING|USDT):\d{4}-\d\d-\d\d [\d:]+ \d+:\d+ \w+\.cpp:\d+\] ))",
              .configure = configure,
              .probe = probe,
              .prepare = prepare,
              .finish = finish,
              .recognise = recognise,
              .read = read}};
}

}  // namespace
}  // namespace aorta::torch

AORTA_DEFINE_PLUGIN(aorta::torch::describe)
