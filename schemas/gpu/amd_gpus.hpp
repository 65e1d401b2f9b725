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

// A GPU, or one partition of it, with what ties it to the driver's other files.
struct AmdNode {
  AmdGpu gpu;
  std::int64_t id;  // the gpu_id by which a process's queues and memory name it
  std::uint64_t unique_id;
  std::uint32_t pci_domain;
  std::uint32_t pci_location;  // bus, device and function in 8, 5 and 3 bits
};

// Those in the kernel driver's topology, which needs no ROCm, in the order in which ROCm counts them. None without
// the driver.
std::vector<AmdNode> list_amd_nodes(const std::string& nodes);
std::vector<AmdGpu> list_amd_gpus(const std::string& nodes = "/sys/class/kfd/kfd/topology/nodes");

}  // namespace aorta
