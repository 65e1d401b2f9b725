#pragma once

#include "schemas/results/terms.hpp"

namespace aorta {

// A GPU library or framework, as a cell's command would find it.
struct Component {
  std::optional<std::string> version;
  std::optional<std::string> build_id;
  std::string path;

  void fields(Fields& field);
};
using SoftwareStack = NamedList<Component>;

struct EnvironmentDifference {
  std::string name;
  std::string baseline;
  std::string candidate;

  bool operator==(const EnvironmentDifference&) const = default;
  void fields(Fields& field);
};

// The same build in another folder is no difference.
std::vector<EnvironmentDifference> stack_differences(const SoftwareStack& baseline, const SoftwareStack& candidate);

}  // namespace aorta
