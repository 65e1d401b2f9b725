#include "core/report/reporting.hpp"

#include "core/store/layout.hpp"
#include "support/console.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// A stored recording names its collector. Where that is installed now is for the catalog to say.
Value with_plugin_paths(Value source, Catalog& catalog) {
  Value::Array inputs = source["inputs"].items();
  for (auto& input : inputs) input.set("plugin", catalog.path_of(input["collector"].text()));
  source.set("inputs", std::move(inputs));
  return source;
}

std::uint64_t bytes_to_replay(const Run& run) {
  std::uint64_t bytes = 0;
  for (const auto& recording : run.recordings) {
    for (const auto& input : recording.source["inputs"].items()) {
      for (const auto& file :
           input["files"].is_array() ? input["files"].texts() : list_artifacts(input["folder"].text()))
        bytes += file_size(file);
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

WrittenReports write_reports(const Run& run, const Value& results, const std::vector<ChosenPlugin>& reporters,
                             const std::string& folder, Catalog& catalog, Worker& worker) {
  WrittenReports written;
  if (reporters.empty()) return written;
  const auto document = to_json(results);
  Value::Array recordings;
  for (const auto& recording : run.recordings) recordings.push_back(with_plugin_paths(recording.source, catalog));
  const auto replay_bytes = bytes_to_replay(run);

  for (const auto& reporter : reporters) {
    auto request = reporter.request("report");
    request.merge(
        {{"folder", absolute_path(folder)}, {"reserved", Strings{manifest_name, snapshot_name, resolved_recipe_name}}});
    request.set("recordings", recordings);
    const auto there_before = list_folder(folder);
    const auto reply = worker.call(request, replay_bytes, document);
    if (reply.is_fault()) remove_partial_files(folder, there_before);
    for (const auto& warning : reply.warnings) show_warning(text_of("reporter '{}': {}", reporter.info.name, warning));
    for (const auto& name : reply.body.texts()) written.files.push_back(path_join(folder, name));
    if (reply.ok()) continue;
    show_warning(text_of("reporter '{}'{} {}, so its report was not written", reporter.info.name,
                         reply.is_fault() ? "" : ":", reply.message));
    written.write_failed |= reply.message.starts_with("cannot write");
  }
  return written;
}

}  // namespace aorta
