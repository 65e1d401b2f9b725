#pragma once

#include "core/model/cell.hpp"
#include "core/recipe/recipe.hpp"
#include "core/trial/launcher/client.hpp"
#include "support/files.hpp"

namespace aorta {

// How many of the cell's trials to start together, on all devices; 1 if they are to start normally.
std::size_t trials_to_start_ahead(const Recipe& recipe, const Cell& cell);

// A Python command that has been started early. It does its imports, and waits until it is let go.
// core/trial/python/aorta_hook/ahead.py is the other side.
class HeldStart {
 public:
  // Returns once the process waits. False if it did not come to that; it has then been ended.
  bool start(Launcher& launcher, const Strings& argv, Variables env, LaunchOptions options);
  void let_go();

 private:
  ScratchFolder folder_;
  UniqueFd gate_;
};

}  // namespace aorta
