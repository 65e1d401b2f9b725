#include <unistd.h>

#include "core/cli/shared_flags.hpp"
#include "core/store/snapshot.hpp"
#include "support/install.hpp"

namespace aorta {
namespace {

void print_finding(bool usable, const std::string& subject, const std::string& detail) {
  const auto head = text_of("  {:<4} {:<15} ", usable ? "ok" : "no", printable(subject));
  print(paragraph(head + detail, head.size()));
}

void examine_gpus() {
  print("GPUs\n");
  const auto gpus = find_gpus();
  for (const auto& gpu : gpus) {
    const bool lacks_access = gpu.vendor == "AMD" && ::access("/dev/kfd", R_OK | W_OK) != 0;
    print_finding(!lacks_access, gpu.vendor,
                  text_of("{}{}", gpu.describe(),
                          lacks_access ? ". /dev/kfd cannot be opened: join the group 'render', or give the container "
                                         "--device /dev/kfd --device /dev/dri."
                                       : ""));
  }
  if (!gpus.empty()) {
    print_line("  `aorta check-gpu` tries the profilers on a kernel with known answers.");
    return;
  }
  print_finding(false, "GPU",
                "none found. Load the driver; in a container pass --gpus all (NVIDIA) or --device /dev/kfd "
                "--device /dev/dri (AMD). Timing sweeps and analyze need no GPU.");
}

void examine_collector(const PluginInfo& info, PluginContext& context) {
  Strings ignored;
  const auto chosen =
      context.catalog.choose(PluginRole::collector, {{info.name, {}}}, context.option_layers(), ignored);
  const auto reply = context.worker.call(ProbeRequest{chosen.front().call()});
  const auto found = reply.answer.value_or(info.summary);
  const auto* reads =
      !reply.is_fault() && info.implements(Callback::recognise) ? " It can still read recorded files." : "";
  print_finding(reply.ok(), info.name, reply.ok() ? found : reply.message + reads);
}

int run_doctor_command(const Arguments& arguments) {
  PluginContext context(arguments);
  print_line(text_of("aorta {}, with plugins from {}", aorta_version(), join(context.catalog.folders(), ", ")));
  examine_gpus();
  const auto entries = context.catalog.all();
  print("Collectors\n");
  for (const auto* entry : entries) {
    if (entry->info && entry->info->plays(PluginRole::collector)) examine_collector(*entry->info, context);
    if (!entry->info) print_finding(false, entry->name, text_of("{} {}", entry->path, entry->refusal.message));
  }
  print("Reporters\n");
  for (const auto* entry : entries) {
    if (entry->info && entry->info->plays(PluginRole::reporter)) print_finding(true, entry->name, entry->info->summary);
  }
  return exit_ok;
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "",
          0,
          0,
          "Say which GPUs, profilers and plugins are usable here, and what to do about the rest",
          {plugin_flags()},
          {"aorta doctor"},
          run_doctor_command};
}

}  // namespace aorta
