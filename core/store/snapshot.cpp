#include "core/store/snapshot.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include "core/model/secrets.hpp"
#include "schemas/gpu/amd_gpus.hpp"
#include "support/csv_line.hpp"
#include "support/fields.hpp"
#include "support/files.hpp"
#include "support/install.hpp"
#include "support/process.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

constexpr std::array relevant_prefixes{
    "AMD_",     "CUBLAS",  "CUDA_",       "CUDNN_", "DEBUG_CLR_",      "DEBUG_HIP_", "DISABLE_TF32",   "GOMP_",
    "GPU_",     "HIP",     "HSA_",        "KMP_",   "LD_LIBRARY_PATH", "LD_PRELOAD", "MIOPEN_",        "MKL_",
    "NCCL_",    "NVIDIA_", "NVTE_",       "OMP_",   "OPENBLAS_",       "PYTORCH_",   "RCCL_",          "ROC_",
    "ROCBLAS_", "ROCM_",   "ROCPROF_BIN", "ROCR_",  "TENSILE_",        "TORCH_",     "TORCHINDUCTOR_", "TRITON_",
    "XLA_"};

// The first group of `pattern` in a small file.
MaybeText from_file(const std::string& path, const char* pattern) {
  const auto text = try_read_file(path, 16384).value_or("");
  const auto match = Regex(pattern).search(text);
  return match ? MaybeText(trim(match->groups[1].value_or(""))) : std::nullopt;
}

std::string install_folder(const char* variable, const char* fallback) {
  return environment_value(variable).value_or(fallback);
}

void add_amd_gpus(std::vector<Gpu>& gpus) {
  for (const auto& [architecture, minor, dies] : list_amd_gpus()) {
    const auto product = from_file(text_of("/sys/class/drm/renderD{}/device/product_name", minor), "(.+)");
    gpus.push_back(
        {"AMD", product.value_or(architecture), architecture, from_file("/sys/module/amdgpu/version", "(.+)")});
  }
}

void add_nvidia_gpus(std::vector<Gpu>& gpus) {
  const auto program = find_program("nvidia-smi", environment_value("PATH").value_or(""));
  if (!program) return;
  const auto output = run_tool({*program, "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"}, 10);
  for (const auto& line : output && output->exit_code == 0 ? split(output->text, "\n") : Strings()) {
    const auto fields = split_csv_line(line, ',').value_or(Strings());
    if (fields.size() != 3) continue;
    gpus.push_back({"NVIDIA", fields[0], "sm_" + replace_all(fields[1], ".", ""), fields[2]});
  }
}

HostFacts describe_host() {
  utsname system{};
  ::uname(&system);
  return {host_name(),
          system.release,
          system.machine,
          from_file("/etc/os-release", R"re(PRETTY_NAME="?([^"\n]*))re"),
          from_file("/proc/cpuinfo", R"(model name\s*:(.*))"),
          ::sysconf(_SC_NPROCESSORS_ONLN),
          ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE) / (1 << 30)};
}

MaybeText cuda_version() {
  const auto folder = install_folder("CUDA_HOME", "/usr/local/cuda");
  auto listed = from_file(folder + "/version.json", R"re("version"\s*:\s*"([^"]+))re");
  if (listed) return listed;
  const auto number =
      parse_integer(from_file(folder + "/include/cuda_runtime_api.h", R"(define CUDART_VERSION\s+(\d+))").value_or(""));
  return number ? MaybeText(text_of("{}.{}", *number / 1000, *number % 1000 / 10)) : std::nullopt;
}

}  // namespace

NamedList<std::string> relevant_variables() {
  auto variables = inherited_variables();
  std::erase_if(variables, [](const Named<std::string>& variable) {
    const auto starts_name = [&](const char* prefix) { return variable.name.starts_with(prefix); };
    return std::ranges::none_of(relevant_prefixes, starts_name) || is_secret(variable.name, variable.value);
  });
  return variables;
}

std::vector<Gpu> find_gpus() {
  std::vector<Gpu> gpus;
  add_amd_gpus(gpus);
  add_nvidia_gpus(gpus);
  return gpus;
}

Snapshot take_snapshot() {
  return {utc_time("%FT%TZ"),
          aorta_version(),
          describe_host(),
          path_exists("/.dockerenv") || path_exists("/run/.containerenv") || path_exists("/.singularity.d"),
          find_gpus(),
          {from_file(install_folder("ROCM_PATH", "/opt/rocm") + "/.info/version", "(.+)")},
          {cuda_version()},
          relevant_variables()};
}

std::string Gpu::describe() const {
  return text_of("{} ({}, driver {})", name, architecture, driver.value_or("in-tree"));
}

void Gpu::fields(Fields& field) {
  field("vendor", vendor);
  field("name", name);
  field("architecture", architecture);
  field("driver", driver);
}

void HostFacts::fields(Fields& field) {
  field("hostname", name);
  field("kernel_release", kernel_release);
  field("machine", machine);
  field("os", os);
  field("cpu", cpu);
  field("cpu_count", cpu_count);
  field("memory_gib", memory_gib);
}

void Toolkit::fields(Fields& field) { field("version", version); }

void Snapshot::fields(Fields& field) {
  field.written("schema_version", 1);
  field("captured_at", captured_at);
  field("aorta_version", aorta_version);
  field("host", host);
  field("container_detected", in_container);
  field("gpus", gpus);
  field("rocm", rocm);
  field("cuda", cuda);
  field("env_vars", variables);
}

}  // namespace aorta
