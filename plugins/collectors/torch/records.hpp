#pragma once

#include <functional>
#include <map>
#include "plugins/shared/chrome/reader.hpp"

namespace aorta::torch {

struct Counts {
  std::size_t kernels = 0;
  std::size_t others = 0;
  std::size_t unsound_kernels = 0;
  std::size_t unsound_others = 0;
  std::size_t unplaced = 0;
};

// The process of one rank of a trace that was merged from several, by its host and its rank. Any thread may call it.
using MergedProcess = std::function<const sdk::Process&(const std::string& host, std::int32_t rank)>;

// Turns Kineto's events into records, for one thread.
class Records {
 public:
  Records(sdk::Sink sink, const sdk::Process& process, MergedProcess merged, const chrome::Outline& trace,
          std::int64_t base_ns);

  void add(const chrome::Event& event);
  const Counts& counts() const { return counts_; }

 private:
  template <typename Record>
  bool set_times(const chrome::Event& event, Record& record) const;
  bool lacks_its_start(std::int64_t start_ns) const { return start_ns == base_ns_ && starts_late_; }

  void add_kernel(const chrome::Event& event);
  void add_copy(const chrome::Event& event);
  void add_range(const chrome::Event& event, std::uint32_t kind, std::uint32_t role);

  void add_frame(const chrome::Event& event, std::string_view text);
  void add_wait(const chrome::Event& event);
  void describe_operator(const chrome::Event& event, aorta_range& range);
  aorta_name list_named(std::string_view list);
  sdk::Stream& stream_of(const chrome::Event& event);

  sdk::Sink sink_;
  sdk::Stream stream_;
  MergedProcess merged_;
  bool has_rank_arguments_;
  std::map<std::string, sdk::Stream, std::less<>> merged_streams_;  // by what names the rank
  chrome::ByText<aorta_frame> frames_;
  chrome::ByText<aorta_name> lists_;
  std::int64_t base_ns_;
  bool starts_late_;
  bool wants_detail_;
  bool wants_shapes_;
  bool wants_links_;
  chrome::Names kernels_;
  chrome::Names copies_;
  chrome::Names others_;
  Counts counts_;
};

}  // namespace aorta::torch
