#include "schemas/gpu/kernel_labels.hpp"

#include <set>

#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

Strings label_tags(const Strings& names) {
  const KernelLabels labels(names, 20);
  Strings tags;
  for (const auto& name : names) tags.push_back(labels.of(name).substr(labels.of(name).rfind('[')));
  return tags;
}

}  // namespace

TEST_CASE("Kernels that shorten alike are tagged with the part in which they differ") {
  const auto both = [](const std::string& before, const char* one, const char* other, const std::string& after) {
    return label_tags({before + one + after, before + other + after});
  };
  const std::string start = "kernel<Functor, Padding, ";
  CHECK(both(start, "{lambda()#4}::{lambda(long)", "{lambda()#7}::{lambda(float)", "#1}>") ==
        Strings{"[long]", "[float]"});
  CHECK(both(start, "{lambda()#4}", "{lambda()#7}", ">") == Strings{"[lambda 4]", "[lambda 7]"});
  CHECK(both(start, "128", "512", ">") == Strings{"[arg3=128]", "[arg3=512]"});
  CHECK(both(start, "Tile<2>", "Tile<4>", ">") == Strings{"[Tile<2>]", "[Tile<4>]"});
  CHECK(both(start, "v1", "v2", "::Op>") == Strings{"[..ing, v1::Op>]", "[..ing, v2::Op>]"});
  CHECK(both("triton_poi_fused_add_", "mul", "div", "_view_relu_0") == Strings{"[mul]", "[div]"});
}

TEST_CASE("No two kernels share a label") {
  Dice dice(3);
  for (int round = 0; round < 100; ++round) {
    std::set<std::string> names;
    while (names.size() < 50)
      names.insert(printable("kernel<Functor, Padding, " + dice.text("aaaa1<>():,#}* \xC3\xA9", 60)));
    const KernelLabels labels(Strings(names.begin(), names.end()), 20);
    std::set<std::string> distinct;
    for (const auto& name : names) {
      REQUIRE(printable(labels.of(name)) == labels.of(name));
      distinct.insert(labels.of(name));
    }
    REQUIRE(distinct.size() == names.size());
  }
}

}  // namespace aorta
