#include "plugins/collectors/nsys/database.hpp"

#include <map>
#include <set>
#include <unordered_map>

#include "plugins/shared/database.hpp"
#include "support/error.hpp"
#include "support/input_file.hpp"

namespace aorta::nsys {
namespace {

// By CUpti_ActivityMemcpyKind; the unified-memory kinds follow those.
const char* direction_of(std::int64_t kind) {
  if (kind == 1 || kind == 3 || kind == 11) return "host to device";
  if (kind == 2 || kind == 4 || kind == 12) return "device to host";
  if (kind == 9 || kind == 10) return kind == 9 ? "host to host" : "peer to peer";
  return kind == 0 ? "unknown direction" : "device to device";
}

// "cudaLaunchKernel_v7000" is what programs call as cudaLaunchKernel.
std::string without_version(const std::string& name) {
  const auto version = name.rfind("_v");
  return version != std::string::npos && parse_integer(name.substr(version + 2)) ? name.substr(0, version) : name;
}

class ExportReader {
 public:
  ExportReader(const std::string& path, sdk::Sink sink) : database_(Database::open_read_only(path)), sink_(sink) {
    for (Statement row(database_, "SELECT name FROM sqlite_master"); row.next_row();) tables_.insert(row.text(0));
    each("TARGET_INFO_SESSION_START_TIME", "utcEpochNs",
         [&](const Statement& row) { origin_ns_ = std::clamp<std::int64_t>(row.integer(0), 0, INT64_MAX / 2); });
    each("TARGET_INFO_SYSTEM_ENV", "name, value", [&](const Statement& row) {
      if (row.text(0) == "Hostname") host_ = row.text(1);
    });
  }

  KernelSum read(const std::string& label, const sdk::Call& call) {
    const bool knows_cards = describe_cards();
    read_kernels();
    read_copies();
    read_ranges();
    if (sink_.wants_links()) read_waits();
    // Older exports do not say which card each process saw under which number, and the oldest list no numbers.
    if (!knows_cards && !processes_.empty() && has_column("TARGET_INFO_GPU", "cuDevice")) {
      each("TARGET_INFO_GPU", "coalesce(cuDevice, -1), name", [&](const Statement& row) {
        if (row.integer(0) >= 0)
          processes_.begin()->second.device(static_cast<std::int32_t>(row.integer(0)), row.text(1), {});
      });
    }
    report(label, call);
    return sum_;
  }

 private:
  // A table with no rows is usually absent.
  template <typename Take>
  void each(const std::string& table, const std::string& columns, const Take& take) {
    if (!tables_.contains(table)) return;
    for (Statement row(database_, text_of("SELECT {} FROM {}", columns, table)); row.next_row();) take(row);
  }

  bool has_column(const std::string& table, const std::string& column) {
    return Statement(database_, "SELECT 1 FROM pragma_table_info(?) WHERE name = ?", {table, column}).next_row();
  }

  const sdk::Process& process(std::uint64_t pid) {
    return processes_.try_emplace(pid, sink_, sdk::ProcessInfo{host_, "nsys sqlite", pid}).first->second;
  }

  sdk::Stream& stream(std::int64_t global_id) {
    const auto pid = (static_cast<std::uint64_t>(global_id) >> 24U) & 0xFFFFFFU;
    if (const auto known = streams_.find(pid); known != streams_.end()) return known->second;
    return streams_.try_emplace(pid, process(pid)).first->second;
  }

  // Records have the process's own number for a device, which behind CUDA_VISIBLE_DEVICES is 0 for every card. The
  // widest views go first, so that cards keep the numbers that they have there.
  bool describe_cards() {
    if (!has_column("TARGET_INFO_CUDA_DEVICE", "pid") || !tables_.contains("TARGET_INFO_GPU")) return false;
    const auto column = [&](const std::string& name) {
      return has_column("TARGET_INFO_GPU", name) ? "G." + name : "''";
    };
    Statement row(database_, text_of(R"(SELECT D.pid, cudaId, G.name, coalesce(nullif({0}, ''), nullif({1}, ''), G.id)
        FROM TARGET_INFO_CUDA_DEVICE D JOIN TARGET_INFO_GPU G ON G.id = gpuId
        ORDER BY (SELECT count(*) FROM TARGET_INFO_CUDA_DEVICE WHERE pid = D.pid) DESC, cudaId, {1}, G.id)",
                                     column("uuid"), column("busLocation")));
    while (row.next_row())
      process(id(row, 0)).device(static_cast<std::int32_t>(row.integer(1)), row.text(2), {"card", row.text(3)});
    return !processes_.empty();
  }

  aorta_name name(std::int64_t id, std::uint32_t kind) {
    auto& known = names_.at(kind)[id];
    if (known != 0) return known;
    Statement row(database_, "SELECT value FROM StringIds WHERE id = ?", {id});
    const auto text = row.next_row() ? row.text(0) : "unnamed";
    return known = sink_.intern(kind == AORTA_KIND_API_CALL ? without_version(text) : text, kind);
  }

  aorta_name name(const std::string& text) {
    auto& known = texts_[text];
    return known != 0 ? known : known = sink_.intern(text, AORTA_KIND_OTHER);
  }

  std::int64_t time(const Statement& row, int column) const {
    return origin_ns_ + std::clamp(row.integer(column), -INT64_MAX / 2, INT64_MAX / 2);
  }
  static std::uint64_t id(const Statement& row, int column) { return static_cast<std::uint64_t>(row.integer(column)); }

  // SQLite reads a stretch of zeros in a file as rows with no values.
  bool is_blank(const Statement& row) {
    const bool blank = row.integer(0) == 0 && row.integer(1) == 0;
    blank_rows_ += blank ? 1 : 0;
    return blank;
  }

  void read_kernels() {
    const auto* columns =
        "start, end, globalPid, deviceId, streamId, correlationId, demangledName, gridX, gridY, gridZ, blockX, blockY, "
        "blockZ";
    const auto* table = "CUPTI_ACTIVITY_KIND_KERNEL";
    const bool with_shape = sink_.wants_detail() && has_column(table, "blockZ");
    each(table, with_shape ? columns : std::string(columns, std::string_view(columns).find(", gridX")),
         [&](const Statement& row) {
           if (is_blank(row)) return;
           aorta_dispatch kernel{.name = name(row.integer(6), AORTA_KIND_KERNEL),
                                 .device = static_cast<std::int32_t>(row.integer(3)),
                                 .start_ns = time(row, 0),
                                 .end_ns = time(row, 1),
                                 .correlation_id = id(row, 5),
                                 .stream_id = id(row, 4),
                                 .flags = AORTA_DISPATCH_HAS_STREAM};
           for (int axis = 0; with_shape && axis < 3; ++axis) {
             kernel.grid[axis] = static_cast<std::uint32_t>(row.integer(7 + axis));
             kernel.block[axis] = static_cast<std::uint32_t>(row.integer(10 + axis));
           }
           stream(row.integer(2)).push(kernel);
           ++sum_.first;
           __builtin_add_overflow(sum_.second, kernel.end_ns - kernel.start_ns, &sum_.second);
         });
  }

  void read_copies() {
    const std::string columns = "start, end, globalPid, deviceId, streamId, correlationId, bytes";
    const auto push = [&](const Statement& row, const char* direction, std::uint32_t memory) {
      if (is_blank(row)) return;
      stream(row.integer(2))
          .push(aorta_copy{name(direction), static_cast<std::int32_t>(row.integer(3)), time(row, 0), time(row, 1),
                           id(row, 5), id(row, 4), id(row, 6), memory});
    };
    const auto* table = "CUPTI_ACTIVITY_KIND_MEMCPY";
    // ENUM_CUDA_MEM_KIND has 0 for pageable memory, and 1 for pinned.
    const auto* kinds =
        has_column(table, "srcKind") ? ", copyKind, min(coalesce(srcKind, 2), coalesce(dstKind, 2))" : ", copyKind, 2";
    each(table, columns + kinds, [&](const Statement& row) {
      push(row, direction_of(row.integer(7)),
           row.integer(8) == 0 ? AORTA_MEMORY_PAGEABLE
                               : (row.integer(8) == 1 ? AORTA_MEMORY_PINNED : AORTA_MEMORY_UNKNOWN));
    });
    each("CUPTI_ACTIVITY_KIND_MEMSET", columns, [&](const Statement& row) { push(row, "fill", AORTA_MEMORY_UNKNOWN); });
  }

  void read_ranges() {
    const auto push = [&](const Statement& row, aorta_name text, std::uint32_t kind, std::uint64_t correlation) {
      stream(row.integer(2))
          .push(aorta_range{text, kind, time(row, 0), time(row, 1), correlation, id(row, 2) & 0xFFFFFFU});
    };
    each("CUPTI_ACTIVITY_KIND_RUNTIME", "start, end, globalTid, nameId, correlationId", [&](const Statement& row) {
      push(row, name(row.integer(3), AORTA_KIND_API_CALL), AORTA_KIND_API_CALL, id(row, 4));
    });
    // Its other rows name domains, categories and threads.
    each("NVTX_EVENTS", "start, coalesce(end, start), globalTid, text, textId, eventType IN (34, 59, 60)",
         [&](const Statement& row) {
           if (row.integer(5) == 0) return;
           auto text = row.text(3);
           // PyTorch numbers each call, which would make every name a new one.
           for (const char* suffix : {", seq = ", ", op_id = "}) text.resize(std::min(text.size(), text.find(suffix)));
           push(row, text.empty() ? name(row.integer(4), AORTA_KIND_MARKER) : name(text), AORTA_KIND_MARKER, 0);
         });
  }

  // Type 3 is a wait for a stream. Those for events would need a table that exports leave empty.
  void read_waits() {
    const auto* table = "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION";
    if (!has_column(table, "syncType")) return;
    each(table, "start, correlationId, globalPid, streamId, syncType", [&](const Statement& row) {
      if (row.integer(4) == 3)
        stream(row.integer(2)).push(aorta_wait{time(row, 0), id(row, 1), id(row, 3), 0, 0, 1, 0});
    });
  }

  // nsys doubts the events of every process that outlives the recording, as a server does. If the process then gave
  // its buffers up, their tally says whether any are missing.
  bool may_lack_events() {
    std::set<std::int64_t> doubted;
    std::set<std::int64_t> tallied;
    bool are_missing = false;
    each("DIAGNOSTIC_EVENT", "globalPid, text", [&](const Statement& row) {
      const auto text = row.text(1);
      if (has_text(text, "Not all CUDA events")) doubted.insert(row.integer(0));
      if (text.starts_with("Number of CUPTI events produced")) tallied.insert(row.integer(0));
      are_missing |= has_text(text, "Some CUPTI events might be missing") || has_text(text, "CUPTI events dropped");
    });
    return are_missing || !std::ranges::includes(tallied, doubted);
  }

  void report(const std::string& label, const sdk::Call& call) {
    if (blank_rows_ > 0)
      call.warn_of_loss(text_of("{} is damaged: the times of {} are missing", label, count_of(blank_rows_, "row")));
    std::size_t graphs = 0;
    each("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "count(*)", [&](const Statement& row) { graphs = id(row, 0); });
    if (graphs > 0) {
      call.warn_of_loss(
          text_of("{} has {} traced as a whole, whose kernels are missing and look like idle time. Record with "
                  "--cuda-graph-trace=node.",
                  label, count_of(graphs, "CUDA graph run")));
    }
    if (may_lack_events()) call.warn(label + ": nsys says that not all CUDA events might have been collected");
    if (sum_.first == 0 && graphs == 0)
      call.warn(label +
                " holds no GPU kernel: the program used no GPU, or it ended by a signal or _exit before nsys could "
                "save them, or --trace lacked cuda, or its workers were forked (set nsys.forks=true)");
  }

  Database database_;
  sdk::Sink sink_;
  std::set<std::string> tables_;
  std::int64_t origin_ns_ = 0;
  std::string host_;
  std::array<std::unordered_map<std::int64_t, aorta_name>, AORTA_KIND_COPY> names_;  // by kind
  std::unordered_map<std::string, aorta_name> texts_;
  std::map<std::uint64_t, sdk::Process> processes_;
  std::map<std::uint64_t, sdk::Stream> streams_;
  KernelSum sum_;
  std::size_t blank_rows_ = 0;
};

}  // namespace

bool is_export(const std::string& path) {
  try {
    InputFile file(path);
    if (file.read(15) != "SQLite format 3") return false;
    if (const auto head = file.read(4U << 20U);
        has_text(head, "TABLE StringIds") || has_text(head, "TABLE CUPTI_ACTIVITY_KIND_"))
      return true;
    const auto database = Database::open_read_only(path);
    return Statement(database, "SELECT 1 FROM sqlite_master WHERE name = 'StringIds'").next_row();
  } catch (const Error&) {
    return false;
  }
}

KernelSum read_export(const std::string& path, const std::string& label, const sdk::Call& call, const sdk::Sink& sink) {
  const PlainFile file(path);
  return ExportReader(file.path(), sink).read(label, call);
}

}  // namespace aorta::nsys
