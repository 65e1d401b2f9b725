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
  Strings launcher;    // starts the command once per rank
  Strings service;     // a server that the command is a client of
  std::string folder;  // in which all of these run, if that is not the working directory
  // Its value on each axis. That is no part of what it runs, and so not of its fields.
  NamedList<std::string> settings;

  // The launcher, if there is one, and then the command.
  Strings whole_command() const;
  // The one that uses the GPU.
  const Strings& gpu_command() const { return service.empty() ? command : service; }
  // Equal for cells that can share a server, and empty without one.
  std::string server_key() const;
  void fields(Fields& field);
};

}  // namespace aorta
