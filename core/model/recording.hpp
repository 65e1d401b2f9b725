#pragma once

#include <memory>

#include "core/model/ending.hpp"
#include "core/model/summary.hpp"
#include "support/files.hpp"
#include "support/value.hpp"
#include "support/variables.hpp"

namespace aorta {

// A profiler's files, and how to read them.

inline constexpr std::int64_t max_ranks = 1 << 20;

using PluginOptions = NamedList<std::string>;

// What every call into a plugin says.
struct PluginCall {
  std::string plugin;     // its file
  PluginOptions options;  // those that the user set
  Variables env;          // the cell's

  void fields(Fields& field);
};

struct CommandOutcome {
  Strings argv;
  Ending ending;
  std::string stderr_path{};

  void fields(Fields& field);
};

struct TimeSpan {
  static constexpr bool is_tuple = true;
  std::int64_t from_ns = 0;
  std::int64_t to_ns = 0;

  bool holds(std::int64_t ns) const { return ns >= from_ns && ns < to_ns; }
  void fields(Fields& field);
};

// What one collector is given to finish or to read.
struct CollectorInput : PluginCall {
  std::string collector;  // by name, where the file is yet to be found
  std::string folder;
  std::optional<Strings> files;  // none if the folder is yet to be listed
  std::optional<CommandOutcome> outcome;
  // If these are given, all the processes in the files get them.
  std::optional<std::int64_t> rank;
  std::optional<std::string> host;
  std::vector<TimeSpan> spans;  // if there are any, only records that start in one count

  void fields(Fields& field);
};

// How records are to be summed.
struct Reading {
  Value filter;  // as the recipe has these two
  Value counters;
  bool operators = false;
  bool recorded_operators = false;  // operators too, if the files mark them
  bool timeline = false;
  bool places = false;  // modules, sources and shapes
  bool diagnosis = false;
  bool critical_path = false;
  double bare_step_ns = 0;  // as timed without the profiler; 0 if it was not
  std::string window;       // as the recipe has it
  bool occupancy = false;
  bool kernels_by_process = false;
  bool list_dispatches = false;  // those that have counters

  void fields(Fields& field);
};

struct Recording {
  std::vector<CollectorInput> inputs;
  Reading reading;
  Strings kernel_patterns;  // a kernel must match all of them, as well as the filter
  // Holds the plain copies that some inputs name, for as long as they may be read. It is none of its fields.
  std::shared_ptr<const ScratchFolder> unpacked;

  void fields(Fields& field);
};

// Profiler output that already exists, read as a sweep's trial would be.
struct Analysis {
  Recording recording;
  std::string metric_prefix;
  Summary summary;
  Strings warnings;

  // As `aorta analyze --format json` prints it.
  void fields(Fields& field);
};

}  // namespace aorta
