#include "schemas/gpu/amd_gpus.hpp"

#include "support/files.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {

TEST_CASE("the driver's topology gives each GPU's architecture, and leaves out CPUs") {
  const ScratchFolder scratch;
  const auto add_node = [&](const char* name, const char* properties) {
    make_folders(path_join(scratch.path(), name));
    write_file(path_join(scratch.path(), name) + "/properties", properties);
  };
  CHECK(list_amd_gpus(scratch.path() + "/absent").empty());
  add_node("0", "cpu_cores_count 64\ngfx_target_version 0\ndrm_render_minor 0\n");
  add_node("1", "simd_count 416\ngfx_target_version 90010\ndrm_render_minor 128\n");
  add_node("2", "");  // a container is refused the GPUs that it was not given
  add_node("3", "gfx_target_version 110001\ndrm_render_minor 136\n");
  CHECK(list_amd_gpus(scratch.path()) == std::vector<AmdGpu>{{"gfx90a", 128}, {"gfx1101", 136}});
}

TEST_CASE("nodes come in the order of their numbers, with their ids and PCI addresses") {
  const ScratchFolder scratch;
  for (const std::string name : {"10", "9"}) {
    const auto node = path_join(scratch.path(), name);
    make_folders(node);
    write_file(node + "/gpu_id", "500" + name + "\n");
    write_file(node + "/properties",
               "gfx_target_version 90402\nlocation_id 49408\ndomain 2\nunique_id 18364758544493064720\n");
  }
  const auto nodes = list_amd_nodes(scratch.path());
  REQUIRE(nodes.size() == 2);
  CHECK(nodes[0].id == 5009);
  CHECK(nodes[1].id == 50010);
  CHECK(nodes[0].unique_id == 0xFEDCBA9876543210);
  CHECK(nodes[0].pci_domain == 2);
  CHECK(nodes[0].pci_location == 0xC100);
}

}  // namespace aorta
