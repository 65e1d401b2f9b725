#include "core/cli/payload_build.hpp"

#include "core/trial/launcher/client.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace aorta {

std::optional<PayloadBuild> build_payload(const Node& build, const std::string& source, const std::string& folder) {
  for (const auto& name : build.require("compilers").as_texts()) {
    const auto compiler = find_program(name, environment_value("PATH").value_or(""));
    if (!compiler) continue;
    make_folders(folder);
    const auto program = absolute_path(path_join(folder, "payload-" + base_name(name)));
    auto argv = build.require("flags").as_texts();
    argv.insert(argv.begin(), *compiler);
    argv.insert(argv.end(), {source, "-o", program});
    const auto done = run_long_tool(argv, 600);
    return PayloadBuild{*compiler, program, done && done->exit_code == 0, done ? done->text : "it did not finish"};
  }
  return std::nullopt;
}

}  // namespace aorta
