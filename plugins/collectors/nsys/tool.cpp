#include "plugins/collectors/nsys/tool.hpp"

#include "support/files.hpp"
#include "support/format.hpp"
#include "support/process.hpp"

namespace aorta::nsys {
namespace {

constexpr double longest_export_seconds = 3600;

std::string last_words(const std::optional<ToolOutput>& output) {
  const auto lines = output ? split(output->text, "\r\n") : Strings();
  return lines.empty() ? "it gave no reason" : abbreviate(lines.back(), 200);
}

}  // namespace

std::optional<std::string> find_nsys(const sdk::Call& call) {
  const auto search_path = call.variable("PATH").value_or("");
  if (const auto named = call.option("program")) return find_program(*named, search_path);
  if (auto found = find_program("nsys", search_path + ":/usr/local/cuda/bin")) return found;
  for (const char* product : {"nsight-systems", "nsight-systems-cli", "nsight-compute"}) {
    const auto folder = path_join("/opt/nvidia", product);
    auto versions = list_folder(folder);
    std::ranges::reverse(versions);
    for (const auto& version : versions) {
      if (auto found = find_program("nsys", text_of("{0}/{1}/bin:{0}/{1}/host/target-linux-x64", folder, version)))
        return found;
    }
  }
  return std::nullopt;
}

bool is_report(const std::string& path) {
  return try_read_file(path, 64).value_or("").starts_with("NVIDIA Tegra Profiler Report");
}

void export_report(const sdk::Call& call, const std::string& report, const std::string& database) {
  const auto program = find_nsys(call);
  if (!program) {
    throw sdk::Invalid(
        text_of("only nsys can read {}, and it was not found here. Where it is installed, run this and analyze the "
                ".sqlite file: {}",
                report, shell_words({"nsys", "export", "--type", "sqlite", report})));
  }
  const auto output = run_tool({*program, "export", "--type", "sqlite", "--force-overwrite", "true", "--output",
                                database, absolute_path(report)},
                               longest_export_seconds);
  if (!output || output->exit_code != 0 || !is_regular_file(database))
    throw sdk::Invalid(text_of("nsys could not export {}: {}", report, last_words(output)));
}

std::string import_stream(const sdk::Call& call, const std::string& stream) {
  auto report = stream.substr(0, stream.rfind('.')) + ".nsys-rep";
  const auto tree = parent_folder(parent_folder(real_path(find_nsys(call).value_or("/"))));
  const auto importer =
      find_program("QdstrmImporter", text_of("{0}/host-linux-x64:{0}/linux-desktop-glibc_2_11_3-x64", tree));
  const auto output = importer ? run_tool({*importer, "-i", stream}, longest_export_seconds) : std::nullopt;
  if (is_regular_file(report)) return report;
  throw sdk::Invalid(
      text_of("nsys left only {}, because its QdstrmImporter {}. It needs libdw.so.1 and libelf.so.1 (Debian's "
              "libdw1), installed or on LD_LIBRARY_PATH.",
              base_name(stream), importer ? "failed: " + last_words(output) : "is missing"));
}

}  // namespace aorta::nsys
