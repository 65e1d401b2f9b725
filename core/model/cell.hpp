#pragma once

#include "support/variables.hpp"

namespace aorta {

class Fields;

// One setting of the sweep. Parameters are already substituted into its commands and variables.
struct Cell {
  std::string name;
  Strings mitigations;
  Variables env;
  Variables params;
  Strings command;
  Strings setup;
  Strings prepare;
  Strings launcher;  // starts the command once per rank
  // Its value on each axis. That is no part of what it runs, and so not of its fields.
  NamedList<std::string> settings;

  // The launcher, if there is one, and then the command.
  Strings whole_command() const;
  void fields(Fields& field);
};

}  // namespace aorta
