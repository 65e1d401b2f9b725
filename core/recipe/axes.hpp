#pragma once

#include "core/model/cell.hpp"
#include "core/recipe/mitigations.hpp"

namespace aorta {

// One point on one axis.
struct Setting {
  std::string value;  // as reports show it
  std::string label;  // its part of a cell's name
  Cell adds{};
  NamedList<Strings> words{};  // of the parameters that stand for no argument, or several
  Node source{};
};

struct Axis {
  std::string name;
  std::vector<Setting> settings;
};

inline constexpr std::size_t most_values_on_an_axis = 100'000;

// The listed cells, the mitigations, the parameters, and the variables, in that order.
std::vector<Axis> read_axes(const Node& root);

// Throws if the cell has another value for one of the setting's variables.
void apply_setting(Cell& cell, const Setting& setting);

Strings read_argv(const Node* node);

}  // namespace aorta
