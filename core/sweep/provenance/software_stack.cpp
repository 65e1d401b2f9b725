#include "core/sweep/provenance/software_stack.hpp"

#include "core/trial/launcher/client.hpp"

#include "core/sweep/provenance/elf_file.hpp"
#include "core/sweep/provenance/interpreters.hpp"
#include "support/files.hpp"
#include "support/format.hpp"
#include "support/python.hpp"
#include "support/regex.hpp"

namespace aorta {
namespace {

struct GpuLibrary {
  const char* name;
  const char* file;   // without the version that follows it
  const char* wheel;  // a pattern for the name of the package that may have brought it
};

constexpr auto gpu_libraries = std::to_array<GpuLibrary>({
    {"hip", "libamdhip64.so", "rocm_sdk_core"},
    {"rocblas", "librocblas.so", "rocm_sdk_libraries\\w*"},
    {"hipblaslt", "libhipblaslt.so", "rocm_sdk_libraries\\w*"},
    {"miopen", "libMIOpen.so", "rocm_sdk_libraries\\w*"},
    {"rccl", "librccl.so", "rocm_sdk_libraries\\w*"},
    {"cuda_runtime", "libcudart.so", "nvidia_cuda_runtime(?:_cu\\d+)?"},
    {"cublas", "libcublas.so", "nvidia_cublas(?:_cu\\d+)?"},
    {"cudnn", "libcudnn.so", "nvidia_cudnn(?:_cu\\d+)?"},
    {"nccl", "libnccl.so", "nvidia_nccl(?:_cu\\d+)?"},
});

void append_all(Strings& list, const Strings& more) { list.insert(list.end(), more.begin(), more.end()); }

Strings folders_in(const Variables& env, const char* name) {
  return split(effective_value(env, name).value_or(""), ":");
}

// From the name of the folder that an installer leaves beside a package.
std::optional<std::string> installed_version(const std::string& site, const std::string& pattern) {
  const Regex folder(text_of(R"((?i)^(?:{})-(\d[^-]*)(?:-py[\d.]+)?\.(?:dist|egg)-info$)", pattern));
  for (const auto& name : list_folder(site)) {
    if (const auto match = folder.search(name)) return std::string(match->groups[1].value_or(""));
  }
  return std::nullopt;
}

std::optional<std::string> build_id_of(const std::string& path) {
  auto id = read_elf_facts(path).build_id;
  return id.empty() ? std::nullopt : std::optional(std::move(id));
}

Strings system_library_folders(const Variables& env) {
  Strings folders;
  for (const auto& name : list_folder("/etc/ld.so.conf.d")) {
    for (const auto& line : split(try_read_file("/etc/ld.so.conf.d/" + name).value_or(""), "\n")) {
      if (line.starts_with('/')) folders.emplace_back(trim(line));
    }
  }
  append_all(folders, {"/usr/lib64", "/usr/lib", effective_value(env, "ROCM_PATH").value_or("/opt/rocm") + "/lib",
                       effective_value(env, "CUDA_HOME").value_or("/usr/local/cuda") + "/lib64"});
  return folders;
}

class StackSearch {
 public:
  StackSearch(const Variables& env, Strings sites) : env_(env), sites_(std::move(sites)) {}

  SoftwareStack find(const std::string& program) {
    const auto of_torch = add_package("pytorch", "torch", "torch",
                                      {"lib/libtorch_hip.so", "lib/libtorch_cuda.so", "lib/libtorch_cpu.so"});
    add_package("triton", "triton", "(?:pytorch_)?triton(?:_rocm)?", {"_C/libtriton.so"});
    loader_ = read_elf_facts(of_torch.value_or(program));
    const auto folders = library_folders();
    for (const auto& library : gpu_libraries) add_library(library, folders);
    return stack_;
  }

 private:
  // Returns the first of `libraries` that the package has.
  std::optional<std::string> add_package(const char* name, const char* module, const char* wheel,
                                         const Strings& libraries) {
    for (const auto& site : sites_) {
      const auto folder = path_join(site, module);
      Component package{installed_version(site, wheel), {}, folder};
      if (!package.version && !is_regular_file(folder + "/__init__.py")) continue;
      // It names the GPU build, as in 2.7.0+rocm6.3, which the installer's record may not.
      const auto text = try_read_file(folder + "/version.py").value_or("");
      if (const auto own = Regex(R"((?m)^__version__[^=\n]*= *['"]([^'"\n]+))").search(text))
        package.version = own->groups[1];
      const auto library =
          std::ranges::find_if(libraries, [&](const auto& each) { return is_regular_file(path_join(folder, each)); });
      const auto path = library != libraries.end() ? std::optional(path_join(folder, *library)) : std::nullopt;
      if (path) package.build_id = build_id_of(*path);
      stack_.push_back({name, std::move(package)});
      return path;
    }
    return std::nullopt;
  }

  // In the order of the dynamic linker, with the folders of wheels before the system's, since packages preload those.
  Strings library_folders() const {
    auto folders = loader_.rpath;
    append_all(folders, folders_in(env_, "LD_LIBRARY_PATH"));
    append_all(folders, loader_.runpath);
    for (const auto& site : sites_) {
      folders.push_back(site + "/torch/lib");
      for (const auto& name : list_folder(site + "/nvidia")) folders.push_back(text_of("{}/nvidia/{}/lib", site, name));
      for (const auto& name : list_folder(site)) {
        if (name.starts_with("_rocm_sdk_")) folders.push_back(text_of("{}/{}/lib", site, name));
      }
    }
    append_all(folders, system_library_folders(env_));
    return folders;
  }

  std::optional<std::string> find_library(std::string_view file, const Strings& folders) {
    for (const auto& path : split(effective_value(env_, "LD_PRELOAD").value_or(""), ": ")) {
      if (base_name(path).starts_with(file) && is_regular_file(path)) return path;
    }
    const auto is_it = [&](const std::string& name) { return name.starts_with(file); };
    const auto needed = std::ranges::find_if(loader_.needed, is_it);
    for (const auto& folder : folders) {
      const auto [listing, is_new] = listings_.try_emplace(folder);
      if (is_new) listing->second = list_folder(folder);
      for (const auto& name : listing->second) {
        if ((needed != loader_.needed.end() ? name == *needed : is_it(name)) &&
            is_regular_file(path_join(folder, name)))
          return path_join(folder, name);
      }
    }
    return std::nullopt;
  }

  void add_library(const GpuLibrary& library, const Strings& folders) {
    const auto found = find_library(library.file, folders);
    if (!found) return;
    const auto path = real_path(*found);
    Component component{{}, build_id_of(path), path};
    for (const auto& site : sites_) {
      if (!component.version && path.starts_with(real_path(site) + "/") && !has_text(path, "/torch/lib/"))
        component.version = installed_version(site, library.wheel);
    }
    const auto suffix = path.rfind(".so.");
    if (!component.version && suffix != std::string::npos) component.version = path.substr(suffix + 4);
    stack_.push_back({library.name, std::move(component)});
  }

  const Variables& env_;
  Strings sites_;
  ElfFacts loader_;  // of the file that brings the libraries in
  std::map<std::string, Strings> listings_;
  SoftwareStack stack_;
};

}  // namespace

SoftwareStack StackFinder::stack_of(const Cell& cell) {
  if (cell.command.empty()) return {};
  const auto path = search_path(cell.env);
  const auto program = find_program(in_folder(cell.folder, cell.gpu_command().front()), path).value_or("");
  auto python = python_of_command(cell.gpu_command(), path);
  const bool is_script =
      contains(std::array{"sh", "bash", "zsh"}, base_name(program)) || try_read_file(program, 2) == "#!";
  if (!python && is_script) python = find_program("python3", path);

  Strings key{program, python.value_or("")};
  for (const char* name :
       {"PYTHONPATH", "PYTHONNOUSERSITE", "HOME", "LD_LIBRARY_PATH", "LD_PRELOAD", "ROCM_PATH", "CUDA_HOME"})
    key.push_back(effective_value(cell.env, name).value_or(""));
  // A setup may install anything.
  if (!cell.setup.empty()) known_.clear();
  const auto [known, is_new] = known_.try_emplace(key);
  if (is_new)
    known->second = StackSearch(cell.env, python ? package_folders(*python, cell.env) : Strings()).find(program);
  return known->second;
}

}  // namespace aorta
