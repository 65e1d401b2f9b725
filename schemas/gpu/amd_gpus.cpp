#include "schemas/gpu/amd_gpus.hpp"

#include <cstdlib>

#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {

std::vector<AmdNode> list_amd_nodes(const std::string& nodes) {
  std::vector<AmdNode> found;
  auto names = list_folder(nodes);
  std::ranges::stable_sort(names, {}, [](const std::string& name) { return name.size(); });  // 10 follows 9
  for (const auto& node : names) {
    const auto file = [&](const char* name) {
      return try_read_file(text_of("{}/{}/{}", nodes, node, name)).value_or("");
    };
    const auto words = split(file("properties"), " \n");
    const auto property = [&](const char* name) {
      const auto key = std::ranges::find(words, name);
      return words.end() - key > 1 ? std::strtoull(key[1].c_str(), nullptr, 10) : 0;
    };
    const auto small = [&](const char* name) { return static_cast<std::uint32_t>(property(name)); };
    // 90010 is gfx90a; a CPU has 0.
    const auto version = property("gfx_target_version");
    if (version == 0) continue;
    found.push_back({.gpu = {text_of("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100),
                             small("drm_render_minor"), small("num_xcc")},
                     .id = parse_integer(trim(file("gpu_id"))).value_or(0),
                     .unique_id = property("unique_id"),
                     .pci_domain = small("domain"),
                     .pci_location = small("location_id")});
  }
  return found;
}

std::vector<AmdGpu> list_amd_gpus(const std::string& nodes) {
  std::vector<AmdGpu> gpus;
  for (auto& node : list_amd_nodes(nodes)) gpus.push_back(std::move(node.gpu));
  return gpus;
}

}  // namespace aorta
