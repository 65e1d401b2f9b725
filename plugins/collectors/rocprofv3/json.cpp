#include <unordered_map>

#include "plugins/collectors/rocprofv3/whole_files.hpp"
#include "plugins/shared/json_stream.hpp"
#include "plugins/shared/rocm/gpu.hpp"
#include "plugins/shared/rocm/samples.hpp"
#include "support/format.hpp"

namespace aorta::rocprofv3 {
namespace {

// The tables that one process's records refer to.
struct JsonTables {
  struct Domain {
    std::string name;
    Strings operations;
    std::vector<aorta_name> interned;
  };

  std::uint64_t pid = 0;
  std::string host;
  std::unordered_map<std::uint64_t, rocm::Gpu> gpus;  // by handle
  std::unordered_map<std::uint64_t, aorta_name> kernels;
  std::unordered_map<std::uint64_t, aorta_name> marker_texts;  // by correlation id
  std::vector<Domain> domains;
  std::unordered_map<std::uint64_t, aorta_name> counters;  // by handle
  std::unordered_map<std::uint64_t, rocm::Counters> kernel_figures;
  rocm::StreamOrder stream_order;
  std::vector<aorta_name> instructions;
  std::vector<aorta_name> sources;  // of the instructions

  // The profiler writes its tables first, but a tool that sorts keys does not. Such records wait for a second pass.
  bool records_came_first = false;
  bool has_dispatch_list = false;
  // Counters and samples are read in the second pass too, when it is known what else the file holds.
  bool has_counter_list = false;
  bool has_samples = false;
};

class JsonReader {
 public:
  JsonReader(std::string path, rocm::ProcessSink& sink) : path_(std::move(path)), sink_(sink) {}

  void read() {
    auto routes = record_routes();
    add_table_routes(routes);
    const auto problem = run_pass(routes);
    const auto needs_second_pass = [](const JsonTables& each) {
      return each.records_came_first || each.has_counter_list || each.has_samples;
    };
    second_pass_ = std::ranges::any_of(processes_, needs_second_pass);
    if (second_pass_) run_pass(record_routes());
    if (problem && pushed_ == 0 && sink_.wants_kernels()) throw sdk::Invalid(*problem);
    if (problem) sink_.call().warn_of_loss(*problem);
    sink_.report_skipped(path_, skipped_, "record");
  }

 private:
  std::optional<std::string> run_pass(const std::vector<JsonRoute>& routes) {
    index_ = 0;
    auto problem = stream_json(path_, routes);
    stream_.reset();
    return problem;
  }

  JsonTables& tables() {
    if (processes_.size() <= index_) processes_.resize(index_ + 1);
    return processes_[index_];
  }

  static JsonRoute route(const char* path, std::function<void(const JsonRecord&)> handle) {
    return {text_of("rocprofiler-sdk-tool.{}", path), std::move(handle)};
  }

  void add_table_routes(std::vector<JsonRoute>& routes) {
    routes.push_back(route("metadata", [this](const JsonRecord& record) {
      tables().pid = record.number("pid").value_or(0);
      tables().host = record.text("node.hostname");
    }));
    routes.push_back(route("agents", [this](const JsonRecord& record) {
      const auto property = [&](const char* key) {
        const auto number = record.number(key);
        return number ? std::to_string(*number) : std::string(record.text(key));
      };
      tables().gpus.try_emplace(record.number("id.handle").value_or(0),
                                static_cast<std::int32_t>(record.number("logical_node_id").value_or(0)), property);
    }));
    routes.push_back(route("counters", [this](const JsonRecord& record) {
      tables().counters[record.number("id.handle").value_or(0)] = other_name(record.text("name"));
    }));
    routes.push_back(route("strings.pc_sample_instructions", [this](const JsonRecord& record) {
      tables().instructions.push_back(other_name(record.text("")));
    }));
    routes.push_back(route("strings.pc_sample_comments", [this](const JsonRecord& record) {
      tables().sources.push_back(other_name(record.text("")));
    }));
    routes.push_back(route("kernel_symbols", [this](const JsonRecord& record) {
      const auto formatted = record.text("formatted_kernel_name");
      const std::string name(formatted.empty() ? record.text("kernel_name") : formatted);
      tables().kernels[record.number("kernel_id").value_or(0)] = sink_.intern(name, AORTA_KIND_KERNEL);
      auto& figures = tables().kernel_figures[record.number("kernel_id").value_or(0)];
      add_figure(figures, "Arch_VGPR", record.number("arch_vgpr_count"));
      add_figure(figures, "Accum_VGPR", record.number("accum_vgpr_count"));
      add_figure(figures, "SGPR", record.number("sgpr_count"));
    }));
    routes.push_back(route("strings.buffer_records", [this](const JsonRecord& record) {
      auto operations = record.texts("operations");
      const auto count = operations.size();
      tables().domains.push_back(
          {std::string(record.text("kind")), std::move(operations), std::vector<aorta_name>(count)});
    }));
    routes.push_back(route("strings.marker_api", [this](const JsonRecord& record) {
      tables().marker_texts[record.number("key").value_or(0)] =
          sink_.intern(std::string(record.text("value")), AORTA_KIND_MARKER);
    }));
  }

  std::vector<JsonRoute> record_routes() {
    std::vector<JsonRoute> routes{route("buffer_records.kernel_dispatch", [this](const JsonRecord& record) {
      if (!sink_.wants_kernels()) return;
      tables().has_dispatch_list = true;
      const bool due = is_due();
      if (!due && !tables().has_samples) return;
      auto dispatch = dispatch_of(record, "", sink_.wants_detail());
      if (second_pass_ && tables().has_samples && is_named(dispatch)) samples_.add_dispatch(dispatch);
      if (due) push(dispatch, record);
    })};
    for (const char* list : {"buffer_records.pc_sample_host_trap", "buffer_records.pc_sample_stochastic"}) {
      routes.push_back(route(list, [this](const JsonRecord& record) {
        tables().has_samples = true;
        if (second_pass_) add_sample(record);
      }));
    }
    for (const char* list :
         {"buffer_records.hip_api", "buffer_records.hsa_api", "buffer_records.rccl_api", "buffer_records.marker_api"}) {
      routes.push_back(route(list, [this](const JsonRecord& record) {
        if (is_due()) add_range(record);
      }));
    }
    routes.push_back(route("buffer_records.memory_copy", [this](const JsonRecord& record) {
      if (is_due()) add_copy(record);
    }));
    routes.push_back(route("callback_records.counter_collection", [this](const JsonRecord& record) {
      tables().has_counter_list = sink_.wants_kernels();
      if (second_pass_ && sink_.wants_kernels()) add_counters(record);
    }));
    routes.push_back({"rocprofiler-sdk-tool",
                      [this](const JsonRecord&) {
                        if (second_pass_ && tables().has_samples && sink_.wants_kernels())
                          samples_.push(stream(), sink_, path_);
                        samples_ = {};
                        stream_.reset();
                        ++index_;
                      },
                      false});
    return routes;
  }

  bool is_due() {
    auto& current = tables();
    if (!second_pass_ && current.kernels.empty()) current.records_came_first = true;
    return current.records_came_first == second_pass_;
  }

  aorta_name other_name(std::string_view text) const { return sink_.intern(std::string(text), AORTA_KIND_OTHER); }

  void add_figure(rocm::Counters& figures, const char* name, std::optional<std::uint64_t> value) const {
    if (value) figures.push_back({other_name(name), 0, static_cast<double>(*value)});
  }

  template <typename Record>
  static bool is_named(const Record& record) {
    return record.name != 0 && record.name < rocm::blank_name;
  }

  template <typename Record>
  static bool set_times(Record& out, std::optional<std::uint64_t> start, std::optional<std::uint64_t> end) {
    if (!start || !end || *end < *start || *end > INT64_MAX || *end == 0) return false;
    out.start_ns = static_cast<std::int64_t>(*start);
    out.end_ns = static_cast<std::int64_t>(*end);
    return true;
  }

  sdk::Stream& stream() {
    if (stream_) return *stream_;
    const auto& process = sink_.process(tables().pid, tables().host);
    for (const auto& [handle, gpu] : tables().gpus) gpu.describe(process);
    return stream_.emplace(process);
  }

  template <typename Record>
  void push(Record& out, const JsonRecord& record) {
    if (!is_named(out) || !set_times(out, record.number("start_timestamp"), record.number("end_timestamp"))) {
      ++skipped_;
      return;
    }
    if (sink_.wants_detail()) out.correlation_id = record.number("correlation_id.internal").value_or(0);
    stream().push(out);
    ++pushed_;
  }

  std::int32_t device(const JsonRecord& record, std::string_view key) {
    const auto found = tables().gpus.find(record.number(key).value_or(0));
    return found != tables().gpus.end() ? found->second.id : AORTA_NO_DEVICE;
  }

  // `outer` is what comes before "dispatch_info" in the record's keys.
  aorta_dispatch dispatch_of(const JsonRecord& record, std::string_view outer, bool detailed) {
    const auto key = [&](std::string_view name) -> const std::string& {
      return key_.assign(outer).append("dispatch_info.").append(name);
    };
    aorta_dispatch dispatch{};
    const auto kernel = tables().kernels.find(record.number(key("kernel_id")).value_or(UINT64_MAX));
    dispatch.name = kernel != tables().kernels.end() ? kernel->second : 0;
    dispatch.device = device(record, key("agent_id.handle"));
    dispatch.dispatch_id = record.number(key("dispatch_id")).value_or(0);
    const auto queue = record.number(key("queue_id.handle")).value_or(0);
    tables().stream_order.set_stream(dispatch, record.number("stream_id.handle").value_or(queue), queue);
    if (!detailed) return dispatch;
    dispatch.thread_id = record.number("thread_id").value_or(0);

    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto size = [&](const char* name) {
        return record.number(key(text_of("{}.{}", name, "xyz"[axis]))).value_or(0);
      };
      rocm::set_launch_shape(dispatch, axis, size("grid_size"), size("workgroup_size"));
    }
    return dispatch;
  }

  void add_counters(const JsonRecord& record) {
    const auto number = [&](const char* key) { return record.number(text_of("dispatch_data.{}", key)); };
    auto dispatch = dispatch_of(record, "dispatch_data.", true);
    const auto handles = record.numbers("records.counter_id.handle");
    const auto values = record.reals("records.value");
    if (!is_named(dispatch) || handles.size() != values.size()) {
      ++skipped_;
      return;
    }
    if (!set_times(dispatch, number("start_timestamp"), number("end_timestamp")))
      dispatch.flags = AORTA_DISPATCH_UNTIMED;
    dispatch.correlation_id = number("correlation_id.internal").value_or(0);
    // A run that collected only counters lists its dispatches nowhere else.
    if (!tables().has_dispatch_list) stream().push(dispatch);
    ++pushed_;
    if (values.empty()) return;

    auto counters = tables().kernel_figures[number("dispatch_info.kernel_id").value_or(0)];
    const auto volume = [&](const char* name) {
      std::uint64_t product = 1;
      for (const char axis : {'x', 'y', 'z'})
        product *= number(text_of("dispatch_info.{}.{}", name, axis).c_str()).value_or(1);
      return product;
    };
    add_figure(counters, "Grid_Size", volume("grid_size"));
    add_figure(counters, "Workgroup_Size", volume("workgroup_size"));
    add_figure(counters, "LDS_Per_Workgroup", number("dispatch_info.group_segment_size"));
    add_figure(counters, "Scratch_Per_Workitem", number("dispatch_info.private_segment_size"));
    for (std::size_t at = 0; at < values.size(); ++at) {
      const auto name = tables().counters.find(handles[at]);
      if (name != tables().counters.end()) rocm::add_to_counter(counters, name->second, values[at]);
    }
    stream().push_counters(dispatch, counters);
  }

  void add_sample(const JsonRecord& record) {
    const auto index = record.number("inst_index").value_or(UINT64_MAX);
    const auto name_in = [&](const std::vector<aorta_name>& names) {
      return index < names.size() ? names[index] : rocm::blank_name;
    };
    samples_.add_sample(record.number("record.dispatch_id").value_or(0), name_in(tables().instructions),
                        name_in(tables().sources), record.number("record.pc.code_object_offset").value_or(0));
  }

  // The name of the record's operation, with its token; null if the tables lack it.
  const std::string* operation(const JsonRecord& record, std::uint32_t kind, aorta_name& name) {
    const auto domain = record.number("kind").value_or(UINT64_MAX);
    const auto index = record.number("operation").value_or(UINT64_MAX);
    if (domain >= tables().domains.size() || index >= tables().domains[domain].operations.size()) return nullptr;
    auto& entry = tables().domains[domain];
    if (entry.interned[index] == 0) entry.interned[index] = sink_.intern(entry.operations[index], kind);
    name = entry.interned[index];
    return &entry.operations[index];
  }

  void add_range(const JsonRecord& record) {
    aorta_range range{};
    if (operation(record, AORTA_KIND_API_CALL, range.name) != nullptr) {
      range.kind = rocm::kind_of_domain(tables().domains[record.number("kind").value_or(0)].name);
    }
    if (range.kind == AORTA_KIND_MARKER) {
      const auto text = tables().marker_texts.find(record.number("correlation_id.internal").value_or(0));
      if (text != tables().marker_texts.end()) range.name = text->second;
    }
    range.thread_id = record.number("thread_id").value_or(0);
    push(range, record);
  }

  void add_copy(const JsonRecord& record) {
    aorta_copy copy{};
    if (const auto* direction = operation(record, AORTA_KIND_COPY, copy.name)) {
      copy.device = rocm::device_of_copy(*direction, device(record, "src_agent_id.handle"),
                                         device(record, "dst_agent_id.handle"));
    }
    copy.bytes = record.number("bytes").value_or(0);
    copy.stream_id = record.number("stream_id.handle").value_or(0);
    push(copy, record);
  }

  std::string path_;
  rocm::ProcessSink& sink_;
  std::vector<JsonTables> processes_;
  std::size_t index_ = 0;
  bool second_pass_ = false;
  std::optional<sdk::Stream> stream_;
  rocm::SampleTally samples_;
  std::string key_;
  std::size_t pushed_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace

std::vector<Task> json_tasks(const rocm::Recording& recording, const std::shared_ptr<rocm::ProcessSink>& sink) {
  return {[path = recording.path, sink] { JsonReader(path, *sink).read(); }};
}

}  // namespace aorta::rocprofv3
