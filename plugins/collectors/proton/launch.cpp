#include "plugins/collectors/proton/launch.hpp"

#include <map>

#include "plugins/shared/installed.hpp"
#include "support/format.hpp"
#include "support/process.hpp"
#include "support/python.hpp"

namespace aorta::proton {
namespace {

// A command taken apart for `python -m triton.profiler.proton`, which runs a script or pytest itself.
struct PythonCommand {
  std::string interpreter = "python3";
  Strings flags{};
  Strings target{};
};

std::string interpreter_of_script(const sdk::Call& call, const std::string& program) {
  return python_of_script(find_program(program, call.variable("PATH").value_or("")).value_or("")).value_or("python3");
}

PythonCommand take_apart(const sdk::Call& call, const Strings& argv) {
  PythonCommand command;
  auto rest = argv.begin() + 1;
  const bool is_pytest = base_name(argv[0]) == "pytest" || base_name(argv[0]) == "py.test";
  command.interpreter = is_pytest ? interpreter_of_script(call, argv[0]) : argv[0];
  const Strings harmless{"-u", "-B", "-E", "-s", "-S", "-O", "-OO", "-I", "-b", "-q"};
  while (!is_pytest && rest != argv.end() && contains(harmless, *rest)) command.flags.push_back(*rest++);
  const auto module_words = argv.end() - rest >= 2 && rest[0] == "-m" && rest[1] == "pytest"
                                ? 2
                                : (rest != argv.end() && *rest == "-mpytest" ? 1 : 0);
  const bool has_target = module_words > 0 || (rest != argv.end() && !rest->starts_with('-'));
  if (!is_pytest && (!is_python(argv[0]) || !has_target)) {
    throw sdk::Invalid(
        text_of("mode 'cli' needs `python SCRIPT`, `pytest` or `python -m pytest`, not `{}`. For any other "
                "command use mode 'env', and start Proton from the program.",
                abbreviate(shell_words(argv), 100)));
  }
  if (is_pytest || module_words > 0) command.target.emplace_back("pytest");
  command.target.insert(command.target.end(), is_pytest ? rest : rest + module_words, argv.end());
  if (const auto chosen = call.variable("AORTA_PROTON_PYTHON").value_or(""); !chosen.empty())
    command.interpreter = chosen;
  return command;
}

std::optional<std::string> mode_argument(const sdk::Call& call) {
  const auto granularity = call.option("granularity");
  if (!granularity && !call.option("instrumentation_mode")) return call.option("backend_mode");
  return call.option("instrumentation_mode").value_or("default") + (granularity ? ":granularity=" + *granularity : "");
}

bool may_use_amd_queues(const std::string& backend) {
  return backend == "auto" || backend == "rocprofiler" || backend == "roctracer";
}

// Proton on AMD refuses HIP's and CUDA's device masks, and wants the same choice made one layer down.
void move_device_mask(const sdk::Call& call, const sdk::Launch& launch) {
  const auto backend = call.text("backend");
  if (!may_use_amd_queues(backend)) return;
  const auto rocr = call.variable("ROCR_VISIBLE_DEVICES");
  const auto hip = call.variable("HIP_VISIBLE_DEVICES");
  const auto cuda = backend != "auto" || hip || rocr ? call.variable("CUDA_VISIBLE_DEVICES") : std::nullopt;
  if (hip) launch.unset_variable("HIP_VISIBLE_DEVICES");
  if (cuda) launch.unset_variable("CUDA_VISIBLE_DEVICES");
  if (!hip && !cuda) return;
  const auto mask = rocr.value_or(hip ? *hip : *cuda);
  launch.set_variable("ROCR_VISIBLE_DEVICES", mask);
  call.warn(text_of("Proton refuses {}_VISIBLE_DEVICES, so the command runs with ROCR_VISIBLE_DEVICES='{}' instead",
                    hip ? "HIP" : "CUDA", mask));
}

}  // namespace

void configure(const sdk::Call& call, const sdk::Setup& setup) {
  const auto backend = call.text("backend");
  if (may_use_amd_queues(backend)) setup.claim(AORTA_RESOURCE_AMD_GPU);
  if (backend == "auto" || backend == "cupti") setup.claim(AORTA_RESOURCE_NVIDIA_GPU);
  if ((call.option("instrumentation_mode") || call.option("granularity")) && backend != "instrumentation") {
    throw sdk::Invalid("instrumentation_mode and granularity need backend: instrumentation");
  }
  const auto mode = call.option("backend_mode");
  if (mode && backend != "rocprofiler" && backend != "cupti" &&
      (backend != "roctracer" || *mode != "periodic_flushing")) {
    throw sdk::Invalid(
        text_of("backend_mode {} does not work with backend {}; use backend rocprofiler or cupti", *mode, backend));
  }
  if (backend == "roctracer" && call.text("mode") == "cli") {
    throw sdk::Invalid("backend roctracer records nothing in mode 'cli'; use mode 'env', or backend auto");
  }
}

std::string probe(const sdk::Call& call, const std::vector<std::string>& argv) {
  if (call.text("mode") == "env") return "the command starts Proton itself";
  const auto python = take_apart(call, argv.empty() ? Strings{"python3", "script.py"} : argv).interpreter;
  // Importing Triton takes seconds, so it is only looked for.
  const Strings check{"env",
                      "PATH=" + call.variable("PATH").value_or(""),
                      "PYTHONPATH=" + call.variable("PYTHONPATH").value_or(""),
                      python,
                      "-c",
                      "import importlib.util, sys; sys.exit(importlib.util.find_spec('triton') is None)"};
  static std::map<Strings, bool> known;
  if (!known.contains(check)) known[check] = run_tool(check, 20).value_or(ToolOutput()).exit_code == 0;
  if (known[check]) return "Triton for " + python;
  throw sdk::Unavailable(
      text_of("{} has no Triton, which Proton is a part of. Install it (pip install triton), or set "
              "AORTA_PROTON_PYTHON.",
              python));
}

void prepare(const sdk::Call& call, const sdk::Launch& launch) {
  move_device_mask(call, launch);
  const auto backend = call.text("backend");
  struct Setting {
    const char* variable;
    const char* flag;
    std::optional<std::string> value;
  };
  const std::vector<Setting> settings{
      {"AORTA_PROTON_NAME", "-n", launch.folder() + "/proton"},
      {"AORTA_PROTON_BACKEND", "-b", backend != "auto" ? std::optional(backend) : std::nullopt},
      {"AORTA_PROTON_CONTEXT", "--context", call.option("context")},
      {"AORTA_PROTON_DATA", "--data", call.option("data")},
      {"AORTA_PROTON_MODE", "--mode", mode_argument(call)},
      {"AORTA_PROTON_HOOK", "-k", call.option("hook")}};
  if (call.text("mode") == "env") {
    launch.set_variable("AORTA_PROTON_DIR", launch.folder());
    for (const auto& setting : settings) {
      if (setting.value) launch.set_variable(setting.variable, *setting.value);
    }
    return;
  }
  const auto command = take_apart(call, launch.argv());
  Strings argv{command.interpreter};
  argv.insert(argv.end(), command.flags.begin(), command.flags.end());
  argv.insert(argv.end(), {shared_folder(call, "proton") + "/aorta_proton.py", "-m", "triton.profiler.proton"});
  for (const auto& setting : settings) {
    if (setting.value) argv.insert(argv.end(), {setting.flag, *setting.value});
  }
  argv.insert(argv.end(), command.target.begin(), command.target.end());
  launch.set_argv(argv);
}

}  // namespace aorta::proton
