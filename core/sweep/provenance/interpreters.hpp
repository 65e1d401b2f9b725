#pragma once

#include "core/model/cell.hpp"

namespace aorta {

// Where each Python that the cells may run is, which packages it has, and the variables that tell interpreters where
// to find code. Each name reads as the subject of a sentence.
NamedList<std::string> describe_interpreters(const std::vector<Cell>& cells);

// The interpreters that its setup and its command may run.
Strings pythons_of(const Cell& cell);

// The folders in which that interpreter finds packages, in its order.
Strings package_folders(const std::string& python, const Variables& env);

}  // namespace aorta
