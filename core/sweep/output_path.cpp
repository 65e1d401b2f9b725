#include "core/sweep/output_path.hpp"

#include "core/recipe/cells.hpp"
#include "core/store/snapshot.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace aorta {
namespace {

std::string gpu_model(Strings& warnings) {
  const auto gpus = find_gpus();
  if (!gpus.empty()) return folder_name(gpus.front().name);
  warnings.emplace_back("this host has no GPU, so %gpumodel% in --output stands for no_gpu");
  return "no_gpu";
}

std::string expand_variables(std::string_view path, Strings& warnings) {
  constexpr std::string_view opening = "%env{";
  std::string expanded;
  for (;;) {
    const auto start = path.find(opening);
    const auto end = path.find("}%", start);
    if (end == std::string_view::npos) return expanded.append(path);
    const std::string name(path.substr(start + opening.size(), end - start - opening.size()));
    const auto value = environment_value(name.c_str());
    if (!value) append_unique(warnings, text_of("{0} is not set, so %env{{{0}}}% in --output is empty", name));
    expanded.append(path.substr(0, start)).append(value.value_or(""));
    path.remove_prefix(end + 2);
  }
}

}  // namespace

std::string expand_output_path(std::string path, const std::optional<Rank>& rank, Strings& warnings) {
  path = replace_all(path, "%hostname%", host_name());
  if (has_text(path, "%gpumodel%")) path = replace_all(path, "%gpumodel%", gpu_model(warnings));
  path = expand_variables(path, warnings);
  if (!has_text(path, "%rank%")) return rank && rank->size != 1 ? path_join(path, std::to_string(rank->number)) : path;
  if (rank) return replace_all(path, "%rank%", std::to_string(rank->number));
  warnings.emplace_back("no launcher has given aorta a rank, so %rank% is left out of --output");
  return replace_all(replace_all(path, "%rank%/", ""), "%rank%", "");
}

}  // namespace aorta
