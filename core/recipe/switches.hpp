#pragma once

#include "core/model/facts/findings.hpp"
#include "core/recipe/node.hpp"
#include "support/variables.hpp"

namespace aorta {

// The hook in core/trial/python carries out the switches whose variables start like this.
inline constexpr std::string_view hook_switch_prefix = "AORTA_SWITCH_";
// Starts the id of the warning that a trial gets for such a switch if it changed nothing. The switch's name follows.
inline constexpr std::string_view idle_switch_prefix = "switch:no_effect:";

// A way to make a program faster from outside. switches.toml explains the fields.
struct Switch {
  std::string name;
  std::string description{};
  Variables env{};
  Strings answers{};
  Strings helps{};
  std::string gpus{};
  bool changes_rounding = false;
  std::string edit{};
  bool has_run = true;

  bool answers_finding(const Finding& finding) const;
};

// From a mapping of names to entries.
std::vector<Switch> read_switches(const Node& entries);
const std::vector<Switch>& built_in_switches();
// Of the built-in ones that work on any GPU. Null if none answers it.
const Switch* first_switch_for(const Finding& finding);

}  // namespace aorta
