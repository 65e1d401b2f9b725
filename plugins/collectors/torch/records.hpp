#pragma once

#include "plugins/shared/chrome/reader.hpp"

namespace aorta::torch {

struct Counts {
  std::size_t kernels = 0;
  std::size_t others = 0;
  std::size_t unsound_kernels = 0;
  std::size_t unsound_others = 0;
  std::size_t unplaced = 0;
};

// Turns Kineto's events into records, for one thread.
class Records {
 public:
  Records(sdk::Sink sink, const sdk::Process& process, const chrome::Outline& trace, std::int64_t base_ns);

  void add(const chrome::Event& event);
  const Counts& counts() const { return counts_; }

 private:
  template <typename Record>
  bool set_times(const chrome::Event& event, Record& record) const;
  bool lacks_its_start(std::int64_t start_ns) const { return start_ns == base_ns_ && starts_late_; }

  void add_kernel(const chrome::Event& event);
  void add_copy(const chrome::Event& event);
  void add_range(const chrome::Event& event, std::uint32_t kind, std::uint32_t role);

  sdk::Stream stream_;
  std::int64_t base_ns_;
  bool starts_late_;
  bool wants_detail_;
  bool wants_shapes_;
  chrome::Names kernels_;
  chrome::Names copies_;
  chrome::Names others_;
  Counts counts_;
};

}  // namespace aorta::torch
