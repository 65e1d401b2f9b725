#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace aorta::chrome {

enum class Writer { unknown, kineto, xla, rocprofv2 };

// What the start of a file of Chrome trace events says about it.
struct Outline {
  std::string path;
  std::string header{};  // the text before the list of events
  Writer writer = Writer::unknown;
  bool is_compressed = false;
  bool has_rank_arguments = false;  // as when TraceLens has merged the traces of several ranks
  std::uint64_t host_pid = 0;       // of an early event on the host
  std::int64_t early_start_ns = 0;  // the latest among the first events
};

// By content. Nothing if it is no such file, or cannot be opened.
std::optional<Outline> outline_trace(const std::string& path);

// The last of the file's text, where some writers put the rest of the header.
std::string read_trailer(const Outline& trace);

// The text of the value of the first member with this key, which is in lower case; empty if there is none.
std::string find_member(const std::string& text, const std::string& key);

}  // namespace aorta::chrome
