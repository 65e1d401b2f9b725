#include <fcntl.h>

#include "core/cli/command.hpp"
#include "core/cli/payload_build.hpp"
#include "core/recipe/document.hpp"
#include "core/recipe/node.hpp"
#include "core/trial/launcher/client.hpp"
#include "schemas/gpu/ceilings.hpp"
#include "support/display.hpp"
#include "support/files.hpp"
#include "support/install.hpp"
#include "support/interrupt.hpp"
#include "support/table.hpp"

namespace aorta {
namespace {

// Tries each build of the benchmarks until one has measured the GPU.
class CeilingMeasurement {
 public:
  explicit CeilingMeasurement(std::int64_t device) : device_(std::to_string(device)) {}

  // Returns the path of the rows.
  const std::string& run() {
    const auto prebuilt = installed_path("libexec/aorta/payloads");
    for (const auto& name : list_folder(prebuilt)) {
      if (name.starts_with("roofline") && measure_with(path_join(prebuilt, name))) return rows_;
    }
    const auto sources = installed_path("share/aorta/payloads/roofline");
    const auto plan = read_document(path_join(sources, "build.toml"));
    for (const auto& build : plan.require("builds").items()) {
      if (!path_exists(build.require("driver").as_text())) continue;
      show_message("Compiling the benchmarks for this GPU");
      const auto built = build_payload(build, path_join(sources, plan.require("source").as_text()), scratch_.path());
      if (built && built->succeeded && measure_with(built->program)) return rows_;
      if (built && !built->succeeded)
        failures_.push_back(text_of("{} failed: {}", built->compiler, abbreviate(built->log, 1000)));
      if (!built) failures_.push_back("put a compiler on PATH: " + join(build.require("compilers").as_texts(), " or "));
    }
    fail("no GPU could be measured; `aorta doctor` says what is usable here.{}{}", failures_.empty() ? "" : "\n  ",
         join(failures_, "\n  "));
  }

 private:
  bool measure_with(const std::string& program) {
    const auto log = path_join(scratch_.path(), "log");
    const auto in = open_file("/dev/null", O_RDONLY);
    const auto out = open_file(rows_, O_WRONLY | O_CREAT | O_TRUNC);
    const auto err = open_file(log, O_WRONLY | O_CREAT | O_TRUNC);
    const auto ending = launcher_.run({program, device_}, {}, {{in.get(), out.get(), err.get()}, 600, 5});
    const auto said = std::string(trim(read_file(log, 4000)));
    if (ending.is_clean() && !said.empty()) show_message(said);
    if (!ending.is_clean())
      failures_.push_back(printable(text_of("{} {}: {}", base_name(program), ending.describe(), said)));
    return ending.is_clean();
  }

  std::string device_;
  ScratchFolder scratch_;
  std::string rows_ = path_join(scratch_.path(), "roofline.csv");
  Launcher launcher_;
  Strings failures_;
};

int run_roofline_command(const Arguments& arguments) {
  const auto device = Node::from_value(arguments.value("device").value_or("0"), "--device").as_integer(0);
  const auto output = arguments.value("output").value_or("roofline.csv");
  if (path_exists(output)) fail("{} exists already. Remove it, or choose another --output.", output);
  AtomicFile file(output);
  catch_interrupts();
  CeilingMeasurement measurement(device);
  const auto& measured = measurement.run();
  const auto rows = read_ceilings(measured);
  file.write(read_file(measured));
  file.commit();
  Table table({"Ceiling", ">Rate", "Unit"});
  for (const auto& [name, rate] : rows.begin()->second)
    table.add(
        {name, significant(rate), name.ends_with("bw") ? "GB/s" : (name.ends_with("flops") ? "GFLOP/s" : "GOP/s")});
  print(table.to_text());
  show_message(text_of("Wrote {0}. Pass it to analyze, compare or sweep run as --ceilings {0}", output));
  return exit_ok;
}

}  // namespace

Command roofline_command() {
  return {
      "roofline",
      "",
      0,
      0,
      "Measure a GPU's bandwidths and arithmetic rates, the ceilings of its roofline",
      {{{"device", "N", "The GPU to measure; default 0"}, {"output", "FILE", "Where to write; default roofline.csv"}}},
      {"aorta roofline", "aorta roofline --device 1 --output mi300x.csv"},
      run_roofline_command};
}

}  // namespace aorta
