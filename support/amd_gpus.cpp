#include "support/amd_gpus.hpp"

#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {

std::vector<AmdGpu> list_amd_gpus(const std::string& nodes) {
  std::vector<AmdGpu> gpus;
  for (const auto& node : list_folder(nodes)) {
    const auto words = split(try_read_file(text_of("{}/{}/properties", nodes, node)).value_or(""), " \n");
    const auto property = [&](const char* name) {
      const auto key = std::ranges::find(words, name);
      return words.end() - key > 1 ? parse_integer(key[1]).value_or(0) : 0;
    };
    // 90010 is gfx90a; a CPU has 0.
    const auto version = property("gfx_target_version");
    if (version <= 0) continue;
    gpus.push_back({text_of("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100),
                    property("drm_render_minor"), property("num_xcc")});
  }
  return gpus;
}

}  // namespace aorta
