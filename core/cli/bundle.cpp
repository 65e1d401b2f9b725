#include "core/store/bundle/bundle.hpp"

#include <cstdio>

#include "core/cli/command.hpp"
#include "core/recipe/cells.hpp"
#include "core/recipe/document.hpp"
#include "core/store/run.hpp"
#include "support/files.hpp"

namespace aorta {
namespace {

Redaction chosen_redaction(const Arguments& arguments, const Manifest& manifest) {
  const auto other = arguments.value("redaction-from");
  auto redaction = read_recipe(other ? read_document(*other) : stored_recipe(manifest.recipe)).redaction;
  redaction.paths |= arguments.has("scrub-paths");
  redaction.ip_addresses |= arguments.has("scrub-ip-addresses");
  for (const auto& glob : arguments.values("scrub-env")) redaction.env_key_globs.push_back(glob);
  return redaction;
}

std::string archive_path(const Arguments& arguments) {
  const auto ticket = arguments.value("ticket").value_or(base_name(real_path(arguments.words.front())));
  const auto name = folder_name(ticket) + "-bundle.tar.gz";
  const auto output = arguments.value("output").value_or(name);
  if (output.empty()) throw UsageError("--output is empty. Is a shell variable unset?");
  return is_folder(output) || output.ends_with('/') ? path_join(output, name) : output;
}

void ask_for_approval(const BundleSummary& summary) {
  for (const auto& name : summary.packed) show_message("  packed    " + name);
  for (const auto& name : summary.left_out) show_message("  left out  " + name);
  show_message("Write the bundle? [y/N]");
  const int answer = std::getchar();
  if (answer != 'y' && answer != 'Y') fail("nothing was written");
}

int run_bundle_command(const Arguments& arguments) {
  const auto& folder = arguments.words.front();
  const auto manifest = read_manifest(folder);
  const auto redaction = chosen_redaction(arguments, manifest);
  const auto archive = archive_path(arguments);
  make_folders(parent_folder(archive));
  const auto summary = write_bundle(folder, redaction, archive, [&](const BundleSummary& contents) {
    if (arguments.has("review")) ask_for_approval(contents);
  });
  if (!summary.left_out.empty()) {
    show_warning(text_of("{} left out, because binary files can hold the whole environment and cannot be scrubbed: {}",
                         count_of(summary.left_out.size(), "file"), abbreviate(join(summary.left_out, ", "), 300)));
  }
  print_line(
      text_of("Wrote {} ({}). Look through it before you share it.", archive, count_of(summary.packed.size(), "file")));
  return exit_ok;
}

}  // namespace

Command bundle_command() {
  return {"bundle",
          "RUN_DIR",
          1,
          1,
          "Pack a run for a bug report, with the recipe's redaction applied to the copies",
          {{{"output", "PATH", "The archive, or a folder for it; default TICKET-bundle.tar.gz"},
            {"ticket", "NAME", "Names the archive; default the name of RUN_DIR"},
            {"review", nullptr, "List the files and ask before writing"},
            {"redaction-from", "FILE", "Take `redaction` from this recipe, not from the run's"},
            {"scrub-env", "GLOB", "Also drop variables with such names", true},
            {"scrub-paths", nullptr, "Also replace absolute paths"},
            {"scrub-ip-addresses", nullptr, "Also replace IP addresses"}}},
          {"aorta bundle probe_results/T-1 --scrub-paths"},
          run_bundle_command};
}

}  // namespace aorta
