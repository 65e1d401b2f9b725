#include "plugins/shared/rocm/recording.hpp"

#include <array>

#include "plugins/shared/chrome/outline.hpp"
#include "plugins/shared/csv/fields.hpp"
#include "plugins/shared/csv/late_header.hpp"
#include "support/error.hpp"
#include "support/input_file.hpp"

namespace aorta::rocm {
namespace {

struct TableWord {
  std::string_view word;
  std::string_view subject;  // if a table of totals has this name
};

// A word comes before any that is a part of it.
constexpr auto table_words = std::to_array<TableWord>({
    {"kernel_trace", ""},
    {"kernel_stats", "kernel"},
    {"counter_collection_trace", ""},
    {"counter_collection", ""},
    {"agent_info", ""},
    {"domain_stats", "-"},
    {"hip_api_trace", ""},
    {"hip_api_stats", "hip"},
    {"hip_stats", "hip"},
    {"hsa_api_trace", ""},
    {"hsa_api_stats", "hsa"},
    {"hsa_stats", "hsa"},
    {"rccl_api_trace", ""},
    {"rccl_api_stats", "rccl"},
    {"marker_api_trace", ""},
    {"marker_api_stats", "marker"},
    {"marker_stats", "marker"},
    {"roctx_trace", ""},
    {"roctx_stats", "marker"},
    {"memory_copy_trace", ""},
    {"memory_copy_stats", "copy"},
    {"async_copy_trace", ""},
    {"copy_stats", "copy"},
    {"hcc_ops_trace", ""},
    {"memory_allocation_stats", "-"},
    {"scratch_memory_stats", "-"},
    {"_api_stats", "-"},
    {"pc_sampling_host_trap", "-"},
    {"pc_sampling_stochastic", "-"},
    {"pc_sampling", "-"},
    {".stats", "kernel"},
    {"results", ""},
    {"output", ""},
    {"stats", ""},
    {"trace", ""},
});

std::string plain_file_name(const std::string& path) {
  auto name = without_compression_suffix(lower(base_name(path)));
  for (const std::string_view suffix : {".csv", ".tsv", ".txt", ".json", ".db"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return name;
}

const TableWord* table_word_in(std::string_view name) {
  const auto* const found =
      std::ranges::find_if(table_words, [&](const TableWord& entry) { return has_text(name, entry.word); });
  return found != table_words.end() ? found : nullptr;
}

// Sets the content, generation and name column that these columns stand for.
bool classify_columns(csv::Layout& layout, Recording& recording) {
  const auto is = [&](Content content, bool is_v3, std::string_view name_column, const char* subject) {
    recording.content = content;
    recording.generation = is_v3 ? Generation::v3 : Generation::v2;
    recording.subject = subject;
    layout.name_column = static_cast<std::size_t>(layout.find({name_column}));
    return true;
  };
  const bool has_span =
      layout.find({"starttimestamp", "beginns"}) >= 0 && layout.find({"endtimestamp", "stoptimestamp", "endns"}) >= 0;
  if (layout.has("guid")) layout.escapes_quotes = true;  // written by `rocpd convert`
  if (layout.has("kernelname") && layout.has("countername")) return is(Content::counters, true, "kernelname", "kernel");
  if (layout.has("domain") && layout.has("operation") && has_span) {
    return layout.has("kernelname") ? is(Content::operations, false, "kernelname", "operation")
                                    : is(Content::operations, false, "operation", "copy");
  }
  if (layout.has("kernelname") && (has_span || layout.find({"gpuid", "agentid"}) >= 0)) {
    return is(Content::dispatches, !layout.has("gpuid") && !layout.has("beginns"), "kernelname", "kernel");
  }
  if (layout.has("domain") && layout.has("function") && has_span)
    return is(Content::ranges, layout.has("processid"), "function", "");
  if (layout.has("roctxid") && layout.has("message") && layout.has("timestamp"))
    return is(Content::roctx_events, false, "message", "marker");
  if (layout.has("sampletimestamp") && layout.has("instruction") && layout.has("dispatchid"))
    return is(Content::samples, true, "instruction", "sample");
  if (layout.has("direction") && has_span) return is(Content::copies, true, "direction", "copy");
  if (layout.has("name") && layout.has("calls") && layout.has("totaldurationns")) {
    return is(Content::totals, layout.has("minns") || has_text(plain_file_name(recording.path), "kernel_stats"), "name",
              "");
  }
  return layout.has("agenttype") && layout.has("logicalnodeid") && layout.has("name") &&
         is(Content::agents, true, "name", "agent");
}

// All tables of totals have one header, so the file's name tells them apart, or failing that the first row.
void name_totals(Recording& recording, std::string_view first_name) {
  const auto* entry = table_word_in(plain_file_name(recording.path));
  if (entry != nullptr && !entry->subject.empty()) {
    recording.subject = entry->subject == "-" ? "" : entry->subject;
  } else if (first_name.starts_with("hip") || first_name.starts_with("__hip") || first_name.starts_with("hsa_")) {
    recording.subject = first_name.starts_with("hsa_") ? "hsa" : "hip";
  } else if (first_name.starts_with("MEMORY_COPY_") || first_name == "async-copy") {
    recording.subject = "copy";
  } else if (first_name != "KERNEL_DISPATCH" && first_name != "MEMORY_COPY" && !first_name.ends_with("_API")) {
    recording.subject = "kernel";
    recording.remark =
        "only its name can say what a table of totals lists; this one is taken for kernels. Name it "
        "*_kernel_stats.csv, or *_marker_api_stats.csv and so on, to be sure.";
  }
}

void inspect_first_row(Recording& recording, std::string_view rows) {
  const auto& layout = recording.layout;
  std::optional<Strings> row;
  for (int tried = 0; tried < 20 && !rows.empty() && (!row || (*row)[layout.name_column].empty()); ++tried) {
    const auto line = rows.substr(0, std::min(rows.find('\n'), rows.size() - 1) + 1);
    row = csv::split_record(line, layout);
    rows.remove_prefix(line.size());
  }
  const auto cell = [&](std::initializer_list<std::string_view> names) {
    const int column = layout.find(names);
    return row && column >= 0 ? (*row)[static_cast<std::size_t>(column)] : "";
  };
  recording.pid =
      static_cast<std::uint64_t>(csv::parse_loose_integer(cell({"processid", "pid"}), layout.delimiter).value);
  recording.has_times =
      csv::parse_loose_integer(cell({"endtimestamp", "stoptimestamp", "endns", "totaldurationns", "timestamp"}),
                               layout.delimiter)
          .is_exact();
  if (recording.content == Content::totals) name_totals(recording, cell({"name"}));
  if (recording.content != Content::ranges) return;
  const auto domain = lower(cell({"domain"}));
  recording.subject = domain.empty() ? "api" : domain.substr(0, domain.find('_'));
}

std::optional<Recording> identify_json(const std::string& path, std::string_view head) {
  if (has_text(head, "\"rocprofiler-sdk-tool\"")) return Recording{path, Generation::v3, Content::sdk_json};
  // Many tools write Chrome traces. rocprofv2's are told by their lanes and ids or, if nobody else's, by their name.
  const auto trace = chrome::outline_trace(path);
  const bool is_v2 =
      trace && (trace->writer == chrome::Writer::rocprofv2 ||
                (trace->writer == chrome::Writer::unknown && plain_file_name(path).ends_with("_output")));
  return is_v2 ? std::optional(Recording{path, Generation::v2, Content::chrome_json}) : std::nullopt;
}

// Other databases mention rocpd in their rows.
bool has_rocpd_schema(std::string_view head) {
  for (auto at = head.find("rocpd_"); at != std::string_view::npos; at = head.find("rocpd_", at + 1)) {
    const auto before = head.substr(at - std::min<std::size_t>(at, 40), std::min<std::size_t>(at, 40));
    const auto create = before.rfind("CREATE ");
    if (create != std::string_view::npos && !contains(before.substr(create), '(')) return true;
  }
  return false;
}

// A file with a profiler's name, or its columns, that cannot be read must be reported and not passed over.
std::optional<Recording> explain_unreadable(const std::string& path, std::string_view head) {
  const auto name = lower(base_name(path));
  const auto readable = lower(replace_all(head.substr(0, 2000), std::string_view("\0", 1), ""));
  const auto names_table = [&](const char* table) { return has_text(name, table); };
  const bool is_named =
      std::ranges::any_of(std::array{"kernel_trace.csv", "kernel_stats.csv", "counter_collection.csv", "api_trace.csv"},
                          names_table) ||
      (names_table("_results.") && head.empty());
  const bool is_utf16 = head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF") ||
                        (head.size() > 3 && head[1] == '\0' && head[3] == '\0' && head[2] != '\0');
  const bool has_bare_returns =
      !contains(head.substr(0, head.size() - 1), '\n') && contains(head.substr(0, head.size() - 1), '\r');
  const bool has_our_words = has_text(readable, "kernel_name") || has_text(readable, "kernelname") ||
                             has_text(readable, "totaldurationns") || has_text(readable, "rocprofiler-sdk-tool");
  if (!is_named && !(has_our_words && (is_utf16 || has_bare_returns))) return std::nullopt;
  const auto* cause =
      head.empty()                 ? "the file is empty, as when the profiler is killed"
      : is_utf16                   ? "it is saved as UTF-16; save it as UTF-8"
      : has_bare_returns           ? "its lines end in a bare carriage return; save it with LF or CRLF line ends"
      : head.starts_with("PK\x03") ? "it is a zip archive or a spreadsheet; save it as CSV"
      : names_table("stats.csv")
          ? "it has no header with the columns Name, Calls and TotalDurationNs"
          : "it has no header with the profiler's columns, such as Kernel_Name, Start_Timestamp and End_Timestamp";
  return Recording{.path = path, .remark = cause};
}

std::optional<Recording> identify_head(const std::string& path, InputFile& file) {
  constexpr std::size_t first_look = 16384;
  auto head = file.read(first_look);
  if (head.starts_with("SQLite format 3")) {
    head += file.read(1U << 18U);
    if (!has_rocpd_schema(head) && (!has_text(base_name(path), "_results.db") || has_text(head, "CREATE ")))
      return std::nullopt;
    return Recording{path, Generation::v3, Content::database};
  }
  if (trim(std::string_view(head).substr(head.starts_with("\xEF\xBB\xBF") ? 3 : 0)).starts_with('{'))
    return identify_json(path, head);
  if (contains(head.substr(0, 256), '\0')) return explain_unreadable(path, head);
  // A header can have thousands of columns.
  if (head.size() == first_look && count_lines(head) < 3) head += file.read(1U << 20U);
  if (contains(head, '\r') && count_lines(head) == 0) return explain_unreadable(path, head);

  Recording recording{path};
  const auto accept = [&](csv::Layout& candidate) { return classify_columns(candidate, recording); };
  auto layout = csv::find_header(head, accept);
  // A log that quotes one of these tables lies beside the table itself, so only a table's own file is searched.
  if (!layout && has_text(lower(base_name(path)), ".csv"))
    layout = csv::find_late_header(path, {"Kernel_Name", "KernelName", "TotalDurationNs", "Start_Timestamp"}, accept);
  if (!layout) return explain_unreadable(path, head);
  recording.layout = *layout;
  const bool is_in_head = layout->header_line <= csv::most_lines_above_header && layout->data_offset <= head.size();
  inspect_first_row(
      recording, is_in_head ? head.substr(layout->data_offset) : InputFile(path, layout->data_offset).read(first_look));
  return recording;
}

}  // namespace

bool Recording::only_lists_kernels() const {
  static const Strings names_and_ids{"", "index", "dispatchid", "kernelname", "kernelid", "gpuid", "node"};
  return content == Content::dispatches &&
         std::ranges::all_of(layout.columns, [](const std::string& column) { return contains(names_and_ids, column); });
}

std::optional<Recording> identify(const std::string& path) {
  try {
    InputFile file(path);
    return identify_head(path, file);
  } catch (const SystemError& error) {
    return table_word_in(plain_file_name(path)) != nullptr
               ? std::optional(Recording{.path = path, .remark = error.what()})
               : std::nullopt;
  }
}

std::string process_stem(const std::string& path) {
  auto name = plain_file_name(path);
  while (const auto* entry = table_word_in(name)) name.erase(name.rfind(entry->word), entry->word.size());
  return join(split(name, "_."), "_");
}

}  // namespace aorta::rocm
