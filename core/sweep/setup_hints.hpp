#pragma once

#include <set>

#include "core/model/cell.hpp"

// What the words of a cell, and of the scripts that it names, suggest about the files that it builds and loads.
namespace aorta {

// Where its setup may write: the working directory, the folders that it names, and the packages of its Python.
std::set<std::string> folders_in_reach(const Cell& cell);

// What builds leave behind, and no command loads.
bool is_by_product(const std::string& path);
bool is_loaded_as_code(const std::string& path);
// A source or header, which only a compiler reads.
bool is_compiled(const std::string& path);

// Whether its command or scripts name the file, other than to redirect output to it.
bool seems_to_read(const Cell& cell, const std::string& path);

// Knows the files that belong to one of two cells by their names, as build-200/libk.so does to the cell with n = 200.
class OwnNames {
 public:
  OwnNames(const Cell& own, const Cell& other);
  bool include(const std::string& path) const;

 private:
  std::set<std::string> words_;
};

// Whether nothing but its setup can make one cell run differently from the other.
bool differ_only_in_setup(const Cell& one, const Cell& other);
// Whether its setup runs a tool such as make, which does nothing if it finds its files up to date.
bool runs_a_build_tool(const Cell& cell);
// Whether the two tell that tool different things, in its arguments or in variables that it reads.
bool build_differently(const Cell& one, const Cell& other);

}  // namespace aorta
