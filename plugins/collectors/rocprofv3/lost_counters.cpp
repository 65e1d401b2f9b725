#include "plugins/collectors/rocprofv3/lost_counters.hpp"

#include <map>
#include <set>

#include "plugins/shared/csv/reader.hpp"
#include "plugins/shared/database.hpp"
#include "plugins/shared/rocm/passes.hpp"
#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/format.hpp"

namespace aorta::rocprofv3 {
namespace {

// What one pass was to count, and what its tables lack of that.
class CounterRequest {
 public:
  explicit CounterRequest(const std::string& path) {
    for (const auto& line : split(read_file(path), "\n")) {
      const auto& group = groups_.emplace_back(split(line, " "));
      unseen_.insert(group.begin(), group.end());
    }
  }

  // As a rule the first few rows settle it.
  void look_in_table(const std::string& path) {
    has_table_ = true;
    const auto table = unseen_.empty() ? std::nullopt : rocm::identify(path);
    if (!table || table->content != rocm::Content::counters) return;
    const int column = table->layout.find({"countername"});
    csv::Reader row(path, table->layout, table->layout.data_offset, UINT64_MAX, [&](const std::string& kernel) {
      kernels_.insert(short_kernel_name(kernel, 60));
      return 1U;
    });
    while (!unseen_.empty() && row.next()) unseen_.erase(std::string(csv::bare(row.field(column))));
  }

  void look_in_database(const std::string& path) {
    if (unseen_.empty()) return;
    try {
      const auto database = Database::open_read_only(path);
      Statement counter(database, "SELECT P.name FROM rocpd_pmc_event E JOIN rocpd_info_pmc P ON P.id = E.pmc_id");
      while (!unseen_.empty() && counter.next_row()) unseen_.erase(counter.text(0));
      Statement kernel(database,
                       "SELECT display_name FROM rocpd_info_kernel_symbol "
                       "WHERE id IN (SELECT kernel_id FROM rocpd_kernel_dispatch)");
      while (!unseen_.empty() && kernel.next_row()) kernels_.insert(short_kernel_name(kernel.text(0), 60));
      has_table_ = true;
    } catch (const Error&) {
      note_other_format();  // its reader says what is wrong with it
    }
  }

  void note_other_format() { has_other_format_ = true; }

  void report(const sdk::Call& call, Strings& lost) const {
    if (unseen_.empty() || (has_other_format_ && !has_table_)) return;
    const bool ran_out =
        groups_.size() > 1 && !kernels_.empty() &&
        std::ranges::all_of(groups_.back(), [&](const std::string& name) { return unseen_.contains(name); });
    if (!ran_out) {
      lost.insert(lost.end(), unseen_.begin(), unseen_.end());
      return;
    }
    call.warn(
        text_of("kernels were launched too few times to cover all {} multiplexed groups, which leaves {} "
                "uncounted; replay the passes instead: {}",
                groups_.size(), count_of(unseen_.size(), "counter"),
                abbreviate(join(Strings(kernels_.begin(), kernels_.end()), "; "), 1200)));
  }

 private:
  std::vector<Strings> groups_;
  std::set<std::string> unseen_;
  std::set<std::string> kernels_;
  bool has_table_ = false;
  bool has_other_format_ = false;
};

}  // namespace

void warn_of_lost_counters(const sdk::Call& call, const sdk::Input& input) {
  if (input.outcome() == nullptr || input.outcome()->exit_code != 0) return;
  const auto files = input.files();
  // Backwards, so that a later pass's folder comes before the first's, which holds it.
  std::map<std::string, CounterRequest, std::greater<>> requests;
  for (const auto& path : files) {
    if (base_name(path) == rocm::requested_counters_name) requests.try_emplace(parent_folder(path) + "/", path);
  }
  bool used_the_gpu = false;
  for (const auto& path : files) {
    const bool is_table = path.ends_with("_counter_collection.csv");
    const bool is_whole = path.ends_with("_results.json") || path.ends_with("_results.db");
    used_the_gpu |= is_table || is_whole || path.ends_with("_kernel_trace.csv");
    const auto request = std::ranges::find_if(requests, [&](const auto& each) { return path.starts_with(each.first); });
    if (request != requests.end() && is_table) request->second.look_in_table(path);
    if (request != requests.end() && path.ends_with("_results.db")) request->second.look_in_database(path);
    if (request != requests.end() && path.ends_with("_results.json")) request->second.note_other_format();
  }
  Strings lost;
  for (const auto& request : requests) request.second.report(call, lost);
  if (lost.empty() || !used_the_gpu) return;
  std::ranges::sort(lost);
  call.warn(
      text_of("the profiler did not record {}. Either this GPU has no such counter (`rocprofv3 -L` lists them), "
              "no kernel matched the filter, or the pass ended before it could write.",
              abbreviate(join(lost, ", "), 300)));
}

}  // namespace aorta::rocprofv3
