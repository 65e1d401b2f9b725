#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/host/worker/card_numbers.hpp"
#include "core/host/worker/host_call.hpp"
#include "core/measure/records.hpp"

namespace aorta {

// The aorta_sink of one read. It checks what the plugin pushes, so that handlers see only sound records.
class HostSink {
 public:
  HostSink(HostCall& call, RecordHandler& handler, const CollectorInput& input, CardNumbers& cards);
  HostSink(const HostSink&) = delete;
  HostSink& operator=(const HostSink&) = delete;
  ~HostSink();

  const aorta_sink* get() const { return &sink_; }
  // Closes what the plugin left open, and reports the records that were refused.
  void finish();

 private:
  aorta_process* open_process(const aorta_process_info* given);
  aorta_stream* open_stream(aorta_process* process);
  void close_process(aorta_process* process);
  void close_stream(aorta_stream* stream);
  void add_device(aorta_process& process, const aorta_device* given);
  void add_metric(const aorta_metric* given);
  template <typename Record>
  std::vector<Record> within_spans(std::span<const Record> records);
  template <typename Record, typename Take>
  void check(const Record* records, std::size_t count, std::size_t stride, const Take& take);
  static void push_counters(aorta_stream* stream, const aorta_dispatch* dispatch, std::size_t dispatch_size,
                            const aorta_counter* records, std::size_t count, std::size_t stride);
  template <typename Record>
  static void push(aorta_stream* stream, const Record* records, std::size_t count, std::size_t stride);

  HostCall& call_;
  RecordHandler& handler_;
  const CollectorInput& input_;
  CardNumbers& cards_;
  aorta_sink sink_{};
  std::mutex mutex_;
  std::map<aorta_process*, std::unique_ptr<aorta_process>> processes_;
  std::atomic<std::uint64_t> refused_records_{0};
  std::atomic<bool> has_records_inside_ = false;
  std::atomic<bool> has_records_outside_ = false;
};

}  // namespace aorta
