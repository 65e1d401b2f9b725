#pragma once

#include <vector>
#include "plugins/shared/chrome/reader.hpp"

namespace aorta::jax {

// One event of XLA's profiler, from either of its formats.
struct Event {
  std::string_view name;
  std::uint64_t lane = 0;  // a stream or a thread
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  std::uint64_t correlation = 0;
  bool marks_step = false;
  std::string_view copy_details{};
  std::string_view hlo_operator{};

  void take_stat(std::string_view key, std::string_view text, std::optional<std::uint64_t> number);
};

// The number in "/device:GPU:3"; nothing for any other plane.
std::optional<std::int32_t> gpu_of_plane(std::string_view name);
// The other lanes of a GPU cover the same time again.
inline bool is_stream(std::string_view lane) { return lane.starts_with("Stream"); }

// Launches and their time in nanoseconds. Files that agree in both describe one run.
using KernelSum = std::pair<std::uint64_t, std::uint64_t>;

bool is_copy(std::string_view name);

// The records of one file.
class Records {
 public:
  Records(sdk::Sink sink, const std::string& path, const char* format);

  void add_gpu_event(std::int32_t device, const Event& event);
  void add_host_event(const Event& event);

  void report(const sdk::Call& call) const;
  KernelSum sum() const { return sum_; }

 private:
  bool is_sound(aorta_name name, const Event& event);

  std::string path_;
  sdk::Process process_;
  sdk::Stream stream_;
  chrome::Names kernels_;
  chrome::Names copies_;
  chrome::Names others_;
  KernelSum sum_;
  std::size_t unsound_ = 0;
};

// The name of a file without its suffixes, which is that of the host.
std::string stem_of(const std::string& path);

bool is_xplane(const std::string& path);
// If it is damaged and `has_stand_in`, none of it is read, and there is no sum.
std::optional<KernelSum> read_xplane(const std::string& path, bool has_stand_in, const sdk::Call& call,
                                     const sdk::Sink& sink);
// It is left out if it was made from one of the protobufs that have these sums.
void read_json(const chrome::Outline& trace, const std::vector<KernelSum>& sources, const sdk::Call& call,
               const sdk::Sink& sink);

}  // namespace aorta::jax
