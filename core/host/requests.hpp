#pragma once

#include "core/host/info.hpp"
#include "core/host/reply.hpp"
#include "schemas/results/cell.hpp"

namespace aorta {

// What aorta asks of the worker. Each request names its callback, and what comes back.

struct NoAnswer {
  void fields(Fields& /*field*/) {}
};

struct LoadRequest : PluginCall {
  static constexpr auto callback = Callback::load;
  using Answer = PluginInfo;
};

// Asks for an extension that does not exist.
struct ExtensionRequest : PluginCall {
  static constexpr auto callback = Callback::extension;
  using Answer = NoAnswer;
};

struct CollectorNeeds {
  Strings resources;
  std::uint32_t passes = 1;
  Strings kernel_patterns;

  void fields(Fields& field);
};

struct ConfigureRequest : PluginCall {
  static constexpr auto callback = Callback::configure;
  using Answer = CollectorNeeds;
};

struct ProbeRequest : PluginCall {
  static constexpr auto callback = Callback::probe;
  using Answer = std::optional<std::string>;  // what it found
  Strings argv;

  void fields(Fields& field);
};

struct AttachTarget {
  std::int64_t pid = 0;
  std::int64_t duration_ns = 0;

  void fields(Fields& field);
};

struct LaunchChanges {
  std::optional<Strings> argv;
  Variables env;

  void fields(Fields& field);
};

struct PrepareRequest : PluginCall {
  static constexpr auto callback = Callback::prepare;
  using Answer = LaunchChanges;
  Strings argv;
  std::string folder;
  bool dry_run = false;
  std::string kernel_pattern;
  std::uint32_t pass = 0;
  bool operators = false;
  std::optional<AttachTarget> attach;

  void fields(Fields& field);
};

struct FinishRequest : CollectorInput {
  static constexpr auto callback = Callback::finish;
  using Answer = NoAnswer;
};

struct RecogniseRequest : PluginCall {
  static constexpr auto callback = Callback::recognise;
  using Answer = Strings;  // those that it claims
  Strings paths;
  bool are_folders = false;

  void fields(Fields& field);
};

struct Readout {
  Summary summary;
  std::vector<std::int64_t> ranks_lacking_a_pass;

  void fields(Fields& field);
};

struct ReadRequest : Recording {
  static constexpr auto callback = Callback::read;
  using Answer = Readout;
};

struct Samplings {
  std::vector<Scalar> scalars;
  std::vector<TimeSeries> series;
  Strings remarks;

  void fields(Fields& field);
};

// It comes with a socket; see Sampling.
struct SampleRequest : PluginCall {
  static constexpr auto callback = Callback::sample;
  using Answer = Samplings;
  std::vector<std::uint64_t> roots;

  void fields(Fields& field);
};

// It comes with a ResultsFile.
struct ReportRequest : PluginCall {
  static constexpr auto callback = Callback::report;
  using Answer = Strings;  // the names of the files written
  std::string folder;
  std::vector<Recording> recordings;
  std::uint64_t outline_offset = 0;

  void fields(Fields& field);
};

}  // namespace aorta
