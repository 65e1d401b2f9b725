#pragma once

#include <string>
#include <vector>

#include "core/recipe/node.hpp"
#include "core/recipe/switches.hpp"
#include "support/variables.hpp"

namespace aorta {

// A named set of variables, for use on the mitigation or the diagnostic axis.
struct Mitigation {
  std::string name;
  std::string source;
  Variables env;
};

struct NamedEnvironment {
  std::string name;
  std::string source;
  std::string docker;
  std::string venv;
  Variables env{};
};

// The built-in names, and those that sidecar files and the recipe add. No name can be defined twice.
class Registry {
 public:
  Registry();

  // Returns the file's `mitigations` mapping, with the variables of its switches.
  Node add_sidecar(const std::string& path);
  void add_mitigations(const Node& definitions, const std::string& source);

  // Rejects an unknown name.
  const Mitigation& mitigation(const Node& name) const;
  const std::vector<Mitigation>& mitigations() const { return mitigations_; }
  const std::vector<Switch>& switches() const { return switches_; }
  const std::vector<NamedEnvironment>& environments() const { return environments_; }

 private:
  std::vector<Mitigation> mitigations_;
  std::vector<NamedEnvironment> environments_;
  std::vector<Switch> switches_ = built_in_switches();
  Strings sidecar_names_;
};

// A mapping of variable names to values, where null removes the variable.
Variables read_variables(const Node& mapping);
void check_variable_name(const Node& member);

}  // namespace aorta
