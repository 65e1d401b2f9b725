// RAII over aorta_sink: processes, and streams that batch their records.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "call.hpp"

namespace aorta::sdk {

// Usable from any thread until read returns.
class Sink {
 public:
  explicit Sink(const aorta_sink* sink) : sink_(sink) {}

  const aorta_sink* get() const { return sink_; }
  bool wants_detail() const { return (sink_->wants & AORTA_WANTS_DETAIL) != 0; }
  bool wants_shapes() const { return (sink_->wants & AORTA_WANTS_SHAPES) != 0; }
  bool wants_links() const { return (sink_->wants & AORTA_WANTS_LINKS) != 0; }
  aorta_name intern(const std::string& text, uint32_t kind) const { return sink_->intern(sink_, text.c_str(), kind); }

  void metric(const std::string& name, double value, const char* unit, uint32_t better) const {
    const aorta_metric metric{sizeof metric, name.c_str(), unit, value, better, 0};
    sink_->metric(sink_, &metric);
  }

 private:
  const aorta_sink* sink_;
};

struct ProcessInfo {
  std::string host{};
  std::string format{};
  uint64_t pid = 0;
  int32_t rank = AORTA_NO_RANK;
  uint32_t pass = 0;
  uint32_t flags = 0;
};

// Usable from any thread. It must outlive its streams.
class Process {
 public:
  Process(Sink sink, const ProcessInfo& info) : sink_(sink.get()) {
    const aorta_process_info raw{sizeof raw, info.host.c_str(), info.format.c_str(), info.pid,
                                 info.rank,  info.pass,         info.flags,          0};
    handle_ = sink_->open_process(sink_, &raw);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { sink_->close_process(handle_); }

  // `attributes` is key, value, key, value, ...
  void device(int32_t id, const std::string& name, const std::vector<std::string>& attributes) const {
    const auto pointers = detail::to_pointers(attributes);
    const aorta_device device{sizeof device, name.c_str(), pointers.data(), id, 0};
    sink_->device(handle_, &device);
  }

 private:
  friend class Stream;
  const aorta_sink* sink_;
  aorta_process* handle_ = nullptr;
};

// For one thread at a time.
class Stream {
 public:
  explicit Stream(const Process& process) : sink_(process.sink_), handle_(sink_->open_stream(process.handle_)) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    flush(dispatches_, sink_->dispatches);
    flush(ranges_, sink_->ranges);
    flush(copies_, sink_->copies);
    if (!frames_.empty()) flush(frames_, sink_->frames);
    sink_->close_stream(handle_);
  }

  void push(const aorta_dispatch& record) { add(dispatches_, record, sink_->dispatches); }
  void push(const aorta_range& record) { add(ranges_, record, sink_->ranges); }
  void push(const aorta_copy& record) { add(copies_, record, sink_->copies); }
  void push(const aorta_total& record) { sink_->totals(handle_, &record, 1, sizeof record); }
  void push(const aorta_sample& record) { sink_->samples(handle_, &record, 1, sizeof record); }
  void push(const aorta_collective& record) {
    if (AORTA_HAS(sink_, aorta_sink, collectives)) sink_->collectives(handle_, &record, 1, sizeof record);
  }
  void push(const aorta_frame& record) {
    if (AORTA_HAS(sink_, aorta_sink, frames)) add(frames_, record, sink_->frames);
  }
  void push(const aorta_wait& record) {
    if (AORTA_HAS(sink_, aorta_sink, waits)) sink_->waits(handle_, &record, 1, sizeof record);
  }
  void push_counters(const aorta_dispatch& dispatch, const std::vector<aorta_counter>& values) {
    sink_->counters(handle_, &dispatch, sizeof dispatch, values.data(), values.size(), sizeof(aorta_counter));
  }

 private:
  static constexpr std::size_t batch_size = 128;  // small enough to stay in the first-level cache

  template <typename Record, typename Push>
  void add(std::vector<Record>& batch, const Record& record, Push push_batch) {
    batch.push_back(record);
    if (batch.size() == batch_size) flush(batch, push_batch);
  }

  template <typename Record, typename Push>
  void flush(std::vector<Record>& batch, Push push_batch) {
    if (!batch.empty()) push_batch(handle_, batch.data(), batch.size(), sizeof(Record));
    batch.clear();
  }

  const aorta_sink* sink_;
  aorta_stream* handle_;
  std::vector<aorta_dispatch> dispatches_;
  std::vector<aorta_range> ranges_;
  std::vector<aorta_copy> copies_;
  std::vector<aorta_frame> frames_;
};

}  // namespace aorta::sdk
