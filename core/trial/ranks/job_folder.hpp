#pragma once

#include "core/trial/collectors.hpp"
#include "core/trial/ranks/rank_variables.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta {

struct RankInstructions {
  LauncherKind launcher_kind = LauncherKind::other;
  Strings command;
  Variables env;
  std::string ranks;  // to profile, as a recipe names them
  std::string cell_folder;
  std::int64_t trial = 0;
  std::uint32_t pass = 0;
  CollectorSetup collectors;

  void fields(Fields& field) {
    field("launcher_kind", launcher_kind);
    field("command", command);
    field("env", env);
    field("ranks", ranks);
    field("cell_folder", cell_folder);
    field("trial", trial);
    field("pass", pass);
    field("collectors", collectors);
  }
};

// What a rank says before it becomes the command.
struct RankReport {
  std::optional<std::int64_t> size;
  std::string host;
  bool profiled = false;
  bool wrapped = false;
  Strings notes;

  void fields(Fields& field) {
    field("size", size);
    field("host", host);
    field("profiled", profiled);
    field("wrapped", wrapped);
    field("notes", notes);
  }
};

struct RankProblem {
  std::string message;
  bool ends_sweep = false;

  void fields(Fields& field) {
    field("message", message);
    field("ends_sweep", ends_sweep);
  }
};

// Where aorta and the ranks of one launch talk. Only files are sure to reach another host intact: launchers differ in
// which variables they forward, and some give meaning to arguments such as ':'.
struct JobFolder {
  std::string path;

  std::string instructions() const { return path + "/job.json"; }
  std::string reports() const { return path + "/ranks"; }
  std::string report(std::int64_t rank) const { return text_of("{}/{}", reports(), rank); }
  // Exists only once a rank has found that it cannot run its command.
  std::string problems() const { return path + "/problems"; }
};

}  // namespace aorta
