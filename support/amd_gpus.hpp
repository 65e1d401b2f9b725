#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace aorta {

struct AmdGpu {
  std::string architecture;   // such as gfx90a
  std::int64_t render_minor;  // the N of /dev/dri/renderDN
  std::int64_t dies = 0;      // 0 where the driver is too old to say

  bool operator==(const AmdGpu&) const = default;
};

// Those in the kernel driver's topology, which needs no ROCm. None without the driver.
std::vector<AmdGpu> list_amd_gpus(const std::string& nodes = "/sys/class/kfd/kfd/topology/nodes");

}  // namespace aorta
