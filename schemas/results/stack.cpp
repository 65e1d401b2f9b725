#include "schemas/results/stack.hpp"

#include "support/fields.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

std::string build_text(const Component* component) {
  if (component == nullptr) return "(not found)";
  const auto version = component->version.value_or("unknown version");
  return component->build_id ? text_of("{} (build {:.12})", version, *component->build_id) : version;
}

}  // namespace

void Component::fields(Fields& field) {
  field("version", version);
  field("build_id", build_id);
  field("path", path);
}

void EnvironmentDifference::fields(Fields& field) {
  field("name", name);
  field("baseline", baseline);
  field("candidate", candidate);
}

std::vector<EnvironmentDifference> stack_differences(const SoftwareStack& baseline, const SoftwareStack& candidate) {
  Strings names;
  for (const auto* stack : {&baseline, &candidate}) {
    for (const auto& component : *stack) append_unique(names, component.name);
  }
  std::vector<EnvironmentDifference> differences;
  for (const auto& name : names) {
    EnvironmentDifference both{name, build_text(find_named(baseline, name)), build_text(find_named(candidate, name))};
    if (both.baseline != both.candidate) differences.push_back(std::move(both));
  }
  return differences;
}

}  // namespace aorta
