#pragma once

#include <aorta/collector.hpp>
#include <mutex>
#include <unordered_map>

#include "plugins/shared/chrome/events.hpp"
#include "plugins/shared/chrome/outline.hpp"
#include "support/input_file.hpp"

namespace aorta::chrome {

// Reads a trace of any size a block at a time. Several threads may share one, each taking the next block.
class Reader {
 public:
  explicit Reader(const Outline& trace);

  void read(const EventHandler& handle);

  // The rest are for after every thread has returned.
  std::size_t events() const { return events_; }
  // Where events are missing, and why.
  Strings losses() const;

 private:
  // Whole events. Returns the offset of the first, or nothing at the end.
  std::optional<std::uint64_t> next_block(std::string& block);
  void scan_block(std::string& block, std::uint64_t offset, const EventHandler& handle);
  // "trace.json:412"
  std::string place(std::uint64_t offset) const;

  std::string path_;
  bool is_bare_list_;
  std::mutex file_mutex_;
  InputFile file_;
  std::string carried_;
  std::uint64_t offset_;

  std::mutex mutex_;
  std::size_t events_ = 0;
  std::size_t unreadable_ = 0;
  std::uint64_t first_unreadable_ = UINT64_MAX;
  std::uint64_t zero_bytes_ = 0;
  std::uint64_t first_zero_ = UINT64_MAX;
  bool is_closed_ = false;
};

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};
template <typename T>
using ByText = std::unordered_map<std::string, T, TextHash, std::equal_to<>>;

// The names of events, interned once for each thread.
class Names {
 public:
  Names(sdk::Sink sink, std::uint32_t kind) : sink_(sink), kind_(kind) {}
  // 0 if it is blank. A copy gets its direction.
  aorta_name of(std::string_view escaped);

 private:
  sdk::Sink sink_;
  std::uint32_t kind_;
  ByText<aorta_name> known_;
};

}  // namespace aorta::chrome
