#include <map>

#include "core/host/worker/host_call.hpp"
#include "core/host/worker/operations.hpp"
#include "core/store/layout.hpp"
#include "support/files.hpp"

namespace aorta {
namespace {

// Hands a recording's records to a reporter's visitor, one at a time.
class Timeline final : public RecordHandler {
 public:
  Timeline(Filter filter, aorta_visitor visitor, void* user_data)
      : filter_(std::move(filter)), visitor_(visitor), user_data_(user_data) {}

  bool wants_detail() const override { return true; }
  std::unique_ptr<ProcessHandler> open_process(const ProcessIdentity& identity) override {
    return std::make_unique<Track>(*this, identity);
  }

 private:
  class Track final : public ProcessHandler, public StreamHandler {
   public:
    Track(Timeline& timeline, ProcessIdentity identity) : timeline_(timeline), identity_(std::move(identity)) {}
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

    Timeline& timeline_;
    ProcessIdentity identity_;
    std::unordered_map<aorta_name, bool> kept_;
  };

  Filter filter_;
  aorta_visitor visitor_;
  void* user_data_;
  std::mutex mutex_;
};

class HostReport {
 public:
  explicit HostReport(const Value& request) : request_(request), call_(request) {}

  Reply run(const std::string& results) {
    aorta_report report{sizeof report, this, results.c_str(), nullptr, nullptr};
    report.write = [](const aorta_report* self, const char* name, const void* bytes, std::size_t size) {
      return attempt(self, [&](HostReport& host) {
        host.file(required_text(name, "file name")).write({static_cast<const char*>(bytes), size});
        return true;
      });
    };
    report.replay = [](const aorta_report* self, std::size_t recording, aorta_visitor visitor, void* user_data) {
      return attempt(self, [&](HostReport& host) { return host.replay(recording, visitor, user_data); });
    };
    auto reply =
        call_.run("report", [&](const aorta_call* raw) { return call_.library().reporter.report(raw, &report); });
    if (!reply.ok()) return reply;
    for (auto& [name, output] : files_) {
      output.commit();
      reply.body.push(name);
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
    const auto path = path_join(request_["folder"].text(), name);
    if (name.empty() || name.starts_with('.') || has_text(name, "/") || is_folder(path) ||
        contains(request_["reserved"].texts(), name)) {
      throw PluginFault(text_of("tried to write '{}'; a report needs a plain file name that aorta does not use", name));
    }
    return files_.try_emplace(name, path).first->second;
  }

  bool replay(std::size_t index, aorta_visitor visitor, void* user_data) {
    auto recording = request_["recordings"].at(index);
    if (visitor == nullptr || recording.is_null()) throw PluginFault("asked to replay a recording that does not exist");
    // A trial's files are listed only now, because most reporters never ask for them.
    auto inputs = recording["inputs"].items();
    for (auto& input : inputs) {
      if (!input["files"].is_null()) continue;
      input.set("files", list_artifacts(input["folder"].text()));
      if (input["files"].items().empty()) {
        call_.warn(
            "the profiler's files are gone for some trials, so these have no timeline; see the recipe's 'retain'");
        return false;
      }
    }
    recording.set("inputs", std::move(inputs));
    Timeline timeline(filter_of_recording(recording), visitor, user_data);
    const auto reply = read_recording(recording, timeline);
    if (!reply.ok()) call_.warn(reply.message);
    return reply.ok();
  }

  const Value& request_;
  HostCall call_;
  std::map<std::string, AtomicFile> files_;
};

}  // namespace

Reply write_report(const Value& request, const std::string& results) { return HostReport(request).run(results); }

}  // namespace aorta
