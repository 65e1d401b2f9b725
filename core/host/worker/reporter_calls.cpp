#include <sys/mman.h>
#include <map>

#include "core/host/worker/host_call.hpp"
#include "core/host/worker/operations.hpp"
#include "core/store/layout.hpp"
#include "support/files.hpp"

namespace aorta {
namespace {

// Hands a recording's records to a reporter's visitor, one at a time.
class ReporterTimeline final : public RecordHandler {
 public:
  ReporterTimeline(Filter filter, aorta_visitor visitor, void* user_data)
      : filter_(std::move(filter)), visitor_(visitor), user_data_(user_data) {}

  bool wants_detail() const override { return true; }
  std::unique_ptr<ProcessHandler> open_process(const ProcessIdentity& identity) override {
    return std::make_unique<Track>(*this, identity);
  }

 private:
  class Track final : public ProcessHandler, public StreamHandler {
   public:
    Track(ReporterTimeline& timeline, ProcessIdentity identity) : timeline_(timeline), identity_(std::move(identity)) {}
    std::unique_ptr<StreamHandler> open_stream() override { return std::make_unique<Track>(timeline_, identity_); }

    void add(std::span<const aorta_dispatch> records) override {
      for (const auto& record : records) {
        if ((record.flags & AORTA_DISPATCH_UNTIMED) != 0 || !keeps_kernel(record.name)) continue;
        visit(record, AORTA_KIND_KERNEL, record.device, record.stream_id, &record);
      }
    }
    void add(std::span<const aorta_range> records) override {
      for (const auto& record : records) visit(record, record.kind, AORTA_NO_DEVICE, record.thread_id, nullptr);
    }
    void add(std::span<const aorta_copy> records) override {
      for (const auto& record : records) visit(record, AORTA_KIND_COPY, record.device, record.stream_id, nullptr);
    }
    using StreamHandler::add;

   private:
    bool keeps_kernel(aorta_name name) {
      const auto [entry, is_new] = kept_.try_emplace(name, false);
      if (is_new) entry->second = timeline_.filter_.keeps_name(timeline_.names().text(name));
      return entry->second;
    }

    template <typename Record>
    void visit(const Record& record, std::uint32_t kind, std::int32_t device, std::uint64_t lane,
               const aorta_dispatch* dispatch) {
      if (device != AORTA_NO_DEVICE && !timeline_.filter_.keeps_device(device)) return;
      const aorta_process_info process{sizeof process, identity_.host.c_str(), identity_.format.c_str(),
                                       identity_.pid,  identity_.rank,         0};
      const aorta_event event{sizeof event,
                              timeline_.names().text(record.name).c_str(),
                              &process,
                              dispatch,
                              record.start_ns,
                              record.end_ns,
                              lane,
                              kind,
                              device};
      const std::lock_guard lock(timeline_.mutex_);
      timeline_.visitor_(timeline_.user_data_, &event);
    }

    ReporterTimeline& timeline_;
    ProcessIdentity identity_;
    std::unordered_map<aorta_name, bool> kept_;
  };

  Filter filter_;
  aorta_visitor visitor_;
  void* user_data_;
  std::mutex mutex_;
};

// A file as memory. Only the pages that are touched are loaded.
class MappedFile {
 public:
  explicit MappedFile(int file)
      : size_(open_file_size(file)), bytes_(::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0)) {
    if (bytes_ == MAP_FAILED) fail_errno("map", "the results");
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() { ::munmap(bytes_, size_); }

  const char* text() const { return static_cast<const char*>(bytes_); }

 private:
  std::size_t size_;
  void* bytes_;
};

class HostReport {
 public:
  HostReport(const ReportRequest& request, int results_file)
      : request_(request), results_file_(results_file), call_(request) {}

  Reply<Strings> run() {
    const MappedFile results(results_file_);
    aorta_report report{.struct_size = sizeof report, .host_data = this, .results = results.text()};
    report.outline = results.text() + request_.outline_offset;
    report.read_results = [](const aorta_report* self, std::uint64_t offset, char* buffer, std::size_t size) {
      std::size_t count = 0;
      attempt(self, [&](HostReport& host) {
        const auto end = host.request_.outline_offset - 1;
        if (offset < end)
          count =
              read_at(host.results_file_, buffer, std::min<std::uint64_t>(size, end - offset), offset, "the results");
        return true;
      });
      return count;
    };
    report.write = [](const aorta_report* self, const char* name, const void* bytes, std::size_t size) {
      return attempt(self, [&](HostReport& host) {
        host.file(required_text(name, "file name")).write({static_cast<const char*>(bytes), size});
        return true;
      });
    };
    report.replay = [](const aorta_report* self, std::size_t recording, aorta_visitor visitor, void* user_data) {
      return attempt(self, [&](HostReport& host) { return host.replay(recording, visitor, user_data); });
    };
    Reply<Strings> reply{call_.run(
        Callback::report, [&](const aorta_call* raw) { return call_.library().reporter.report(raw, &report); })};
    if (!reply.ok()) return reply;
    for (auto& [name, output] : files_) {
      output.commit();
      reply.answer.push_back(name);
    }
    return reply;
  }

 private:
  template <typename Body>
  static aorta_status attempt(const aorta_report* report, const Body& body) {
    auto& host = *static_cast<HostReport*>(report->host_data);
    bool succeeded = false;
    host.call_.shielded([&] { succeeded = body(host); });
    return succeeded ? AORTA_OK : AORTA_FAILED;
  }

  AtomicFile& file(const std::string& name) {
    if (const auto open = files_.find(name); open != files_.end()) return open->second;
    const auto path = path_join(request_.folder, name);
    if (name.empty() || name.starts_with('.') || has_text(name, "/") || is_folder(path) || describes_the_run(name)) {
      throw PluginFault(text_of("tried to write '{}'; a report needs a plain file name that aorta does not use", name));
    }
    return files_.try_emplace(name, path).first->second;
  }

  bool replay(std::size_t index, aorta_visitor visitor, void* user_data) {
    if (visitor == nullptr || index >= request_.recordings.size())
      throw PluginFault("asked to replay a recording that does not exist");
    auto recording = request_.recordings[index];
    // A trial's files are listed only now, because most reporters never ask for them.
    for (auto& input : recording.inputs) {
      if (input.files) continue;
      input.files = list_artifacts(input.folder);
      if (input.files->empty()) {
        call_.warn(
            "the profiler's files are gone for some trials, so these have no timeline; see the recipe's 'retain'");
        return false;
      }
    }

    ReporterTimeline timeline(filter_of_recording(recording), visitor, user_data);
    const auto reply = read_recording(recording, timeline);
    if (!reply.ok()) call_.warn(reply.message);
    return reply.ok();
  }

  const ReportRequest& request_;
  int results_file_;
  HostCall call_;
  std::map<std::string, AtomicFile> files_;
};

}  // namespace

Reply<Strings> write_report(const ReportRequest& request, int results_file) {
  return HostReport(request, results_file).run();
}

}  // namespace aorta
