#include "plugins/shared/database.hpp"

#include <atomic>
#include <unordered_map>

#include "plugins/collectors/rocprofv3/whole_files.hpp"
#include "plugins/shared/rocm/gpu.hpp"
#include "plugins/shared/rocm/samples.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/input_file.hpp"

namespace aorta::rocprofv3 {
namespace {

template <typename T>
using ById = std::unordered_map<std::int64_t, T>;

template <typename T>
T find_or(const ById<T>& table, std::int64_t id, T fallback) {
  const auto found = table.find(id);
  return found != table.end() ? found->second : fallback;
}

// Reads one share of the rows of a rocpd database. Small tables are looked up in memory, because SQLite's joins
// would cost more than all the rest. Ids are unique only within a guid.
class DatabaseReader {
 public:
  DatabaseReader(std::string path, const PlainFile& file, rocm::ProcessSink& sink, std::int64_t part,
                 std::int64_t parts)
      : path_(std::move(path)),
        database_(Database::open_read_only(file.path())),
        sink_(sink),
        part_(part),
        parts_(parts) {}

  std::size_t read() {
    Strings guids;
    for (Statement rows(database_, "SELECT DISTINCT guid FROM rocpd_info_process"); rows.next_row();)
      guids.push_back(rows.text(0));
    for (const auto& guid : guids) {
      guid_ = guid;
      load_tables();
      if (sink_.wants_kernels()) read_dispatches(guids.size() > 1);
      if (sink_.wants_kernels() && part_ == 0) read_counters();
      if (sink_.wants_kernels() && part_ == 0) read_samples();
      read_regions();
      read_copies();
      streams_.clear();
    }
    return skipped_;
  }

 private:
  Statement select(const std::string& sql) { return {database_, sql, {guid_}}; }

  bool has_column(const char* table, const char* column) const {
    return Statement(database_, "SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2", {table, column}).next_row();
  }

  void load_tables() {
    processes_.clear();
    devices_.clear();
    threads_.clear();
    names_.clear();
    for (auto rows = select("SELECT P.id, P.pid, N.hostname FROM rocpd_info_process P LEFT JOIN rocpd_info_node N "
                            "ON N.id = P.nid AND N.guid = P.guid WHERE P.guid = ?1");
         rows.next_row();) {
      processes_[rows.integer(0)] = &sink_.process(static_cast<std::uint64_t>(rows.integer(1)), rows.text(2));
    }
    for (auto rows = select("SELECT id, logical_index, name, product_name FROM rocpd_info_agent WHERE guid = ?1");
         rows.next_row();) {
      const auto device = devices_[rows.integer(0)] = static_cast<std::int32_t>(rows.integer(1));
      const auto property = [&](std::string_view key) {
        if (key == "name" || key == "product_name") return rows.text(key == "name" ? 2 : 3);
        if (!has_column("rocpd_info_agent", "extdata")) return std::string();
        Statement member(database_,
                         "SELECT CASE WHEN json_valid(extdata) THEN json_extract(extdata, '$.' || ?3) END "
                         "FROM rocpd_info_agent WHERE guid = ?1 AND id = ?2",
                         {guid_, rows.integer(0), key});
        return member.next_row() ? member.text(0) : "";
      };
      rocm::Gpu(device, property).describe(*processes_.begin()->second);
    }
    if (!sink_.wants_detail()) return;
    for (auto rows = select("SELECT id, tid FROM rocpd_info_thread WHERE guid = ?1"); rows.next_row();) {
      threads_[rows.integer(0)] = static_cast<std::uint64_t>(rows.integer(1));
    }
  }

  // The ids of this part, as a condition on table T.
  std::string share_of(const char* table) {
    Statement bounds(database_, text_of("SELECT (SELECT min(id) FROM {0}), (SELECT max(id) FROM {0})", table));
    bounds.next_row();
    const auto edge = [&](std::int64_t part) {
      return static_cast<std::int64_t>(bounds.number(0) + (bounds.number(1) - bounds.number(0)) *
                                                              static_cast<double>(part) / static_cast<double>(parts_));
    };
    return text_of("{} AND {}", part_ == 0 ? "1" : text_of("T.id >= {}", edge(part_)),
                   part_ + 1 == parts_ ? "1" : text_of("T.id < {}", edge(part_ + 1)));
  }

  const std::pair<aorta_name, std::string>& name_of(std::uint32_t kind, std::int64_t id) {
    const auto [entry, is_new] = names_[kind].try_emplace(id);
    if (is_new) {
      const auto* sql = kind == AORTA_KIND_KERNEL ? "SELECT coalesce(nullif(display_name, ''), kernel_name) FROM "
                                                    "rocpd_info_kernel_symbol WHERE guid = ?1 AND id = ?2"
                                                  : "SELECT string FROM rocpd_string WHERE guid = ?1 AND id = ?2";
      Statement rows(database_, sql, {guid_, id});
      auto text = rows.next_row() ? rows.text(0) : "";
      entry->second = {sink_.intern(text, kind), std::move(text)};
    }
    return entry->second;
  }

  template <typename Record>
  static bool is_usable(const Record& record) {
    return record.name < rocm::blank_name && record.start_ns > 0 && record.end_ns >= record.start_ns;
  }

  // Columns 0 to 2 of every query are the start, the end and the process.
  template <typename Record>
  void push(Record& record, const Statement& row) {
    record.start_ns = row.integer(0);
    record.end_ns = row.integer(1);
    if (!is_usable(record)) {
      ++skipped_;
      return;
    }
    stream_of(row.integer(2)).push(record);
  }

  sdk::Stream& stream_of(std::int64_t process) {
    return streams_.try_emplace(process, *find_or(processes_, process, processes_.begin()->second)).first->second;
  }

  void read_counters() {
    if (!has_column("rocpd_pmc_event", "value") || !select("SELECT 1 FROM rocpd_pmc_event WHERE guid = ?1").next_row())
      return;
    ById<aorta_name> names;
    for (auto rows = select("SELECT id, name FROM rocpd_info_pmc WHERE guid = ?1"); rows.next_row();)
      names[rows.integer(0)] = sink_.intern(rows.text(1), AORTA_KIND_OTHER);
    ById<rocm::Counters> by_event;
    for (auto rows = select("SELECT event_id, pmc_id, value FROM rocpd_pmc_event WHERE guid = ?1"); rows.next_row();)
      rocm::add_to_counter(by_event[rows.integer(0)], find_or(names, rows.integer(1), aorta_name{0}), rows.number(2));

    // From column 7 on, in the order of launch_figure_names.
    auto row = select(R"(SELECT T.start, T."end", T.pid, kernel_id, agent_id, dispatch_id, event_id,
        grid_size_x * grid_size_y * grid_size_z, workgroup_size_x * workgroup_size_y * workgroup_size_z,
        T.group_segment_size, T.private_segment_size, arch_vgpr_count, accum_vgpr_count, sgpr_count
        FROM rocpd_kernel_dispatch T JOIN rocpd_info_kernel_symbol S ON S.id = kernel_id AND S.guid = T.guid
        WHERE T.guid = ?1)");
    while (row.next_row()) {
      const auto counted = by_event.find(row.integer(6));
      aorta_dispatch dispatch{};
      dispatch.name = name_of(AORTA_KIND_KERNEL, row.integer(3)).first;
      dispatch.start_ns = row.integer(0);
      dispatch.end_ns = row.integer(1);
      if (counted == by_event.end() || !is_usable(dispatch)) continue;
      dispatch.device = find_or(devices_, row.integer(4), AORTA_NO_DEVICE);
      dispatch.dispatch_id = static_cast<std::uint64_t>(row.integer(5));
      rocm::set_launch_shape(dispatch, 0, row.integer(7), row.integer(8));
      for (const std::size_t axis : {1, 2}) rocm::set_launch_shape(dispatch, axis, 1, 1);
      for (int at = 0; const char* figure : rocm::launch_figure_names)
        counted->second.push_back({sink_.intern(figure, AORTA_KIND_OTHER), 0, row.number(7 + at++)});
      stream_of(row.integer(2)).push_counters(dispatch, counted->second);
      by_event.erase(counted);
    }
  }

  // The event of a sample has that of its dispatch as its parent. Instructions are there if the profiler decoded them.
  void read_samples() {
    if (!has_column("rocpd_gpu_pc_sample", "code_object_offset")) return;
    std::map<std::pair<std::int64_t, std::int64_t>, std::pair<aorta_name, aorta_name>> decoded;
    if (has_column("rocpd_disassembly_data", "comment")) {
      for (auto row = select("SELECT code_object_id, code_object_offset, instruction, comment "
                             "FROM rocpd_disassembly_data WHERE guid = ?1");
           row.next_row();)
        decoded[{row.integer(0), row.integer(1)}] = {sink_.intern(row.text(2), AORTA_KIND_OTHER),
                                                     sink_.intern(row.text(3), AORTA_KIND_OTHER)};
    }
    rocm::SampleTally tally;
    auto sample = select(R"(SELECT E.parent_id, code_object_id, code_object_offset FROM rocpd_gpu_pc_sample T
        LEFT JOIN rocpd_event E ON E.id = T.event_id AND E.guid = T.guid WHERE T.guid = ?1)");
    bool has_any = false;
    for (; sample.next_row(); has_any = true) {
      const auto& [instruction, source] =
          decoded.try_emplace({sample.integer(1), sample.integer(2)}, rocm::blank_name, rocm::blank_name).first->second;
      tally.add_sample(static_cast<std::uint64_t>(sample.integer(0)), instruction, source,
                       static_cast<std::uint64_t>(sample.integer(2)));
    }
    if (!has_any) return;
    for (auto row = select("SELECT event_id, kernel_id, agent_id FROM rocpd_kernel_dispatch WHERE guid = ?1");
         row.next_row();) {
      aorta_dispatch dispatch{};
      dispatch.dispatch_id = static_cast<std::uint64_t>(row.integer(0));
      dispatch.name = name_of(AORTA_KIND_KERNEL, row.integer(1)).first;
      dispatch.device = find_or(devices_, row.integer(2), AORTA_NO_DEVICE);
      if (dispatch.name < rocm::blank_name) tally.add_dispatch(dispatch);
    }
    tally.push(stream_of(processes_.begin()->first), sink_, path_);
  }

  void read_dispatches(bool among_other_guids) {
    const bool detailed = sink_.wants_detail();
    const auto* detail =
        ", tid, grid_size_x, grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y, "
        "workgroup_size_z, (SELECT stack_id FROM rocpd_event E WHERE E.id = T.event_id AND E.guid = T.guid)";
    auto row = select(text_of(
        R"(SELECT start, "end", pid, kernel_id, agent_id, dispatch_id, stream_id, queue_id{} FROM rocpd_kernel_dispatch T WHERE {}{})",
        detailed ? detail : "", share_of("rocpd_kernel_dispatch"), among_other_guids ? " AND guid = ?1" : ""));
    const auto id = [&](int column) { return static_cast<std::uint64_t>(row.integer(column)); };
    rocm::StreamOrder order;
    while (row.next_row()) {
      aorta_dispatch dispatch{};
      dispatch.name = name_of(AORTA_KIND_KERNEL, row.integer(3)).first;
      dispatch.device = find_or(devices_, row.integer(4), AORTA_NO_DEVICE);
      dispatch.dispatch_id = id(5);
      order.set_stream(dispatch, id(6), id(7));
      if (detailed) {
        dispatch.thread_id = find_or(threads_, row.integer(8), id(8));
        for (int axis = 0; axis < 3; ++axis)
          rocm::set_launch_shape(dispatch, static_cast<std::size_t>(axis), id(9 + axis), id(12 + axis));
        dispatch.correlation_id = id(15);
      }
      push(dispatch, row);
    }
  }

  void read_regions() {
    auto row = select(text_of(R"(SELECT T.start, T."end", T.pid, T.name_id, E.category_id, T.tid, E.stack_id,
        CASE WHEN length(E.extdata) > 2 AND json_valid(E.extdata) THEN json_extract(E.extdata, '$.message') END
        FROM rocpd_region T LEFT JOIN rocpd_event E ON E.id = T.event_id AND E.guid = T.guid WHERE T.guid = ?1 AND {})",
                              share_of("rocpd_region")));
    while (row.next_row()) {
      aorta_range range{};
      range.kind = rocm::kind_of_domain(name_of(AORTA_KIND_API_CALL, row.integer(4)).second);
      const auto message = range.kind == AORTA_KIND_MARKER ? row.text(7) : "";
      range.name =
          message.empty() ? name_of(AORTA_KIND_API_CALL, row.integer(3)).first : sink_.intern(message, range.kind);
      range.thread_id = find_or(threads_, row.integer(5), std::uint64_t{0});
      range.correlation_id = static_cast<std::uint64_t>(row.integer(6));
      push(range, row);
    }
  }

  void read_copies() {
    auto row = select(text_of(R"(SELECT start, "end", pid, name_id, src_agent_id, dst_agent_id, size, stream_id
        FROM rocpd_memory_copy T WHERE guid = ?1 AND {})",
                              share_of("rocpd_memory_copy")));
    while (row.next_row()) {
      aorta_copy copy{};
      const auto& [name, direction] = name_of(AORTA_KIND_COPY, row.integer(3));
      copy.name = name;
      copy.device = rocm::device_of_copy(direction, find_or(devices_, row.integer(4), AORTA_NO_DEVICE),
                                         find_or(devices_, row.integer(5), AORTA_NO_DEVICE));
      copy.bytes = static_cast<std::uint64_t>(row.integer(6));
      copy.stream_id = static_cast<std::uint64_t>(row.integer(7));
      push(copy, row);
    }
  }

  std::string path_;
  Database database_;
  rocm::ProcessSink& sink_;
  std::int64_t part_;
  std::int64_t parts_;
  std::string guid_;
  ById<const sdk::Process*> processes_;
  ById<std::int32_t> devices_;
  ById<std::uint64_t> threads_;
  std::map<std::uint32_t, ById<std::pair<aorta_name, std::string>>> names_;
  std::map<std::int64_t, sdk::Stream> streams_;
  std::size_t skipped_ = 0;
};

}  // namespace

std::vector<Task> database_tasks(const rocm::Recording& recording, const std::shared_ptr<rocm::ProcessSink>& sink) {
  const auto& path = recording.path;
  if (file_size(path + "-wal") > 0 || file_size(path + "-journal") > 0) {
    sink->call().warn_of_loss(
        text_of("{}: a journal lies beside it, so the profiler had not finished, and records may be missing", path));
  }
  struct Tally {
    std::atomic<std::size_t> skipped{0};
    std::atomic<std::int64_t> done{0};
  };
  const auto parts = static_cast<std::int64_t>(
      std::clamp<std::uint64_t>(file_size(path) >> 23U, 1, is_compressed_file(path) ? 1 : reader_thread_count()));
  const auto tally = std::make_shared<Tally>();
  std::vector<Task> tasks;
  for (std::int64_t part = 0; part < parts; ++part) {
    tasks.emplace_back([=] {
      try {
        const PlainFile file(path);
        tally->skipped += DatabaseReader(path, file, *sink, part, parts).read();
      } catch (const Error& error) {
        throw sdk::Invalid(text_of("{} is damaged, or is not a rocpd database of schema 3: {}", path, error.what()));
      }
      if (++tally->done == parts) sink->report_skipped(path, tally->skipped, "row");
    });
  }
  return tasks;
}

}  // namespace aorta::rocprofv3
