#include "core/cli/stored_input.hpp"

#include "core/store/layout.hpp"
#include "core/sweep/policies.hpp"
#include "support/files.hpp"

namespace aorta {

namespace {

class Rereader {
 public:
  Rereader(PluginContext& context, bool is_asked_for) : context_(context), is_asked_for_(is_asked_for) {}

  void reread(const Recording& source, Collection& collection, TrialResult& trial) {
    auto& stored = collection.summary;
    const bool is_wanted =
        is_asked_for_ ? stored.kernels_before_filter > 0 : !trial.sitting && !stored.kernels.empty() && trial.passed();
    if (!is_wanted) return;
    const auto* info = collector_named(collection.collector);
    auto fresh = info != nullptr ? read(source, *info) : std::nullopt;
    if (!fresh && is_asked_for_) {
      // Figures of another window or filter must not be mixed with the rest.
      ++lacking_;
      stored = {};
      std::erase_if(trial.metrics.all, [](const Metric& each) { return follows_from_kernels(each.info); });
    }
    if (!fresh) return;
    ++read_;
    if (!is_asked_for_) return add_timeline(*fresh, stored);
    fresh->lost_records |= stored.lost_records;
    stored = std::move(*fresh);
    std::erase_if(trial.metrics.all, [&](const Metric& each) {
      return follows_from_kernels(each.info) &&
             (each.info.is_detail() || each.info.name.starts_with(info->metric_prefix + "_"));
    });
    Strings taken;
    if (!trial.lacks_ranks()) trial.metrics.add_summary(info->metric_prefix, stored, taken);
  }

  void report(const std::string& folder, Run& run) const {
    if (lacking_ == 0) return;
    if (read_ == 0) {
      throw UsageError(text_of(
          "window and filter flags need the profiler's raw files, and those of {} were not kept, or cannot be read. {}",
          folder, problem_));
    }
    run.add_caution(cautions::RawFilesMissing{lacking_, problem_});
  }

 private:
  const PluginInfo* collector_named(const std::string& name) {
    const auto all = context_.catalog.all();
    const auto entry = std::ranges::find(all, name, &Catalog::Entry::name);
    return entry != all.end() && (*entry)->info ? &*(*entry)->info : nullptr;
  }

  std::optional<Summary> read(Recording source, const PluginInfo& info) {
    std::uint64_t bytes = 0;
    for (auto& input : source.inputs) {
      input.plugin = info.path;
      input.files = is_real_folder(input.folder) ? list_files(input.folder) : Strings();
      if (input.files->empty()) return std::nullopt;
      for (const auto& file : *input.files) bytes += file_size(file);
    }
    source.reading.kernels_by_process = source.reading.timeline = true;
    auto reply = context_.worker.call(ReadRequest{std::move(source)}, bytes);
    if (!reply.ok()) problem_ = reply.message;
    if (!reply.ok() || reply.answer.summary.kernels_before_filter == 0) return std::nullopt;
    info.advise(reply.answer.summary);
    return std::move(reply.answer.summary);
  }

  // The stored totals stand, and the files must still be those that gave them.
  static void add_timeline(Summary& fresh, Summary& stored) {
    if (fresh.dispatch_count != stored.dispatch_count || fresh.kernels.size() != stored.kernels.size()) return;
    stored.timeline = std::move(fresh.timeline);
    stored.is_filtered = fresh.is_filtered;
    stored.lost_records |= fresh.lost_records;
    for (std::size_t at = 0; at < stored.kernels.size(); ++at) {
      stored.kernels[at].step_calls = fresh.kernels[at].step_calls;
      stored.kernels[at].step_ns = fresh.kernels[at].step_ns;
    }
  }

  PluginContext& context_;
  bool is_asked_for_;
  std::size_t read_ = 0;
  std::size_t lacking_ = 0;
  std::string problem_;
};

}  // namespace

Run open_run_with_flags(const std::string& folder, const Manifest& manifest, Node recipe, const Arguments& arguments,
                        PluginContext& context) {
  apply_filter_flags(recipe, arguments);
  Rereader rereader(context,
                    std::ranges::any_of(filter_flags(), [&](const auto& flag) { return arguments.has(flag.name); }));
  auto run =
      open_run(folder, manifest, recipe, [&](const Recording& source, Collection& collection, TrialResult& trial) {
        rereader.reread(source, collection, trial);
      });
  rereader.report(folder, run);
  return run;
}

}  // namespace aorta
