#include "core/report/reporting.hpp"

#include "core/host/results_file.hpp"
#include "core/store/layout.hpp"
#include "support/console.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// A stored recording names its collector. Where that is installed now is for the catalog to say.
Recording with_plugin_paths(Recording source, Catalog& catalog) {
  for (auto& input : source.inputs) input.plugin = catalog.path_of(input.collector);
  return source;
}

std::uint64_t bytes_to_replay(const Run& run) {
  std::uint64_t bytes = 0;
  for (const auto& recording : run.recordings) {
    for (const auto& input : recording.source.inputs) {
      for (const auto& file : input.files ? *input.files : list_artifacts(input.folder)) bytes += file_size(file);
    }
  }
  return bytes;
}

// A reporter that takes the worker down leaves its unfinished files behind.
void remove_partial_files(const std::string& folder, const Strings& there_before) {
  for (const auto& name : list_folder(folder)) {
    if (name.ends_with(".partial") && !contains(there_before, name)) remove_tree(path_join(folder, name));
  }
}

}  // namespace

std::string WrittenReports::text(const std::string& folder) const {
  Strings names;
  for (const auto& file : files) names.push_back(base_name(file));
  std::ranges::stable_partition(names, [](const std::string& name) { return !name.ends_with(".csv"); });
  return names.empty() ? "" : text_of("Wrote {} in {}", list_words(names, 6), folder);
}

WrittenReports write_reports(const Run& run, const Results& results, const std::vector<ChosenPlugin>& reporters,
                             const std::string& folder, Catalog& catalog, Worker& worker) {
  WrittenReports written;
  if (reporters.empty()) return written;
  std::optional<ResultsFile> document;
  try {
    document.emplace(results, folder);
  } catch (const SystemError& error) {
    show_warning(text_of("{}, so no report was written", error.what()));
    return {.write_failed = true};
  }
  std::vector<Recording> recordings;
  for (const auto& recording : run.recordings) recordings.push_back(with_plugin_paths(recording.source, catalog));
  const auto replay_bytes = bytes_to_replay(run);

  for (const auto& reporter : reporters) {
    const auto there_before = list_folder(folder);
    const auto reply = worker.report({reporter.call(), absolute_path(folder), recordings}, *document, replay_bytes);
    if (reply.is_fault()) remove_partial_files(folder, there_before);
    for (const auto& warning : reply.warnings) show_warning(text_of("reporter '{}': {}", reporter.info.name, warning));
    for (const auto& name : reply.answer) written.files.push_back(path_join(folder, name));
    if (reply.ok()) continue;
    show_warning(text_of("reporter '{}'{} {}, so its report was not written", reporter.info.name,
                         reply.is_fault() ? "" : ":", reply.message));
    written.write_failed = true;
  }
  return written;
}

}  // namespace aorta
