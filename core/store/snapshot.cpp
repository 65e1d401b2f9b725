#include "core/store/snapshot.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "support/amd_gpus.hpp"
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

// The first group of `pattern` in a small file, or null.
Value from_file(const std::string& path, const char* pattern) {
  const auto text = try_read_file(path, 16384).value_or("");
  const auto match = Regex(pattern).search(text);
  return match ? Value(trim(match->groups[1].value_or(""))) : Value();
}

std::string install_folder(const char* variable, const char* fallback) {
  return environment_value(variable).value_or(fallback);
}

void add_amd_gpus(Value::Array& gpus) {
  for (const auto& [architecture, minor] : list_amd_gpus()) {
    const auto product = from_file(text_of("/sys/class/drm/renderD{}/device/product_name", minor), "(.+)");
    gpus.emplace_back(Value::Object{{"vendor", "AMD"},
                                    {"name", product.is_text() ? product.text() : architecture},
                                    {"architecture", architecture},
                                    {"driver", from_file("/sys/module/amdgpu/version", "(.+)")}});
  }
}

void add_nvidia_gpus(Value::Array& gpus) {
  const auto program = find_program("nvidia-smi", environment_value("PATH").value_or(""));
  if (!program) return;
  const auto output = run_tool({*program, "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"}, 10);
  for (const auto& line : output && output->exit_code == 0 ? split(output->text, "\n") : Strings()) {
    const auto fields = split(line, ",");
    if (fields.size() != 3) continue;
    gpus.emplace_back(Value::Object{{"vendor", "NVIDIA"},
                                    {"name", trim(fields[0])},
                                    {"architecture", "sm_" + replace_all(trim(fields[1]), ".", "")},
                                    {"driver", trim(fields[2])}});
  }
}

Value describe_host() {
  utsname system{};
  ::uname(&system);
  return Value::Object{{"hostname", host_name()},
                       {"kernel_release", system.release},
                       {"machine", system.machine},
                       {"os", from_file("/etc/os-release", R"re(PRETTY_NAME="?([^"\n]*))re")},
                       {"cpu", from_file("/proc/cpuinfo", R"(model name\s*:(.*))")},
                       {"cpu_count", ::sysconf(_SC_NPROCESSORS_ONLN)},
                       {"memory_gib", ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE) / (1 << 30)}};
}

Value cuda_version() {
  const auto folder = install_folder("CUDA_HOME", "/usr/local/cuda");
  auto listed = from_file(folder + "/version.json", R"re("version"\s*:\s*"([^"]+))re");
  if (listed.is_text()) return listed;
  const auto number =
      parse_integer(from_file(folder + "/include/cuda_runtime_api.h", R"(define CUDART_VERSION\s+(\d+))").text());
  return number ? Value(text_of("{}.{}", *number / 1000, *number % 1000 / 10)) : Value();
}

}  // namespace

bool looks_like_secret(std::string_view name, std::string_view value) {
  static const Regex secret_name(
      "(?i)TOKEN(?!S|IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|AUTH|COOKIE|PRIVATE|APIKEY|(?:^|_)(?:KEY|PASS|PAT)(?:_|$)"
      "|_PWD$");
  static const Regex secret_value(
      R"((?i)://[^/\s]+@|(?:token|secret|password|key)=|-----BEGIN|\b(?:hf_|ghp_|sk-)\w{16})");
  return secret_name.found_in(name) || secret_value.found_in(value.substr(0, 65536));
}

Value relevant_variables() {
  Value::Object variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto name = text.substr(0, text.find('='));
    const auto value = text.substr(std::min(text.size(), name.size() + 1));
    const bool relevant =
        std::ranges::any_of(relevant_prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
    if (relevant && !looks_like_secret(name, value)) variables.emplace_back(name, value);
  }
  std::ranges::sort(variables, {}, &Value::Member::first);
  return variables;
}

Value::Array find_gpus() {
  Value::Array gpus;
  add_amd_gpus(gpus);
  add_nvidia_gpus(gpus);
  return gpus;
}

std::string describe_gpu(const Value& gpu) {
  return text_of("{} ({}, driver {})", gpu["name"].text(), gpu["architecture"].text(),
                 gpu["driver"].is_text() ? gpu["driver"].text() : "in-tree");
}

Value take_snapshot() {
  return Value::Object{
      {"schema_version", 1},
      {"captured_at", utc_time("%FT%TZ")},
      {"aorta_version", aorta_version()},
      {"host", describe_host()},
      {"container_detected",
       path_exists("/.dockerenv") || path_exists("/run/.containerenv") || path_exists("/.singularity.d")},
      {"gpus", find_gpus()},
      {"rocm",
       Value::Object{{"version", from_file(install_folder("ROCM_PATH", "/opt/rocm") + "/.info/version", "(.+)")}}},
      {"cuda", Value::Object{{"version", cuda_version()}}},
      {"env_vars", relevant_variables()}};
}

std::string utc_time(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  ::gmtime_r(&now, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace aorta
