#include "core/cli/command.hpp"
#include "core/recipe/detectors.hpp"
#include "core/recipe/mitigations.hpp"
#include "support/install.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

Registry registry_of(const Arguments& arguments) {
  Registry registry;
  for (const auto& path : arguments.values("mitigations-file")) registry.add_sidecar(path);
  return registry;
}

int list_mitigations(const Arguments& arguments) {
  const auto registry = registry_of(arguments);
  auto mitigations = registry.mitigations();
  std::ranges::sort(mitigations, {}, &Mitigation::name);
  // The first table is ROCm/aorta's, which scripts read. Switches have one of their own.
  std::erase_if(mitigations, [&](const Mitigation& each) {
    return std::ranges::count(registry.switches(), each.name, &Switch::name) > 0;
  });
  Table table({"NAME", "SOURCE", "ENV"});
  for (const auto& [name, source, env] : mitigations)
    table.add({name, source, env.empty() ? "(none)" : describe_variables(env)});
  Table switches({"SWITCH", "GPUS", "RESULTS", "TRIED FOR", "WHAT IT DOES"});
  for (const auto& each : registry.switches()) {
    Strings reasons;
    for (const auto& answer : each.answers) append_unique(reasons, answer.substr(0, answer.find(':')));
    if (!each.helps.empty()) reasons.push_back(list_words(each.helps, each.helps.size()) + " kernels");
    switches.add({each.name, each.gpus.empty() ? "any" : each.gpus, each.changes_rounding ? "rounding" : "same",
                  join(reasons, ", "), each.description + (each.has_run ? "" : " (has not run on its hardware)")});
  }
  print(table.to_text() + "\n" + switches.to_text());
  return exit_ok;
}

int list_environments(const Arguments& arguments) {
  auto environments = registry_of(arguments).environments();
  std::ranges::sort(environments, {}, &NamedEnvironment::name);
  Table table({"NAME", "SOURCE", "DOCKER", "VENV", "ENV"});
  for (const auto& [name, source, docker, venv, env] : environments) {
    table.add({name, source, docker.empty() ? "-" : docker, venv.empty() ? "-" : venv,
               env.empty() ? "(none)" : describe_variables(env)});
  }
  print(table.to_text());
  return exit_ok;
}

int list_patterns(const Arguments& arguments) {
  if (arguments.has("version")) {
    print_line(text_of("aorta sweep pattern library v1 (aorta {})", aorta_version()));
    return exit_ok;
  }
  print("aorta sweep built-in pattern library (v1)\n");
  for (const auto& [id, description, pattern] : built_in_detectors()) {
    if (!arguments.has("all") && !std::string_view(id).starts_with("tier4")) continue;
    print(text_of("\n  {}\n      description: {}\n", id, description));
    if (pattern != nullptr) print(text_of("      regex     : {}\n", pattern));
  }
  return exit_ok;
}

}  // namespace

std::vector<Command> sweep_list_commands() {
  const Flags sidecar{{"mitigations-file", "FILE", "A JSON sidecar that defines more names", true}};
  return {{"sweep list-mitigations",
           "",
           0,
           0,
           "List the names for mitigation_axis and diagnostic_axis",
           {sidecar},
           {"aorta sweep list-mitigations --mitigations-file ours.json"},
           list_mitigations},
          {"sweep list-environments",
           "",
           0,
           0,
           "List the named environments; a wrapped command always runs in 'local'",
           {sidecar},
           {"aorta sweep list-environments"},
           list_environments},
          {"sweep list-patterns",
           "",
           0,
           0,
           "List the patterns that are looked for in a command's output",
           {{{"all", nullptr, "List the detectors of every tier"},
             {"version", nullptr, "Print the pattern library's version"}}},
           {"aorta sweep list-patterns --all"},
           list_patterns}};
}

}  // namespace aorta
